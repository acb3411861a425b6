"""Hearing that a process has exited."""

import asyncio
import os
import sys
from collections.abc import Callable


def _most_pidfds() -> int:
    """Further pids are polled, which leaves descriptors for everything else."""
    if sys.platform == "linux" and hasattr(os, "pidfd_open"):
        return min(256, os.sysconf("SC_OPEN_MAX") // 4)
    return 0


class ExitWatcher:
    """Calls back when a followed process exits. Pids in `polled` need the caller to look."""

    def __init__(self, on_exit: Callable[[int], None]) -> None:
        self.polled: set[int] = set()
        self._on_exit = on_exit
        self._pidfds: dict[int, int] = {}
        self._most_pidfds = _most_pidfds()
        self._loop = asyncio.get_running_loop()

    def follow(self, pids: set[int]) -> None:
        """Follow exactly these pids."""
        for pid in self._pidfds.keys() - pids:
            self._forget(pid)
        self.polled &= pids
        for pid in pids - self._pidfds.keys() - self.polled:
            try:
                self._open(pid)
            except ProcessLookupError:
                self.polled.add(pid)
                self._loop.call_soon(self._on_exit, pid)
            except OSError:
                self.polled.add(pid)

    def _open(self, pid: int) -> None:
        if sys.platform == "linux" and len(self._pidfds) < self._most_pidfds:
            self._pidfds[pid] = os.pidfd_open(pid)
            self._loop.add_reader(self._pidfds[pid], self._exited, pid)
        else:
            self.polled.add(pid)

    def _exited(self, pid: int) -> None:
        self._forget(pid)
        self.polled.add(pid)  # an exited pidfd stays readable, so never open it again
        self._on_exit(pid)
        for delay in (0.05, 0.3):  # every process is a zombie for a moment
            self._loop.call_later(delay, self._on_exit, pid)

    def _forget(self, pid: int) -> None:
        descriptor = self._pidfds.pop(pid)
        self._loop.remove_reader(descriptor)
        os.close(descriptor)
