"""The request for a session's conversation."""

from typing import Annotated, Literal

from msgspec import Meta

from collab_tui.model.conversation import ConversationPage
from collab_tui.snapshot.request import Request

Position = Annotated[int, Meta(ge=0, le=2**62)]


class ConversationRequest(Request[ConversationPage], frozen=True, tag="conversation"):
    """Read backward from `before`, or from the end, for one page's worth or as far as `until`.

    The page can begin before `until`, if what was there has changed.
    """

    result_type = ConversationPage
    timeout = 60.0
    session_id: str
    thread: str = ""
    """One of the session's subagents, in place of its own thread."""
    wants: Literal["page", "message", "matches", "subagents"] = "page"
    """`message` is the one whose id is `until`, in full. `matches` are those of `search`."""
    before: Position | None = None
    until: Position = 0
    search: Annotated[str, Meta(max_length=1000)] = ""
    version: str = ""
    """That of the page which gave the positions. If it is outdated, the last page comes back."""
    stamp: str = ""
    """If the transcript still has this stamp, nothing is read, and the page has only the stamp."""
