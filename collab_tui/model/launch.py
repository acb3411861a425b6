"""A program to run in a terminal."""

import re
from typing import NamedTuple


class Launch(NamedTuple):
    """It is built by our own code on the machine that runs it, and no shell reads its words."""

    words: tuple[str, ...]
    folder: str
    """Where it runs. If it is empty, that is our own working folder."""
    environment: tuple[tuple[str, str], ...] = ()
    """The names and values of variables to set. An empty value removes the variable."""
    name: str = ""
    """What its tmux window is called. The default is the program's name."""
    shows_output: bool = False
    """Whether text that it leaves on the screen stays until the operator has read it."""


class Plan(NamedTuple):
    """Commands that are shown to the operator before they are run."""

    launches: tuple[Launch, ...]
    digest: str
    """It is given back with the confirmation, so that nothing runs but what was shown."""
    has_window: bool = False
    """Whether the machine that made the plan can run it in a tmux window."""
    note: str = ""


THIS_WORKSPACE = "{workspace}"
"""In the words for `Source.terminal_command`, it stands for the workspace's path over there."""
FOLLOW_UP_PANEL = "released"
"""The id of the panel by which a source says that `Source.follow_up` has something to run."""


def is_plain_id(text: str) -> bool:
    """Whether a program would take this for an id, and not for an option or a path."""
    return re.fullmatch(r"\w[\w:-]{0,199}", text) is not None
