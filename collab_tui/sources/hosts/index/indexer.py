"""Keeps the index up to date for all hosts, on a thread of its own."""

import sqlite3
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from typing import NamedTuple

from collab_tui.model.records import Problem
from collab_tui.sources.hosts.index import database, store, totals
from collab_tui.sources.hosts.index.reading import FileKey, Piece, Task
from collab_tui.sources.hosts.index.storage import Storage
from collab_tui.sources.hosts.index.totals import ThreadKey, ThreadTotals
from collab_tui.sources.hosts.projects import Projects
from collab_tui.sources.shared import Shared
from collab_tui.system import files, log
from collab_tui.system.files import Unreadable

STORE_EVERY = 0.25
"""Seconds of reading that go into one transaction."""
_MANY_FILES = 100
_PAUSE = 0.4
"""While a dashboard runs: the pause before each update, which lets states be painted first."""


class Progress(NamedTuple):
    """How complete the totals are."""

    files_left: int = 0
    """Files that must be read before there are totals. Later additions are not counted here."""
    problem: Problem | None = None
    missing: str = ""
    """Why the use of deleted transcripts may be absent."""


class Indexer:
    """Its thread replaces entries in the public dictionaries, and then calls the listeners."""

    def __init__(self, shared: Shared) -> None:
        self._shared = shared
        self._path = shared.state_folder / database.NAME if shared.state_folder else None
        self.bookmarks, remembered_projects = self._peek()
        self.projects = Projects(remembered_projects)
        self.totals: dict[ThreadKey, ThreadTotals] = {}
        self.failures: dict[FileKey, str] = {}
        """Why a file cannot be read whole."""
        self.progress = Progress()
        self.listeners: list[Callable[[set[ThreadKey], set[FileKey]], None]] = []
        """Told of the threads whose totals are new, and of the files whose bookmarks are."""
        self.advanced_at = time.monotonic()
        self._storage = Storage(self._path, shared.read_only)
        self._tick = 0
        """The index's clock when `totals` was last brought up to date."""
        self._idle = threading.Event()
        self._idle.set()
        self._lock = threading.Lock()
        """Guards `progress` and the members below."""
        self._files: dict[FileKey, Task] = {}
        self._due: set[FileKey] = set()
        self._gone: set[FileKey] = set()
        self._is_update_wanted = False
        self._counted_hosts: set[str] = set()
        self._backlog: set[FileKey] = set()
        """The unread files of the hosts that have no totals yet."""

    def _peek(self) -> store.Remembered:
        """States never wait for the index, so this is quick. The first update reports any fault."""
        if self._path:
            with suppress(FileNotFoundError, Unreadable, database.Corrupt, database.TooNew):
                return database.read(self._path, store.remembered, timeout=0.5)
        return store.Remembered({}, {})

    def submit(self, tasks: Iterable[Task], gone: Iterable[FileKey] = ()) -> None:
        """Index these files, and take in what other processes have added."""
        with self._lock:
            for task in tasks:
                self._files[task.key] = task
                self._due.add(task.key)
                if task.host not in self._counted_hosts:
                    self._backlog.add(task.key)
            for key in gone:
                self._files.pop(key, None)
                self.failures.pop(key, None)
                self._backlog.discard(key)
                self._gone.add(key)
            if self._backlog:
                self.progress = self.progress._replace(files_left=len(self._backlog))
            self._is_update_wanted = True
            if self._idle.is_set():
                self._idle.clear()
                self.advanced_at = time.monotonic()
                threading.Thread(target=self._run, name="indexer", daemon=True).start()

    def wait(self, seconds: float) -> bool:
        """Whether all that was submitted is done."""
        return self._idle.wait(seconds)

    def _run(self) -> None:
        while True:
            is_closed = self._shared.closed.wait(_PAUSE if self._shared.is_scheduled else 0)
            with self._lock:
                if is_closed or not self._is_update_wanted:
                    self._idle.set()
                    return
                self._is_update_wanted = False
            try:
                self._storage.run(self._update)
            except Exception as error:
                self._report_failure(error)

    def _report_failure(self, error: Exception) -> None:
        """The next submission opens the index anew, and so tries every file again."""
        log.failure("indexing", error)
        self._storage.close()
        cause = f"indexing failed ({type(error).__name__}); trying again"
        with self._lock:
            self._counted_hosts.update(host for host, _ in self._files)
            self._backlog.clear()
            problem = Problem("index", cause, str(self._path or ""))
            self.progress = Progress(problem=problem, missing="the index has failed")
        self._notify(set(), set())

    def _update(self, connection: sqlite3.Connection, is_new_connection: bool) -> None:
        """Read the files that are due, store what they hold, and publish the new totals."""
        # Summing checks the requests, which must be done before any is added to them.
        found = self._load(connection) if is_new_connection else {}
        with self._lock:
            keys = self._files.keys() if is_new_connection else self._due & self._files.keys()
            due = [self._files[key]._replace(bookmark=self.bookmarks.get(key)) for key in keys]
            unread = sorted(filter(self._is_unread, due), key=lambda task: task.path)
            self._backlog -= keys - {task.key for task in unread}
            self._due = set()
        self._read_and_store(connection, unread)
        if self._shared.closed.is_set():
            return
        if len(unread) > _MANY_FILES:  # or the log would stay a third the size of the index
            connection.execute("pragma wal_checkpoint(truncate)")
        added, self._tick = totals.since(connection, self._tick)
        found |= added
        changed = found.keys() | self.totals.keys() if is_new_connection else set(found)
        self.totals = found if is_new_connection else self.totals | found
        missing = self._storage.missing
        with self._lock:
            self._counted_hosts.update(task.host for task in due)
            self._backlog = {key for key in self._backlog if key[0] not in self._counted_hosts}
            self.progress = Progress(len(self._backlog), self._storage.problem, missing)
        self._notify(changed, {task.key for task in unread})

    def _load(self, connection: sqlite3.Connection) -> dict[ThreadKey, ThreadTotals]:
        """All the totals of an index that has just been opened. Its bookmarks replace ours."""
        found, self._tick = totals.since(connection, None)
        self.bookmarks, stored = store.remembered(connection)
        projects = self.projects
        for folder, project in list(projects.remembered.items()):
            if stored.get(folder) != project:
                projects.unsaved[folder] = project
        if unknown := stored.keys() - projects.remembered.keys():
            projects.remembered.update({folder: stored[folder] for folder in unknown})
            projects.forget_placements()
        return found

    def _is_unread(self, task: Task) -> bool:
        """A file with a skipped line is opened once in each run, so that its failure is known."""
        if task.bookmark is None or not task.bookmark.is_current(task.signature):
            return True
        return task.bookmark.position.skipped != (task.key in self.failures)

    def _read_and_store(self, connection: sqlite3.Connection, tasks: list[Task]) -> None:
        pieces: list[tuple[Task, Piece]] = []
        if tasks:
            from collab_tui.sources.hosts.index import workers  # a relaunch may never need it

            stored_at = time.monotonic()
            with closing(workers.read_all(tasks)) as results:
                for result in results:
                    if self._shared.closed.is_set():
                        break
                    pieces.append(result)
                    self.advanced_at = time.monotonic()
                    if self.advanced_at - stored_at > STORE_EVERY:
                        self._store(connection, pieces)
                        self._count_down(pieces)
                        pieces, stored_at = [], time.monotonic()
        self._store(connection, pieces)

    def _count_down(self, stored: list[tuple[Task, Piece]]) -> None:
        with self._lock:
            if not self._backlog:
                return
            self._backlog -= {task.key for task, piece in stored if piece.is_last}
            # It reaches 0 only once the totals are published.
            self.progress = self.progress._replace(files_left=max(len(self._backlog), 1))
        self._notify(set(), set())

    def _store(self, connection: sqlite3.Connection, pieces: list[tuple[Task, Piece]]) -> None:
        for _, piece in pieces:
            if piece.facts:  # a work tree's project can only be found while the tree is there
                self.projects.place(piece.facts.folder)
        projects = dict(self.projects.unsaved)
        with self._lock:
            gone, self._gone = self._gone - self._files.keys(), set()
        # A file that we do not list may be in the host folder of another process.
        deleted = [(host, path) for host, path in gone if files.signature(path) is None]
        if projects or deleted or any(piece.facts for _, piece in pieces):
            store.add(connection, pieces, projects, deleted)
        for folder in projects:
            self.projects.unsaved.pop(folder, None)
        for key in gone:
            self.bookmarks.pop(key, None)
        for task, piece in pieces:
            if piece.bookmark:
                self.bookmarks[task.key] = piece.bookmark
            if piece.failure:
                self.failures[task.key] = piece.failure
            elif piece.is_last:
                self.failures.pop(task.key, None)

    def _notify(self, threads: set[ThreadKey], paths: set[FileKey]) -> None:
        for listener in list(self.listeners):
            listener(threads, paths)
