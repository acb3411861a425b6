"""An attention item in words: its subject, its cause and the next step."""

from typing import NamedTuple

from collab_tui.model.attention import AttentionItem, RunFacts
from collab_tui.model.records import Alert, Problem, Proposal, Schedule, Session
from collab_tui.model.text import one_line, short_id
from collab_tui.model.times import local
from collab_tui.model.verdict import JudgedClaim
from collab_tui.wording import runs
from collab_tui.wording.advice import advice, session_name
from collab_tui.wording.phrases import clauses, join_limited, phrase, plural_phrase, source_phrase


class AlertText(NamedTuple):
    """What an item is about, what is wrong with it, and what to do."""

    subject: str
    cause: str
    step: str = ""

    @property
    def message(self) -> str:
        """All three on one line."""
        template = "{subject}: {cause}; {step}" if self.step else "{subject}: {cause}"
        return one_line(phrase(template, subject=self.subject, cause=self.cause, step=self.step))


_RUN_CAUSES = {
    "pid_reused": "holder's pid reused",
    "holder_zombie": "holder is a zombie",
    "host_gone": "host gone",
    "holder_dead": "holder dead",
    "holder_unknown": "holder unknown",
    "held_back": "held back by live {holder}",
    "no_holder": "paused with no holder",
}
_CLAIM_CAUSES = {
    "claim_dead": "holder dead",
    "claim_expired": "claim expired",
    "claim_reused": "holder reused",
}

# A cause and a next step, by `Session.reason`.
_OPEN_SESSIONS = {
    "permission": ("waiting for permission", "answer it in {place}"),
    "question": ("waiting for an answer", "answer it in {place}"),
    "plan": ("waiting for its plan's approval", "answer it in {place}"),
    "dialog": ("waiting at a dialog", "answer it in {place}"),
    "error": ("stopped on an error", "prompt it again in {place}"),
    "limit": ("stopped on a usage limit", "prompt it again in {place} once it lifts"),
    "suspended": ("suspended in mid-turn", "run `fg` in {place}"),
    "stuck": ("silent for over 15 minutes", "look at it in {place}"),
}
_ANY_WAITING_SESSION = ("waiting for a human", "answer it in {place}")
_ENDED_SESSIONS = {
    "died": ("died in mid-turn", "resume it"),
    "error": ("ended on an error", "resume it"),
}

# A cause, by `Proposal.action`.
_OPEN_PROPOSALS = {
    "delete": "proposal to delete it waits for review",
    "merge": "proposal to merge it waits for review",
    "rewrite": "proposal to rewrite it waits for review",
}
_CHANGED_PROPOSALS = {
    "delete": "proposal to delete it needs approving again",
    "merge": "proposal to merge it needs approving again",
    "rewrite": "proposal to rewrite it needs approving again",
}


def message(item: AttentionItem) -> str:
    """The whole item on one line."""
    return alert_text(item).message


def alert_text(item: AttentionItem) -> AlertText:
    """The item's three parts. A source's own alert keeps the source's words."""
    match item.facts:
        case RunFacts() as facts:
            return _for_run(item.code, facts)
        case JudgedClaim() as holder:
            return _for_claim(item, holder)
        case Session() as session:
            return _for_session(session)
        case Schedule() as schedule:
            return _for_schedule(schedule)
        case Proposal() as proposal:
            return _for_proposal(item.code, proposal)
        case Problem() as problem:
            file_name = problem.path.replace("\\", "/").rstrip("/").rpartition("/")[2]
            return AlertText(file_name or "problem", problem.message)
        case Alert() as alert:
            return AlertText(alert.subject, alert.cause, alert.step)


def _for_run(code: str, facts: RunFacts) -> AlertText:
    run, holder = facts.run, facts.holder
    if code == "node_silent":
        cause = phrase("{nodes} silent", nodes=join_limited(facts.stalled_nodes))
        return AlertText(runs.title(run), cause, "check that it still works")
    if code == "run_failed":
        causes = [phrase("failed ({error})", error=run.error) if run.error else "failed"]
        if holder and holder.judgement.zombie:
            causes.append(_RUN_CAUSES["holder_zombie"])
    else:
        cause = phrase(_RUN_CAUSES[code], holder=holder.claim.holder if holder else "")
        causes = [cause, _stalled_nodes(facts), _nodes_waiting(facts)]
    step = advice(facts.steps, run.recovery, short_id(run.session), holder)
    return AlertText(runs.title(run), clauses(causes), step)


def _stalled_nodes(facts: RunFacts) -> str:
    count = len(facts.stalled_nodes)
    if not count:
        return ""
    if facts.holder and facts.holder.judgement.verdict == "unknown":
        return plural_phrase("{count:,} node in doubt", "{count:,} nodes in doubt", count)
    return plural_phrase("{count:,} node stranded", "{count:,} nodes stranded", count)


def _nodes_waiting(facts: RunFacts) -> str:
    if not facts.nodes_waiting:
        return ""
    return plural_phrase(
        "{waiting} waiting behind it",
        "{waiting} waiting behind them",
        len(facts.stalled_nodes),
        waiting=facts.nodes_waiting,
    )


def _for_claim(item: AttentionItem, holder: JudgedClaim) -> AlertText:
    claim = holder.claim
    causes = [_CLAIM_CAUSES[item.code]]
    if claim.gate:
        causes.append("holds the gate")
    if claim.holds_up:
        causes.append(phrase("{waiting} waiting behind it", waiting=claim.holds_up))
    step = "release the claim" if item.advises_release else "reassign it"
    return AlertText(claim.subject or claim.id, clauses(causes), step)


def _for_session(session: Session) -> AlertText:
    if session.state == "ended":
        cause, usual_step = _ENDED_SESSIONS[session.reason]
    else:
        cause, usual_step = _OPEN_SESSIONS.get(session.reason, _ANY_WAITING_SESSION)
    if session.resets_at:
        time = local(session.resets_at, "%a %H:%M")
        cause = phrase("{cause}, which resets at {time}", cause=cause, time=time)
    place = session.place or session_name(short_id(session.id))
    step = source_phrase(session.next_step, place=place) or phrase(usual_step, place=place)
    return AlertText(session.title or "session", cause, step)


def _for_schedule(schedule: Schedule) -> AlertText:
    if schedule.state == "misfired":
        return AlertText(schedule.name, "misfired: it never ran", "schedule it again")
    cause = "refused: {cause}" if schedule.cause else "refused: cause unknown"
    step = "check its model ({model})" if schedule.model else "check its model"
    return AlertText(
        schedule.name, phrase(cause, cause=schedule.cause), phrase(step, model=schedule.model)
    )


def _for_proposal(code: str, proposal: Proposal) -> AlertText:
    subject = proposal.target or proposal.id
    if code == "proposal_changed":
        cause = _CHANGED_PROPOSALS.get(proposal.action, "proposal needs approving again")
        return AlertText(subject, cause, "look at its rounds")
    cause = _OPEN_PROPOSALS.get(proposal.action, "proposal waits for review")
    return AlertText(subject, cause, "accept or reject it")
