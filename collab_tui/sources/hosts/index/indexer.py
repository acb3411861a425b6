"""Keeps the index up to date for all hosts, on a thread of its own."""

import sqlite3
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from collab_tui.model.records import Problem
from collab_tui.sources.hosts.index import database, store, totals
from collab_tui.sources.hosts.index.reading import Piece, Task
from collab_tui.sources.hosts.index.totals import ThreadTotals
from collab_tui.sources.hosts.projects import Projects
from collab_tui.sources.hosts.transcript import Bookmark
from collab_tui.sources.shared import Shared
from collab_tui.system import files, log, sqlite
from collab_tui.system.files import Unreadable

_STORE_EVERY = 0.25
_REST = 0.4
"""While a dashboard runs: the pause before each round, which lets states be painted first."""


class Progress(NamedTuple):
    """`missing` says why use of deleted transcripts may be absent from the totals."""

    files_left: int = 0
    problem: Problem | None = None
    missing: str = ""


class Indexer:
    """Its thread replaces entries in the public dictionaries, and then calls the listeners."""

    def __init__(self, shared: Shared) -> None:
        self._shared = shared
        self._path = shared.state_folder / database.NAME if shared.state_folder else None
        self.bookmarks, remembered_projects = self._peek()
        self.projects = Projects(remembered_projects)
        self.totals: dict[tuple[str, str], ThreadTotals] = {}
        self.failures: dict[tuple[str, str], str] = {}
        """By host and path, why a file cannot be read whole."""
        self.progress = Progress()
        self.listeners: list[Callable[[set[tuple[str, str]], set[tuple[str, str]]], None]] = []
        """Told of the threads whose totals are new, and of the files whose bookmarks are."""
        self.advanced_at = time.monotonic()
        self._files: dict[tuple[str, str], Task] = {}
        self._due: set[tuple[str, str]] = set()
        self._gone: set[tuple[str, str]] = set()
        self._is_wanted = False
        self._lock = threading.Lock()
        self._idle = threading.Event()
        self._idle.set()
        self._connection: sqlite3.Connection | None = None
        self._is_on_disk = False
        self._may_write = not shared.read_only
        self._inode = 0
        self._tick = -1

    def _peek(self) -> store.Remembered:
        """States never wait for the index, so this is quick and may come back empty."""
        if self._path:
            with suppress(FileNotFoundError, Unreadable, TypeError):
                return sqlite.read(self._path, store.remembered, timeout=0.5)
        return store.Remembered({}, {})

    def submit(self, tasks: Iterable[Task], gone: Iterable[tuple[str, str]] = ()) -> None:
        """Index these files, and take in what other processes have added."""
        with self._lock:
            for task in tasks:
                self._files[task.host, task.path] = task
                self._due.add((task.host, task.path))
            for key in gone:
                self._files.pop(key, None)
                self.failures.pop(key, None)
                self._gone.add(key)
            self._is_wanted = True
            if self._tick < 0 and not self.progress.problem:
                self.progress = self.progress._replace(files_left=len(self._due))
            if self._idle.is_set():
                self._idle.clear()
                self.advanced_at = time.monotonic()
                threading.Thread(target=self._run, name="indexer", daemon=True).start()

    def wait(self, seconds: float) -> bool:
        """Whether all that was submitted is done."""
        return self._idle.wait(seconds)

    def _run(self) -> None:
        while True:
            closed = self._shared.closed.wait(_REST if self._shared.is_scheduled else 0)
            with self._lock:
                if closed or not self._is_wanted:
                    self._idle.set()
                    return
                self._is_wanted = False
            try:
                self._round_with_recovery()
            except Exception as error:
                log.failure("indexing", error)
                self._start_again()
                cause = f"indexing failed ({type(error).__name__}); trying again"
                problem = Problem("index", cause, str(self._path or ""))
                self.progress = Progress(problem=problem, missing="the index has failed")
                self._tell(set(), set())

    def _round_with_recovery(self) -> None:
        """Corruption sets the index aside. Any other fault of the disk moves it to memory."""
        for _ in range(2):
            try:
                return self._round()
            except (sqlite3.Error, OSError, database.Corrupt) as error:
                was_in_memory = self._connection is not None and not self._is_on_disk
                self._start_again()
                if database.is_corruption(error) and was_in_memory:
                    self._use_an_empty_index("it is corrupt")
                elif database.is_corruption(error) and self._path:
                    with suppress(OSError):  # the next attempt then fails too, and is in memory
                        database.set_aside(self._path, self._inode)
                else:
                    self._may_write = False
        self._may_write = False
        return self._round()

    def _start_again(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection, self._tick = None, -1

    def _open(self) -> sqlite3.Connection:
        path, self._is_on_disk = self._path, False
        self.progress = Progress(self.progress.files_left)
        if path is None:
            return database.in_memory()
        try:
            if self._may_write:
                return self._open_on_disk(path)
            self._note_an_index_set_aside(path)
            return database.copy_of(path)
        except database.TooNew:
            return self._use_an_empty_index("a newer collab-tui wrote it")
        except Unreadable as error:
            return self._use_an_empty_index(error.reason)

    def _open_on_disk(self, path: Path) -> sqlite3.Connection:
        self._inode = (files.signature(path) or files.UNREADABLE)[2]
        connection = database.on_disk(path)
        self._inode, self._is_on_disk = path.stat().st_ino, True
        self._note_an_index_set_aside(path)
        return connection

    def _note_an_index_set_aside(self, path: Path) -> None:
        if name := database.set_aside_in(path.parent):
            self.progress = self.progress._replace(
                missing=f"a corrupt index is set aside as {name}"
            )

    def _use_an_empty_index(self, cause: str) -> sqlite3.Connection:
        problem = Problem("index", f"the index cannot be used: {cause}", str(self._path))
        self.progress = Progress(self.progress.files_left, problem, "the index cannot be used")
        self._connection, self._is_on_disk = database.in_memory(), False
        return self._connection

    def _round(self) -> None:
        if self._is_on_disk and self._was_replaced():
            self._start_again()
        connection = self._connection = self._connection or self._open()
        changed: dict[tuple[str, str], ThreadTotals] = {}
        is_first = self._tick < 0
        if is_first:
            # Summing checks the index, which must be done before anything is added to it.
            changed, tick = totals.since(connection, -1)
            self.bookmarks = store.remembered(connection).bookmarks
        else:
            tick = self._tick
        with self._lock:
            keys = list(self._files) if is_first else self._due & self._files.keys()
            self._due = set()
            tasks = [self._files[key]._replace(bookmark=self.bookmarks.get(key)) for key in keys]
        tasks = [task for task in tasks if self._is_unread(task)]
        self._index(connection, sorted(tasks, key=lambda task: task.path), is_first)
        added, self._tick = totals.since(connection, tick)
        changed |= added
        outdated = set(self.totals) if is_first else set()
        self.totals = changed if is_first else self.totals | changed
        self.progress = self.progress._replace(files_left=0)
        self._tell(outdated | changed.keys(), {(task.host, task.path) for task in tasks})

    def _was_replaced(self) -> bool:
        """Another process may have set it aside, or the user may have deleted it."""
        found = self._path and files.signature(self._path)
        return not found or found[2] != self._inode

    def _is_unread(self, task: Task) -> bool:
        bookmark: Bookmark | None = task.bookmark
        if bookmark is None or not bookmark.is_current(task.signature):
            return True
        return bookmark.position.skipped and (task.host, task.path) not in self.failures

    def _index(self, connection: sqlite3.Connection, tasks: list[Task], is_first: bool) -> None:
        pieces: list[tuple[Task, Piece]] = []
        left, stored_at = len(tasks), time.monotonic()
        if tasks:
            from collab_tui.sources.hosts.index import workers

            for task, piece in workers.read_all(tasks):
                if self._shared.closed.is_set():
                    break
                pieces.append((task, piece))
                left -= piece.is_last
                self.advanced_at = time.monotonic()
                if self.advanced_at - stored_at > _STORE_EVERY:
                    self._store(connection, pieces)
                    pieces, stored_at = [], time.monotonic()
                    if is_first:
                        self.progress = self.progress._replace(files_left=max(left, 1))
                        self._tell(set(), set())
        self._store(connection, pieces)

    def _store(self, connection: sqlite3.Connection, pieces: list[tuple[Task, Piece]]) -> None:
        projects = dict(self.projects.unsaved)
        with self._lock:
            gone, self._gone = self._gone - self._files.keys(), set()
        if pieces or projects or gone:
            store.add(connection, pieces, projects, gone)
        for folder in projects:
            self.projects.unsaved.pop(folder, None)
        for key in gone:
            self.bookmarks.pop(key, None)
        for task, piece in pieces:
            key = task.host, task.path
            if piece.bookmark:
                self.bookmarks[key] = piece.bookmark
            if piece.failure:
                self.failures[key] = piece.failure
            elif piece.is_last:
                self.failures.pop(key, None)

    def _tell(self, threads: set[tuple[str, str]], paths: set[tuple[str, str]]) -> None:
        for listener in list(self.listeners):
            listener(threads, paths)
