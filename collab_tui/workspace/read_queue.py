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
    LONGEST_PAUSE = 0.5

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._last: _Turn | None = None
        self._is_open = threading.Event()
        self._is_open.set()

    def pause(self) -> None:
        """Begin no more work until `resume`, so that the UI thread has the GIL to itself."""
        self._is_open.clear()

    def resume(self) -> None:
        self._is_open.set()

    def run(self, work: Callable[[], T]) -> T:
        """Wait for this thread's turn, and return what `work` returns."""
        self._is_open.wait(self.LONGEST_PAUSE)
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
