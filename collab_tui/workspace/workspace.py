"""One target, the sources that recognise it, and the report that they add up to."""

import math
import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

from collab_tui.model.blocks import Cell, prose
from collab_tui.model.permission import Refused
from collab_tui.model.records import Detail, Key, Problem, Release
from collab_tui.model.report import Report
from collab_tui.model.target import Target
from collab_tui.model.verdict import Probe, pid_to_probe
from collab_tui.sources import LAST_RESORT, source_types
from collab_tui.sources.base import NoReply, Part
from collab_tui.sources.shared import Shared
from collab_tui.system import files
from collab_tui.system.deadline import Overdue, within
from collab_tui.system.pids import Prober
from collab_tui.workspace.identity import identity_of
from collab_tui.workspace.reader import Batch, Reader, as_problem
from collab_tui.workspace.record_store import RecordStore

Clock = Callable[[], float]

TARGET = "target"
HUNG = 10.0
"""Seconds after which a read that has not returned is a problem."""
FAR_READING = 120.0
"""Seconds that one reading of another machine may take, however much it sends."""


class Discovery(NamedTuple):
    """What each kind of source made of a target."""

    locations: dict[str, Any]
    failures: dict[str, Problem]
    places: list[Path]


def discover(target: Target, with_places: bool = True) -> Discovery:
    """Ask every kind of source. It blocks on the file system."""
    found = Discovery({}, {}, [])
    if target.fault:
        found.failures[TARGET] = Problem(TARGET, target.fault, target.address)
        return found
    if target.path is not None:
        found.places.append(target.path)
        try:
            os.stat(target.path)
        except OSError as error:
            found.failures[TARGET] = as_problem(error, TARGET, target)
            return found
    for name, kind in source_types().items():
        if name in LAST_RESORT and found.locations:
            break
        try:
            if with_places:
                found.places.extend(kind.places(target))
            if (location := kind.recognise(target)) is not None:
                found.locations[name] = location
        except Exception as error:
            found.failures[name] = as_problem(error, name, target)
    return found


