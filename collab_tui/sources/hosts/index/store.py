"""Writing to the index, and reading back its bookmarks and folders."""

import os
import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

import msgspec

from collab_tui.sources.hosts.index.reading import Piece, Task
from collab_tui.sources.hosts.index.schema import PARSER_VERSION
from collab_tui.sources.hosts.transcript import Bookmark

TOKENS = "input + output + cache_read + cache_write + cache_write_1h"

_NEW_TOKENS = " + ".join(f"excluded.{name}" for name in TOKENS.split(" + "))
_COUNTS = [*TOKENS.split(" + "), "web_searches", "reported_cost", "at"]
# The strongest claim owns a request. Its counts are the largest: early lines have partial ones.
_ADD_REQUEST = f"""
    insert into requests values (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
    on conflict (message, request) do update set
        thread = iif(excluded.claim > claim, excluded.thread, thread),
        claim = max(claim, excluded.claim),
        {", ".join(f"{it} = iif({_NEW_TOKENS} > {TOKENS}, excluded.{it}, {it})" for it in _COUNTS)}
    where excluded.claim > claim or {_NEW_TOKENS} > {TOKENS}
"""
_ADD_THREAD = """
    insert into threads (host, name, parent, folder, title, agent, model, changed)
    values (?, ?, ?, ?, ?, ?, ?, (select tick from clock))
    on conflict (host, name) do update set changed = excluded.changed,
        parent = coalesce(nullif(excluded.parent, ''), parent),
        folder = coalesce(nullif(excluded.folder, ''), folder),
        title = coalesce(nullif(excluded.title, ''), title),
        agent = coalesce(nullif(excluded.agent, ''), agent),
        model = coalesce(nullif(excluded.model, ''), model)
"""
_ADD_TURN = """
    insert into turns values (?, ?, ?, ?)
    on conflict do update set active_ms = excluded.active_ms, state = excluded.state
    where excluded.active_ms >= active_ms
"""
_BOOKMARK = msgspec.msgpack.Decoder(Bookmark)


class Remembered(NamedTuple):
    """By host and path, how far each file was read; and each folder's project."""

    bookmarks: dict[tuple[str, str], Bookmark]
    projects: dict[str, str]


def remembered(connection: sqlite3.Connection) -> Remembered:
    found = Remembered({}, {})
    query = "select host, path, bookmark from files where parser = ?"
    for host, path, data in connection.execute(query, [PARSER_VERSION]):
        try:
            found.bookmarks[host, os.fsdecode(path)] = _BOOKMARK.decode(data)
        except (msgspec.DecodeError, TypeError):
            continue  # the file is then read again
    for folder, project in connection.execute(
        "select cast(folder as blob), cast(project as blob) from folders"
    ):
        found.projects[os.fsdecode(folder)] = os.fsdecode(project)
    return found


def add(
    connection: sqlite3.Connection,
    pieces: Iterable[tuple[Task, Piece]],
    projects: dict[str, str],
    gone: Iterable[tuple[str, str]],
) -> None:
    """All or nothing, so a bookmark never passes a request that is not stored."""
    execute = connection.execute
    execute("begin immediate")
    with connection:
        execute("update clock set tick = tick + 1")
        models: dict[tuple[str, str], int] = {}
        for task, piece in pieces:
            if piece.bookmark and piece.facts:
                _add_piece(connection, task, piece, models)
        execute(
            f"""update threads
            set checksum = (select coalesce(sum({TOKENS}), 0) from requests where thread = id)
            where changed = (select tick from clock)"""
        )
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
    execute, key = connection.execute, (task.host, task.name.thread)
    execute(_ADD_THREAD, (*key, *(piece.facts or ())))
    (thread,) = execute("select id from threads where host = ? and name = ?", key).fetchone()
    for model in {request[4:6] for request in piece.requests} - models.keys():
        execute("insert or ignore into models (name, speed) values (?, ?)", model)
        models[model] = execute(
            "select id from models where name = ? and speed = ?", model
        ).fetchone()[0]
    connection.executemany(
        _ADD_REQUEST, [(thread, *it[:4], models[it[4:6]], *it[6:]) for it in piece.requests]
    )
    connection.executemany(
        _ADD_TURN,
        [
            (thread, int(it.began_at * 1000), int(it.active_at * 1000), it.state)
            for it in piece.turns
        ],
    )
    execute(
        "replace into files values (?, ?, ?, ?)",
        (task.host, os.fsencode(task.path), PARSER_VERSION, msgspec.msgpack.encode(piece.bookmark)),
    )
