"""Why a release is refused, and what one would achieve."""

from collections.abc import Iterable, Sequence

from collab_tui.model import recovery
from collab_tui.model.permission import Refused, gates_left, refusal_code
from collab_tui.model.verdict import JudgedClaim
from collab_tui.wording.advice import advice
from collab_tui.wording.phrases import join_limited, phrase

READ_ONLY = "--read-only is on"


def refusal(holder: JudgedClaim) -> str:
    """Why a claim cannot be released, and what to do instead. It is empty if it can be."""
    match refusal_code(holder):
        case None:
            return ""
        case "holder_alive":
            reason = phrase(
                "{holder} is alive: two engines could drive one run", holder=holder.claim.holder
            )
        case "no_lease":
            reason = "this run has no lease to release"
        case "source_policy":
            reason = holder.claim.terms.refusal or "its source does not allow that"
    if instead := _advice(recovery.steps_for_claim(holder), holder):
        return phrase("{reason}; {advice}", reason=reason, advice=instead)
    return reason


def check_release(holder: JudgedClaim) -> None:
    """Raises Refused, with the reason in words, if the claim cannot be released even by force."""
    if refusal_code(holder):
        raise Refused(refusal(holder))


def effects(released: Sequence[JudgedClaim], all_claims: Iterable[JudgedClaim]) -> list[str]:
    """What releasing these claims will and will not achieve. No sentence is repeated."""
    sentences: list[str] = []
    for holder in released:
        claim, judgement = holder
        later_steps = [step for step in recovery.steps_for_claim(holder) if step != "release"]
        if later_steps:
            template = "This does not resume the run. To resume it, {advice}."
            sentences.append(phrase(template, advice=_advice(later_steps, holder)))
        sentences += claim.terms.if_reused if judgement.verdict == "reused" else claim.terms.effects
    if any(holder.claim.gate for holder in released):
        if left := gates_left(released, all_claims):
            sentences.append(phrase("Still holding the gate: {claims}.", claims=join_limited(left)))
        else:
            sentences.append("No other claim holds the gate.")
    return list(dict.fromkeys(sentences))


def _advice(steps: Sequence[recovery.Step], holder: JudgedClaim) -> str:
    return advice(steps, holder.claim.recovery, holder.claim.run_session, holder)
