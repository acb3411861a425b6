"""The Health view: the daemon, its rounds, and its alert files."""

from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from collab_tui.model.blocks import Cell, Tone, fields, prose, when
from collab_tui.model.records import Alert, ByPid, Panel, Record
from collab_tui.model.times import parse_time
from collab_tui.model.verdict import STALE, judge_pid, possible_pid
from collab_tui.sources.collabd.state import WorkspaceState
from collab_tui.system.pids import Prober
from collab_tui.wording import verdicts

_HEARTBEAT_TIMEOUT = 90.0
_ROUND_OVERDUE_AFTER = 900.0
_WAKE_LOCK_TIMEOUT = 120.0
_ALERT_MEANINGS = {
    "确定性静默": "nobody is working and nothing is due within an hour",
    "卡住": "sessions are active, but there has been no result",
    "脱节": "no activity and no result",
    "READY.md": "nodes are ready, but nobody is working",
    "VACUUM.md": "the service is down and nobody is working",
}


class _Liveness(Enum):
    UP = auto()
    STALE = auto()
    PID_GONE = auto()
    STOPPED = auto()
    NO_HEARTBEAT = auto()
    UNKNOWN = auto()


_SUMMARIES: dict[_Liveness, tuple[str, Tone]] = {
    _Liveness.UP: ("up", "good"),
    _Liveness.STALE: ("stale", "bad"),
    _Liveness.PID_GONE: ("stale, pid gone", "bad"),
    _Liveness.STOPPED: ("stopped on purpose", "muted"),
    _Liveness.NO_HEARTBEAT: ("no heartbeat file", "warn"),
    _Liveness.UNKNOWN: ("unknown", "warn"),
}
_ALERTS = {
    _Liveness.STALE: ("daemon_stale", "stale, and the goal is open"),
    _Liveness.PID_GONE: ("daemon_gone", "stale, pid gone, and the goal is open"),
}
"""The code and the cause of the alert for each state that has one."""


class DaemonStatus(NamedTuple):
    liveness: _Liveness
    evidence: str
    heartbeat_at: float | None = None
    live_pid: int | None = None


def daemon_status(workspace: WorkspaceState, basis: ByPid) -> DaemonStatus:
    """Judge the daemon by its heartbeat, and by the file that tells it to stop."""
    status, stop_file = _status_from_heartbeat(workspace, basis), workspace.inbox.stop
    if status.liveness is _Liveness.UP:
        return status
    if stop_file.value is not None:
        return status._replace(liveness=_Liveness.STOPPED, evidence="guard.stop is present")
    if stop_file.problem:
        evidence = f"{status.evidence}; guard.stop cannot be read"
        return status._replace(liveness=_Liveness.UNKNOWN, evidence=evidence)
    return status


def _status_from_heartbeat(workspace: WorkspaceState, basis: ByPid) -> DaemonStatus:
    """The daemon is up only if its pid is alive and its heartbeat is fresh."""
    file, deadlines = workspace.inbox.heartbeat, workspace.deadlines
    beat = file.value
    if beat is None and file.problem:
        return DaemonStatus(_Liveness.UNKNOWN, file.problem.message)
    if beat is None:
        return DaemonStatus(_Liveness.NO_HEARTBEAT, "the older collabd writes none")
    beat_at = parse_time(beat.ts) or parse_time(beat.ts, per_second=1000) or parse_time(beat.ts_h)
    if beat_at and not deadlines.reached(beat_at - _HEARTBEAT_TIMEOUT):
        beat_at = None  # a time far in the future says nothing about the present
    pid = possible_pid(beat.pid)
    probe = Prober()(pid) if pid and not basis.unverifiable_reason else None
    judgement = judge_pid(basis, probe, file.modified_at)
    is_alive = judgement.verdict == "alive"
    if judgement.verdict in STALE:
        liveness = _Liveness.PID_GONE
    elif beat_at and deadlines.reached(beat_at + _HEARTBEAT_TIMEOUT):
        liveness = _Liveness.STALE
    else:
        liveness = _Liveness.UP if is_alive and beat_at else _Liveness.UNKNOWN
    return DaemonStatus(
        liveness=liveness,
        evidence=f"pid {pid or '?'} {judgement.verdict}: {verdicts.evidence(judgement)}",
        heartbeat_at=beat_at,
        live_pid=pid if is_alive else None,
    )


