"""Which steps get a stalled or failed run going again.

The alert, the release dialog, its outcome and a refusal all use these, so they always agree.
"""

from typing import Literal

from collab_tui.model.records import FINISHED, Recovery, Run, Session
from collab_tui.model.verdict import JudgedClaim

Step = Literal[
    "check_holder",
    "close_holder",
    "end_parent",
    "release",
    "await_exit",
    "restart",
    "retry",
    "declared_restart",
    "declared_if_alive",
]
"""The last two stand for the source's own words in `Recovery.restart` and `Recovery.if_alive`."""

ResumeRefusal = Literal[
    "is_live",
    "is_unknown",
    "is_supervised",
    "host_refuses",
    "is_over",
    "no_session",
    "holder_alive",
    "holder_unknown",
    "holder_in_the_way",
    "may_be_running",
    "needs_operator",
]


def session_refusal(session: Session) -> ResumeRefusal | None:
    """Why a session may not be resumed, or None if it may."""
    if session.state != "ended":
        return "is_unknown" if session.state == "unknown" else "is_live"
    if session.next_step:  # its source advises something else in place of resuming it
        return "is_supervised"
    return None if session.commands else "host_refuses"


def run_refusal(run: Run, holder: JudgedClaim | None) -> ResumeRefusal | None:
    """Why opening a run's session would not resume it, or is not safe. None if it would."""
    if run.status in FINISHED and run.status != "failed":
        return "is_over"
    if run.recovery is None or not run.session:
        return "no_session"
    if holder is not None:
        verdict = holder.judgement.verdict
        if verdict in ("alive", "unknown"):
            return "holder_alive" if verdict == "alive" else "holder_unknown"
        if steps_for_run(run, holder) != ("declared_restart",):
            return "holder_in_the_way"
    if run.status == "failed" or run.stopped_by_user:
        return "needs_operator"
    # An engine need not record its process, so only a pause shows that there is none.
    return "may_be_running" if holder is None and run.status != "paused" else None


def steps_for_run(run: Run, holder: JudgedClaim | None) -> tuple[Step, ...]:
    """What to do about a run, in order. It is empty if nothing needs doing."""
    if run.recovery:
        return _declared_steps(run.recovery, holder)
    return _default_steps(run, holder)


def steps_for_claim(holder: JudgedClaim) -> tuple[Step, ...]:
    """What to do about the run that a claim holds, if the claim's source has declared that."""
    recovery = holder.claim.recovery
    return _declared_steps(recovery, holder) if recovery else ()


def _declared_steps(recovery: Recovery, holder: JudgedClaim | None) -> tuple[Step, ...]:
    """First get the holder out of the way, then restart the run as its source says."""
    if holder is None:
        return ("declared_restart",)
    claim, judgement = holder
    if judgement.zombie:
        return "end_parent", "declared_restart"
    if judgement.verdict == "reused" and claim.role != "host":
        return "release" if recovery.can_release else "await_exit", "declared_restart"
    if judgement.verdict == "unknown" and (claim.role == "lease" or not recovery.is_paused):
        names_no_process = claim.pid is None and claim.recovery is not None
        if names_no_process and recovery.is_paused:
            return "release", "declared_restart"
        return "check_holder", "declared_restart"
    if judgement.verdict != "alive":
        return ("declared_restart",)
    if recovery.is_paused and claim.role != "lease":
        return "close_holder", "declared_restart"
    return ("declared_if_alive",) if recovery.if_alive else ()


def _default_steps(run: Run, holder: JudgedClaim | None) -> tuple[Step, ...]:
    """The steps for a run whose source declares none. They assume nothing about its engine."""
    failed, paused = run.status == "failed", run.status == "paused"
    if run.status in FINISHED and not failed:
        return ()
    restart: Step = "retry" if failed else "restart"
    if holder is None:
        return (restart,)
    claim, judgement = holder
    if judgement.verdict == "reused" and "reused" in claim.terms.verdicts:
        return "release", restart
    if judgement.verdict == "unknown" and (claim.role == "lease" or not paused):
        return "check_holder", restart
    if judgement.verdict != "alive" or (failed and not run.progress.running):
        return (restart,)
    return ("close_holder", restart) if paused and claim.role != "lease" else ()
