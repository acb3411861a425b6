"""Reading a transcript onwards from its bookmark. It runs in this process or in a worker."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from collab_tui.sources import hosts
from collab_tui.sources.hosts.decoding import is_whole
from collab_tui.sources.hosts.host import ThreadName
from collab_tui.sources.hosts.summary import Parser, Request, Turn
from collab_tui.sources.hosts.transcript import Bookmark, decode_summary
from collab_tui.system import files, log
from collab_tui.system.files import MIB, Signature, Unreadable
from collab_tui.system.tail import LineTooLong, Position, Tail

PIECE_SIZE = 16 * MIB
"""A large file is stored in pieces, so that a kill loses little work."""

FileKey = tuple[str, str]
"""A host's name and a transcript's path."""

Requests = dict[tuple[str, str], list[tuple[Any, ...]]]
"""By model and speed, the other fields of each `Request`. Plain tuples are quicker to pickle."""


class Task(NamedTuple):
    """A transcript to read."""

    host: str
    path: str
    name: ThreadName
    signature: Signature
    bookmark: Bookmark | None = None

    @property
    def key(self) -> FileKey:
        return self.host, self.path


class ThreadFacts(NamedTuple):
    """What is kept about a thread for when its transcript has gone."""

    parent: str
    folder: str
    title: str
    agent: str
    model: str


class Piece(NamedTuple):
    """What some more of a file held. With no bookmark, the same part will be read again."""

    facts: ThreadFacts | None
    requests: Requests
    turns: list[Turn]
    bookmark: Bookmark | None = None
    failure: str = ""
    is_last: bool = True


def read(task: Task) -> Iterator[Piece]:
    """The file's pieces. A fault ends them, and loses nothing that came before it."""
    host = hosts.load(task.host)
    summary = decode_summary(host, task.bookmark.summary) if task.bookmark else None
    position = task.bookmark.position if task.bookmark and summary else Position()
    tail = Tail(Path(task.path), complete=is_whole, position=position)
    parser = host.parser(task.path, task.name.thread, summary)
    restarts, unstored, failure = 0, 0, ""
    try:
        for lines in tail.read():
            if tail.restarts != restarts:
                restarts, parser = tail.restarts, host.parser(task.path, task.name.thread)
            unstored += len(lines)
            parser.feed(lines)
            if unstored > PIECE_SIZE:
                bookmark = _bookmark(parser, tail.position, files.UNREADABLE)  # never current
                yield _take_piece(task, parser)._replace(bookmark=bookmark, is_last=False)
                unstored = 0
    except LineTooLong as error:
        failure = error.reason
    except Exception as error:  # even a parser's fault must not stop the other files' counting
        piece = _take_piece(task, parser) if unstored else Piece(None, {}, [])
        yield piece._replace(failure=_reason(error))
        return
    if tail.restarts != restarts:  # it is empty now, or has gone
        parser = host.parser(task.path, task.name.thread)
    bookmark = _bookmark(parser, tail.position, task.signature)
    yield _take_piece(task, parser)._replace(bookmark=bookmark, failure=failure)


def _reason(error: Exception) -> str:
    if isinstance(error, Unreadable):
        return error.reason
    log.failure("parsing a transcript", error)
    return f"a line cannot be parsed ({type(error).__name__}), so the rest is not counted"


def _bookmark(parser: Parser[Any], position: Position, signature: Signature) -> Bookmark:
    modified_ns, size, _, _ = signature
    return Bookmark(size, modified_ns, position, msgspec.msgpack.encode(parser.summary))


def _take_piece(task: Task, parser: Parser[Any]) -> Piece:
    """What the parser has gathered, which it then forgets."""
    parser.note_turn()
    summary = parser.summary
    facts = ThreadFacts(
        parent=task.name.parent or summary.parent,
        folder=summary.folder,
        title=summary.title,
        agent=summary.agent,
        model=summary.model,
    )
    piece = Piece(facts, _by_model(parser.requests), list(parser.turns.values()))
    parser.requests, parser.turns = [], {}
    return piece


def _by_model(requests: list[Request]) -> Requests:
    """A streamed reply stands on many lines. To save the index work, only the fullest is kept."""
    fullest: dict[tuple[int, int, int], Request] = {}
    for request in requests:
        key = request.message, request.request, request.claim
        known = fullest.setdefault(key, request)
        if known is not request and _size(request) > _size(known):
            fullest[key] = request
    found: Requests = {}
    for message, digest, claim, at, model, speed, *counts in fullest.values():
        found.setdefault((model, speed), []).append((message, digest, claim, at, *counts))
    return found


def _size(request: Request) -> int:
    tokens = request.input + request.output + request.cache_read + request.cache_write
    has_cost = request.reported_cost is not None
    return tokens + request.cache_write_1h + request.web_searches + int(has_cost)