def daemon_records(workspace: WorkspaceState, status: DaemonStatus) -> Iterator[Record]:
    """Yield the daemon's panel, and an alert if it has stopped with work left to do."""
    summary, tone = _SUMMARIES[status.liveness]
    block = fields(
        "",
        ("evidence", status.evidence),
        ("heartbeat", when(status.heartbeat_at)),
        *_round_fields(workspace),
    )
    yield Panel(
        id="daemon",
        view="Health",
        title="Daemon",
        summary=summary,
        tone=tone,
        blocks=(block,),
        order=30,
    )
    if status.liveness in _ALERTS and workspace.is_goal_open:
        code, cause = _ALERTS[status.liveness]
        yield Alert(
            id="daemon",
            code=code,
            severity="critical",
            subject="collabd",
            cause=cause,
            step="restart it",
            since_at=status.heartbeat_at,
            holds_up=len(workspace.plan.nodes) - len(workspace.plan.done),
            kind="panels",
            about="daemon",
        )


def _round_fields(workspace: WorkspaceState) -> Iterator[tuple[str, Cell | str | None]]:
    """Yield the labelled values about rounds and the host that the daemon's panel shows."""
    last_round_at, lock = workspace.inbox.last_round_at, workspace.inbox.wake_lock
    overdue = last_round_at is None or workspace.deadlines.reached(
        last_round_at + _ROUND_OVERDUE_AFTER
    )
    unreadable = workspace.inbox.round_stamp.problem or workspace.inbox.queue.problem
    no_round = Cell("unknown" if unreadable else "none recorded", "warn")
    yield "last round", when(last_round_at, "warn" if overdue else "plain") or no_round
    taken_at = lock.modified_at or 0
    if lock.problem:
        yield "wake lock", Cell("unknown", "warn")
    elif lock.value in (None, "", "free") or workspace.deadlines.reached(
        taken_at + _WAKE_LOCK_TIMEOUT
    ):
        yield "wake lock", "free"
    else:
        yield "wake lock", Cell(f"held by {(lock.value or '')[:60]}, taken", "active", taken_at)
    others = sum(not row.is_ours for row in workspace.host.working)
    yield (
        "other sessions",
        "unknown" if workspace.host.problem else f"{others} working on this host",
    )
    if workspace.paths.other_root:
        yield (
            "config",
            Cell(f"written for {workspace.paths.other_root}; this folder is read instead", "warn"),
        )


def alert_files_panel(workspace: WorkspaceState) -> Panel:
    """Return a panel for the files that collabd writes when work has stalled."""
    rows: list[tuple[str, Cell | str | None]] = []
    for file in workspace.inbox.alerts:
        if file.value is not None:
            heading = file.value.partition("\n")[0].lstrip("# ").strip()
            meaning = next(
                (
                    text
                    for keyword, text in _ALERT_MEANINGS.items()
                    if keyword in heading + file.path.name
                ),
                "",
            )
            rows += [
                (file.path.stem, Cell(f"{meaning or 'written'},", "warn", file.modified_at)),
                ("", heading),
            ]
        elif file.problem:
            rows.append((f"{file.path.stem} unknown", Cell(file.problem.message, "warn")))
    summary = ", ".join(label for label, _ in rows if label) or "none"
    note = Cell("collabd raises these from the whole host, not from this workspace.", "muted")
    blocks = (fields("", *rows), prose("", note)) if rows else ()
    return Panel(
        id="alerts",
        view="Health",
        title="Alert files",
        summary=summary,
        tone="warn" if rows else "good",
        blocks=blocks,
        order=32,
    )
