"""Reads a page of a conversation from its transcript."""

from collab_tui.model.conversation import ConversationPage
from collab_tui.model.permission import Refused
from collab_tui.snapshot.conversation_requests import ConversationRequest
from collab_tui.sources.hosts.monitor import Monitor


def read_page(monitor: Monitor, request: ConversationRequest) -> ConversationPage:
    raise Refused("not built yet")
