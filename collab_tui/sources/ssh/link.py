"""One `ssh` process: lines of JSON coming in, and questions going out."""

import itertools
import json
import os
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any

from collab_tui.snapshot import wire
from collab_tui.sources.base import NoReply
from collab_tui.sources.snapshots import read_document
from collab_tui.sources.ssh.command import explain
from collab_tui.system import files
from collab_tui.system.files import Unreadable

ANSWER_PATIENCE = 15.0


class Link:
    def __init__(self, command: list[str], address: str, wake: Callable[[], None]) -> None:
        self.lines: queue.SimpleQueue[dict[str, Any] | Unreadable] = queue.SimpleQueue()
        """Changes, and at the end the reason why there will be no more."""
        self.heard_at = time.monotonic()
        self.connected = False
        self._address, self._wake = address, wake
        self._numbers = itertools.count(1)
        self._asked: dict[int, queue.SimpleQueue[Any]] = {}
        self._errors = b""
        self._ended = False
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
            raise Unreadable(
                address, f"cannot run {command[0]}: {files.reason_of(error)}"
            ) from error
        self._complaints = threading.Thread(
            target=self._gather, args=(self._process.stderr,), daemon=True
        )
        self._complaints.start()
        threading.Thread(target=self._listen, args=(self._process.stdout,), daemon=True).start()

    def send(self, message: dict[str, Any]) -> None:
        """A failure shows as the end of the lines."""
        with suppress(OSError, ValueError):
            if self._process.stdin:
                self._process.stdin.write(json.dumps(message).encode() + b"\n")
                self._process.stdin.flush()

    def ask(self, question: dict[str, Any]) -> Any:
        """Raises Lost. A question is never sent twice."""
        number = next(self._numbers)
        answers = self._asked[number] = queue.SimpleQueue()
        try:
            self.send(question | {"number": number})
            answer = None if self._ended else answers.get(timeout=ANSWER_PATIENCE)
        except queue.Empty:
            answer = None
        finally:
            del self._asked[number]
        if answer is None:
            raise NoReply("the far side's answer was lost")
        return answer

    def _gather(self, stream: IO[bytes]) -> None:
        with stream:
            while chunk := stream.readline(4096):
                self._errors = (self._errors + chunk)[-8192:]

    def _listen(self, stream: IO[bytes]) -> None:
        try:
            with stream:
                while (line := stream.readline(files.SIZE_LIMIT)).endswith(b"\n"):
                    if self.connected or line.startswith(
                        b'{"schema"'
                    ):  # a login script may talk first
                        self._take(read_document(wire.types().line, line, self._address))
            self._complaints.join(1)
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(1)
            cause = explain(
                self._process.returncode, self._errors.decode(errors="replace"), self.connected
            )
            raise Unreadable(self._address, cause)
        except Unreadable as error:
            self._ended = True
            self.lines.put(error)
            for answers in list(self._asked.values()):
                answers.put(None)
            self._wake()

    def _take(self, line: dict[str, Any]) -> None:
        self.heard_at, self.connected = time.monotonic(), True
        if answers := self._asked.get(line.get("answers", 0)):
            answers.put(line.get("answer"))
        elif "loading" in line:
            self.lines.put(line)
            self._wake()

    def close(self) -> None:
        if sys.platform != "win32" and self._process.poll() is None:
            with suppress(OSError):
                os.killpg(self._process.pid, signal.SIGKILL)  # a proxy command is in its group
        self._process.kill()
        self._process.wait()
        with suppress(OSError):
            if self._process.stdin:
                self._process.stdin.close()
