"""The state of a thread that a live process holds."""

from collab_tui.sources.hosts import states
from collab_tui.sources.hosts.codex.holders import Holder
from collab_tui.sources.hosts.codex.parser import CodexSummary
from collab_tui.sources.hosts.codex.terminals import Terminal
from collab_tui.sources.hosts.states import Status
from collab_tui.sources.hosts.summary import Call

SETTLE = 1.0
"""How long a call takes to start its command, and a turn to write its context."""


def is_in_a_turn(summary: CodexSummary, holder: Holder) -> bool:
    """A turn that a kill cut short stays open in the rollout, even after a resume."""
    return summary.turn == "open" and max(summary.began_at, summary.active_at) >= holder.since


def of_thread(
    summary: CodexSummary, holder: Holder, terminals: list[Terminal], now: float
) -> Status:
    """`terminals` are those that may be showing its conversation."""
    if not is_in_a_turn(summary, holder):
        if summary.turn == "done" and summary.has_plan and summary.active_at >= holder.since:
            return Status("waiting", "plan", "its plan waits for approval", summary.active_at)
        return states.between_turns(summary, holder.since)
    for call in summary.calls.values():
        if call.name == "request_user_input":
            return Status("waiting", "question", "it has asked a question", call.at)
    since = summary.began_at or None
    if summary.calls:
        call = max(summary.calls.values(), key=lambda each: (each.needs_approval, each.at))
        working = Status("busy", "working", f"it is in a call to {call.name}", since)
        # An approval opens and closes with no change to any file.
        status = _approval(summary, call, holder, terminals, now) or working
        return status._replace(recheck_at=now + SETTLE)
    if summary.awaits_context and summary.is_modern:
        if now - summary.began_at > SETTLE:
            return Status("busy", "compacting", "it is in a turn that has no prompt", since)
        return Status("busy", "working", "it is in a turn", since, recheck_at=now + SETTLE)
    return Status("busy", "working", "it is in a turn", since)


def _approval(
    summary: CodexSummary, call: Call, holder: Holder, terminals: list[Terminal], now: float
) -> Status | None:
    def has_started() -> bool:
        return states.runs_a_command(holder.pid, call.at, "" if is_alone else summary.folder)

    is_alone = any(each.process.pid == holder.pid for each in terminals)
    if any(each.wants_action for each in terminals) and not summary.has_open_question:
        if len(terminals) > 1 and has_started():
            return None  # the title may be that of another thread with the same name
        return Status("waiting", "permission", "its terminal says that action is required", call.at)
    if terminals and all(each.is_spinning for each in terminals) and not summary.parent:
        return None
    is_due = call.needs_approval and summary.asks_the_user and now - call.at > SETTLE
    if is_due and not has_started():
        evidence = "inferred: a call that needs approval is unanswered, and no command runs"
        return Status("waiting", "permission", evidence, call.at)
    return None
