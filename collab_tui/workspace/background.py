"""Blocking work, off the event loop. Threads are daemons, so a hung read never blocks exit."""

import asyncio
import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from collab_tui.sources.base import Changed
from collab_tui.system import log

T = TypeVar("T")
_SLOWEST_RETRY = 30


def in_thread(work: Callable[[], T]) -> "asyncio.Future[T]":
    future: Future[T] = Future()

    def run() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(work())
            except Exception as error:
                future.set_exception(error)

    waiter = asyncio.wrap_future(future)
    threading.Thread(target=run, daemon=True).start()
    return waiter


class _Turn:
    def __init__(self) -> None:
        self.begun, self.ended = threading.Event(), threading.Event()
        self.over_at = 0.0


class Turns:
    """Lets one thread at a time do its work, but lets no slow one hold up the others.

    Threads that all make system calls spend most of their time handing the interpreter over.
    """

    LONGEST = 0.06

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._last: _Turn | None = None

    def take(self, work: Callable[[], T]) -> T:
        """First come, first served."""
        turn = _Turn()
        with self._lock:
            before, self._last = self._last, turn
        if before:
            before.begun.wait()
            before.ended.wait(before.over_at - time.monotonic())
        turn.over_at = time.monotonic() + self.LONGEST
        turn.begun.set()
        try:
            return work()
        finally:
            turn.ended.set()


class Job:
    """Work that runs when poked, never twice at once. Pokes during a run add up to one more.

    If the work raises, that is logged and it is tried again. `on_fault` is called on the event
    loop with the job's name and a message, which is empty once the work has succeeded again.
    """

    def __init__(
        self, name: str, work: Callable[[Changed], None], on_fault: Callable[[str, str], None]
    ) -> None:
        self.name = name
        self._on_fault = on_fault
        self._failures = 0
        self._retry: asyncio.TimerHandle | None = None
        self.busy_since: float | None = None
        self.closed = False
        self._work = work
        self._loop = asyncio.get_running_loop()
        self._lock = threading.Lock()
        self._pending: Changed = set()
        self._poked = False

    def request_run(self, changed: set[Path] | None = None) -> None:
        """Safe from any thread."""
        with self._lock:
            self._pending = (
                None if changed is None or self._pending is None else self._pending | changed
            )
            self._poked = True
            if self.busy_since is not None or self.closed:
                return
            self.busy_since = time.monotonic()
        threading.Thread(target=self._run, daemon=True).start()

    def on_loop(self, action: Callable[[], None]) -> None:
        """Run this on the event loop and wait, so that a fast reader cannot bury the keys."""
        done, errors = threading.Event(), []

        def run() -> None:
            try:
                if not self.closed:
                    action()
            except Exception as error:
                errors.append(error)
            finally:
                done.set()

        self.busy_since = math.inf  # a loop that is held up, as by an editor, is no hung read
        try:
            self._loop.call_soon_threadsafe(run)
        except RuntimeError:
            self.closed = True
        while not self.closed and not done.wait(1):
            pass
        self.busy_since = time.monotonic()
        if errors:
            raise errors[0]

    def in_turn(self, turns: Turns, work: Callable[[], T]) -> T:
        def begin() -> T:
            self.busy_since = time.monotonic()
            return work()

        self.busy_since = math.inf  # waiting for others is no hung read
        return turns.take(begin)

    def _run(self) -> None:
        while True:
            with self._lock:
                if not self._poked or self.closed:
                    self.busy_since = None
                    return
                changed, self._pending, self._poked = self._pending, set(), False
            self._attempt(changed)

    def _attempt(self, changed: Changed) -> None:
        fault = ""
        try:
            self._work(None if self._failures else changed)
        except Exception as error:
            log.failure(self.name, error)
            fault = f"{self.name} failed ({type(error).__name__}); trying again"
        if fault or self._failures:
            self._failures = self._failures + 1 if fault else 0
            with suppress(RuntimeError):  # the loop has ended
                self._loop.call_soon_threadsafe(self._report, fault)

    def _report(self, fault: str) -> None:
        if self._retry:
            self._retry.cancel()
        if not self.closed:
            if fault:
                self._retry = self._loop.call_later(
                    min(self._failures, _SLOWEST_RETRY), self.request_run
                )
            self._on_fault(self.name, fault)
