"""Resumes sessions and runs, here or on an ssh workspace's machine."""

from collab_tui.model.launch import Launch
from collab_tui.model.permission import Outcome, Refused
from collab_tui.snapshot.launch_requests import LaunchRequest
from collab_tui.workspace.workspace import Workspace


def answer(workspace: Workspace, request: LaunchRequest, read_only: bool) -> Launch | Outcome:
    """Carry out a request from an ssh client. Raises Refused."""
    raise Refused("not built yet")