class Workspace:
    """Change it from one thread only. `detail` and `reader(...).call` are for other threads."""

    def __init__(
        self, target: Target, clock: Clock = time.time, shared: Shared | None = None
    ) -> None:
        self.target = target
        self._shared = shared or Shared()
        self.clock = clock
        self.report = Report()
        self.readers: dict[str, Reader] = {}
        self.places: list[Path] | None = None
        """Where sources have looked; None until they have."""
        self.found: dict[str, str] = {}
        """Where each source that recognises the target has its store."""
        self.polling = False
        """Whether changes are found by looking every few seconds, for want of events."""
        self.probes: dict[int, Probe] = {}
        self.listeners: list[Callable[[Workspace, set[Key]], None]] = []
        self._facts = RecordStore(self.report)
        self._backlogs: dict[str, int] = {}
        self._files_to_index: dict[str, int] = {}
        self._heard: dict[str, set[str]] = {}
        self._unrecognisable: set[str] = set()
        self._judged_at = 0.0
        self._outline = True, 0, 0, 0

    @cached_property
    def identity(self) -> str:
        return identity_of(self.target)

    @property
    def failing(self) -> bool:
        """Whether the target, or a whole source of it, cannot be read."""
        return self._facts.any_source_fails

    @property
    def loading(self) -> bool:
        return self.places is None or bool(self._backlogs)

    @property
    def backlog(self) -> int:
        return sum(self._backlogs.values())

    @property
    def files_to_index(self) -> int:
        """While there are any, its states are current, but its costs are not yet known."""
        return max((self._files_to_index.get(name, 0) for name in self.readers), default=0)

    def read_once(self) -> "Workspace":
        """A source that hangs becomes a problem, so this always returns."""
        with_places = not self.target.is_listed  # they are shown only if nothing is found
        try:
            readers = self.sync_sources(within(HUNG, partial(discover, self.target, with_places)))
        except Overdue:
            self.fail_as_hung(TARGET)
            return self
        for reader in readers:
            batches = reader.batches(None, self.clock())
            give_up_at = time.monotonic() + FAR_READING if self.target.url else math.inf
            try:
                while batch := within(HUNG, partial(next, batches, None)):
                    self.apply(reader, batch)
                    if time.monotonic() > give_up_at and not batch.last:
                        raise Overdue
            except Overdue:
                self.fail_as_hung(reader.name)
        return self

    def sync_sources(self, found: Discovery) -> list[Reader]:
        """Open and close readers to match a discovery. Returns the new ones."""
        self.places = found.places
        self.found = {
            name: str(where[0] if isinstance(where, tuple) else where)
            for name, where in found.locations.items()
        }
        # A source that cannot even be looked for keeps its last good data.
        blind = set(found.failures) | (set(self.readers) if TARGET in found.failures else set())
        if TARGET in found.failures:
            blind |= self._unrecognisable
        for name, reader in list(self.readers.items()):
            if found.locations.get(name) != reader.location:
                self.readers.pop(name).close()
                self._backlogs.pop(name, None)
                self._unrecognisable.add(name)
        for name in self._unrecognisable - blind - found.locations.keys():
            self._facts.keep_only(name, set())
            self._facts.fail(name, None, self.clock())
        for name in blind:
            self._facts.fail(name, found.failures.get(name) or found.failures[TARGET], self.clock())
        self._unrecognisable = blind
        new = [
            Reader(name, source_types()[name], self.target, location, self._shared)
            for name, location in found.locations.items()
            if name not in self.readers
        ]
        for reader in new:
            self.readers[reader.name] = reader
            self._backlogs[reader.name] = 0
        self._judge(self._facts.take_changes())
        return new

    def apply(self, reader: Reader, batch: Batch) -> None:
        name, now = reader.name, self.clock()
        if self.readers.get(name) is not reader:
            return
        heard = self._heard.setdefault(name, set())
        for part in batch.parts:
            heard.add(part.name)
            self._facts.put(name, part, now)
        self._files_to_index[name] = batch.files_to_index
        if batch.fresh:
            self._facts.keep_only(name, heard)
        if batch.last:
            self._facts.fail(name, batch.failure, batch.as_of or now)
            self._backlogs.pop(name, None)
            del self._heard[name]
        elif name in self._backlogs or batch.backlog:
            self._backlogs[name] = batch.backlog
        self._judge(self._facts.take_changes())

    def set_release_history(self, history: Sequence[Release | Problem]) -> None:
        """Show what the journal says beside what the sources say."""
        self._facts.put("journal", Part("journal", tuple(history)), self.clock())
        self._judge(self._facts.take_changes())

    def set_job_fault(self, job: str, message: str) -> None:
        """Show that one of its background jobs has failed, or with no message that it works."""
        faults = (Problem(f"job {job}", message, self.target.address),) if message else ()
        self._facts.put("jobs", Part(job, faults), self.clock())
        self._judge(self._facts.take_changes())

    def fail_as_hung(self, name: str) -> None:
        self.fail(name, Problem(f"{name} hung", "a read has not returned", self.target.address))

    def fail(self, name: str, failure: Problem) -> None:
        """Report a fault that the source could not report itself."""
        self._facts.fail(name, failure, self.clock())
        self._backlogs.pop(name, None)
        if name == TARGET:
            self._unrecognisable.add(name)
            self.places = self.places or []
        self._judge(self._facts.take_changes())

    def tick(self) -> None:
        """Judge again whatever the passing of time may have changed."""
        now = self.clock()
        if now < self._judged_at:  # the clock was set back, so passed deadlines are ahead again
            due = {(kind, name) for kind, table in self.report.tables.items() for name in table}
        else:
            due = {key for key, at in self.report.deadlines.items() if at <= now}
        self._judged_at = now
        if due:
            self._judge(due)

    def probe_again(self, probe: Prober, pids: set[int] | None = None) -> None:
        """Look at these holders again, or at all, and judge the claims of those that changed."""
        claims = [
            (pid, claim.id) for claim in self.report.claims.values() if (pid := pid_to_probe(claim))
        ]
        self.probes = {pid: self.probes[pid] for pid, _ in claims}
        wanted = self.probes.keys() if pids is None else pids & self.probes.keys()
        if changed := {pid for pid in wanted if probe(pid) != self.probes[pid]}:
            self._judge({("claims", name) for pid, name in claims if pid in changed}, probe)

    def _judge(self, keys: set[Key], probe: Prober | None = None) -> None:
        probe, seen = probe or Prober(), dict[int, Probe]()
        changed = self.report.judge(keys, lambda p: seen.setdefault(p, probe(p)), self.clock())
        # Other claims may name a pid that has just been found changed.
        moved = {pid for pid, found in seen.items() if self.probes.get(pid, found) != found}
        self.probes |= seen
        if moved:
            others = {("claims", c.id) for c in self.report.claims.values() if c.pid in moved}
            changed |= self.report.judge(others - keys, probe, self.clock())
        self.notify_listeners(changed)

    def notify_listeners(self, changed: set[Key]) -> None:
        outline = self.loading, self.backlog, self.files_to_index, len(self.readers)
        if changed or outline != self._outline:
            self._outline = outline
            for listener in self.listeners:
                listener(self, changed)

    def reader(self, name: str) -> Reader:
        """The reader of the source with this name. Raises Refused."""
        if (reader := self.readers.get(name)) is None:
            raise Refused("it is gone, or its store cannot be read")
        return reader

    def reader_of(self, key: Key) -> Reader:
        return self.reader(self.source_of(key))

    def source_of(self, key: Key) -> str:
        return self._facts.source_of(key) or ""

    def has_store(self, name: str) -> bool:
        """Whether a source's store is there now. Its reader may not have heard that it went."""
        try:
            reader = self.readers.get(name)
            return (
                reader is not None
                and source_types()[name].recognise(self.target) == reader.location
            )
        except (files.Unreadable, OSError):
            return False

    def detail(self, key: Key, section: str = "") -> Detail:
        """It blocks. A failure comes back as text to show."""
        try:
            return self.reader_of(key).call(lambda source: source.detail(key, section))
        except (Refused, NoReply) as refusal:
            cause = str(refusal)
        except Exception as error:
            cause = as_problem(error, "detail", self.target).message
        return Detail((prose("", Cell(f"No details: {cause}", "warn")),), failed=True)

    def remarks(self) -> list[str]:
        """What its sources have to tell `doctor`."""
        found = []
        for reader in self.readers.values():
            with suppress(Refused):  # it has failed, which is listed
                found += reader.call(lambda source: source.remarks())
        return found

    def close(self) -> None:
        for reader in self.readers.values():
            reader.close()
