"""What a session is doing and asking now, from the end of its transcripts."""

from contextlib import suppress

from collab_tui.model.records import ConversationText
from collab_tui.model.verdict import START_SLACK
from collab_tui.sources.conversations.foremost import text_of_turn
from collab_tui.sources.hosts.monitor import Monitor
from collab_tui.sources.hosts.threads import Conversation
from collab_tui.sources.hosts.transcript import Transcript
from collab_tui.system.files import Unreadable
from collab_tui.system.pids import Prober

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
    return text_of_turn(turn, open_calls, session.reason if session else "")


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
