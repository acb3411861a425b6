"""The words for the steps that get a run going again."""

from collections.abc import Sequence

from collab_tui.model.header import JudgedClaim
from collab_tui.model.recovery import Step

_WORDS: dict[Step, str] = {
    "check": "check {holder} where it runs",
    "close": "close it",
    "end_parent": "end its parent process",
    "release": "release it",
    "await_exit": "wait for {holder} to exit",
    "reopen": "reopen {session}",
    "reopen_twice": "reopen {session}; if still stuck, quit and reopen it",
    "resume": "use Resume in {session}",
    "retry": "reopen {session} to retry",
    "retry_there": "retry it in {session}",
    "retry_or_restart": "reopen {session} to retry, or start a new run",
}


def advice(steps: Sequence[Step], session: str, holder: JudgedClaim | None = None) -> str:
    """The steps as one phrase, such as `release it, then reopen session X`."""
    names = {
        "session": f"session {session}" if session else "its session",
        "holder": holder.claim.holder if holder else "its holder",
    }
    joint = ", and if it is gone, " if "check" in steps else ", then "
    return joint.join(_WORDS[step].format_map(names) for step in steps)
