"""What a session is doing and asking now, from the end of its transcripts."""

from collab_tui.model.records import ConversationText
from collab_tui.sources.hosts.monitor import Monitor
from collab_tui.sources.hosts.text import DELEGATING_TOOLS
from collab_tui.system.files import MIB, Unreadable
from collab_tui.system.tail import last_lines


def text_of(monitor: Monitor, session_id: str) -> ConversationText | None:
    """Read a session's conversation text, which is never cached or stored.

    While the session only waits for a subagent, that subagent's call is what it is doing.
    """
    with monitor.lock:
        conversation = monitor.threads.conversation(session_id)
        recent = sorted(conversation.subthreads, key=lambda file: -file.modified_at)[:10]
        calling = next((file for file in recent if file.summary.calls), None)
    if conversation.main is None:
        return None
    try:
        main = monitor.host.activity_of(last_lines(conversation.main.path, MIB))
        subagent = monitor.host.activity_of(last_lines(calling.path, MIB)) if calling else None
    except Unreadable:
        return None  # the monitor lists it as a problem
    if subagent and (not main.tool or main.tool in DELEGATING_TOOLS):
        return main.text._replace(doing=subagent.text.doing, asks=subagent.text.asks)
    return main.text
