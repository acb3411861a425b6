"""What the actions that show a command, and then run it, have in common."""

import hashlib
from collections.abc import Callable, Iterable
from functools import wraps
from typing import ParamSpec

from collab_tui.model.launch import Launch
from collab_tui.model.permission import Outcome, Refused
from collab_tui.system.files import Unreadable

P = ParamSpec("P")

CHANGED = "its command is no longer the one that was shown; ask again to see it"


def digest_of(launches: Iterable[Launch]) -> str:
    """A checksum of all that decides what these launches do."""
    facts = [(launch.words, launch.folder, launch.environment) for launch in launches]
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:32]


def reporting_refusals(action: Callable[P, Outcome]) -> Callable[P, Outcome]:
    """Make an action return a refusal as its outcome, in place of raising it."""

    @wraps(action)
    def run(*arguments: P.args, **keywords: P.kwargs) -> Outcome:
        try:
            return action(*arguments, **keywords)
        except (Refused, Unreadable) as refusal:
            return Outcome("refused", str(refusal))

    return run
