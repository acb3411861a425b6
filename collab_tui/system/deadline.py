"""Giving up on a call that may never return, such as a read from a disk that has hung."""

import queue
import threading
from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")


class Overdue(Exception):
    """The call has not returned in time. It cannot be stopped, and is left to itself."""


def within(seconds: float, work: Callable[[], T]) -> T:
    """What `work` returns or raises, or else Overdue."""
    results: queue.SimpleQueue[tuple[Any, Exception | None]] = queue.SimpleQueue()

    def run() -> None:
        try:
            results.put((work(), None))
        except Exception as error:
            results.put((None, error))

    threading.Thread(target=run, daemon=True).start()  # a daemon does not hold up the exit
    try:
        value, error = results.get(timeout=seconds)
    except queue.Empty:
        raise Overdue from None
    if error:
        raise error
    result: T = value
    return result
