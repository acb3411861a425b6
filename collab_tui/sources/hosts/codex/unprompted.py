"""Matches the Codex terminals that have had no prompt to their threads.

A thread has a lock from its launch on, but no rollout until its first prompt.
"""

from collections import Counter
from collections.abc import Callable

from collab_tui.sources.hosts.codex import terminals
from collab_tui.sources.hosts.codex.holders import Holder
from collab_tui.sources.hosts.codex.terminals import Terminal
from collab_tui.sources.hosts.threads import Threads
from collab_tui.system.processes import Process

LOCK_TIMEOUT = 5.0
"""A terminal that has no lock by then is an older Codex, or is at a dialog."""


def find(
    threads: Threads,
    holders: dict[str, Holder],
    processes: list[Process],
    find_terminals: Callable[[], list[Terminal]],
    now: float,
) -> dict[str, Terminal]:
    """Return the terminals by their thread, or else by `pid-<pid>`.

    `find_terminals` asks tmux, so it is called only if some terminal may be left over.
    """
    unmatched = []  # the threads with a lock and no rollout, oldest first
    busy_pids: set[int] = set()
    threads_in_folder: Counter[str] = Counter()
    for thread in sorted(holders, key=lambda thread: holders[thread].since):
        if (rollout := threads.current_file(thread)) is None:
            unmatched.append(thread)
        elif not rollout.summary.parent:
            busy_pids.add(holders[thread].pid)
            threads_in_folder[rollout.summary.folder] += 1
    terminal_pids = {process.pid for process in filter(terminals.is_terminal, processes)}
    if not unmatched and threads_in_folder.total() >= len(terminal_pids):
        return {}
    matched = {}
    # The newest terminal gets the newest lock: its own, or else one that a daemon holds.
    for terminal in reversed(
        _spare_terminals(find_terminals(), busy_pids, threads_in_folder, bool(unmatched))
    ):
        pid = terminal.process.pid
        own = [thread for thread in unmatched if holders[thread].pid == pid]
        candidates = own or [
            thread for thread in unmatched if holders[thread].pid not in terminal_pids
        ]
        if candidates:
            unmatched.remove(candidates[-1])
            matched[candidates[-1]] = terminal
        elif now - terminal.process.started_at > LOCK_TIMEOUT:
            matched[f"pid-{pid}"] = terminal
    return matched


def _spare_terminals(
    shown: list[Terminal],
    busy_pids: set[int],
    threads_in_folder: Counter[str],
    has_unmatched_lock: bool,
) -> list[Terminal]:
    """Return the terminals left over once each thread with a rollout has been given one."""
    threads_left = threads_in_folder.copy()
    spare = []
    # Terminals whose titles name a thread are given out first, and then the oldest.
    for terminal in sorted(
        shown,
        key=lambda terminal: (terminal.shows_no_thread, terminal.process.started_at),
    ):
        looks_unprompted = has_unmatched_lock and terminal.shows_no_thread
        may_be_in_use = terminal.process.pid in busy_pids or threads_left[terminal.folder] > 0
        if may_be_in_use and not looks_unprompted:
            threads_left[terminal.folder] -= 1
        elif terminal.shows_no_thread or " | " not in terminal.title:
            spare.append(terminal)
    return spare
