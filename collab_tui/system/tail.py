"""Following a file that grows."""

from collections.abc import Callable, Iterator
from pathlib import Path

from collab_tui.system import files

CHUNK = 96 << 10
"""Small enough for the processor's cache, and for malloc not to map new pages for each."""
_MEMORY = 64


class Tail:
    """Gives each whole line once, and holds no descriptor in between.

    The first reading takes only the `last` so many bytes, if that is given. A final line with
    no line break is given only if `complete` accepts it; otherwise it is still being written.
    A line over the limit is skipped. Every reading then gives the other lines, and ends by
    raising Unreadable.
    """

    def __init__(
        self,
        path: Path,
        last: int | None = None,
        complete: Callable[[bytes], bool] | None = None,
        line_limit: int = files.SIZE_LIMIT,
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
        self._line_limit = line_limit
        self._inside_a_line = False
        self._skipped = False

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
                file.seek(self._offset - len(self._ending))
                replaced = self._seen is not None and self._seen[2] != status.st_ino
                if replaced or file.read(len(self._ending)) != self._ending:
                    self._restart()
                if self._offset == 0 and self._last is not None and status.st_size > self._last:
                    self._offset, self._inside_a_line = status.st_size - self._last - 1, True
                file.seek(self._offset)
                yield from self._lines(file.read, status.st_size - self._offset)
        except OSError as error:
            raise files.Unreadable(self.path, files.reason_of(error)) from error
        self._seen, self.modified_at = files.signature_of(status), status.st_mtime
        if self._skipped:
            limit = f"{self._line_limit / files.MIB:g} MiB"
            raise files.Unreadable(self.path, f"a line longer than the limit of {limit} is skipped")

    def _lines(self, read: Callable[[int], bytes], left: int) -> Iterator[bytes]:
        held: list[bytes] = []
        while left > 0 and (chunk := read(min(CHUNK, left))):
            left -= len(chunk)
            if self._inside_a_line:
                start = chunk.find(b"\n") + 1
                self._take(chunk[:start] if start else chunk)
                chunk, self._inside_a_line = chunk[start:] if start else b"", not start
            if end := chunk.rfind(b"\n") + 1:
                lines, held = b"".join([*held, memoryview(chunk)[:end]]), []
                yield self._take(lines)
            if chunk[end:]:
                held.append(chunk[end:])
            if len(held) * CHUNK > self._line_limit and sum(map(len, held)) > self._line_limit:
                for piece in held:
                    self._take(piece)
                held, self._inside_a_line, self._skipped = [], True, True
        rest = b"".join(held)
        if rest and self._complete and self._complete(rest):
            yield self._take(rest)

    def _take(self, lines: bytes) -> bytes:
        first = self._offset == 0
        self._offset += len(lines)
        self._ending = (self._ending + lines[-_MEMORY:])[-_MEMORY:]
        return lines.removeprefix(b"\xef\xbb\xbf") if first else lines

    def _restart(self) -> None:
        self.restarts += self._offset > 0
        self._offset, self._ending = 0, b""
        self._inside_a_line = self._skipped = False


def last_lines(path: Path, size: int) -> list[bytes]:
    """The lines in a file's last `size` bytes; none if it is missing. Raises Unreadable."""
    return b"".join(Tail(path, size, lambda _: True).read()).splitlines()
