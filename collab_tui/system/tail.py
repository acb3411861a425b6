"""Following a file that grows."""

import os
import sys
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

from collab_tui.system import files

CHUNK = 96 << 10
"""Small enough for the processor's cache, and for malloc not to map new pages for each."""
_MEMORY = 64


class LineTooLong(files.Unreadable):
    """A line was skipped. All the other lines have been given."""


class Position(NamedTuple):
    """How far a file has been read. It can be stored, since it holds none of the file's text.

    The bytes before `offset` had the checksum `ending`, which shows if the file is rewritten.
    """

    offset: int = 0
    inode: int = 0
    ending: int = 0
    inside_a_line: bool = False
    skipped: bool = False


class Tail:
    """Gives each whole line once, and holds no descriptor in between.

    The first reading takes only the `last` so many bytes, if that is given. A final line with
    no line break is given only if `complete` accepts it; otherwise it is still being written.
    A line over the limit is skipped, and every reading then ends by raising LineTooLong.
    A `.zst` file is decompressed, and is always read whole.
    """

    def __init__(
        self,
        path: Path,
        last: int | None = None,
        complete: Callable[[bytes], bool] | None = None,
        line_limit: int = files.SIZE_LIMIT,
        position: Position | None = None,
    ) -> None:
        self.path = path
        self.restarts = 0
        """How often the file has shrunk, been replaced or gone, so that it was begun again."""
        self.modified_at: float | None = None
        self._last = last
        self._complete = complete
        self._line_limit = line_limit
        self._seen: files.Signature | None = None
        self._offset, self._inode, self._checksum, self._inside_a_line, self._skipped = (
            position or Position()
        )
        self._ending = b""

    @property
    def position(self) -> Position:
        return Position(
            self._offset, self._inode, self._checksum, self._inside_a_line, self._skipped
        )

    def changed(self) -> bool:
        return self._skipped or files.signature(self.path) != self._seen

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
                is_compressed = self.path.suffix == ".zst"
                if self._inode != status.st_ino or is_compressed or not self._ends_as_before(file):
                    self._restart()
                self._inode = status.st_ino
                yield from self._decompressed(file) if is_compressed else self._plain(file, status)
        except OSError as error:
            raise files.Unreadable(self.path, files.reason_of(error)) from error
        self._seen, self.modified_at = files.signature_of(status), status.st_mtime
        if self._skipped:
            limit = f"{self._line_limit / files.MIB:g} MiB"
            raise LineTooLong(self.path, f"a line longer than the limit of {limit} is skipped")

    def _ends_as_before(self, file: BinaryIO) -> bool:
        self._ending = _before(file, self._offset)
        return zlib.crc32(self._ending) == self._checksum

    def _plain(self, file: BinaryIO, status: os.stat_result) -> Iterator[bytes]:
        if self._offset == 0 and self._last is not None and status.st_size > self._last:
            self._offset, self._inside_a_line = status.st_size - self._last - 1, True
            self._ending = _before(file, self._offset)
        file.seek(self._offset)
        return self._lines(file.read, status.st_size - self._offset)

    def _decompressed(self, file: BinaryIO) -> Iterator[bytes]:
        if sys.version_info >= (3, 14):
            from compression import zstd
        else:
            from backports import zstd
        try:
            with zstd.ZstdFile(file) as lines:
                yield from self._lines(lines.read1, sys.maxsize)
        except (zstd.ZstdError, EOFError) as error:
            raise files.Unreadable(self.path, "torn or invalid compressed data") from error

    def _lines(self, read: Callable[[int], bytes], left: int) -> Iterator[bytes]:
        held: list[bytes] = []
        size = 0
        while left > 0 and (chunk := read(min(CHUNK, left))):
            left -= len(chunk)
            if self._inside_a_line:
                start = chunk.find(b"\n") + 1
                self._take(chunk[:start] if start else chunk)
                chunk, self._inside_a_line = chunk[start:] if start else b"", not start
            if end := chunk.rfind(b"\n") + 1:
                lines, held, size = b"".join([*held, memoryview(chunk)[:end]]), [], 0
                yield self._take(lines)
            held.append(chunk[end:])
            size += len(held[-1])
            if size > self._line_limit:
                for piece in held:
                    self._take(piece)
                held, size, self._inside_a_line, self._skipped = [], 0, True, True
        rest = b"".join(held)
        if rest and self._complete and self._complete(rest):
            yield self._take(rest)

    def _take(self, lines: bytes) -> bytes:
        first = self._offset == 0
        self._offset += len(lines)
        self._ending = (self._ending + lines[-_MEMORY:])[-_MEMORY:]
        self._checksum = zlib.crc32(self._ending)
        return lines.removeprefix(b"\xef\xbb\xbf") if first else lines

    def _restart(self) -> None:
        self.restarts += self._offset > 0
        self._offset, self._checksum, self._ending = 0, 0, b""
        self._inside_a_line = self._skipped = False


def _before(file: BinaryIO, offset: int) -> bytes:
    file.seek(max(offset - _MEMORY, 0))
    return file.read(min(offset, _MEMORY))


def last_lines(path: files.AnyPath, size: int) -> list[bytes]:
    """The lines in a file's last `size` bytes; none if it is missing. Raises Unreadable."""
    return b"".join(Tail(Path(path), size, lambda _: True).read()).splitlines()
