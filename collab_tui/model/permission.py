"""Whether a claim may be released, and how an action can end."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from collab_tui.model.records import Command
from collab_tui.model.verdict import JudgedClaim

RefusalCode = Literal["holder_alive", "no_lease", "source_policy"]


class Refused(Exception):
    """An action that was not taken. Nothing was changed, unless it is a `ProgramFailed`."""


class ProgramFailed(Refused):
    """A program that was started, and ended with an error."""


class Outcome(NamedTuple):
    """How an action ended. `commands` are offered for the operator to copy."""

    state: Literal["done", "refused", "uncertain", "failed"]
    message: str
    commands: tuple[Command, ...] = ()
    output: str = ""
    """What the programs that it ran have printed."""


def refusal_code(holder: JudgedClaim) -> RefusalCode | None:
    """Why a claim cannot be released even by force, or None if it can be."""
    claim, judgement = holder
    if judgement.verdict == "alive" and claim.role != "node":
        return "holder_alive"
    if not holder.counts_as_claim:
        return "no_lease"
    if judgement.verdict not in claim.terms.verdicts:
        return "source_policy"
    return None


def releasable(holder: JudgedClaim) -> bool:
    return refusal_code(holder) is None


def requires_force(holder: JudgedClaim) -> bool:
    """Whether a releasable claim must be forced, because its holder is not known to be gone."""
    return holder.judgement.verdict not in ("dead", "expired")


def gates_left(released: Iterable[JudgedClaim], all_claims: Iterable[JudgedClaim]) -> list[str]:
    """The ids of the claims that will still hold the gate after these are released."""
    released_ids = {holder.claim.id for holder in released}
    return sorted(
        claim.id for claim, _ in all_claims if claim.gate and claim.id not in released_ids
    )
