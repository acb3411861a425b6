"""Reading a transcript onwards from its bookmark. It runs in this process or in a worker."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from collab_tui.sources import hosts
from collab_tui.sources.hosts.decoding import is_whole
from collab_tui.sources.hosts.host import ThreadName
from collab_tui.sources.hosts.summary import Parser, Request, Turn
from collab_tui.sources.hosts.transcript import Bookmark, decode_summary
from collab_tui.system import files
from collab_tui.system.files import MIB, Signature, Unreadable
from collab_tui.system.tail import LineTooLong, Position, Tail

_PIECE = 16 * MIB
"""A large file is stored in pieces, so that a kill loses little work."""


class Task(NamedTuple):
    host: str
    path: str
    name: ThreadName
    signature: Signature
    bookmark: Bookmark | None = None


class ThreadFacts(NamedTuple):
    """What is kept about a thread for when its transcript has gone."""

    parent: str
    folder: str
    title: str
    agent: str
    model: str


class Piece(NamedTuple):
    """What some more of a file held. With no bookmark, the file could not be read."""

    bookmark: Bookmark | None
    facts: ThreadFacts | None = None
    requests: list[tuple[Any, ...]] = []  # noqa: RUF012
    turns: list[Turn] = []  # noqa: RUF012
    failure: str = ""
    is_last: bool = True


def read(task: Task) -> Iterator[Piece]:
    host = hosts.load(task.host)
    summary = task.bookmark and decode_summary(host, task.bookmark.summary)
    position = task.bookmark.position if task.bookmark and summary else Position()
    tail = Tail(Path(task.path), complete=is_whole, position=position)
    parser = host.parser(task.path, task.name.thread, summary or None)
    restarts, unstored, failure = 0, 0, ""
    try:
        for lines in tail.read():
            if tail.restarts != restarts:
                restarts, parser = tail.restarts, host.parser(task.path, task.name.thread)
            parser.feed(lines)
            unstored += len(lines)
            if unstored > _PIECE:
                yield _piece(task, parser, tail.position, is_last=False)
                unstored = 0
    except LineTooLong as error:
        failure = error.reason
    except Unreadable as error:
        yield Piece(None, failure=error.reason)
        return
    if tail.restarts != restarts:  # it is empty now, or has gone
        parser = host.parser(task.path, task.name.thread)
    yield _piece(task, parser, tail.position, is_last=True)._replace(failure=failure)


def _piece(task: Task, parser: Parser[Any], position: Position, is_last: bool) -> Piece:
    parser.note_turn()
    summary = parser.summary
    modified_ns, size, _, _ = task.signature if is_last else files.UNREADABLE
    piece = Piece(
        bookmark=Bookmark(size, modified_ns, position, msgspec.msgpack.encode(summary)),
        facts=ThreadFacts(
            parent=task.name.parent or summary.parent,
            folder=summary.folder,
            title=summary.title,
            agent=summary.agent,
            model=summary.model,
        ),
        requests=_without_repeats(parser.requests),
        turns=list(parser.turns.values()),
        is_last=is_last,
    )
    parser.requests, parser.turns = [], {}
    return piece


def _without_repeats(requests: list[Request]) -> list[tuple[Any, ...]]:
    """A streamed reply stands on many lines. They come out as plain tuples, which travel faster."""
    kept: list[Request] = []
    for request in requests:
        if kept and kept[-1][:3] == request[:3] and kept[-1][6:] <= request[6:]:
            kept[-1] = request
        else:
            kept.append(request)
    return list(map(tuple, kept))


def serve() -> None:
    """A worker's life: tasks come on its input, until that closes."""
    import pickle

    while True:
        try:
            task = pickle.load(sys.stdin.buffer)
        except EOFError:
            return
        for piece in read(task):
            pickle.dump(piece, sys.stdout.buffer)
        sys.stdout.buffer.flush()
