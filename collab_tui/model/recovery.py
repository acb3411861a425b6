"""What gets a run going again. The alert, the release dialog, its outcome and a refusal use it."""

from typing import Literal

from collab_tui.model.header import JudgedClaim
from collab_tui.model.records import FINISHED, Run, Stage

Step = Literal[
    "check",
    "close",
    "end_parent",
    "release",
    "await_exit",
    "reopen",
    "reopen_twice",
    "resume",
    "retry",
    "retry_there",
    "retry_or_restart",
]

_RESTART: dict[Stage, Step] = {
    "paused": "reopen",
    "stopped": "resume",
    "running": "reopen",
    "maybe_early": "reopen_twice",
    "pending": "reopen_twice",
    "failed": "retry",
    "reviving": "retry_or_restart",
}


def steps(stage: Stage, holder: JudgedClaim | None) -> tuple[Step, ...]:
    """What to do, in order: get the holder out of the way, then restart the run."""
    if stage == "ended":
        return ()
    restart, paused = _RESTART[stage], stage in ("paused", "stopped")
    if holder is None:
        return (restart,)
    claim, judgement = holder
    if judgement.zombie:
        return "end_parent", restart
    if judgement.verdict == "reused" and claim.role != "host":
        can_release = paused or stage in ("running", "maybe_early")
        return "release" if can_release else "await_exit", restart
    if judgement.verdict == "unknown" and (claim.role == "lease" or not paused):
        impossible_pid = claim.pid is None and claim.run_stage is not None
        return "release" if impossible_pid and paused else "check", restart
    if judgement.verdict != "alive":
        return (restart,)
    if paused and claim.role != "lease":
        return "close", restart
    return ("retry_there",) if stage == "failed" else ()


def stage_of(run: Run) -> Stage:
    if run.status == "paused":
        return "stopped" if run.stopped_by_user else "paused"
    if run.status == "failed":
        return "reviving" if run.progress.running else "failed"
    if run.status in FINISHED:
        return "ended"
    if run.reopening_may_not_recover:
        return "pending" if run.status == "pending" else "maybe_early"
    return "running"
