"""`sessions/<pid>.json`: one file for each top-level process. It survives a crash."""

import os
import re
import sys
import time
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import Struct

from collab_tui.model.records import ByPid, Problem
from collab_tui.model.times import parse_time
from collab_tui.model.verdict import STALE, Judgement, judge_pid, possible_pid
from collab_tui.sources.base import Changed
from collab_tui.sources.caching import CachedFile
from collab_tui.sources.hosts.claude.names import is_made_from_a_prompt
from collab_tui.sources.hosts.decoding import Decoder
from collab_tui.system import container, files, pids, processes

_FILETIME_AT_EPOCH = 116_444_736_000_000_000
_REWRITE_TAKES = 0.02


class Registration(Struct, rename="camel"):
    pid: Any = None
    session_id: str = ""
    cwd: str = ""
    kind: str = ""
    name: str = ""
    name_source: str = ""
    status: str = ""
    waiting_for: str = ""
    tmux: str = ""
    job_id: str = ""
    parked_job_id: Any = None
    spare: bool = False
    started_at: Any = None
    session_since: Any = None
    prompted_at: Any = None
    status_updated_at: Any = None
    proc_start: str | int = ""
    pid_domain: str = ""


class Registered(NamedTuple):
    """A registration, with what has become of its process."""

    entry: Registration
    pid: int | None
    judgement: Judgement
    is_stopped: bool

    @property
    def is_alive(self) -> bool:
        return self.judgement.verdict == "alive"

    @property
    def is_gone(self) -> bool:
        return self.judgement.verdict in STALE

    @property
    def opened_at(self) -> float:
        """When its process took on this session."""
        return parse_time(self.entry.session_since or self.entry.started_at, per_second=1000) or 0.0

    @property
    def status_at(self) -> float | None:
        return parse_time(self.entry.status_updated_at, per_second=1000)

    @property
    def last_sign_at(self) -> float:
        """When it last changed its status or took a prompt."""
        return max(self.status_at or 0, parse_time(self.entry.prompted_at, per_second=1000) or 0)

    @property
    def name(self) -> str:
        """A new background job's name is its prompt, which is conversation text."""
        is_new_job = self.entry.kind == "bg" and not self.entry.name_source
        return "" if is_new_job or is_made_from_a_prompt(self.entry.name) else self.entry.name


_REGISTRATION = Decoder(Registration)


