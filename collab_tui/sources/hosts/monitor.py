"""The one reader of a host's folder. It judges every conversation, for all workspaces."""

import os
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import lru_cache
from pathlib import Path

from collab_tui.model.records import Problem
from collab_tui.model.target import Target
from collab_tui.sources import hosts
from collab_tui.sources.base import Changed, Watch, problem
from collab_tui.sources.hosts import HostType, entries
from collab_tui.sources.hosts.entries import Entry, Spending
from collab_tui.sources.hosts.index.indexer import Indexer, Progress
from collab_tui.sources.hosts.index.reading import Task
from collab_tui.sources.hosts.listing import Listing
from collab_tui.sources.hosts.projects import ELSEWHERE, Placement, Scope
from collab_tui.sources.hosts.threads import Conversation, Threads
from collab_tui.sources.hosts.transcript import Transcript
from collab_tui.sources.shared import Shared, SharedReader
from collab_tui.system import pids

RECENT = 7 * 86400
"""Older transcripts cannot need anyone, so they are left for the index to read."""
_RETRY = 2.0
_PROGRESS_EVERY = 1.0
_as_path = lru_cache(maxsize=4096)(Path)

Listener = Callable[[set[Placement] | None], None]
"""Told where conversations have changed, or None if the news concerns every workspace."""


