"""The base class of the requests that one collab-tui sends to another. See `messages.py`."""

from typing import ClassVar, Generic, TypeVar

from msgspec import Struct

Result = TypeVar("Result")


class Request(Struct, Generic[Result], frozen=True, tag_field="call"):
    """Something for the server to do. It answers with a `result_type`, or a refused `Outcome`."""

    result_type: ClassVar[type]
    timeout: ClassVar[float] = 15.0
    """Seconds for which the client waits for the answer. A lost connection ends the wait sooner."""
