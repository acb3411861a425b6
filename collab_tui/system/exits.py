"""Tells at once when a process exits, where Linux's pidfds make that possible."""

import asyncio
import os
import sys
from collections.abc import Callable


def _most_pidfds() -> int:
    """How many pidfds may be open. The limit leaves descriptors for everything else."""
    if sys.platform == "linux" and hasattr(os, "pidfd_open"):
        return min(256, os.sysconf("SC_OPEN_MAX") // 4)
    return 0


class ExitWatcher:
    """Calls `on_exit` on the event loop when a followed process may have exited."""

    def __init__(self, on_exit: Callable[[int], None]) -> None:
        self.polled: set[int] = set()
        """The followed pids that have no pidfd, which the caller must check from time to time."""
        self._on_exit = on_exit
        self._pidfds: dict[int, int] = {}
        self._most_pidfds = _most_pidfds()
        self._loop = asyncio.get_running_loop()

    def follow(self, pids: set[int]) -> None:
        """Follow exactly these pids."""
        for pid in self._pidfds.keys() - pids:
            self._close_pidfd(pid)
        self.polled &= pids
        for pid in pids - self._pidfds.keys() - self.polled:
            try:
                self._open_pidfd(pid)
            except ProcessLookupError:
                self.polled.add(pid)
                self._loop.call_soon(self._on_exit, pid)
            except OSError:
                self.polled.add(pid)

    def _open_pidfd(self, pid: int) -> None:
        if sys.platform == "linux" and len(self._pidfds) < self._most_pidfds:
            self._pidfds[pid] = os.pidfd_open(pid)
            self._loop.add_reader(self._pidfds[pid], self._on_pidfd_readable, pid)
        else:
            self.polled.add(pid)

    def _on_pidfd_readable(self, pid: int) -> None:
        self._close_pidfd(pid)
        self.polled.add(pid)  # an exited pidfd stays readable, so never open it again
        self._on_exit(pid)
        for delay in (0.05, 0.3):  # it is a zombie until its parent reaps it, so look again
            self._loop.call_later(delay, self._on_exit, pid)

    def _close_pidfd(self, pid: int) -> None:
        descriptor = self._pidfds.pop(pid)
        self._loop.remove_reader(descriptor)
        os.close(descriptor)
