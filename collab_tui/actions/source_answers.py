"""Asks a source about conversations and terminals. A plug-in may answer or raise anything."""

from collections.abc import Callable
from typing import TypeVar

import msgspec

from collab_tui.actions.plans import ask_source
from collab_tui.model.permission import Refused
from collab_tui.sources.base import Source
from collab_tui.system.files import Unreadable
from collab_tui.workspace.reader import Reader

T = TypeVar("T")

MALFORMED = "its source gave a malformed answer"


def ask_about_text(reader: Reader, question: Callable[[Source], T], locks: bool = True) -> T:
    """As `ask_source`, without an unexpected error's message, which may quote a conversation."""
    try:
        return ask_source(reader, question, locks)
    except Refused as refusal:
        error = refusal.__cause__
        if error is None or isinstance(error, Unreadable) or str(error) not in str(refusal):
            raise
        raise Refused(f"its source failed with {type(error).__name__}") from None


def as_type(answered: object, expected: type[T]) -> T:
    """A copy of the answer in which every field has its declared type. Raises Refused."""
    try:
        # msgspec would trust the fields of a value that already has the type.
        return msgspec.convert(msgspec.to_builtins(answered), expected)
    except (ValueError, TypeError, RecursionError):
        raise Refused(MALFORMED) from None
