"""One transcript file, and its summary."""

from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from collab_tui.model.records import Problem
from collab_tui.sources.base import problem
from collab_tui.sources.hosts.decoding import is_whole
from collab_tui.sources.hosts.host import Host, ThreadName
from collab_tui.sources.hosts.summary import Parser, Summary
from collab_tui.system.files import MIB, Signature, Unreadable
from collab_tui.system.tail import LineTooLong, Position, Tail

_FIRST_WINDOW = 8 << 10
_MOST_TO_CATCH_UP = 2 * MIB
"""With more than this unread, reading the file's end is quicker."""


class Bookmark(NamedTuple):
    """How far the index has read a file, and the summary at that point, encoded."""

    size: int
    modified_ns: int
    position: Position
    summary: bytes

    def is_current(self, signature: Signature) -> bool:
        return (self.modified_ns, self.size, self.position.inode) == signature[:3]


def decode_summary(host: Host, data: bytes) -> Summary | None:
    try:
        summary: Summary = msgspec.msgpack.decode(data, type=host.parser.summary_type)
    except (msgspec.DecodeError, ValueError):
        return None
    return summary


class Transcript:
    """It is read when its summary is asked for: from the index's bookmark, or else at its end."""

    def __init__(self, host: Host, path: str, name: ThreadName, signature: Signature) -> None:
        self.path = path
        self.name = name
        self.signature = signature
        self.problem: Problem | None = None
        self._host = host
        self._summary: Summary | None = None
        self._position = Position()
        self._read_as: tuple[int, ...] = ()
        self._bookmark: Bookmark | None = None
        self._is_from_the_beginning = False

    @property
    def modified_at(self) -> float:
        return self.signature[0] / 1e9

    @property
    def is_known(self) -> bool:
        """Whether it has a summary that needs little or no reading."""
        return bool(self._summary or self._bookmark)

    @property
    def summary(self) -> Summary:
        if self._summary is None or self._read_as != self.signature or self._bookmark:
            self._summary = self._read()
        return self._summary

    def offer(self, bookmark: Bookmark) -> bool:
        """Use the index's summary if ours comes from the file's end alone. Whether it is used."""
        is_near = self.signature[1] - bookmark.position.offset <= _MOST_TO_CATCH_UP
        if self._is_from_the_beginning or not is_near:
            return False
        self._bookmark = bookmark
        return True

    def _read(self) -> Summary:
        bookmark, self._bookmark = self._bookmark, None
        if bookmark and (stored := decode_summary(self._host, bookmark.summary)):
            self._summary, self._position = stored, bookmark.position
            self._is_from_the_beginning = True
            if bookmark.is_current(self.signature):
                self._read_as, self.problem = self.signature, None
                return stored
        self._read_as, self.problem = self.signature, None
        try:
            return self._read_on() or self._read_the_end()
        except Unreadable as error:
            self.problem = problem(error)
            return self._summary or self._parser().summary

    def read_again_if_it_failed(self) -> bool:
        if self.problem:
            self._read_as = ()
        return self.problem is not None

    def _read_on(self) -> Summary | None:
        """None if there is nothing to carry on from."""
        unread = self.signature[1] - self._position.offset
        if self._summary is None or not 0 <= unread <= _MOST_TO_CATCH_UP:
            return None
        tail = Tail(Path(self.path), complete=is_whole, position=self._position)
        parser = self._parser(self._summary)
        with suppress(LineTooLong):  # the index reports it
            for lines in tail.read():
                if tail.restarts:
                    break
                parser.feed(lines)
        self._position = tail.position
        return None if tail.restarts else self._summary

    def _read_the_end(self) -> Summary:
        window, path = _FIRST_WINDOW, Path(self.path)
        while True:
            tail, parser = Tail(path, last=window, complete=is_whole), self._parser()
            with suppress(LineTooLong):
                for lines in tail.read():
                    parser.feed(lines)
                    parser.requests.clear()
            self._is_from_the_beginning = window >= self.signature[1]
            if self._is_from_the_beginning or parser.knows_the_state():
                break
            window *= 8
        self._position = tail.position
        if not self._is_from_the_beginning and parser.needs_beginning():
            with suppress(LineTooLong):
                for lines in Tail(path).read():
                    parser.feed_beginning(lines)
                    if not parser.needs_beginning():
                        break
        summary: Summary = parser.summary
        return summary

    def _parser(self, summary: Summary | None = None) -> Parser[Any]:
        return self._host.parser(self.path, self.name.thread, summary)
