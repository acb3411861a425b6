"""Creating, opening, checking and migrating the index's file."""

import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TypeVar
from weakref import WeakSet

from collab_tui.sources.hosts.index import schema
from collab_tui.system import files, sqlite, state
from collab_tui.system.files import Unreadable

T = TypeVar("T")

NAME = "index.sqlite"
LOCK_PATIENCE = 5.0
_SET_ASIDE = f"{NAME}.corrupt-"
_SIDE_FILES = ("-wal", "-shm", "-journal")


class Corrupt(Exception):
    """The index does not hold what was written to it."""


class TooNew(Exception):
    """A newer collab-tui wrote the index."""


class Connection(sqlite3.Connection):
    inode = 0
    """That of the file which it has open, or 0."""

    def close(self) -> None:
        super().close()
        self.inode = 0


_writers: WeakSet[Connection] = WeakSet()
_writers_lock = threading.RLock()


def code_of(error: BaseException | None) -> int:
    """SQLite's primary result code, or 0 for any other error."""
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF


def is_corruption(error: Exception) -> bool:
    code = code_of(error.__cause__ if isinstance(error, Unreadable) else error)
    return isinstance(error, Corrupt) or code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


@contextmanager
def expecting_sound_data() -> Iterator[None]:
    """For fixed queries. Only damage can give them a bad column, an overflow or invalid text."""
    try:
        yield
    except UnicodeDecodeError as error:  # SQLite's message quotes the damaged schema
        raise Corrupt from error
    except sqlite3.OperationalError as error:
        if code_of(error) in (0, sqlite3.SQLITE_ERROR):
            raise Corrupt from error
        raise


@contextmanager
def transaction(connection: sqlite3.Connection, writes: bool = False) -> Iterator[None]:
    """Raises TooNew if another process has migrated the index since it was opened."""
    connection.execute("begin immediate" if writes else "begin")
    with connection:
        version_of(connection)
        yield


def version_of(connection: sqlite3.Connection) -> int:
    """Raises TooNew or Corrupt. A file is created whole, so one with no version is damaged."""
    version: int = connection.execute("pragma user_version").fetchone()[0]
    if version > len(schema.MIGRATIONS):
        raise TooNew
    if version < 1:
        raise Corrupt
    return version


def read(path: Path, query: Callable[[sqlite3.Connection], T], timeout: float = LOCK_PATIENCE) -> T:
    """What a query returns, with no file changed. Raises FileNotFoundError or Unreadable.

    Closing any descriptor of a file drops all of a process's locks on it. So while this process
    has the index open, only SQLite may open it again: it puts off such a close.
    """
    with _writers_lock, expecting_sound_data():
        inode = inode_of(path)
        if not inode or all(writer.inode != inode for writer in _writers):
            return sqlite.read(path, query, timeout)
        try:
            with closing(sqlite3.connect(path, timeout=timeout)) as connection:
                connection.execute("begin")
                return query(connection)
        except sqlite3.Error as error:
            raise Unreadable(path, "the database cannot be read") from error


def on_disk(path: Path) -> Connection:
    """The index, created or migrated if need be. Raises OSError, sqlite3.Error, Corrupt or TooNew.

    It is opened under the state lock, since SQLite does not wait for a rival's switch to WAL.
    """
    with suppress(FileNotFoundError, Unreadable):  # opening it will say what is wrong
        read(path, version_of)  # even to open and close a newer index could change it
    with state.locked(path):
        if not os.path.lexists(path):
            _create(path)
        with _writers_lock:
            connection = _connect(os.fspath(path))
            connection.inode = inode_of(path)
            _writers.add(connection)
        with _closed_on_error(connection):
            state.make_private(path)  # SQLite gives the side files the same mode
            _check_schema(connection)
            connection.execute("pragma journal_mode = wal")
            connection.execute("pragma synchronous = normal")
            connection.execute(f"pragma journal_size_limit = {4 * files.MIB}")
            _migrate(connection, version_of(connection))
    with _closed_on_error(connection):
        _check_data(connection)
    return connection


