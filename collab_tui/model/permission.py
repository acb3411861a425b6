"""Whether a claim may be released, and what a release would achieve."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from collab_tui.model.header import Holder
from collab_tui.model.records import Command
from collab_tui.model.text import some

READ_ONLY = "--read-only is on"


class Refused(Exception):
    """An action that was not taken. Nothing was changed."""


class Outcome(NamedTuple):
    state: Literal["done", "refused", "uncertain"]
    message: str
    commands: tuple[Command, ...] = ()


def needs_force(holder: Holder) -> bool:
    """Whether a release must be forced. Raises Refused if there can be none."""
    claim, judgement = holder
    if judgement.verdict == "alive" and claim.role != "node":
        raise Refused(f"{claim.holder} is alive: two engines could drive one run")
    if not holder.listed:
        raise Refused("this run has no lease to release")
    if judgement.verdict not in claim.terms.verdicts:
        raise Refused(claim.terms.refusal)
    return judgement.verdict not in ("dead", "expired")


def releasable(holder: Holder) -> bool:
    try:
        needs_force(holder)
    except Refused:
        return False
    return True


def effects(released: list[Holder], everyone: Iterable[Holder]) -> list[str]:
    """What releasing these claims will and will not achieve."""
    said: dict[str, None] = {}
    for claim, judgement in released:
        if judgement.verdict == "reused":
            said |= dict.fromkeys(claim.terms.if_reused)
        else:
            said |= dict.fromkeys(claim.terms.effects)
    if any(holder.claim.gate for holder in released):
        going = {holder.claim.id for holder in released}
        left = sorted(claim.id for claim, _ in everyone if claim.gate and claim.id not in going)
        said[
            f"Still holding the gate: {some(left)}." if left else "No other claim holds the gate."
        ] = None
    return list(said)
