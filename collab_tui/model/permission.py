"""Whether a claim may be released, and what a release would achieve."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from collab_tui.model import recovery
from collab_tui.model.advice import advice
from collab_tui.model.header import JudgedClaim
from collab_tui.model.records import Command
from collab_tui.model.text import join_limited

READ_ONLY = "--read-only is on"


class Refused(Exception):
    """An action that was not taken. Nothing was changed."""


class Outcome(NamedTuple):
    state: Literal["done", "refused", "uncertain"]
    message: str
    commands: tuple[Command, ...] = ()


def needs_force(holder: JudgedClaim) -> bool:
    """Whether a release must be forced. Raises Refused if there can be none."""
    claim, judgement = holder
    if judgement.verdict == "alive" and claim.role != "node":
        reason = f"{claim.holder} is alive: two engines could drive one run"
    elif not holder.listed:
        reason = "this run has no lease to release"
    elif judgement.verdict not in claim.terms.verdicts:
        reason = claim.terms.refusal
    else:
        return judgement.verdict not in ("dead", "expired")
    instead = advice(_steps(holder), claim.run_session, holder)
    raise Refused(f"{reason}; {instead}" if instead else reason)


def _steps(holder: JudgedClaim) -> tuple[recovery.Step, ...]:
    stage = holder.claim.run_stage
    return recovery.steps(stage, holder) if stage else ()


def releasable(holder: JudgedClaim) -> bool:
    try:
        needs_force(holder)
    except Refused:
        return False
    return True


def effects(released: list[JudgedClaim], everyone: Iterable[JudgedClaim]) -> list[str]:
    """What releasing these claims will and will not achieve."""
    said: dict[str, None] = {}
    for holder in released:
        claim, judgement = holder
        afterwards = [step for step in _steps(holder) if step != "release"]
        if next_steps := advice(afterwards, claim.run_session, holder):
            said[f"This does not resume the run. To resume it, {next_steps}."] = None
        if judgement.verdict == "reused":
            said |= dict.fromkeys(claim.terms.if_reused)
        else:
            said |= dict.fromkeys(claim.terms.effects)
    if any(holder.claim.gate for holder in released):
        going = {holder.claim.id for holder in released}
        left = sorted(claim.id for claim, _ in everyone if claim.gate and claim.id not in going)
        said[
            f"Still holding the gate: {join_limited(left)}."
            if left
            else "No other claim holds the gate."
        ] = None
    return list(said)