def empty(version: int | None = None) -> Connection:
    """A new index in memory."""
    connection = _connect(":memory:")
    _migrate(connection, 0, version)
    return connection


def copy_of(path: Path) -> Connection:
    """A copy in memory. Raises Unreadable, sqlite3.Error, Corrupt or TooNew."""

    def copy(source: sqlite3.Connection) -> Connection:
        version_of(source)  # this fails on a locked source, for which `backup` would wait for ever
        connection = _connect(":memory:")
        source.backup(connection)
        return connection

    try:
        connection = read(path, copy)
    except FileNotFoundError:
        return empty()
    with _closed_on_error(connection):
        _check_schema(connection)
        _migrate(connection, version_of(connection))
        _check_data(connection)
    return connection


def inode_of(path: Path) -> int:
    """0 if the file is missing, or cannot be looked at."""
    _, _, inode, _ = files.signature(path) or files.UNREADABLE
    return inode


def _create(path: Path) -> None:
    for suffix in _SIDE_FILES:  # those of an index that the user deleted would corrupt this one
        Path(f"{path}{suffix}").unlink(missing_ok=True)
    with closing(empty()) as connection:
        state.replace(path, connection.serialize())


def _connect(name: str) -> Connection:
    connection = sqlite3.connect(
        name,
        timeout=LOCK_PATIENCE,
        isolation_level=None,
        check_same_thread=False,
        factory=Connection,
    )
    connection.execute("pragma temp_store = memory")  # sorting must work on a full disk
    return connection


@contextmanager
def _closed_on_error(connection: Connection) -> Iterator[None]:
    try:
        yield
    except BaseException:
        connection.close()
        raise


def _migrate(connection: sqlite3.Connection, start: int, end: int | None = None) -> None:
    for version, script in enumerate(schema.MIGRATIONS[start:end], start + 1):
        connection.executescript(
            f"begin immediate; {script} pragma user_version = {version}; commit;"
        )


def _check_schema(connection: sqlite3.Connection) -> None:
    query = "select type, name, sql from sqlite_master where name not like 'sqlite%' order by name"
    with expecting_sound_data():
        version = version_of(connection)
        found = connection.execute(query).fetchall()
    with closing(empty(version)) as expected:
        if found != expected.execute(query).fetchall():
            raise Corrupt
    connection.execute("pragma cache_size = -16000")


def _check_data(connection: sqlite3.Connection) -> None:
    """SQLite's full check of the requests would slow every launch, so sums stand in for it.

    Their digests are checked here, and their counts whenever they are summed.
    """
    digests = "select count(*), sum((message % 2147483647 + request + rowid) % 2147483647)"
    with expecting_sound_data(), transaction(connection):
        check_tables(connection, "clock", "threads", "files", "models", "turns", "folders")
        in_table, in_index = (
            connection.execute(f"{digests} from requests {route}").fetchone()
            for route in ("not indexed", "indexed by requests_by_digest")
        )
        ticks = connection.execute("select typeof(tick) from clock").fetchall()
    if in_table != in_index or ticks != [("integer",)]:
        raise Corrupt


def check_tables(connection: sqlite3.Connection, *tables: str) -> None:
    """Raises Corrupt unless each table agrees with its SQL indexes."""
    for table in tables:
        if connection.execute(f"pragma integrity_check({table})").fetchall() != [("ok",)]:
            raise Corrupt


def set_aside(path: Path, inode: int) -> None:
    """Keep a corrupt index under another name, unless a rival already has. Raises OSError."""
    with state.locked(path):
        if inode_of(path) == inode:
            aside = path.with_name(f"{_SET_ASIDE}{time.strftime('%Y%m%d-%H%M%S')}-{inode}")
            for suffix in (*_SIDE_FILES, ""):
                with suppress(FileNotFoundError):
                    os.rename(f"{path}{suffix}", f"{aside}{suffix}")


def set_aside_in(folder: Path) -> str:
    """The name of an index that was set aside, if there is one."""
    try:
        return min(
            (name for name in files.names_in(folder) if name.startswith(_SET_ASIDE)), default=""
        )
    except Unreadable:
        return ""  # the index cannot be read either, and that is reported
