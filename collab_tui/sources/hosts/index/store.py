"""Writing to the index, and reading back its bookmarks and folders."""

import os
import sqlite3
import zlib
from collections.abc import Iterable
from functools import cache
from itertools import chain
from typing import NamedTuple

import msgspec

from collab_tui.sources.hosts.index import database, schema
from collab_tui.sources.hosts.index.reading import FileKey, Piece, Task, ThreadFacts
from collab_tui.sources.hosts.transcript import Bookmark

COUNTS = ("input", "output", "cache_read", "cache_write", "cache_write_1h", "web_searches")


def _size(row: str) -> str:
    """How complete a record of a request is. The early lines of a reply have partial counts."""
    return " + ".join(f"{row}.{name}" for name in COUNTS) + f" + ({row}.reported_cost not null)"


def _age(row: str) -> str:
    return f"(select first_seen, name from threads where id = {row}.thread)"


# Where several files record a request, the strongest claim owns it, and then the oldest thread.
_TAKES_OVER = f"""(excluded.claim > requests.claim or (
    excluded.claim = requests.claim and excluded.thread != requests.thread
    and {_age("excluded")} < {_age("requests")}
))"""
# The most complete record gives the values, and of equal ones the owner's.
_GIVES_VALUES = f"{_size('excluded')} + {_TAKES_OVER} > {_size('requests')}"
_VALUES = ("at", "model", *COUNTS, "reported_cost")
_REQUEST_FIELDS = ("thread", "model", "message", "request", "claim", "at", *COUNTS, "reported_cost")
_ROW = f"({', '.join('?' * len(_REQUEST_FIELDS))})"
_ROWS_AT_ONCE = 64
"""SQLite keeps an undo journal for each statement, so one row at a time takes twice as long."""
_ADD_REQUESTS = f"""
    insert into requests ({", ".join(_REQUEST_FIELDS)}) values {{rows}}
    on conflict (message, request) do update set
        thread = iif({_TAKES_OVER}, excluded.thread, thread),
        claim = max(claim, excluded.claim),
        {", ".join(f"{it} = iif({_GIVES_VALUES}, excluded.{it}, {it})" for it in _VALUES)}
    where {_TAKES_OVER} or {_GIVES_VALUES}
"""
_KEEP_FACTS = (f"{it} = iif(excluded.{it} = '', {it}, excluded.{it})" for it in ThreadFacts._fields)
_ADD_THREAD = f"""
    insert into threads (host, name, {", ".join(ThreadFacts._fields)}, first_seen, changed)
    values (?, ?, ?, ?, ?, ?, ?, ?, (select tick from clock))
    on conflict (host, name) do update set
        changed = excluded.changed,
        first_seen = min(first_seen, excluded.first_seen),
        {", ".join(_KEEP_FACTS)}
"""
_ADD_TURN = """
    insert into turns values (?, ?, ?, ?)
    on conflict (thread, began_ms) do update
    set active_ms = excluded.active_ms, state = excluded.state
    where excluded.active_ms >= active_ms
"""
_BOOKMARK = msgspec.msgpack.Decoder(Bookmark)


class Remembered(NamedTuple):
    """How far each file was read, and each folder's project."""

    bookmarks: dict[FileKey, Bookmark]
    projects: dict[str, str]


def remembered(connection: sqlite3.Connection) -> Remembered:
    """Raises Corrupt or TooNew. A file whose bookmark is damaged or outdated is read again."""
    found = Remembered({}, {})
    with database.expecting_sound_data():
        database.version_of(connection)
        database.check_tables(connection, "folders")
        for host, path, data, checksum in connection.execute(
            "select host, cast(path as blob), cast(bookmark as blob), checksum from files"
        ):
            if path and data and checksum == _checksum(path, data):
                found.bookmarks[host, os.fsdecode(path)] = _BOOKMARK.decode(data)
        for folder, project in connection.execute("select folder, project from folders"):
            found.projects[os.fsdecode(folder)] = os.fsdecode(project)
    return found


def _checksum(path: bytes, bookmark: bytes) -> int:
    return zlib.crc32(path + bookmark, schema.PARSER_VERSION)


def add(
    connection: sqlite3.Connection,
    pieces: Iterable[tuple[Task, Piece]],
    projects: dict[str, str],
    gone: Iterable[FileKey],
) -> None:
    """All or nothing, so a bookmark never passes a request that is not stored."""
    with database.transaction(connection, writes=True):
        connection.execute("update clock set tick = tick + 1")
        models: dict[tuple[str, str], int] = {}
        for task, piece in pieces:
            _add_piece(connection, task, piece, models)
        connection.executemany(
            "replace into folders values (?, ?)",
            [(os.fsencode(folder), os.fsencode(project)) for folder, project in projects.items()],
        )
        connection.executemany(
            "delete from files where host = ? and path = ?",
            [(host, os.fsencode(path)) for host, path in gone],
        )


def _add_piece(
    connection: sqlite3.Connection, task: Task, piece: Piece, models: dict[tuple[str, str], int]
) -> None:
    """`models` has the ids of the models and speeds that this transaction has looked up."""
    if piece.facts is None:
        return
    execute, key = connection.execute, (task.host, task.name.thread)
    modified_ns = min(max(task.signature[0], 0), 2**63 - 1)
    execute(_ADD_THREAD, (*key, *piece.facts, modified_ns))
    (thread,) = execute("select id from threads where host = ? and name = ?", key).fetchone()
    for model in piece.requests.keys() - models.keys():
        execute("insert or ignore into models (name, speed) values (?, ?)", model)
        (models[model],) = execute(
            "select id from models where name = ? and speed = ?", model
        ).fetchone()
    rows = []
    for model, requests in piece.requests.items():
        ids = thread, models[model]
        rows += [ids + request for request in requests]
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        some = rows[start : start + _ROWS_AT_ONCE]
        execute(_add_requests(len(some)), list(chain.from_iterable(some)))
    connection.executemany(
        _ADD_TURN,
        [
            (thread, round(it.began_at * 1000), round(it.active_at * 1000), it.state)
            for it in piece.turns
        ],
    )
    if piece.bookmark:
        path, data = os.fsencode(task.path), msgspec.msgpack.encode(piece.bookmark)
        execute(
            "replace into files values (?, ?, ?, ?)", (task.host, path, data, _checksum(path, data))
        )


@cache
def _add_requests(count: int) -> str:
    return _ADD_REQUESTS.format(rows=", ".join([_ROW] * count))
