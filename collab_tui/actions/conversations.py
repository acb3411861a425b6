"""Reads a session's conversation, here or on the machine of an ssh workspace."""

from collab_tui.actions import remote
from collab_tui.model.conversation import ConversationPage
from collab_tui.snapshot.conversation_requests import ConversationRequest
from collab_tui.workspace.workspace import Workspace


def answer(workspace: Workspace, request: ConversationRequest) -> ConversationPage:
    """It blocks. Raises Refused, Unreadable or NoReply."""
    if workspace.target.is_remote:
        return remote.forward(workspace, request)
    reader, _ = workspace.own_record(("sessions", request.session_id))
    return reader.call(lambda source: source.conversation(request))
