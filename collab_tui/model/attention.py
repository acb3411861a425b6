"""What needs a human, and in which order."""

import zlib

from collab_tui.model import graph, recovery
from collab_tui.model.advice import advice
from collab_tui.model.header import SILENCE, JudgedClaim, silent_nodes, status, title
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
from collab_tui.model.text import join_limited, one_line, plural, short_id
from collab_tui.model.times import local
from collab_tui.model.verdict import STALE

_SEVERITIES = ("critical", "warning", "info")
_DESTRUCTIVE = ("delete", "merge", "rewrite")
NEEDS_YOU_FOR = 3 * 86400

_Trouble = tuple[Severity, str, str]
"""A severity, a cause and a next step."""
_SESSION_TROUBLES: dict[str, _Trouble] = {
    "permission": ("critical", "waiting for permission", "answer it in {place}"),
    "question": ("critical", "waiting for an answer", "answer it in {place}"),
    "plan": ("critical", "waiting for its plan's approval", "answer it in {place}"),
    "dialog": ("critical", "waiting at a dialog", "answer it in {place}"),
    "error": ("critical", "stopped on an error", "prompt it again in {place}"),
    "limit": ("critical", "stopped on a usage limit", "prompt it again in {place} once it lifts"),
    "suspended": ("warning", "suspended in mid-turn", "run `fg` in {place}"),
    "stuck": ("warning", "silent for over 15 minutes", "look at it in {place}"),
}
_ENDINGS: dict[str, _Trouble] = {
    "died": ("critical", "died in mid-turn", "resume it"),
    "error": ("critical", "ended on an error", "resume it"),
}


def rank(alert: Alert) -> tuple[int, int, float]:
    """Worst first: by severity, then by how much work waits, then the newest."""
    return _SEVERITIES.index(alert.severity), -alert.holds_up, -(alert.since_at or 0)


def message(alert: Alert) -> str:
    return one_line(f"{alert.subject}: {alert.cause}" + (f"; {alert.step}" if alert.step else ""))


def fingerprint(alert: Alert) -> str:
    """What must stay the same for an alert to stay dismissed. Rewording it changes nothing."""
    since = None if alert.since_at is None else int(alert.since_at)
    # Without a code and a time, only the cause tells one occurrence from the next.
    cause = "" if alert.code and since else alert.cause
    facts = alert.severity, alert.code, cause, since, alert.holds_up
    return f"{zlib.crc32(ascii(facts).encode()):08x}"


def for_run(run: Run, holder: JudgedClaim | None, now: float) -> Alert | None:
    base = Alert(
        id=f"runs/{run.id}",
        severity="warning",
        subject=title(run),
        cause="",
        since_at=run.updated_at,
        kind="runs",
        about=run.id,
    )
    steps, session = recovery.steps(recovery.stage_of(run), holder), short_id(run.session)
    if run.status == "failed":
        cause = f"failed ({run.error})" if run.error else "failed"
        step = advice(steps, session, holder)
        if holder and holder.judgement.zombie:
            cause += ", holder is a zombie"
        return base._replace(code="run_failed", cause=cause, step=step) if step else None
    if run.status in FINISHED:
        return None
    if silent := silent_nodes(run, holder, now):
        names = [node.id for node in silent]
        since = min(node.active_at or now - SILENCE for node in silent)
        held = len(names) + _waiting_behind(run, names)
        return base._replace(
            code="node_silent",
            cause=f"{join_limited(names)} silent",
            step="check that it still works",
            since_at=since,
            holds_up=held,
        )
    trouble = _trouble(run, holder)
    if trouble is None:
        return None
    severity, code, cause = trouble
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
    return base._replace(
        severity=severity, code=code, cause=cause, step=step, holds_up=len(stranded) + behind
    )


def _trouble(run: Run, holder: JudgedClaim | None) -> tuple[Severity, str, str] | None:
    """Why nothing drives an unfinished run: a severity, a code and a cause."""
    paused = run.status == "paused"
    # A release only moves a dead pid to another field, so the field must not set the severity.
    severity: Severity = "critical" if run.progress.running else "info"
    if holder is not None:
        claim, judgement = holder
        if judgement.verdict == "reused" and claim.role != "host":
            return "critical", "pid_reused", "holder's pid reused"
        if judgement.zombie:
            return "critical", "holder_zombie", "holder is a zombie"
        if judgement.verdict in STALE and not paused:
            return "critical", "host_gone", "host gone"
        if judgement.verdict in STALE and claim.role == "lease":
            return severity, "holder_dead", "holder dead"
        if judgement.verdict == "unknown" and paused and claim.role == "lease":
            return "warning", "holder_unknown", "holder unknown"
        if judgement.verdict == "alive" and paused and claim.role != "lease":
            return "warning", "held_back", f"held back by live {claim.holder}"
        if judgement.verdict == "unknown" and run.progress.running:
            severity = "warning"
    if not paused or status(run, holder) == "resuming":
        return None
    if run.stopped_by_user and not (holder and run.progress.running):
        return None
    return severity, "no_holder", "paused with no holder"


def _waiting_behind(run: Run, names: list[str]) -> int:
    unfinished = [node for node in run.nodes or () if node.state not in FINISHED]
    return len(graph.descendants(graph.dependents(unfinished), names) - set(names))


def for_claim(holder: JudgedClaim) -> Alert | None:
    """A stale claim on a node. A run's own holder is reported with the run."""
    claim, judgement = holder
    if claim.role != "node" or claim.raises_no_alert or judgement.verdict not in STALE:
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
        code=f"claim_{judgement.verdict}",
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
        code="unreadable",
    )


def for_session(session: Session, now: float) -> Alert | None:
    trouble: _Trouble | None
    if session.state == "waiting" and session.reason not in _SESSION_TROUBLES:
        trouble = "critical", "waiting for a human", "answer it in {place}"
    elif session.state == "ended":
        is_news = now < (lapses_at(session) or 0)
        trouble = _ENDINGS.get(session.reason) if is_news else None
    else:
        trouble = _SESSION_TROUBLES.get(session.reason)
    if trouble is None:
        return None
    severity, cause, step = trouble
    if session.resets_at:
        cause += f", which resets at {local(session.resets_at, '%a %H:%M')}"
    return Alert(
        id=f"sessions/{session.id}",
        severity=severity,
        subject=session.title or "session",
        cause=cause,
        step=step.replace("{place}", session.place or f"session {short_id(session.id)}"),
        since_at=session.since_at,
        kind="sessions",
        about=session.id,
        code="_".join(filter(None, ["session", session.state, session.reason])),
    )


def lapses_at(session: Session) -> float | None:
    """When a session that ended badly stops needing anyone."""
    ended_at = session.since_at or session.active_at
    if session.state == "ended" and session.reason in _ENDINGS and ended_at:
        return ended_at + NEEDS_YOU_FOR
    return None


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
        code=f"schedule_{it.state}",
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
        code="proposal_changed" if again else "proposal_open",
        about=it.id,
    )
