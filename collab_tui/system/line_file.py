"""Reads a file's lines backward from any offset, with little memory whatever its size."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack
from functools import lru_cache
from io import BufferedIOBase
from typing import NamedTuple

from collab_tui.system import files
from collab_tui.system.tail import decompressed, read_errors

LINE_LIMIT = 32 * files.MIB
_BLOCK = 64 << 10
_COMPRESSED_BLOCK = 16 * files.MIB
"""Each step back in a compressed file decompresses it from its start, so the steps are long."""


class FileLine(NamedTuple):
    """A line without its line break. `data` is None if it is over the limit."""

    start: int
    data: bytes | None


class LineFile(AbstractContextManager["LineFile"]):
    """An open file of lines. The offsets of a `.zst` file are those of its decompressed data.

    Opening it raises FileNotFoundError or Unreadable, and reading it raises Unreadable.
    """

    def __init__(self, path: str) -> None:
        self.path = path
        descriptor, status = files.open_regular(path)
        self.inode = status.st_ino
        self.size = status.st_size
        self._block_size = _BLOCK
        self._block_start, self._block = 0, b""
        with ExitStack() as stack:
            file = stack.enter_context(open(descriptor, "rb"))
            self._file: BufferedIOBase = file
            if path.endswith(".zst"):
                self.size = _decompressed_size(path, files.signature_of(status))
                self._file = stack.enter_context(decompressed(file))
                self._block_size = _COMPRESSED_BLOCK
            self._open = stack.pop_all()

    def __exit__(self, *error: object) -> None:
        self._open.close()

    def first_line(self, limit: int) -> bytes:
        with read_errors(self.path):
            self._file.seek(0)
            return self._file.readline(limit)

    def begins_a_line(self, offset: int) -> bool:
        return offset == 0 or (offset <= self.size and self._read(offset - 1, offset) == b"\n")

    def lines_before(self, end: int) -> Iterator[FileLine]:
        """The lines that begin before `end`, the last first."""
        if end > 0 and self.begins_a_line(end):
            end -= 1
        while end > 0:
            start = self._line_start(end)
            yield FileLine(start, self._read(start, end) if end - start <= LINE_LIMIT else None)
            end = start - 1

    def _line_start(self, end: int) -> int:
        while end > 0:
            if not self._block_start < end <= self._block_start + len(self._block):
                start = max(end - self._block_size, 0)
                self._block_start, self._block = start, self._read(start, end)
            found = self._block.rfind(b"\n", 0, end - self._block_start)
            if found >= 0:
                return self._block_start + found + 1
            end = self._block_start
        return 0

    def _read(self, start: int, end: int) -> bytes:
        if self._block_start <= start and end <= self._block_start + len(self._block):
            return self._block[start - self._block_start : end - self._block_start]
        with read_errors(self.path):
            self._file.seek(start)
            return self._file.read(end - start)


@lru_cache(maxsize=64)
def _decompressed_size(path: str, signature: files.Signature) -> int:
    """`signature` is here only as a part of the cache's key."""
    descriptor, _ = files.open_regular(path)
    with read_errors(path), open(descriptor, "rb") as file, decompressed(file) as data:
        return data.seek(0, 2)
