"""The line of evidence that goes with a verdict."""

from collab_tui.model.text import short_id
from collab_tui.model.verdict import GroundsCode, Judgement
from collab_tui.wording.durations import elapsed
from collab_tui.wording.phrases import phrase

_EVIDENCE: dict[GroundsCode, str] = {
    "impossible_pid": "not a possible pid",
    "no_process": "no such process",
    "zombie": "a zombie: it has exited, but its parent has not reaped it",
    "start_time_hidden": "the process exists; its start time is hidden",
    "started_after_write": "the process started {duration} after the file was written",
    "start_time_differs": "the process did not start at the recorded time",
    "process_running": "process running",
    "pid_in_container": "a process in a container has this pid",
    "store_mounted_in": "collab-tui runs in a container, and the store is mounted in from outside",
    "older_than_container": (
        "collab-tui runs in a container, and the claim is older than the container"
    ),
    "pid_not_issued": "collab-tui runs in a container, and no process in it has had this pid",
    "no_session": "it names no session",
    "session_ended": "session {session} has ended",
    "session_unreadable": "the state of session {session} cannot be read",
    "session_absent": "session {session} is not on this host",
    "session_open": "session {session} is open",
    "session_state": "session {session} is {state}",
    "report_expired": "last reported {state}, too long ago to trust",
    "reporter_unreachable": "last reported {state}; out of touch",
}


def evidence(judgement: Judgement) -> str:
    """Why the verdict was reached, such as `no such process`."""
    grounds = judgement.grounds
    if grounds.code == "given":
        return grounds.text
    text = phrase(
        _EVIDENCE[grounds.code],
        session=short_id(grounds.session),
        state=grounds.state,
        duration=elapsed(grounds.seconds_late),
    )
    if not grounds.is_overdue:
        return text
    if judgement.verdict == "alive":
        return phrase(
            "{evidence}, but the claim is overdue: the daemon will reap it", evidence=text
        )
    return phrase("overdue, and {evidence}", evidence=text)
