"""Reads a scripted agent's keys one by one, as a real agent does.

Answer mode sends nothing to a terminal that reads whole lines, since a shell may be next to read.
"""

import codecs
import os
import re
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_KEY = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1bO.|.", re.DOTALL)
_decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
_unread: deque[str] = deque()


@contextmanager
def taking_single_keys() -> Iterator[None]:
    """Keep the terminal, if there is one, in cbreak mode. Keys left at the end are thrown away."""
    if sys.platform == "win32" or not sys.stdin.isatty():
        yield
        return
    import termios
    import tty

    modes = termios.tcgetattr(0)
    tty.setcbreak(0)
    # A shell puts the terminal back to line mode when it suspends a job.
    signal.signal(signal.SIGCONT, lambda *_: tty.setcbreak(0))
    try:
        yield
    finally:
        signal.signal(signal.SIGCONT, signal.SIG_DFL)
        with suppress(termios.error):  # the terminal may have closed
            termios.tcsetattr(0, termios.TCSAFLUSH, modes)


def read_key() -> str:
    """The next key. An arrow is more than one character. Raises EOFError at the input's end."""
    if not sys.stdin.isatty():  # nobody can answer an agent that has no terminal
        threading.Event().wait()
    while not _unread:
        _unread.extend(_KEY.findall(_read()))
    return _unread.popleft()


def ignore_keys_for(seconds: float) -> None:
    """Pass the time, and read what is typed so that it answers no later question."""
    if not sys.stdin.isatty():
        time.sleep(seconds)
        return
    _unread.clear()
    deadline = time.monotonic() + seconds
    while (left := deadline - time.monotonic()) > 0:
        if _has_input_within(left):
            _read()


def _has_input_within(seconds: float) -> bool:
    if sys.platform == "win32":
        import msvcrt

        time.sleep(min(seconds, 0.02))
        return bool(msvcrt.kbhit())
    import select

    return bool(select.select([0], [], [], seconds)[0])


def _read() -> str:
    if sys.platform == "win32":
        import msvcrt

        key = msvcrt.getwch()
        if key == "\x03":
            raise KeyboardInterrupt
        return key
    if not (typed := os.read(0, 4096)):
        raise EOFError
    return _decoder.decode(typed)
