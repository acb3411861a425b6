"""Finding this user's agent processes, and what they have open and running."""

import os
import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from collab_tui.system import files

_VARIABLES = ("HOME", "USERPROFILE", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "TMUX", "TMUX_PANE")
_SETTLED_AFTER = 5.0
"""Until then a new process may still become another program."""


class Process(NamedTuple):
    """`environment` has only the few variables that say where it keeps its files and runs."""

    pid: int
    started_at: float
    arguments: tuple[str, ...]
    folder: str
    terminal: str
    environment: Mapping[str, str]


def proc_folder() -> str:
    """Where Linux lists the machine's processes."""
    return os.environ.get("COLLAB_TUI_PROC", "/proc")


def all_pids() -> list[int]:
    if sys.platform == "linux":
        return [int(name) for name in files.names_in(proc_folder()) if name.isdigit()]
    return psutil.pids()


def describe(pid: int) -> Process | None:
    """None if it has gone, or is another user's."""
    try:
        process = psutil.Process(pid)
        if not _is_ours(process):
            return None
        environment = process.environ()
        return Process(
            pid=pid,
            started_at=process.create_time(),
            arguments=tuple(process.cmdline()),
            folder=process.cwd(),
            terminal=_terminal_of(process),
            environment={name: environment[name] for name in _VARIABLES if name in environment},
        )
    except psutil.Error:
        return None


def _is_ours(process: psutil.Process) -> bool:
    if sys.platform == "win32":
        return process.username() == psutil.Process().username()
    return process.uids().real == os.getuid()


def _terminal_of(process: psutil.Process) -> str:
    if sys.platform == "win32":
        return "console"
    if sys.platform == "linux":  # psutil remembers only the terminals that it saw first
        with suppress(OSError):
            device = os.readlink(f"/proc/{process.pid}/fd/0")
            return device if device.startswith(("/dev/pts/", "/dev/tty")) else ""
        return ""
    return process.terminal() or ""


class NamedProcesses:
    """This user's processes of one program. Asking again looks only at new pids."""

    def __init__(self, program: str) -> None:
        # A release binary's name goes on with its platform, as in `codex-x86_64-...`.
        self._name = re.compile(rf"{program}(\.exe|-(x86_64|aarch64).*)?")
        self._first_seen: dict[int, float] = {}
        self._found: dict[int, Process] = {}

    def find(self, afresh: bool = False) -> list[Process]:
        now = time.monotonic()
        first = not self._first_seen
        self._first_seen = {
            pid: self._first_seen.get(pid, now - _SETTLED_AFTER if first else now)
            for pid in all_pids()
        }
        found = {}
        for pid, seen_at in self._first_seen.items():
            if first or afresh or now - seen_at < _SETTLED_AFTER:
                if self._name.fullmatch(_name_of(pid).strip()) and (process := describe(pid)):
                    found[pid] = process
            elif pid in self._found and run_state(pid) != "gone":
                found[pid] = self._found[pid]
        self._found = found
        return list(found.values())


def _name_of(pid: int) -> str:
    try:
        if sys.platform == "linux":  # a fifth of psutil's time, for each process of the machine
            return _read_proc(pid, "comm").decode(errors="replace")
        return psutil.Process(pid).name().lower()
    except (OSError, psutil.Error):
        return ""


def _read_proc(pid: int, name: str) -> bytes:
    with open(f"/proc/{pid}/{name}", "rb", buffering=0) as file:
        return file.read(1024)


def run_state(pid: int) -> str:
    """`running`, `stopped` by a signal, or `gone`. It is quick enough to ask every second."""
    try:
        if sys.platform == "linux":
            letter = _read_proc(pid, "stat").rpartition(b") ")[2][:1]
            return {b"T": "stopped", b"Z": "gone", b"X": "gone"}.get(letter, "running")
        status = psutil.Process(pid).status()
    except (OSError, psutil.Error):
        return "running" if pid < 2**31 and psutil.pid_exists(pid) else "gone"
    return {psutil.STATUS_STOPPED: "stopped", psutil.STATUS_ZOMBIE: "gone"}.get(status, "running")


def with_arguments(wanted: Callable[[list[str]], bool]) -> Iterator[Process]:
    """This user's processes whose command line is wanted, whatever their name."""
    for pid in all_pids():
        with suppress(psutil.Error):
            process = psutil.Process(pid)
            if _is_ours(process) and wanted(process.cmdline()) and (found := describe(pid)):
                yield found


def commands_of(pid: int) -> list[tuple[str, float, str]]:
    """The name, start and folder of each running descendant of a process."""
    found = []
    with suppress(psutil.Error):
        for child in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.Error):
                if child.status() != psutil.STATUS_ZOMBIE:
                    found.append((child.name(), child.create_time(), child.cwd()))
    return found


def writers(folder: Path, pids: Iterable[int]) -> dict[str, int]:
    """For each file below a folder that one of these processes has open to write, that process."""
    prefix = os.path.realpath(folder) + os.sep
    return {path: pid for pid in pids for path in _open_to_write(pid, prefix)}


def _open_to_write(pid: int, prefix: str) -> list[str]:
    """A process that has gone, or that is another user's, has nothing open that we can see."""
    found = []
    if sys.platform == "linux":
        with suppress(OSError), os.scandir(f"/proc/{pid}/fd") as descriptors:
            for each in descriptors:
                with suppress(OSError):
                    path = os.readlink(each.path)
                    if path.startswith(prefix) and each.stat(follow_symlinks=False).st_mode & 0o200:
                        found.append(path)
    else:
        with suppress(psutil.Error):
            found = [
                it.path for it in psutil.Process(pid).open_files() if it.path.startswith(prefix)
            ]
    return found
