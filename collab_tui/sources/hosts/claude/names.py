"""Recognises session names that are really conversation text, and so must not be shown."""

import re

_BRANCH = re.compile(r" \(Branch(?: \d+)?\)$")


def is_made_from_a_prompt(name: str) -> bool:
    """Return whether `/branch` made this name, from the first prompt.

    Claude Code records such a name as if the user had chosen it.
    """
    return _BRANCH.search(name) is not None
