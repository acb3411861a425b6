"""Running the app on a real terminal, which may send bad bytes, go away, or be missing."""

import asyncio
import codecs
import io
import math
import os
import queue
import selectors
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from types import SimpleNamespace

GRACE = 5.0
"""Seconds that the app has to leave in good order."""
_lent_until = 0.0


class _IdleSelector(selectors.SelectSelector):
    """A selector that wakes only once a second while no keys are being pressed.

    Textual's input thread wakes ten times a second, to recognise a lone escape and to notice an
    exit. Both follow a key press, unless a signal ends the app.
    """

    _input_at = 0.0

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        idle = self.get_map() and time.monotonic() - self._input_at > 1
        if ready := super().select(1 if idle else timeout):
            self._input_at = time.monotonic()
        return ready


def prepare() -> None:
    if isinstance(sys.__stderr__, io.TextIOWrapper):  # Textual draws there, and reads UTF-8
        sys.__stderr__.reconfigure(encoding="utf-8", errors="replace")
    if sys.platform != "win32":
        from textual.drivers import linux_driver

        # One byte that is not UTF-8 would otherwise end the app, and there is no setting for it.
        lenient = partial(codecs.getincrementaldecoder("utf-8"), errors="ignore")
        linux_driver.getincrementaldecoder = lambda _: lenient  # type: ignore[attr-defined]
        idle_selectors = SimpleNamespace(**vars(selectors) | {"SelectSelector": _IdleSelector})
        linux_driver.selectors = idle_selectors  # type: ignore[attr-defined, assignment]


def leave_when_told(leave: Callable[[int], None]) -> None:
    """Leave in good order on a signal or a hangup, with the shell's exit code for it.

    A terminal that stops reading blocks the event loop in Textual's output queue, and if it
    then closes, the loop never runs again. So a thread watches, and ends the process itself.
    """
    if sys.platform == "win32":
        return
    import termios

    loop, modes = asyncio.get_running_loop(), termios.tcgetattr(0)
    signals: queue.SimpleQueue[int] = queue.SimpleQueue()

    def on_signal(number: int, _frame: object) -> None:
        if number != signal.SIGINT or time.monotonic() > _lent_until:
            signals.put(number)

    def next_signal() -> int:
        while os.isatty(0):
            with suppress(queue.Empty):
                return signals.get(timeout=1)
        return signal.SIGHUP

    def watch() -> None:
        code = 128 + next_signal()
        if not os.isatty(0):
            _discard_output()
        with suppress(RuntimeError):  # the loop has ended already
            loop.call_soon_threadsafe(leave, code)
        time.sleep(GRACE)
        with suppress(termios.error):
            termios.tcsetattr(0, termios.TCSANOW, modes)
        os._exit(code)

    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(number, on_signal)
    threading.Thread(target=watch, name="terminal", daemon=True).start()


@contextmanager
def lent() -> Iterator[None]:
    """While another program has the terminal, ctrl+c is meant for that program."""
    global _lent_until
    _lent_until = math.inf
    try:
        yield
    finally:
        _lent_until = time.monotonic() + 0.5  # the signal may be handled a little late


def _discard_output() -> None:
    """Writing to a terminal that has gone would fail or block."""
    nowhere = os.open(os.devnull, os.O_WRONLY)
    for descriptor in (1, 2):
        os.dup2(nowhere, descriptor)
    os.close(nowhere)
