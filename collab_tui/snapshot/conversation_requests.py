"""The requests for a session's conversation."""

from collab_tui.model.conversation import ConversationPage
from collab_tui.snapshot.request import Request


class ConversationRequest(Request[ConversationPage], frozen=True, tag="conversation"):
    result_type = ConversationPage
    session_id: str
