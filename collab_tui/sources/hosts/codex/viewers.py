"""Matches a thread that a process holds to the terminals that may be showing it.

A terminal never says which thread it shows, and a thread stays held for a while after its terminal
has moved on, as with `/new`. So its folder and title have to tell.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from collab_tui.sources.hosts.codex import terminals
from collab_tui.sources.hosts.codex.holders import Holder
from collab_tui.sources.hosts.codex.states import QUESTION_TOOL
from collab_tui.sources.hosts.codex.terminals import Terminal
from collab_tui.sources.hosts.host import Reach, TitleOf, Viewer
from collab_tui.sources.hosts.threads import Conversation
from collab_tui.system import processes
from collab_tui.system.processes import Process


class HeldThread(NamedTuple):
    """A held thread that has no parent."""

    id: str
    name: str
    folder: str
    holder: Holder
    opened_by: int | None = None
    """Only until its first prompt: the pid of the terminal that seems to have opened it."""


def reach(
    conversation: Conversation, held: list[HeldThread], others: list[Process], title_of: TitleOf
) -> Reach:
    """Return the ways to a conversation.

    `held` has all the threads of its holder, and `others` are the Codex processes that hold none.
    """
    thread = next((each for each in held if each.id == conversation.id), None)
    holder = processes.describe(thread.holder.pid, ()) if thread else None
    if thread is None or holder is None:
        return Reach()
    is_daemon = "--managed-daemon" in holder.arguments
    if is_daemon:
        clients = (
            each for each in others if terminals.is_a_client(each) and _is_near(thread, each)
        )
        candidates = list(filter(None, (processes.describe(each.pid, ()) for each in clients)))
    elif terminals.is_terminal(holder):
        candidates = [holder]
    else:
        return Reach([Viewer(holder, takes_keys=False)])
    found = [
        Viewer(
            terminal.process,
            prompt=_prompt(conversation, thread, terminal),
            is_certain=sum(_fits(each, terminal, held) for each in held) == 1,
        )
        for terminal in (Terminal(process, title_of(process)) for process in candidates)
        if _fits(thread, terminal, held)
    ]
    # With a daemon, `codex resume` is one more client of it. The daemon stays the only writer.
    can_attach = is_daemon and not thread.opened_by and not any(each.is_certain for each in found)
    return Reach(found, ("codex", "resume", thread.id) if can_attach else ())


def settled_clients(held: Iterable[HeldThread], clients: list[Terminal]) -> Iterator[int]:
    """Yield the pids of the daemon's clients that are known to be on one of its threads.

    Either the title names the thread, or the client is the only one that can have opened it.
    """
    for thread in held:
        yield from (each.process.pid for each in clients if thread.name and each.names(thread.name))
        near = [each.process for each in clients if each.may_show(thread.name, thread.folder)]
        if len(near) == 1 and near[0].started_at < thread.holder.since:
            yield near[0].pid


def _prompt(conversation: Conversation, thread: HeldThread, terminal: Terminal) -> str:
    calls = [each for rollout in conversation.transcripts for each in rollout.summary.calls.items()]
    is_asking = terminal.needs_action or any(
        call.name == QUESTION_TOOL and call.at >= thread.holder.since for _, call in calls
    )
    return " ".join(["calls", *(call_id for call_id, _ in calls)]) if is_asking else ""


def _is_near(thread: HeldThread, process: Process) -> bool:
    """Return whether a client is in a thread's folder, or was told to resume it from another."""
    return thread.folder == terminals.folder_of(process) or thread.id in process.arguments


def _fits(thread: HeldThread, terminal: Terminal, held: list[HeldThread]) -> bool:
    pid = terminal.process.pid
    is_holder = pid == thread.holder.pid
    if not is_holder and not _is_near(thread, terminal.process):
        return False
    if terminal.thread_name:
        # The title can have a new thread's name a moment before the log of names does.
        named = [each for each in held if terminal.names(each.name)]
        return thread in named if named else not thread.name
    if thread.name and terminal.has_own_title:
        return False
    if is_holder:
        return thread is max(held, key=lambda each: each.holder.since)
    return bool(thread.opened_by) or all(each.opened_by != pid for each in held)