class Registry:
    def __init__(self, home: Path, basis: ByPid) -> None:
        self.folder = home / "sessions"
        self.exists = False
        """Whether this Claude Code registers its processes at all."""
        self.by_session: dict[str, list[Registered]] = {}
        self.pids: set[int] = set()
        """Every live process that has a file, even one that is no session."""
        self._basis = basis
        self._files: dict[Path, CachedFile[Registration]] = {}
        self._judged: dict[Path, Registered] = {}

    @property
    def problems(self) -> list[tuple[str, Problem]]:
        failing = (kept for kept in self._files.values() if kept.problem)
        return [(it.value.cwd if it.value else "", it.problem) for it in failing if it.problem]

    @property
    def unread_pids(self) -> set[int]:
        """The live processes whose file has never been readable. Any session could be theirs."""
        unread = (int(it.path.stem) for it in self._files.values() if it.value is None)
        return {pid for pid in unread if processes.run_state(pid) != "gone"}

    def refresh(self, changed: Changed) -> set[str]:
        """Returns the sessions whose processes differ. Raises Unreadable."""
        probe = pids.Prober()
        if changed is None:
            self.exists = files.is_folder(self.folder)
            named = {*self._files, *(self.folder / name for name in files.names_in(self.folder))}
        else:
            named = {path for path in changed if path.parent == self.folder}
        # Only these names may be opened: key files lie beside them.
        for path in (path for path in named if re.fullmatch(r"[0-9]+\.json", path.name)):
            self._read(path, changed, probe)
        if not changed:  # no event tells that a process has exited or been stopped
            for path, known in list(self._judged.items()):
                if known.pid and known.is_alive and path not in named:
                    expected = "stopped" if known.is_stopped else "running"
                    if processes.run_state(known.pid) != expected:
                        self._read(path, changed, probe)
        return self._regroup()

    def _read(self, path: Path, changed: Changed, probe: pids.Prober) -> None:
        kept = self._files.setdefault(path, CachedFile(path, _REGISTRATION.file, files.MIB))
        if kept.refresh(changed) and kept.problem:
            time.sleep(_REWRITE_TAKES)  # it is rewritten in place, and is empty for a moment
            kept.refresh(None)
        if kept.value:
            self._judged[path] = self._judge(kept.value, path, kept.modified_at, probe)
        else:
            self._judged.pop(path, None)
            if not kept.problem:
                del self._files[path]

    def _judge(
        self, entry: Registration, path: Path, modified_at: float | None, probe: pids.Prober
    ) -> Registered:
        """By pid and recorded start. A live session's file can be old: only changes rewrite it."""
        pid, basis = possible_pid(int(path.stem) if entry.pid is None else entry.pid), self._basis
        if not _is_our_domain(entry.pid_domain):
            basis = ByPid(basis.unverifiable_reason or "its pid is in another namespace or machine")
        elif "pid:" in entry.pid_domain:
            basis = basis._replace(store="ours")
        found = probe(pid) if pid and not basis.unverifiable_reason else None
        start = _recorded_start(str(entry.proc_start), pid, probe) if pid and found else None
        written_at = parse_time(entry.started_at, per_second=1000) or modified_at
        if start and found and found.exists and not found.zombie:
            written_at = None  # the recorded start decides
        judgement = judge_pid(basis._replace(started_at=start), found, written_at)
        is_alive = pid is not None and judgement.verdict == "alive"
        return Registered(
            entry, pid, judgement, is_alive and processes.run_state(pid or 0) == "stopped"
        )

    def _regroup(self) -> set[str]:
        before, self.by_session = self.by_session, {}
        self.pids = {it.pid for it in self._judged.values() if it.pid and it.is_alive}
        for path, each in self._judged.items():
            # A parked terminal's status is frozen: its conversation has moved to a job.
            if not each.entry.spare and not each.entry.parked_job_id:
                session = each.entry.session_id or f"pid-{path.stem}"
                self.by_session.setdefault(session, []).append(each)
        names = before.keys() | self.by_session.keys()
        return {name for name in names if before.get(name) != self.by_session.get(name)}


def _recorded_start(text: str, pid: int, probe: pids.Prober) -> float | None:
    if not (text.isascii() and text.isdigit() and len(text) < 30):
        with suppress(ValueError):
            started = datetime.strptime(" ".join(text.split()), "%a %b %d %H:%M:%S %Y")
            return started.replace(tzinfo=UTC).timestamp()
        return None
    if int(text) > _FILETIME_AT_EPOCH:
        return (int(text) - _FILETIME_AT_EPOCH) / 1e7
    # Ticks since boot are compared exactly; any time far from the real one says that they differ.
    ticks = pids.start_ticks(pid)
    if ticks is None:
        return None
    return probe(pid).started_at if ticks == int(text) else 1.0


@cache
def _is_our_domain(domain: str) -> bool:
    system, _, rest = domain.partition(":")
    if not domain or (system == sys.platform and not rest):
        return True
    if system != sys.platform or system != "linux":
        import platform

        return system == sys.platform and rest.lower() == platform.node().lower()
    machine, _, namespace = rest.partition("pid:")
    with suppress(FileNotFoundError, files.Unreadable):
        ours = os.fsdecode(files.read("/etc/machine-id")[0]).strip()
        if ours and machine.strip(":") not in ("", ours):
            return False
    return f"pid:{namespace}" == container.namespace()
