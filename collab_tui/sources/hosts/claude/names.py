"""Session names that are conversation text."""

import re

_BRANCH = re.compile(r" \(Branch(?: \d+)?\)$")


def is_made_from_a_prompt(name: str) -> bool:
    """`/branch` names a fork after the first prompt, and records that as the user's own choice."""
    return _BRANCH.search(name) is not None
