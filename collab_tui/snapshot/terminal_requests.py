"""The requests about the terminal in which a session runs.

None of them names a socket or a pane. The server finds those itself, from the session.
"""

from collab_tui.model.answering import Look, Stroke
from collab_tui.model.terminals import ProcessIdentity, Whereabouts
from collab_tui.snapshot.request import Request


class WhereaboutsRequest(Request[Whereabouts], frozen=True, tag="whereabouts"):
    result_type = Whereabouts
    session_id: str


class LookRequest(Request[Look], frozen=True, tag="look"):
    """Read the pane of one of a session's terminals."""

    result_type = Look
    session_id: str
    process: ProcessIdentity
    known_picture: str = ""
    """The digest of the picture that the client has, which need not be sent again."""


class KeysRequest(Request[Look], frozen=True, tag="keys"):
    """Type into that pane and then read it. It must never be sent twice."""

    result_type = Look
    session_id: str
    process: ProcessIdentity
    strokes: tuple[Stroke, ...]
    seen_prompt: str
    """The `Look.prompt` that was on screen when the keys were pressed."""
    known_picture: str = ""


TerminalRequest = WhereaboutsRequest | LookRequest | KeysRequest
