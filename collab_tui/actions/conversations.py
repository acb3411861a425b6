"""Reads a session's conversation, here or on the machine of an ssh workspace."""

from itertools import pairwise

import msgspec

from collab_tui.actions import remote
from collab_tui.model.conversation import FULL_LENGTH, ConversationPage
from collab_tui.model.permission import Refused
from collab_tui.model.times import parse_time
from collab_tui.snapshot.conversation_requests import ConversationRequest
from collab_tui.sources.base import NoReply
from collab_tui.system import log
from collab_tui.system.files import Unreadable
from collab_tui.workspace.workspace import Workspace

_MAX_MESSAGES = 2000


def answer(workspace: Workspace, request: ConversationRequest) -> ConversationPage:
    """It blocks. Raises Refused."""
    try:
        page = _ask(workspace, request)
    except (Refused, Unreadable, NoReply) as error:
        raise Refused(str(error)) from None
    except Exception as error:
        # The error's own message may quote the conversation.
        log.failure("reading a conversation", error)
        raise Refused(f"its source failed with {type(error).__name__}") from None
    return _checked(page, request)


def _ask(workspace: Workspace, request: ConversationRequest) -> ConversationPage:
    if workspace.target.is_remote:
        return remote.forward(workspace, request)
    reader, session = workspace.own_record(("sessions", request.session_id))
    own_request = msgspec.structs.replace(request, session_id=session.id)
    return reader.call(lambda source: source.conversation(own_request))


def _checked(answered: object, request: ConversationRequest) -> ConversationPage:
    """A plug-in or another machine may answer anything. Raises Refused."""
    try:
        # msgspec would trust the fields of a value that already has the type.
        page = msgspec.convert(msgspec.to_builtins(answered), ConversationPage)
    except (ValueError, TypeError, RecursionError):
        page = None
    if page is None or not _is_consistent(page, request):
        raise Refused("its source gave a malformed answer")
    return page


def _is_consistent(page: ConversationPage, request: ConversationRequest) -> bool:
    messages = page.messages
    times = [*(each.at for each in messages), *(each.active_at for each in page.subagents)]
    texts = (text for each in messages for text in (each.text, each.arguments, each.result))
    # A page that began no earlier than it was asked for would be asked for again without end.
    goes_back = request.before is None or page.is_restarted or page.start < request.before
    return (
        goes_back
        and min(page.start, page.settled, *page.matches, *page.page_starts) >= 0
        and len(messages) + len(page.subagents) <= _MAX_MESSAGES
        and all(earlier.id < later.id for earlier, later in pairwise(messages))
        and all(at is None or parse_time(at) is not None for at in times)
        and all(len(text) <= FULL_LENGTH for text in texts)
    )