class Monitor(SharedReader):
    def __init__(self, kind: HostType, shared: Shared, local_pids: bool | None) -> None:
        self.kind = kind
        self.host = hosts.load(kind.name)
        self.label = f"{self.host.label}'s sessions"
        self.index = shared.get("index", lambda: Indexer(shared))
        self.threads = Threads(self.host, Listing(self.host, kind.homes()))
        basis = pids.basis(Target("", local_pids=local_pids), kind.home())
        self.observer = self.host.observer(kind, basis, self.threads)
        self.lock = threading.RLock()
        """Hold it to use `threads` or `observer`."""
        self.failure: Exception | None = None
        self.problems: list[tuple[Placement, Problem]] = []
        self.progress = Progress()
        self.listeners: list[Listener] = []
        self._shared = shared
        self._unsubmitted: dict[str, Transcript] = {}
        self._has_started = False
        self._entries: dict[str, Entry] = {}
        self._by_project: dict[str, dict[str, Entry]] = defaultdict(dict)
        self._spending: dict[str, Spending] = {}
        self._rechecks: dict[str, float] = {}
        self._recent_folders: set[str] = set()
        self._old_but_wanted: set[str] = set()
        self._news: list[tuple[set[tuple[str, str]], set[tuple[str, str]]]] = []
        self._refreshed_at = self._progress_at = 0.0
        self.index.listeners.append(self._hear_from_the_index)
        self._hear_from_the_index(set(self.index.totals), set())

    def start(self, now: float) -> None:
        """Read everything, unless that has been done."""
        with self.lock:
            if not self._has_started:
                self.refresh(None, now)

    def take_index_news(self, now: float) -> None:
        """For when no scheduler is there to be woken."""
        if self._news or self.progress != self.index.progress:
            self.refresh(set(), now)

    def refresh(self, changed: Changed, now: float) -> None:
        with self.lock:
            before = repr(self.failure), self.problems, self.progress
            places: set[Placement] = set()
            try:
                places = self._read(None if self.failure or not self._has_started else changed, now)
                self.failure = None
            except Exception as error:  # each source reports it, and keeps its last good data
                self.failure = error
            self._has_started, self._refreshed_at = True, now
            is_for_everyone = before != (repr(self.failure), self.problems, self.progress)
        if places or is_for_everyone:
            for listener in list(self.listeners):
                listener(None if is_for_everyone else places)

    def watched(self) -> Watch:
        with self.lock:
            own = self.observer.watched()
            moments = [own.at, *self._rechecks.values()]
            if self.failure:
                moments.append(self._refreshed_at + _RETRY)
            paths = (
                *map(_as_path, (*self.threads.listing.roots, *self._recent_folders)),
                *own.paths,
            )
            return Watch(paths, own.pids, min(filter(None, moments), default=None))

    def entries_in(self, scope: Scope) -> dict[str, Entry]:
        with self.lock:
            if scope.project:
                return dict(self._by_project.get(scope.project, ()))
            included = set(filter(scope.includes, {it.placement for it in self._entries.values()}))
            return {root: it for root, it in self._entries.items() if it.placement in included}

    def has_sessions_in(self, scope: Scope, now: float) -> bool:
        """If it has no recent one, this does not wait for the index to find an older one."""
        with self.lock:
            if any(entry.session for entry in self.entries_in(scope).values()):
                return True
            for transcript in self.threads.files.values():
                thread, place = transcript.name.thread, self.index.projects.place
                if not transcript.name.parent and scope.includes(place(transcript.summary.folder)):
                    self._old_but_wanted.add(thread)
                    self._put(thread, self._entry(thread, False, now))
                    return True
            return False

    def active_projects(self, since: float) -> set[str]:
        """The projects of sessions that are open, or that have been active since then."""
        with self.lock:
            unplaced = {ELSEWHERE for placement, _ in self.problems if not placement.project}
            return unplaced | {
                entry.placement.project
                for entry in self._entries.values()
                if entry.session and (entry.session.pid or (entry.session.active_at or 0) > since)
            }

    def _read(self, changed: Changed, now: float) -> set[Placement]:
        if changed is None:
            self.index.projects.forget_placements()
        different, lost_a_file = self.threads.update(changed)
        grown = {transcript.name.thread for transcript in different}
        self._find_parents(different, now)
        due = grown | lost_a_file | self._take_index_news()
        due |= self.observer.look(changed, grown, now)
        due.update(root for root, at in self._rechecks.items() if at <= now)
        if changed is None:
            due.update(self.observer.open_threads(), self._moved_or_unjudged(now))
        regrouped = self.threads.fold()
        for root in regrouped:
            self._spending.pop(root, None)
        open_roots = set(map(self.threads.root_of, self.observer.open_threads()))
        places = set()
        for root in regrouped.union(map(self.threads.root_of, due)):
            places |= self._put(root, self._entry(root, root in open_roots, now))
        self._gather_problems()
        if self._shared.counts_usage and (
            different or self._unsubmitted or lost_a_file or changed is None
        ):
            self._submit(different, changed is None)
        return places

    def _find_parents(self, transcripts: Iterable[Transcript], now: float) -> None:
        for transcript in transcripts:
            if bookmark := self.index.bookmarks.get((self.kind.name, transcript.path)):
                transcript.offer(bookmark)
            if not transcript.name.parent and self._is_worth_reading(transcript, now):
                thread = transcript.name.thread
                if transcript.summary.parent:
                    self.threads.link(thread, transcript.summary.parent)
                elif transcript is self.threads.current_file(thread):
                    self.threads.unlink(thread)
                if now - transcript.modified_at < RECENT:
                    self._recent_folders.add(os.path.dirname(transcript.path))

    def _is_worth_reading(self, transcript: Transcript, now: float) -> bool:
        if now - transcript.modified_at < RECENT or transcript.name.thread in self._old_but_wanted:
            return True
        return self._shared.counts_usage and transcript.is_known

    def _moved_or_unjudged(self, now: float) -> list[str]:
        """What a sweep judges again, besides the open threads. No event tells of these changes."""
        place = self.index.projects.place
        return [
            root
            for root, (placement, session, _, _) in self._entries.items()
            if session and (session.state != "ended" or place(session.folder) != placement)
        ]

    def _submit(self, different: list[Transcript], is_sweep: bool) -> None:
        name, known = self.kind.name, self.threads.files
        self._unsubmitted |= {transcript.path: transcript for transcript in different}
        if self._shared.is_launching:
            self.progress = Progress(files_left=len(self._unsubmitted))
            return
        different, self._unsubmitted = list(self._unsubmitted.values()), {}
        failed = [known[path] for host, path in list(self.index.failures) if path in known]
        files = [*different, *failed] if is_sweep else different
        listed = list(self.index.bookmarks) if is_sweep else []
        self.index.submit(
            [Task(name, each.path, each.name, each.signature) for each in files],
            gone=[key for key in listed if key[0] == name and key[1] not in known],
        )
        self._take_progress()

    def _hear_from_the_index(
        self, threads: set[tuple[str, str]], paths: set[tuple[str, str]]
    ) -> None:
        """Called on the indexer's thread."""
        self._news.append((threads, paths))
        if self.wake:
            self.wake()

    def _take_index_news(self) -> set[str]:
        """The threads that the index has news of."""
        name, due = self.kind.name, set()
        self._take_progress()
        while self._news:
            threads, paths = self._news.pop(0)
            for key in threads:
                if key[0] == name:
                    due.add(key[1])
                    current = self.threads.current_file(key[1])
                    is_read = current is not None and current.is_known  # the index may lag
                    if (found := self.index.totals.get(key)) and not is_read:
                        self.threads.link(key[1], found.facts.parent)
            for key in paths:
                if transcript := self.threads.files.get(key[1]):
                    due.add(transcript.name.thread)
                    if bookmark := self.index.bookmarks.get(key):
                        transcript.offer(bookmark)
                        if not transcript.name.parent:
                            self.threads.link(transcript.name.thread, transcript.summary.parent)
        for thread in due:
            self._spending.pop(self.threads.root_of(thread), None)
        return due

    def _take_progress(self) -> None:
        """A new count wakes every workspace, so it is passed on only now and then."""
        if self._unsubmitted:
            return
        found, known = self.index.progress, self.progress
        is_only_a_count = found.files_left and known.files_left and found[1:] == known[1:]
        if not is_only_a_count or time.monotonic() - self._progress_at > _PROGRESS_EVERY:
            self.progress, self._progress_at = found, time.monotonic()

    def _entry(self, root: str, is_open: bool, now: float) -> Entry | None:
        name, index = self.kind.name, self.index
        self._rechecks.pop(root, None)
        if self.threads.root_of(root) != root:
            return None
        conversation = self.threads.conversation(root)
        all_totals = index.totals
        totals = {
            it: all_totals[name, it] for it in conversation.threads if (name, it) in all_totals
        }
        if root not in self._spending:
            is_whole = not any((name, it.path) in index.failures for it in conversation.transcripts)
            self._spending[root] = entries.spending(root, totals, is_whole)
        spent = self._spending[root]
        is_listed = is_open or any(
            self._is_worth_reading(it, now) for it in conversation.transcripts
        )
        description = self.observer.describe(conversation, now) if is_listed else None
        session = None
        if description:
            session = entries.session_of(name, self.host, conversation, description, spent.total)
            if description.status.recheck_at:
                self._rechecks[root] = description.status.recheck_at
        elif spent.total is None:
            return None
        facts = [totals[thread].facts for thread in sorted(totals, key=lambda it: it != root)]
        folder = session.folder if session else ""
        folder = folder or next(filter(None, (it.folder for it in facts)), "")
        title = (
            session.title if session else (facts and facts[0].title) or entries.unnamed(name, root)
        )
        records = (
            *(description.records if description else ()),
            *entries.usage_rows(name, root, title, spent, totals),
        )
        placement = index.projects.place(folder or _folder_of_a_part(conversation))
        return Entry(placement, session, records, spent.shares)

    def _put(self, root: str, entry: Entry | None) -> set[Placement]:
        """Returns where things now look different."""
        before = self._entries.get(root)
        if entry == before:
            return set()
        if before:
            del self._entries[root], self._by_project[before.placement.project][root]
        if entry:
            self._entries[root] = self._by_project[entry.placement.project][root] = entry
        return {each.placement for each in (before, entry) if each}

    def _gather_problems(self) -> None:
        place, known = self.index.projects.place, self.threads.files
        found = [(place(folder), each) for folder, each in self.observer.problems]
        found += [(place(""), problem(error)) for error in self.threads.listing.unreadable]
        failures = {path: cause for (_, path), cause in list(self.index.failures.items())}
        failures |= {path: it.problem.message for path, it in known.items() if it.problem}
        for path, cause in failures.items():
            if path in known:
                entry = self._entries.get(self.threads.root_of(known[path].name.thread))
                found.append((entry.placement if entry else place(""), Problem(path, cause, path)))
        self.problems = found


def _folder_of_a_part(conversation: Conversation) -> str:
    """For a conversation whose own transcript has gone, or names no folder."""
    return conversation.parts[0].summary.folder if conversation.parts else ""
