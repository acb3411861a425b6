"""Recognising a dismissal in version 1 of `dismissed.json`.

That version holds only a checksum of the alert's wording. So the wording is made again here,
for the alerts that now read differently. None of it is shown, and none of it may be changed.
"""

import zlib

from collab_tui.model.header import JudgedClaim, silent_nodes, status
from collab_tui.model.records import Alert, Run, Session
from collab_tui.model.text import one_line
from collab_tui.model.verdict import STALE
from collab_tui.workspace.workspace import Workspace


def version_1_name(name: str) -> str:
    """An alert's id now. A session's death had an alert of its own."""
    return name.replace("alerts/died/", "sessions/", 1) if name.startswith("alerts/") else name


def version_1_fingerprints(workspace: Workspace, name: str) -> set[str]:
    report = workspace.report
    alert = report.attention[name]
    kind, _, record_id = name.partition("/")
    record = report.tables[kind][record_id]
    if kind == "sessions":
        return set(map(_checksum, _for_session(alert, record)))
    if kind == "runs":
        alert = _for_run(alert, record, report.holder_of(record), workspace.clock())
    elif kind == "proposals":
        subject = f"change {alert.subject}" if record.action and record.target else alert.subject
        cause = alert.cause.replace(f" to {record.action} it", "")
        if cause != alert.cause:
            alert = alert._replace(subject=subject, cause=cause)
    return {_checksum(alert)}


def _for_session(alert: Alert, session: Session) -> list[Alert]:
    if session.state == "ended":
        alert = alert._replace(cause="died while busy", since_at=session.active_at)
    else:
        step = f"answer it in session {session.id[:8]}"
        alert = alert._replace(cause="waiting for a human", step=step)
    return [alert, alert._replace(subject=f"{session.host} {session.id[:8]}")]


def _checksum(alert: Alert) -> str:
    text = one_line(f"{alert.subject}: {alert.cause}" + (f"; {alert.step}" if alert.step else ""))
    since = None if alert.since_at is None else int(alert.since_at)
    return f"{zlib.crc32(ascii((alert.severity, text, since)).encode()):08x}"


def _for_run(alert: Alert, run: Run, holder: JudgedClaim | None, now: float) -> Alert:
    reopen = f"reopen session {run.session[:8]}" if run.session else "reopen its session"
    if run.status == "failed":
        cause = f"failed ({run.error})" if run.error else "failed"
        return alert._replace(severity="warning", cause=cause, step=f"{reopen} to retry")
    if silent_nodes(run, holder, now) or status(run, holder) == "resuming":
        return alert
    held_back = holder.claim.holder if holder else ""
    match alert.code:
        case "pid_reused":
            return alert._replace(step=f"release it, then {reopen}")
        case "holder_zombie":
            return alert._replace(step=f"end its parent process, then {reopen}")
        case "holder_unknown":
            return alert._replace(step=f"check {held_back} where it runs")
        case "held_back":
            return alert._replace(step=f"close it, then {reopen}")
        case "host_gone" | "holder_dead" if holder and holder.judgement.verdict in STALE:
            return alert._replace(severity="critical", step=reopen)
    return alert._replace(severity="warning" if run.progress.running else "info", step=reopen)
