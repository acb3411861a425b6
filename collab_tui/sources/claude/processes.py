"""`sessions/<pid>.json`: one file for each top-level process. It survives a crash."""

import platform
import sys
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from collab_tui.model.records import ByPid, Session, SessionState
from collab_tui.model.times import moment
from collab_tui.model.verdict import STALE, judge_pid, possible_pid
from collab_tui.sources.parsing import CamelModel, Loose
from collab_tui.system import container, pids

_STATES: dict[str, SessionState] = {"busy": "busy", "idle": "idle", "waiting": "waiting"}
_FILETIME_AT_EPOCH = 116_444_736_000_000_000


class Registration(CamelModel):
    pid: Any = None
    session_id: Loose[str] = ""
    cwd: Loose[str] = ""
    name: Loose[str] = ""
    status: Loose[str] = ""
    started_at: Any = None
    updated_at: Any = None
    status_updated_at: Any = None
    proc_start: Loose[str] = ""
    pid_domain: Loose[str] = ""
    parked_job_id: Any = None


class Judged(NamedTuple):
    session: Session
    live_pid: int | None
    died_busy: bool


def judged(
    entry: Registration, path: Path, modified_at: float | None, doubt: str, probe: pids.Prober
) -> Judged:
    """By pid and recorded start. A live session's file can be old: only changes rewrite it."""
    pid = possible_pid(int(path.stem) if entry.pid is None else entry.pid)
    doubt = doubt or (
        "" if _is_our_domain(entry.pid_domain) else "its pid is in another namespace or machine"
    )
    start = _recorded_start(entry.proc_start, pid, probe) if pid and not doubt else None
    no_later_than = None if start else moment(entry.started_at, per_second=1000) or modified_at
    verdict = judge_pid(
        ByPid(doubt, start), probe(pid) if pid and not doubt else None, no_later_than
    )
    evidence = f"pid {pid}: {verdict.evidence}"
    state: SessionState = "ended" if verdict.verdict in STALE else "unknown"
    if verdict.verdict == "alive" and entry.parked_job_id:
        evidence += "; it moved to the background, where its state is not recorded"
    elif verdict.verdict == "alive":
        state = _STATES.get(entry.status, "unknown")
        evidence += (
            "" if entry.status in _STATES else f"; its status is {entry.status or 'not recorded'}"
        )
    session = Session(
        id=entry.session_id or f"pid-{path.stem}",
        title=entry.name,
        state=state,
        evidence=evidence,
        folder=entry.cwd,
        since_at=None if state == "ended" else moment(entry.status_updated_at, per_second=1000),
        active_at=moment(entry.updated_at, per_second=1000) or modified_at,
    )
    died = state == "ended" and entry.status == "busy" and not entry.parked_job_id
    return Judged(session, pid if verdict.verdict == "alive" else None, died)


def _recorded_start(text: str, pid: int, probe: pids.Prober) -> float | None:
    if not (text.isascii() and text.isdigit() and len(text) < 30):
        with suppress(ValueError):
            return (
                datetime.strptime(" ".join(text.split()), "%a %b %d %H:%M:%S %Y")
                .replace(tzinfo=UTC)
                .timestamp()
            )
        return None
    if int(text) > _FILETIME_AT_EPOCH:
        return (int(text) - _FILETIME_AT_EPOCH) / 1e7
    # Ticks since boot are compared exactly; any time far from the real one says that they differ.
    ticks = pids.start_ticks(pid)
    return None if ticks is None else probe(pid).started_at if ticks == int(text) else 1.0


def _is_our_domain(domain: str) -> bool:
    system, _, rest = domain.partition(":")
    if not domain or (system == sys.platform and not rest):
        return True
    if system != sys.platform or system != "linux":
        return system == sys.platform and rest.lower() == platform.node().lower()
    machine, _, namespace = rest.partition("pid:")
    with suppress(OSError):
        if (ours := Path("/etc/machine-id").read_text().strip()) and machine.strip(":") not in (
            "",
            ours,
        ):
            return False
    return f"pid:{namespace}" == container.namespace()
