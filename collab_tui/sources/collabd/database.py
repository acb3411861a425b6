"""The host's SQLite database, opened anew for each reading."""

import json
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from sys import intern
from typing import Any, NamedTuple, TypeVar

from collab_tui.system import sqlite
from collab_tui.system.files import Unreadable

T = TypeVar("T")

ENDED = frozenset({"completed", "error", "archived"})
_TITLE = "cast(coalesce(nullif(custom_title, ''), title, '') as text)"
_LISTED = "(select value from json_each(?))"


class Scope(NamedTuple):
    """What makes a session this workspace's, and which others hold its claims."""

    main: str
    tag: str
    folders: tuple[str, ...]
    holders: frozenset[str]


class SessionRow(NamedTuple):
    id: str
    title: str
    status: str
    cwd: str
    model: str
    unattended: Any
    updated_at: Any
    active_at: Any
    context: int | None
    ours: int


class NearMiss(NamedTuple):
    """A session whose title has the tag in another letter case, or without its spaces."""

    id: str
    title: str
    has_ended: bool


class Database:
    def __init__(self, connection: sqlite3.Connection, path: Path) -> None:
        self._connection = connection
        self._path = path

    def query(self, sql: str, parameters: Sequence[object] = ()) -> list[Any]:
        return self._connection.execute(sql, parameters).fetchall()

    def _columns(self, table: str) -> set[str]:
        return {row[1] for row in self.query(f"pragma table_info({table})")}

    def view(self, table: str, required: str, optional: str) -> str:
        """SQL for a table's live rows. Hosts differ, so an optional column may be all NULL."""
        present = self._columns(table)
        if missing := [column for column in required.split() if column not in present]:
            lacks = (
                f"its {table} table has no {', '.join(missing)}"
                if present
                else f"it has no {table} table"
            )
            raise Unreadable(self._path, f"not the database that was expected: {lacks}")
        columns = [c if c in present else f"null as {c}" for c in f"{required} {optional}".split()]
        live = " where coalesce(deleted_at, '') = ''" if "deleted_at" in present else ""
        return f"(select {', '.join(columns)} from {table}{live})"

    def sessions(self, scope: Scope, recent: tuple[int, list[str]] | None) -> Iterator[SessionRow]:
        """Ours, the holders of our claims, and every working one, since those occupy lines.

        `recent` narrows that to those updated since a time, those with given ids, and the working.
        """
        optional = "custom_title model is_background_automation updated_at last_activity_at"
        source = self.view("sessions", "id title status cwd", optional)
        context = "null"
        if {"session_id", "used"} <= self._columns("session_usage"):
            context = "(select cast(used as integer) from session_usage where session_id = id)"
        under, folders = folder_test("cwd", scope.folders)
        sql = f"""
            select * from (
                select lower(id) as key, {_TITLE}, lower(trim(coalesce(status, ''))) as state,
                    cast(coalesce(cwd, '') as text), cast(coalesce(model, '') as text),
                    is_background_automation, updated_at, coalesce(last_activity_at, updated_at),
                    {context},
                    (? != '' and instr({_TITLE}, ?) > 0) or lower(id) = ? or {under} as ours
                from {source} where id is not null
                    and (? or updated_at >= ? or status like 'working' or lower(id) in {_LISTED})
            ) where ours or state = 'working' or key in {_LISTED}"""
        since, ids = recent or (0, [])
        narrowing = [recent is None, since, json.dumps(ids), json.dumps([*scope.holders, *ids])]
        parameters = [scope.tag, scope.tag, scope.main.lower(), *folders, *narrowing]
        for key, title, status, cwd, model, *rest in self._connection.execute(sql, parameters):
            yield SessionRow(key, title, intern(status), intern(cwd), intern(model), *rest)

    def near_misses(self, tag: str) -> list[NearMiss]:
        if not tag:
            return []
        wanted = f"[{tag[1:-1].strip()}]".casefold()
        fold = "lower"
        if any(not letter.isascii() and letter.upper() != letter for letter in wanted):
            fold = "casefold"  # SQLite's own lower() is far quicker, but knows only ASCII
            self._connection.create_function(fold, 1, str.casefold)
        source = self.view("sessions", "id title status", "custom_title")
        rows = self.query(
            f"""select lower(id), {_TITLE}, lower(trim(coalesce(status, ''))) from {source}
            where id is not null and instr({fold}({_TITLE}), ?) and not instr({_TITLE}, ?)""",
            [wanted, tag],
        )
        return [NearMiss(key, title, status in ENDED) for key, title, status in rows]


def folder_test(column: str, folders: Sequence[str]) -> tuple[str, list[str]]:
    """SQL for whether a path is one of the folders or below it, and its parameters."""
    path = f"replace(coalesce({column}, ''), '\\', '/') || '/'"
    tests = [
        f"instr({f'lower({path})' if not f.startswith('/') else path}, ?) = 1" for f in folders
    ]
    return f"({' or '.join(tests)})", [
        f"{folder}/".encode(errors="replace").decode() for folder in folders
    ]


def read(path: Path, query: Callable[[Database], T]) -> T:
    """One consistent reading, for which `query` may be called again. Raises Unreadable."""
    try:
        return sqlite.read(path, lambda connection: query(Database(connection, path)))
    except FileNotFoundError:
        raise Unreadable(path, "no host database here; set host_home for this workspace") from None
