"""Real processes to hold the demo's leases."""

import subprocess
import sys


class Holders:
    """Each waits for its input to close, so none outlives the demo, however the demo ends."""

    def __init__(self) -> None:
        self._children: dict[int, subprocess.Popen[bytes]] = {}

    def start(self, then: str = "", *arguments: str) -> int:
        """`then` is Python for the process to run when its input closes."""
        child = subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", f"import sys; sys.stdin.read(); {then}", *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        self._children[child.pid] = child
        return child.pid

    def end(self, pid: int) -> int:
        child = self._children.pop(pid)
        child.kill()
        child.communicate()
        return pid

    def close(self) -> None:
        for pid in list(self._children):
            self.end(pid)
