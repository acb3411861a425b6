"""Following a file that grows."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from collab_tui.system import files

CHUNK = 96 << 10
"""Small enough for the processor's cache, and for malloc not to map new pages for each."""
LINE_LIMIT = 64 * files.MIB
_MEMORY = 64


class Tail:
    """Gives each whole line once, and holds no descriptor in between.

    The first reading takes only the `last` so many bytes, if that is given. A final line with
    no line break is given only if `complete` accepts it; otherwise it is still being written.
    """

    def __init__(
        self, path: Path, last: int | None = None, complete: Callable[[bytes], bool] | None = None
    ) -> None:
        self.path = path
        self.restarts = 0
        """How often the file has shrunk, been replaced or gone, so that it was begun again."""
        self.modified_at: float | None = None
        self._last = last
        self._complete = complete
        self._seen: files.Signature | None = None
        self._offset = 0
        self._ending = b""

    def changed(self) -> bool:
        return files.signature(self.path) != self._seen

    def read(self) -> Iterator[bytes]:
        """What is new, in pieces that hold whole lines. Raises Unreadable."""
        try:
            descriptor, status = files.open_regular(self.path)
        except FileNotFoundError:
            self._restart()
            self._seen = self.modified_at = None
            return
        try:
            with open(descriptor, "rb", buffering=0) as file:
                file.seek(self._offset - len(self._ending))
                replaced = self._seen is not None and self._seen[2] != status.st_ino
                if replaced or file.read(len(self._ending)) != self._ending:
                    self._restart()
                partial = (
                    self._offset == 0 and self._last is not None and status.st_size > self._last
                )
                if partial and self._last is not None:
                    self._offset = status.st_size - self._last - 1
                file.seek(self._offset)
                yield from self._lines(file.read, status, skip=partial)
        except OSError as error:
            raise files.Unreadable(self.path, files.reason_of(error)) from error
        self._seen, self.modified_at = files.signature_of(status), status.st_mtime

    def _lines(
        self, read: Callable[[int], bytes], status: os.stat_result, skip: bool
    ) -> Iterator[bytes]:
        held: list[bytes] = []
        left = status.st_size - self._offset
        while left > 0 and (chunk := read(min(CHUNK, left))):
            left -= len(chunk)
            end = chunk.rfind(b"\n") + 1
            if end:
                lines, held = b"".join([*held, memoryview(chunk)[:end]]), []
                yield self._take(lines)[lines.index(b"\n") + 1 if skip else 0 :]
                skip = False
            held.append(chunk[end:])
            if len(held) * CHUNK > LINE_LIMIT:
                limit = LINE_LIMIT // files.MIB
                raise files.Unreadable(self.path, f"a line is longer than the limit of {limit} MiB")
        rest = b"".join(held)
        if rest and not skip and self._complete and self._complete(rest):
            yield self._take(rest)

    def _take(self, lines: bytes) -> bytes:
        first = self._offset == 0
        self._offset += len(lines)
        self._ending = (self._ending + lines[-_MEMORY:])[-_MEMORY:]
        return lines.removeprefix(b"\xef\xbb\xbf") if first else lines

    def _restart(self) -> None:
        self.restarts += self._offset > 0
        self._offset, self._ending = 0, b""


def last_lines(path: Path, size: int) -> list[bytes]:
    """The lines in a file's last `size` bytes; none if it is missing. Raises Unreadable."""
    return b"".join(Tail(path, size, lambda _: True).read()).splitlines()
