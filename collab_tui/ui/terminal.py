"""Running the app on a real terminal, which may send bad bytes, go away, or be missing."""

import asyncio
import codecs
import io
import os
import selectors
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from types import SimpleNamespace

_lent_until = 0.0


class _Restful(selectors.SelectSelector):
    """Textual's input thread wakes ten times a second, to tell a lone escape and to see an exit.

    Both follow a key, unless a signal ends the app, so after a second with no input it wakes less.
    """

    _input_at = 0.0

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        resting = self.get_map() and time.monotonic() - self._input_at > 1
        if ready := super().select(1 if resting else timeout):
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
        restful = SimpleNamespace(**vars(selectors) | {"SelectSelector": _Restful})
        linux_driver.selectors = restful  # type: ignore[attr-defined, assignment]


def on_signals(leave: Callable[[int], None]) -> None:
    """Leave in good order on SIGTERM and SIGHUP, with the shell's exit code for them."""

    def handle(number: int) -> None:
        hung_up()
        if number != signal.SIGINT or time.monotonic() > _lent_until:
            leave(128 + number)

    if sys.platform != "win32":
        loop = asyncio.get_running_loop()
        for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
            loop.add_signal_handler(number, handle, number)


@contextmanager
def lent() -> Iterator[None]:
    """While another program has the terminal, ctrl+c is meant for that program."""
    global _lent_until
    try:
        yield
    finally:
        _lent_until = time.monotonic() + 0.5  # the signal is handled only once the loop runs again


def hung_up() -> bool:
    """Whether the terminal has gone. If so, output is discarded, as it would fail or block."""
    if os.isatty(0):
        return False
    nowhere = os.open(os.devnull, os.O_WRONLY)
    for descriptor in (1, 2):
        os.dup2(nowhere, descriptor)
    os.close(nowhere)
    return True
