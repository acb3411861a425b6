"""A program to run in a terminal."""

from typing import NamedTuple


class Launch(NamedTuple):
    """It is built by our own code on the machine that runs it, and no shell reads its words."""

    words: tuple[str, ...]
    folder: str
