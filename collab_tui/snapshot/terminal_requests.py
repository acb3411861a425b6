"""The requests about the terminal in which a session runs."""

from collab_tui.model.permission import Outcome
from collab_tui.model.terminals import Whereabouts
from collab_tui.snapshot.request import Request


class WhereaboutsRequest(Request[Whereabouts], frozen=True, tag="whereabouts"):
    result_type = Whereabouts
    session_id: str


class KeysRequest(Request[Outcome], frozen=True, tag="keys"):
    result_type = Outcome
    session_id: str


TerminalRequest = WhereaboutsRequest | KeysRequest
