"""Matches a thread that a process holds to the terminals that may be showing it.

A terminal never says which thread it shows, and a thread stays held for a while after its terminal
has moved on, as with `/new`. So its folder and title have to tell.
"""

from collections.abc import Iterator
from typing import NamedTuple

from collab_tui.sources.hosts.codex.holders import Holder
from collab_tui.sources.hosts.codex.terminals import Terminal
from collab_tui.sources.hosts.host import Viewer


class HeldThread(NamedTuple):
    """A held thread that has no parent."""

    id: str
    name: str
    folder: str
    holder: Holder
    is_prompted: bool
    likely_terminal: int | None
    """For one that is not yet prompted, the pid of the terminal that seems to have opened it."""


def viewers_of(
    thread: HeldThread,
    held: list[HeldThread],
    terminals: list[Terminal],
    open_calls: str,
    has_a_question: bool,
) -> Iterator[Viewer]:
    """Yield the terminals that fit a thread. `held` has all such threads, including this one."""
    for terminal in terminals:
        if _fits(thread, terminal, held):
            is_asking = terminal.needs_action or has_a_question
            yield Viewer(
                terminal.process,
                prompt=f"calls {open_calls}" if is_asking else "",
                is_certain=sum(_fits(each, terminal, held) for each in held) == 1,
            )


def _fits(thread: HeldThread, terminal: Terminal, held: list[HeldThread]) -> bool:
    pid = terminal.process.pid
    own = [each for each in held if each.holder.pid == pid]
    if own:
        if thread not in own:
            return False
    elif thread.folder != terminal.folder and thread.id not in terminal.process.arguments:
        return False
    if terminal.thread_name:
        # The title can have a new thread's name a moment before the log of names does.
        named = [each for each in own or held if terminal.names(each.name)]
        return thread in named if named else not thread.name
    if thread.name and terminal.has_own_title:
        return False
    if own:
        return thread is max(own, key=lambda each: each.holder.since)
    return not thread.is_prompted or all(each.likely_terminal != pid for each in held)
