"""One workspace's share of a host's monitor."""

import time
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from collab_tui.model.records import TEXT, ConversationText, Detail, Key, Panel, Record, Usage
from collab_tui.model.target import Target
from collab_tui.model.times import parse_time
from collab_tui.model.usage import ESTIMATE
from collab_tui.sources.base import FLUSH, Changed, Part, Source, Watch, failed
from collab_tui.sources.hosts import HostType, usage
from collab_tui.sources.hosts.decoding import version_numbers
from collab_tui.sources.hosts.entries import Entry
from collab_tui.sources.hosts.monitor import Monitor
from collab_tui.sources.hosts.projects import Placement, Scope
from collab_tui.sources.hosts.text import DELEGATING_TOOLS
from collab_tui.sources.hosts.usage import Spend
from collab_tui.system.files import MIB, Unreadable
from collab_tui.system.tail import last_lines

_INDEX_STALLED_AFTER = 30.0


class HostSource(Source):
    def __init__(self, kind: HostType, target: Target) -> None:
        self._kind = kind
        self._target = target
        self._scope: Scope | None = None
        self._shown: dict[str, Entry] = {}
        self._shares: dict[tuple[str, str], dict[str, Spend]] = defaultdict(dict)
        """For each model and day, each conversation's use."""

    @cached_property
    def _monitor(self) -> Monitor:
        monitor = self._kind.monitor(self.shared, self._target.local_pids)
        monitor.listeners.append(self._hear)
        return monitor

    def _hear(self, places: set[Placement] | None) -> None:
        if places is None or self._scope is None or any(map(self._scope.includes, places)):
            self.wake()

    def close(self) -> None:
        if "_monitor" in vars(self) and self._hear in self._monitor.listeners:
            self._monitor.listeners.remove(self._hear)

    def watched(self) -> Watch:
        own, folder = self._monitor.observer.project_files, self._target.path
        return Watch(own.paths(folder) if own and folder else ())

    def read(self, changed: Changed, now: float) -> Iterator[Part]:
        monitor, is_scheduled = self._monitor, self.shared.is_scheduled
        if self._scope is None or is_scheduled:
            monitor.start(now)
        else:
            monitor.refresh(changed, now)
        if self._scope is None or changed is None:
            self._scope = Scope(self._target, monitor.index.projects)
        if not is_scheduled and self.shared.counts_usage:
            yield from self._wait_for_the_index(self._scope, now)
            monitor.take_index_news(now)
        yield from self._parts(self._scope, now)

    def _wait_for_the_index(self, scope: Scope, now: float) -> Iterator[Part]:
        """If it stalls, the states have been given, and the failure marks them."""
        index = self._monitor.index
        while not index.wait(1.0):
            yield from self._parts(scope, now)
            yield FLUSH
            if time.monotonic() - index.advanced_at > _INDEX_STALLED_AFTER:
                raise Unreadable(self._kind.home(), "a read has not returned")

    def _parts(self, scope: Scope, now: float) -> Iterator[Part]:
        monitor = self._monitor
        if monitor.failure:
            raise monitor.failure
        self.files_to_index = monitor.progress.files_left
        before, self._shown = self._shown, monitor.entries_in(scope)
        changed = [root for root, entry in self._shown.items() if before.get(root) is not entry]
        changed.sort(key=lambda root: _newest_first(self._shown[root]))
        shares: set[tuple[str, str]] = set()
        for root in (*changed, *before.keys() - self._shown.keys()):
            entry = self._shown.get(root)
            shares |= self._move_shares(root, before.get(root), entry)
            yield Part(f"/{root}", self._records(entry) if entry else ())
        for group, name in shares:
            yield Part(f"{group}/{name}", self._share_row(group, name))
        yield Part("notes", tuple(self._notes(scope)))
        yield from self._project_files(now)

    def _records(self, entry: Entry) -> tuple[Record, ...]:
        session = entry.session
        if session and self._target.with_text and session.state != "ended":
            session = session._replace(text=self._text_of(session.id))
        return (session, *entry.records) if session else entry.records

    def _move_shares(self, root: str, old: Entry | None, new: Entry | None) -> set[tuple[str, str]]:
        """Returns the models and days whose use has changed."""
        before, after = old.shares if old else {}, new.shares if new else {}
        changed = {key for key in before.keys() | after.keys() if before.get(key) != after.get(key)}
        for key in changed:
            if key in after:
                self._shares[key][root] = after[key]
            else:
                del self._shares[key][root]
        return changed

    def _share_row(self, group: str, name: str) -> tuple[Usage, ...]:
        spends, host = self._shares[group, name], self._kind.name
        if not spends:
            return ()
        title, at = (f"{name} · {host}", parse_time(name)) if group == "day" else (name, None)
        total = usage.added(spends.values())
        return (usage.row(f"{host}/{group}/{name}", title or "unnamed", group, total, at),)

    def _notes(self, scope: Scope) -> Iterator[Record]:
        """What is missing. A file of no known project could be ours, unless `elsewhere` has it."""
        monitor = self._monitor
        for placement, problem in monitor.problems:
            if scope.includes(placement) or not (placement.project or scope.is_listed):
                yield problem
        if self._shown and self.files_to_index:  # so that Cost is not taken to be empty
            summary = "its tokens are still being counted"
            yield Panel(f"{self._kind.name}/indexing", "Cost", monitor.host.label, summary, "warn")
        if self._shown and monitor.progress.problem:
            yield monitor.progress.problem
        if self._shown and monitor.progress.missing:
            yield Usage(
                id=f"{self._kind.name}/missing",
                name="deleted transcripts",
                group="missing",
                unit=ESTIMATE,
                partial=f"their use is not counted: {monitor.progress.missing}",
            )

    def _project_files(self, now: float) -> Iterator[Part]:
        own, folder = self._monitor.observer.project_files, self._target.path
        if own and folder:
            is_open = any(entry.session and entry.session.pid for entry in self._shown.values())
            try:
                yield Part("project", own.read(folder, is_open, now))
            except Unreadable as error:
                yield failed("project", error)

    def detail(self, key: Key, section: str) -> Detail:
        if key[0] == "sessions":
            return Detail(text=self._text_of(key[1])) if section == TEXT else Detail()
        with self._monitor.lock:
            return self._monitor.observer.detail(key, section)

    def _text_of(self, session_id: str) -> ConversationText | None:
        """Read on demand, and kept nowhere. A subagent's open call is what the session is doing."""
        monitor = self._monitor
        with monitor.lock:
            conversation = monitor.threads.conversation(session_id)
            recent = sorted(conversation.parts, key=lambda part: -part.modified_at)[:10]
            calling = [part for part in recent if part.summary.calls]
        if conversation.main is None:
            return None
        try:
            text, *others = (
                monitor.host.text_of(last_lines(each.path, MIB))
                for each in (conversation.main, *calling[:1])
            )
        except Unreadable:
            return None  # it is listed as a problem
        if others and text.doing.partition(" ")[0] in ("", *DELEGATING_TOOLS):
            return text._replace(doing=others[0].doing, asks=others[0].asks)
        return text

    def remarks(self) -> list[str]:
        monitor = self._monitor
        with monitor.lock:
            newest = max(
                monitor.threads.files.values(), key=lambda it: it.signature[0], default=None
            )
            version = newest.summary.version if newest else ""
        host = monitor.host
        if version_numbers(version) > version_numbers(host.tested_version):
            return [
                f"{host.label} {version} is newer than {host.tested_version}, which was tested;"
                " states and totals may be off if its files have changed"
            ]
        return []


def _newest_first(entry: Entry) -> tuple[bool, float]:
    session = entry.session
    return (session.state == "ended", -(session.active_at or 0)) if session else (True, 0)
