"""Decides when changed data is drawn."""

import asyncio
import time
from collections.abc import Callable

_PROGRESS_INTERVAL = 0.35
_PROGRESS_COST_FACTOR = 10
"""While loading, the interval grows by this many times what the last redraw took."""


class RedrawScheduler:
    """Many requests in a row cause one redraw."""

    def __init__(self, redraw: Callable[[], None]) -> None:
        self._redraw = redraw
        self._timer: asyncio.TimerHandle | None = None
        self._next_progress_at = 0.0

    @property
    def is_due(self) -> bool:
        return self._timer is not None

    def request(self) -> None:
        """Redraw as soon as the event loop is free."""
        self._schedule(0)

    def request_for_progress(self) -> None:
        """Redraw soon, but not so often that it slows a long reading."""
        self._schedule(self._next_progress_at - time.monotonic())

    def _schedule(self, delay: float) -> None:
        loop = asyncio.get_running_loop()
        if self._timer is None or loop.time() + delay < self._timer.when():
            self.cancel()
            self._timer = loop.call_later(max(delay, 0), self._run)

    def cancel(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None

    def _run(self) -> None:
        self._timer, started_at = None, time.monotonic()
        self._redraw()
        now = time.monotonic()
        cost = now - started_at
        self._next_progress_at = now + _PROGRESS_INTERVAL + _PROGRESS_COST_FACTOR * cost
