"""Finds, reads and types into a session's terminal, here or on an ssh workspace's machine."""

from collab_tui.actions import remote
from collab_tui.model.permission import Outcome, Refused
from collab_tui.model.terminals import Whereabouts
from collab_tui.snapshot.terminal_requests import TerminalRequest, WhereaboutsRequest
from collab_tui.workspace.workspace import Workspace


def whereabouts(workspace: Workspace, session_id: str) -> Whereabouts:
    """Where a session can be reached now. It blocks. Raises Refused or NoReply."""
    if workspace.target.is_remote:
        return remote.forward(workspace, WhereaboutsRequest(session_id))
    if ("sessions", session_id) in workspace.report.stale:
        return Whereabouts()
    reader, session = workspace.own_record(("sessions", session_id))
    return reader.call(lambda source: source.whereabouts(session.id, workspace.clock()))


def answer(
    workspace: Workspace, request: TerminalRequest, read_only: bool
) -> Whereabouts | Outcome:
    """Carry out a request from an ssh client. Raises Refused."""
    if isinstance(request, WhereaboutsRequest):
        return whereabouts(workspace, request.session_id)
    raise Refused("not built yet")
