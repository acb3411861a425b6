"""A queue that has the reader threads work one at a time.

Threads that all make system calls spend much of their time passing the GIL between them, and
they keep it from the UI thread. One at a time, they finish sooner and the keys stay quick.
"""

import threading
import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


class _Turn:
    """One thread's place in the queue."""

    def __init__(self) -> None:
        self.begun = threading.Event()
        self.ended = threading.Event()
        self.expires_at = 0.0


class ReadQueue:
    """Runs work in the order of its arrival. Slow or hung work does not hold up the rest."""

    LONGEST_TURN = 0.06
    """Seconds after which the next thread begins, even if this one has not finished."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._last: _Turn | None = None

    def run(self, work: Callable[[], T]) -> T:
        """Wait for this thread's turn, and return what `work` returns."""
        turn = _Turn()
        with self._lock:
            previous, self._last = self._last, turn
        if previous:
            previous.begun.wait()
            previous.ended.wait(previous.expires_at - time.monotonic())
        turn.expires_at = time.monotonic() + self.LONGEST_TURN
        turn.begun.set()
        try:
            return work()
        finally:
            turn.ended.set()
