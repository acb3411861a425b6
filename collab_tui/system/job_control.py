"""A process's place on its terminal: its ancestors, and whether typed keys would reach it."""

import os
import sys
from contextlib import suppress
from typing import NamedTuple

import psutil

from collab_tui.system.processes import proc_folder

_MOST_ANCESTORS = 64


class Standing(NamedTuple):
    """What the system says of a process at one instant."""

    pid: int
    name: str
    parent: int
    group: int
    session: int
    """The pid of the first process on its terminal."""
    foreground_group: int
    start_time: float
    """It never changes while the process lives, even if the clock is set. Its unit varies."""
    is_stopped: bool

    def is_in_foreground_of(self, session: int) -> bool:
        return self.session == session and self.group == self.foreground_group


def standing(pid: int) -> Standing | None:
    """A process's standing, or None if it has gone. psutil does not tell the foreground group."""
    try:
        return _from_proc(pid) if sys.platform == "linux" else _from_ps(pid)
    except (OSError, ValueError, IndexError, psutil.Error):
        return None


def _from_proc(pid: int) -> Standing | None:
    with open(f"{proc_folder()}/{pid}/stat", "rb") as file:
        head, _, tail = file.read().rpartition(b")")
    fields = tail.split()
    if fields[0] in (b"Z", b"X"):
        return None
    return Standing(
        pid=pid,
        name=head.partition(b"(")[2].decode(errors="replace"),
        parent=int(fields[1]),
        group=int(fields[2]),
        session=int(fields[3]),
        foreground_group=int(fields[5]),
        start_time=float(fields[19]),
        is_stopped=fields[0] in (b"T", b"t"),
    )


def _from_ps(pid: int) -> Standing | None:
    import subprocess

    process = psutil.Process(pid)
    if process.status() == psutil.STATUS_ZOMBIE:
        return None
    group, session, foreground_group = 0, 0, -1  # Windows has none of these
    if sys.platform != "win32":
        group, session = os.getpgid(pid), os.getsid(pid)
        listing = subprocess.run(["ps", "-o", "tpgid=", "-p", str(pid)], capture_output=True)
        foreground_group = int(listing.stdout)
    return Standing(
        pid=pid,
        name=process.name(),
        parent=process.ppid(),
        group=group,
        session=session,
        foreground_group=foreground_group,
        start_time=process.create_time(),
        is_stopped=process.status() == psutil.STATUS_STOPPED,
    )


def ancestors(pid: int) -> list[Standing]:
    """A process's parent, its parent's parent and so on, short of the system's first process."""
    found: list[Standing] = []
    current = standing(pid)
    while current and current.parent > 1 and len(found) < _MOST_ANCESTORS:
        if current := standing(current.parent):
            found.append(current)
    return found


def unix_sockets(pid: int) -> set[str]:
    """The paths of the Unix sockets that a process has bound."""
    with suppress(OSError, psutil.Error):
        process = psutil.Process(pid)
        paths = {str(each.laddr) for each in process.net_connections("unix") if each.laddr}
        return {os.path.join(process.cwd(), path) for path in paths}
    return set()
