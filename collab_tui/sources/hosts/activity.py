"""What a session is doing and asking now, from the end of its transcripts."""

from contextlib import suppress
from typing import TYPE_CHECKING

from collab_tui.model.records import ConversationText
from collab_tui.model.verdict import START_SLACK
from collab_tui.sources.hosts.monitor import Monitor
from collab_tui.sources.hosts.text import DELEGATING_TOOLS
from collab_tui.sources.hosts.threads import Conversation
from collab_tui.sources.hosts.transcript import Transcript
from collab_tui.system.files import Unreadable
from collab_tui.system.pids import Prober

if TYPE_CHECKING:
    from collab_tui.sources.conversations.last_turn import OpenCall

_MAX_SUBAGENTS = 20


def text_of(monitor: Monitor, session_id: str) -> ConversationText | None:
    """Read a session's conversation text, which is never stored.

    While the session only waits for a subagent, that subagent's call is what it is doing.
    """
    from collab_tui.sources.hosts.histories import last_turn_of  # a plain `status` never needs it

    with monitor.lock:
        conversation = monitor.threads.conversation(session_id)
        subagents = _subagents_in_a_call(monitor, conversation)
        session = monitor.session(session_id)
    if conversation.main is None:
        return None
    try:
        turn = last_turn_of(monitor, conversation.main)
    except (FileNotFoundError, Unreadable):
        return None  # the monitor lists it as a problem
    open_calls = list(turn.open_calls)
    for subagent in subagents:
        with suppress(FileNotFoundError, Unreadable):
            open_calls += last_turn_of(monitor, subagent).open_calls
    reason = session.reason if session else ""
    call = foremost_call(open_calls, reason)
    return ConversationText(
        doing=call.doing if call else "",
        asks=call.asks if call and (call.asks or reason == "permission") else turn.question,
        prompt=turn.prompt,
        reply=turn.reply,
    )


def foremost_call(open_calls: "list[OpenCall]", reason: str = "") -> "OpenCall | None":
    """Return the call that a session with this `reason` asks about, or else is working on.

    A host takes its calls in order, so of those that could be the one, it is the first.
    """

    def rank(call: "OpenCall") -> tuple[bool, ...]:
        only_waits = call.tool in DELEGATING_TOOLS
        if reason in ("permission", "plan"):
            return call.has_questions, not call.needs_approval, only_waits, call.has_started
        if reason == "question":
            return (not call.has_questions,)
        return (only_waits,)

    return min(open_calls, key=rank, default=None)


def _subagents_in_a_call(monitor: Monitor, conversation: Conversation) -> list[Transcript]:
    """Return them with the one that has waited longest first.

    One that was cut off stays in its call for good, so those older than the process are left out.
    """
    recent = sorted(conversation.subthreads, key=lambda file: file.modified_at)[-_MAX_SUBAGENTS:]
    calling = [file for file in recent if file.summary.calls]
    since = process_start(monitor, conversation) if calling else 0.0
    return [file for file in calling if file.modified_at >= since]


def process_start(monitor: Monitor, conversation: Conversation) -> float:
    """Return when the session's process began, or 0 if that is not known."""
    session = monitor.session(conversation.id)
    started_at = Prober()(session.pid).started_at if session and session.pid else None
    return started_at - START_SLACK if started_at else 0.0
