"""The requests about programs that are run in a terminal."""

from collab_tui.model.launch import Launch
from collab_tui.model.permission import Outcome
from collab_tui.model.records import Key
from collab_tui.snapshot.request import Request


class ResumeCommandRequest(Request[Launch], frozen=True, tag="resume_command"):
    result_type = Launch
    key: Key


class ResumeRequest(Request[Outcome], frozen=True, tag="resume"):
    result_type = Outcome
    key: Key


LaunchRequest = ResumeCommandRequest | ResumeRequest
