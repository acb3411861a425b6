"""Running the app on a real terminal, which may send bad bytes, go away, or be missing."""

import asyncio
import io
import math
import os
import queue
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

from collab_tui.ui.textual_compat import ignore_invalid_input

GRACE = 5.0
"""Seconds that the app has to exit in good order."""
_ignore_interrupts_until = 0.0


def prepare() -> None:
    """Set up text encoding. Textual draws on stderr, and always reads UTF-8."""
    if isinstance(sys.__stderr__, io.TextIOWrapper):
        sys.__stderr__.reconfigure(encoding="utf-8", errors="replace")
    ignore_invalid_input()


def exit_on_signal(exit_app: Callable[[int], None]) -> None:
    """Exit in good order on a signal or a hangup, with the shell's exit code for it.

    A terminal that stops reading blocks the event loop in Textual's output queue, and if it
    then closes, the loop never runs again. So a thread watches, and ends the process itself.
    """
    if sys.platform == "win32":
        return
    import termios

    loop, modes = asyncio.get_running_loop(), termios.tcgetattr(0)
    signals: queue.SimpleQueue[int] = queue.SimpleQueue()

    def on_signal(number: int, _frame: object) -> None:
        if number != signal.SIGINT or time.monotonic() > _ignore_interrupts_until:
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
            loop.call_soon_threadsafe(exit_app, code)
        time.sleep(GRACE)
        with suppress(termios.error):
            termios.tcsetattr(0, termios.TCSANOW, modes)
        os._exit(code)

    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(number, on_signal)
    threading.Thread(target=watch, name="terminal", daemon=True).start()


@contextmanager
def ignoring_interrupts() -> Iterator[None]:
    """While another program has the terminal, the keys that interrupt are meant for it."""
    global _ignore_interrupts_until
    _ignore_interrupts_until = math.inf
    try:
        with ExitStack() as restore:
            if sys.platform != "win32":  # unlike SIG_IGN, a handler is not inherited
                before = signal.signal(signal.SIGQUIT, lambda *_: None)
                restore.callback(signal.signal, signal.SIGQUIT, before)
            yield
    finally:
        _ignore_interrupts_until = time.monotonic() + 0.5  # the signal may be handled a little late


def _discard_output() -> None:
    """Writing to a terminal that has gone would fail or block."""
    nowhere = os.open(os.devnull, os.O_WRONLY)
    for descriptor in (1, 2):
        os.dup2(nowhere, descriptor)
    os.close(nowhere)
