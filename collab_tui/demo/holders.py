"""Real processes to hold the demo's leases."""

import subprocess
import sys


class Holders:
    """Idle child processes. Each exits when its input closes, so none outlives the demo."""

    def __init__(self) -> None:
        self._children: dict[int, subprocess.Popen[bytes]] = {}

    def start(self, on_exit: str = "", *arguments: str) -> int:
        """Start a process and return its pid. It runs the Python in `on_exit` as it ends."""
        child = subprocess.Popen(
            [
                sys.executable,
                "-I",
                "-S",
                "-c",
                f"import sys; sys.stdin.read(); {on_exit}",
                *arguments,
            ],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        self._children[child.pid] = child
        return child.pid

    def end(self, pid: int) -> int:
        """Kill a process and return its pid, which is now that of a dead holder."""
        child = self._children.pop(pid)
        child.kill()
        child.communicate()
        return pid

    def close(self) -> None:
        for pid in list(self._children):
            self.end(pid)
