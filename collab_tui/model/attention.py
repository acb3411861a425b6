"""What needs a human, and in which order."""

import zlib

from collab_tui.model import graph, recovery
from collab_tui.model.advice import advice
from collab_tui.model.header import SILENCE, Holder, silent_nodes, status, title
from collab_tui.model.records import (
    FINISHED,
    Alert,
    Problem,
    Proposal,
    Run,
    Schedule,
    Session,
    Severity,
)
from collab_tui.model.text import clean, plural, short_id, some
from collab_tui.model.verdict import STALE

_SEVERITIES = ("critical", "warning", "info")
_DESTRUCTIVE = ("delete", "merge", "rewrite")


def rank(alert: Alert) -> tuple[int, int, float]:
    """Worst first: by severity, then by how much work waits, then the newest."""
    return _SEVERITIES.index(alert.severity), -alert.holds_up, -(alert.since_at or 0)


def message(alert: Alert) -> str:
    return clean(f"{alert.subject}: {alert.cause}" + (f"; {alert.step}" if alert.step else ""))


def fingerprint(alert: Alert) -> str:
    since = None if alert.since_at is None else int(alert.since_at)
    return f"{zlib.crc32(ascii((alert.severity, message(alert), since)).encode()):08x}"


def for_run(run: Run, holder: Holder | None, now: float) -> Alert | None:
    def alert(severity: Severity, cause: str, step: str, held: int, since: float | None) -> Alert:
        return Alert(
            id=f"runs/{run.id}",
            severity=severity,
            subject=title(run),
            cause=cause,
            step=step,
            since_at=since,
            holds_up=held,
            kind="runs",
            about=run.id,
        )

    steps, session = recovery.steps(recovery.stage_of(run), holder), short_id(run.session)
    if run.status == "failed":
        cause = f"failed ({run.error})" if run.error else "failed"
        step = advice(steps, session, holder)
        if holder and holder.judgement.zombie:
            cause += ", holder is a zombie"
        return alert("warning", cause, step, 0, run.updated_at) if step else None
    if run.status in FINISHED:
        return None
    if silent := silent_nodes(run, holder, now):
        names = [node.id for node in silent]
        since = min(node.active_at or now - SILENCE for node in silent)
        held = len(names) + _waiting_behind(run, names)
        return alert("warning", f"{some(names)} silent", "check that it still works", held, since)
    trouble = _trouble(run, holder)
    if trouble is None:
        return None
    severity, cause = trouble
    stranded = [node.id for node in run.nodes or () if node.state == "running"]
    behind = _waiting_behind(run, stranded)
    if stranded:
        unknown = holder is not None and holder.judgement.verdict == "unknown"
        cause += f", {plural(len(stranded), 'node')} {'in doubt' if unknown else 'stranded'}"
    if behind:
        cause += f", {behind} waiting behind {'it' if len(stranded) == 1 else 'them'}"
    if "check" in steps:
        steps = ("check",)  # the rest applies only if the holder turns out to be gone
    step = advice(steps, session, holder)
    return alert(severity, cause, step, len(stranded) + behind, run.updated_at)


def _trouble(run: Run, holder: Holder | None) -> tuple[Severity, str] | None:
    """Why nothing drives an unfinished run."""
    paused = run.status == "paused"
    # A release only moves a dead pid to another field, so the field must not set the severity.
    severity: Severity = "critical" if run.progress.running else "info"
    if holder is not None:
        claim, judgement = holder
        if judgement.verdict == "reused" and claim.role != "host":
            return "critical", "holder's pid reused"
        if judgement.zombie:
            return "critical", "holder is a zombie"
        if judgement.verdict in STALE and not paused:
            return "critical", "host gone"
        if judgement.verdict in STALE and claim.role == "lease":
            return severity, "holder dead"
        if judgement.verdict == "unknown" and paused and claim.role == "lease":
            return "warning", "holder unknown"
        if judgement.verdict == "alive" and paused and claim.role != "lease":
            return "warning", f"held back by live {claim.holder}"
        if judgement.verdict == "unknown" and run.progress.running:
            severity = "warning"
    if not paused or status(run, holder) == "resuming":
        return None
    if run.stopped_by_user and not (holder and run.progress.running):
        return None
    return severity, "paused with no holder"


def _waiting_behind(run: Run, names: list[str]) -> int:
    unfinished = [node for node in run.nodes or () if node.state not in FINISHED]
    return len(graph.descendants(graph.dependents(unfinished), names) - set(names))


def for_claim(holder: Holder) -> Alert | None:
    """A stale claim on a node. A run's own holder is reported with the run."""
    claim, judgement = holder
    if claim.role != "node" or judgement.verdict not in STALE:
        return None
    cause = "claim expired" if judgement.verdict == "expired" else f"holder {judgement.verdict}"
    if claim.gate:
        cause += ", holds the gate"
    if claim.holds_up:
        cause += f", {claim.holds_up} waiting behind it"
    return Alert(
        id=f"claims/{claim.id}",
        severity="critical" if claim.gate else "warning",
        subject=claim.subject or claim.id,
        cause=cause,
        step="release the claim" if judgement.verdict in claim.terms.verdicts else "reassign it",
        since_at=claim.written_at,
        holds_up=claim.holds_up + 1,
        kind="claims",
        about=claim.id,
    )


def for_problem(problem: Problem) -> Alert:
    subject = problem.path.replace("\\", "/").rstrip("/").rpartition("/")[2] or "problem"
    return Alert(
        id=f"problems/{problem.id}",
        severity="warning",
        subject=subject,
        cause=problem.message,
        kind="problems",
        about=problem.id,
    )


def for_session(session: Session) -> Alert | None:
    if session.state != "waiting":
        return None
    return Alert(
        id=f"sessions/{session.id}",
        severity="critical",
        subject=session.title or "session",
        cause="waiting for a human",
        step=f"answer it in session {short_id(session.id)}",
        since_at=session.since_at,
        kind="sessions",
        about=session.id,
    )


def for_schedule(it: Schedule) -> Alert | None:
    """Late and zombie schedules are no fault."""
    if it.state == "misfired":
        cause, step, since = (
            "misfired: it never ran",
            "schedule it again",
            it.next_at or it.planned_at,
        )
    elif it.state == "refused":
        cause, since = f"refused: {it.cause or 'cause unknown'}", it.refused_at
        step = f"check its model ({it.model})" if it.model else "check its model"
    else:
        return None
    return Alert(
        id=f"schedules/{it.id}",
        severity="warning",
        subject=it.name,
        cause=cause,
        step=step,
        since_at=since,
        kind="schedules",
        about=it.id,
    )


def for_proposal(it: Proposal) -> Alert:
    again = it.status == "needs_reapproval"
    what = f"proposal to {it.action} it" if it.action in _DESTRUCTIVE else "proposal"
    cause = f"{what} needs approving again" if again else f"{what} waits for review"
    step = "look at its rounds" if again else "accept or reject it"
    return Alert(
        id=f"proposals/{it.id}",
        severity="info",
        subject=it.target or it.id,
        cause=cause,
        step=step,
        since_at=it.created_at,
        kind="proposals",
        about=it.id,
    )
