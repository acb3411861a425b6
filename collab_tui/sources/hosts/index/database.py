"""Opening the index: on disk if it can be written, and otherwise as a copy in memory."""

import os
import sqlite3
import time
from pathlib import Path

from collab_tui.sources.hosts.index import schema
from collab_tui.system import files, sqlite, state
from collab_tui.system.files import Unreadable

NAME = "index.sqlite"
LOCK_PATIENCE = 5.0
_SET_ASIDE = f"{NAME}.corrupt-"


class Corrupt(Exception):
    """The index does not hold what was written to it."""


class TooNew(Exception):
    """A newer collab-tui wrote the index."""


def is_corruption(error: Exception) -> bool:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return isinstance(error, Corrupt) or code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def on_disk(path: Path) -> sqlite3.Connection:
    """Raises OSError, sqlite3.Error or TooNew."""
    with state.locked(path):  # SQLite does not wait for a rival's switch to WAL
        state.create(path)
        connection = _connect(os.fspath(path))
        try:
            _check_version(connection)
            connection.execute("pragma journal_mode = wal")
            connection.execute("pragma synchronous = normal")
            _migrate(connection)
        except BaseException:
            connection.close()
            raise
    return connection


def in_memory(source: sqlite3.Connection | None = None) -> sqlite3.Connection:
    """An empty index, or a copy of another. Raises sqlite3.Error or TooNew."""
    connection = _connect(":memory:")
    if source is not None:
        source.execute(
            "select count(*) from sqlite_master"
        ).fetchall()  # backup would wait for ever
        source.backup(connection)
    _check_version(connection)
    _migrate(connection)
    return connection


def copy_of(path: Path) -> sqlite3.Connection:
    """A copy in memory, made without writing anything. Raises Unreadable or TooNew."""
    try:
        return sqlite.read(path, in_memory)
    except FileNotFoundError:
        return in_memory()


def _connect(name: str) -> sqlite3.Connection:
    connection = sqlite3.connect(
        name, timeout=LOCK_PATIENCE, isolation_level=None, check_same_thread=False
    )
    connection.execute("pragma cache_size = -16000")
    return connection


def _check_version(connection: sqlite3.Connection) -> int:
    version: int = connection.execute("pragma user_version").fetchone()[0]
    if version > schema.VERSION:
        raise TooNew
    return version


def _migrate(connection: sqlite3.Connection) -> None:
    for version in range(_check_version(connection), schema.VERSION):
        script = schema.MIGRATIONS[version]
        connection.executescript(
            f"begin immediate; {script} pragma user_version = {version + 1}; commit;"
        )


def set_aside(path: Path, inode: int) -> None:
    """Keep a corrupt index under another name, unless a rival already has. Raises OSError."""
    with state.locked(path):
        found = files.signature(path)
        if found and found[2] == inode:
            aside = path.with_name(f"{_SET_ASIDE}{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}")
            for suffix in ("-wal", "-shm", ""):
                if files.signature(f"{path}{suffix}"):
                    os.rename(f"{path}{suffix}", f"{aside}{suffix}")


def set_aside_in(folder: Path) -> str:
    """The name of an index that was set aside, if there is one."""
    try:
        return min(
            (name for name in files.names_in(folder) if name.startswith(_SET_ASIDE)), default=""
        )
    except Unreadable:
        return ""  # the index cannot be read either, and that is reported
