"""The requests about programs that are run for the operator.

None has a command in it. The server builds that itself, and runs it only if its digest is the one
in the `Plan` that the operator confirmed.
"""

from collab_tui.model.launch import Plan
from collab_tui.model.permission import Outcome
from collab_tui.model.records import Key
from collab_tui.snapshot.request import Request


class ResumePlanRequest(Request[Plan], frozen=True, tag="resume_plan"):
    result_type = Plan
    timeout = 30.0
    key: Key


class ResumeRequest(Request[Outcome], frozen=True, tag="resume"):
    result_type = Outcome
    timeout = 60.0
    key: Key
    digest: str


class FollowUpPlanRequest(Request[Plan], frozen=True, tag="follow_up_plan"):
    result_type = Plan


class FollowUpRequest(Request[Outcome], frozen=True, tag="follow_up"):
    result_type = Outcome
    timeout = 3600.0  # each released claim has a command, for which the server waits a minute
    digest: str


LaunchRequest = ResumePlanRequest | ResumeRequest | FollowUpPlanRequest | FollowUpRequest
