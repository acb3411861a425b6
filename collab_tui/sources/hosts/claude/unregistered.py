"""Claude Code's processes that have no registration.

It does not register while it is still asking whether to trust its folder.
"""

from collections.abc import Callable, Sequence

from collab_tui.system.processes import Process

_REGISTRATION_TIMEOUT = 5.0


class Unregistered:
    def __init__(self, uses_same_home: Callable[[Process], bool]) -> None:
        self.by_thread: dict[str, Process] = {}
        """Those that are taken to be at a start-up dialog, by `pid-<pid>`."""
        self.once_registered: set[int] = set()
        """Pids that have had a file. An exiting process removes its file before it is gone."""
        self._uses_same_home = uses_same_home

    def refresh(
        self, running: Sequence[Process], registered: set[int], unreadable: set[int], now: float
    ) -> set[str]:
        """Return the threads that came or went. The sets are the pids of the registry's files."""
        before = self.by_thread
        self.once_registered &= {process.pid for process in running}
        self.once_registered |= registered
        known = self.once_registered | unreadable
        self.by_thread = {
            f"pid-{process.pid}": process
            for process in running
            if process.pid not in known
            and now - process.started_at > _REGISTRATION_TIMEOUT
            and _is_interactive(process)
            and self._uses_same_home(process)
        }
        return before.keys() ^ self.by_thread.keys()


def _is_interactive(process: Process) -> bool:
    """Return whether a process is an ordinary interactive session.

    Subcommands, print mode and teammates register late or never, so they are left out.
    """
    arguments = process.arguments[1:]
    has_a_subcommand = (
        bool(arguments) and not arguments[0].startswith("-") and " " not in arguments[0]
    )
    other_modes = {"-p", "--print", "--bg", "--agent-id", "--help", "-h", "--version", "-v"}
    return bool(process.terminal) and not has_a_subcommand and other_modes.isdisjoint(arguments)
