"""One `ssh` process, with the messages that go to it and come from it."""

import itertools
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import IO, Any

from collab_tui.snapshot import messages
from collab_tui.snapshot.messages import Answer, Change
from collab_tui.snapshot.read import read_line
from collab_tui.snapshot.request import Request
from collab_tui.sources.base import NoReply
from collab_tui.sources.ssh.failures import failure_for
from collab_tui.system import files
from collab_tui.system.files import Unreadable

_STDERR_KEPT = 8192
_START_OF_A_MESSAGE = b'{"schema"'


class Connection:
    """Starts the command. Two threads read its output, and call `wake` when there is a change."""

    def __init__(self, command: list[str], address: str, wake: Callable[[], None]) -> None:
        self.changes: SimpleQueue[Change | Unreadable] = SimpleQueue()
        """The changes received. The last item is the reason why the connection ended."""
        self.last_message_at = time.monotonic()
        self.is_established = False
        """Whether collab-tui on the remote machine has sent anything."""
        self._address = address
        self._wake = wake
        self._request_numbers = itertools.count(1)
        self._waiting: dict[int, SimpleQueue[Answer | None]] = {}
        """Where the answer to each open request goes. None says that there will be no answer."""
        self._stderr = b""
        self._has_ended = False
        try:
            # With no terminal and no askpass, not even a jump host's ssh can prompt.
            self._process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env=os.environ | {"SSH_ASKPASS_REQUIRE": "never"},
                start_new_session=True,
            )
        except OSError as error:
            cause = f"cannot run {command[0]}: {files.reason_of(error)}"
            raise Unreadable(address, cause, code=files.code_of(error)) from error
        self._stderr_thread = _start_thread(self._read_stderr, self._process.stderr)
        _start_thread(self._read_stdout, self._process.stdout)

    def send(self, line: bytes) -> None:
        """A failure is ignored here, since the output then ends too and tells the reason."""
        with suppress(OSError, ValueError):
            if self._process.stdin:
                self._process.stdin.write(line)
                self._process.stdin.flush()

    def ask(self, request: Request[Any]) -> Answer:
        """Send a request and wait for its answer. Raises NoReply. It is never sent twice.

        Several threads may ask at once: a buffered stream writes each line whole.
        """
        number = next(self._request_numbers)
        inbox = self._waiting[number] = SimpleQueue()
        try:
            self.send(messages.encode_request(number, request))
            answer = None if self._has_ended else inbox.get(timeout=request.timeout)
        except Empty:
            answer = None
        finally:
            del self._waiting[number]
        if answer is None:
            raise NoReply("the remote machine's answer was lost")
        return answer

    def close(self) -> None:
        if sys.platform != "win32" and self._process.poll() is None:
            with suppress(OSError):
                os.killpg(self._process.pid, signal.SIGKILL)  # a proxy command is in its group
        self._process.kill()
        self._process.wait()
        with suppress(OSError):
            if self._process.stdin:
                self._process.stdin.close()

    def _read_stderr(self, stream: IO[bytes]) -> None:
        with stream:
            while chunk := stream.readline(4096):
                self._stderr = (self._stderr + chunk)[-_STDERR_KEPT:]

    def _read_stdout(self, stream: IO[bytes]) -> None:
        try:
            with stream:
                while (line := stream.readline(files.SIZE_LIMIT)).endswith(b"\n"):
                    # A login script may print something before collab-tui starts.
                    if self.is_established or line.startswith(_START_OF_A_MESSAGE):
                        self._deliver(read_line(line, self._address))
        except Unreadable as error:
            self._end(error)
        else:
            self._end(self._why_it_ended())

    def _deliver(self, message: Change | Answer | None) -> None:
        self.last_message_at, self.is_established = time.monotonic(), True
        if isinstance(message, Change):
            self.changes.put(message)
            self._wake()
        elif isinstance(message, Answer) and (inbox := self._waiting.get(message.number)):
            inbox.put(message)

    def _why_it_ended(self) -> Unreadable:
        self._stderr_thread.join(1)
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(1)
        stderr = self._stderr.decode(errors="replace")
        return failure_for(self._address, self._process.returncode, stderr, self.is_established)

    def _end(self, reason: Unreadable) -> None:
        self._has_ended = True
        self.changes.put(reason)
        for inbox in list(self._waiting.values()):
            inbox.put(None)
        self._wake()


def _start_thread(read: Callable[[IO[bytes]], None], stream: IO[bytes] | None) -> threading.Thread:
    thread = threading.Thread(target=read, args=(stream,), daemon=True)
    thread.start()
    return thread
