"""Giving up on a call that may never return, such as a read from a disk that has hung."""

import os
import queue
import sys
import threading
from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")
_MOST_IDLE = 2


class Overdue(Exception):
    """The call has not returned in time. It cannot be stopped, and is left to itself."""


class _Worker:
    """A daemon thread, which does not hold up the exit as an executor's would."""

    def __init__(self) -> None:
        self.work: queue.SimpleQueue[Callable[[], Any] | None] = queue.SimpleQueue()
        self.results: queue.SimpleQueue[tuple[Any, Exception | None]] = queue.SimpleQueue()
        threading.Thread(target=self._run, daemon=True).start()

    def _run(self) -> None:
        while work := self.work.get():
            try:
                self.results.put((work(), None))
            except Exception as error:
                self.results.put((None, error))
            del work  # it may hold a source open


_idle: list[_Worker] = []
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_idle.clear)


def within(seconds: float, work: Callable[[], T]) -> T:
    """What `work` returns or raises, or else Overdue."""
    try:
        worker = _idle.pop()
    except IndexError:
        worker = _Worker()
    worker.work.put(work)
    try:
        value, error = worker.results.get(timeout=seconds)
    except queue.Empty:
        worker.work.put(None)
        raise Overdue from None
    if len(_idle) < _MOST_IDLE:
        _idle.append(worker)
    else:
        worker.work.put(None)
    if error:
        raise error
    result: T = value
    return result
