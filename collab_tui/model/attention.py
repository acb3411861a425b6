"""What needs a human, and in which order."""

import zlib

from collab_tui.model import graph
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
from collab_tui.model.text import clean, plural, some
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
            f"runs/{run.id}", severity, title(run), cause, step, since, held, "runs", run.id
        )

    if run.status == "failed":
        cause = f"failed ({run.error})" if run.error else "failed"
        return alert("warning", cause, _reopen(run) + " to retry", 0, run.updated_at)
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
    severity, cause, step = trouble
    stranded = [node.id for node in run.nodes or () if node.state == "running"]
    behind = _waiting_behind(run, stranded)
    if stranded:
        unknown = holder is not None and holder.judgement.verdict == "unknown"
        cause += f", {plural(len(stranded), 'node')} {'in doubt' if unknown else 'stranded'}"
    if behind:
        cause += f", {behind} waiting behind {'it' if len(stranded) == 1 else 'them'}"
    return alert(severity, cause, step, len(stranded) + behind, run.updated_at)


def _trouble(run: Run, holder: Holder | None) -> tuple[Severity, str, str] | None:
    """Why nothing drives an unfinished run, and the next step."""
    paused = run.status == "paused"
    if holder is not None:
        claim, judgement = holder
        if judgement.verdict == "reused" and claim.role != "host":
            return "critical", "holder's pid reused", f"release it, then {_reopen(run)}"
        if judgement.zombie:
            return "critical", "holder is a zombie", f"end its parent process, then {_reopen(run)}"
        if judgement.verdict in STALE and (claim.role == "lease" or not paused):
            return "critical", "holder dead" if paused else "host gone", _reopen(run)
        if judgement.verdict == "unknown" and paused and claim.role == "lease":
            return "warning", "holder unknown", f"check {claim.holder} where it runs"
        if judgement.verdict == "alive" and paused and claim.role != "lease":
            return "warning", f"held back by live {claim.holder}", f"close it, then {_reopen(run)}"
    if not paused or run.stopped_by_user or status(run, holder) == "resuming":
        return None
    return "warning" if run.progress.running else "info", "paused with no holder", _reopen(run)


def _reopen(run: Run) -> str:
    return f"reopen session {run.session[:8]}" if run.session else "reopen its session"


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
        f"problems/{problem.id}",
        "warning",
        subject,
        problem.message,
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
        step=f"answer it in session {session.id[:8]}",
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
        f"schedules/{it.id}", "warning", it.name, cause, step, since, 0, "schedules", it.id
    )


def for_proposal(it: Proposal) -> Alert:
    again = it.status == "needs_reapproval"
    what = f"proposal to {it.action} it" if it.action in _DESTRUCTIVE else "proposal"
    cause = f"{what} needs approving again" if again else f"{what} waits for review"
    step = "look at its rounds" if again else "accept or reject it"
    return Alert(
        f"proposals/{it.id}",
        "info",
        it.target or it.id,
        cause,
        step,
        it.created_at,
        0,
        "proposals",
        it.id,
    )
