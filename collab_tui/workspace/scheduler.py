"""Keeps one workspace current: when to look for stores, and when to read them."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

from collab_tui.sources.base import Changed, Watch
from collab_tui.sources.caching import Backoff
from collab_tui.system.pids import Prober, network_filesystem, running
from collab_tui.system.watcher import Listener, Watcher
from collab_tui.workspace.background import Job, Turns
from collab_tui.workspace.reader import Batch, Reader
from collab_tui.workspace.workspace import HUNG, TARGET, Discovery, Workspace, discover

T = TypeVar("T")

SWEEP = 60.0
SWEEP_WITHOUT_EVENTS = 2.0
PAINT = 0.015


class Queues:
    """What an event named never waits behind a launch or a sweep."""

    def __init__(self) -> None:
        self.whole, self.named = Turns(), Turns()


class _Reading:
    """A reader's job, and what should wake it."""

    def __init__(self, live: "RefreshScheduler", reader: Reader) -> None:
        self.reader = reader
        self.watch = Watch()
        self.retry = Backoff(0, 30.0 if live.workspace.target.url else 1.0)
        self.job = live.job(f"reading the {reader.name} source", self._read_or_reset)
        reader.wake = lambda: self.job.request_run(set())
        self._live = live
        self._followed: tuple[Path, ...] = ()

    def _read_or_reset(self, changed: Changed) -> None:
        try:
            self._read(changed)
        except Exception:
            self.reader.reset()  # it has moved past parts that were never shown
            raise

    def _read(self, changed: Changed) -> None:
        if changed == set() and self.retry.at:
            return  # a source that has failed may still wake us as it ends
        previewed = self.reader.name in self._live.workspace.previewing
        batches = self.reader.batches(changed, self._live.workspace.clock())
        step = partial(self._live.in_turn, self.job, changed, partial(next, batches, None))
        for number, batch in enumerate(iter(step, None)):
            self.job.on_loop(partial(self._apply, batch))
            if number == 0 and not (batch.last or previewed):
                time.sleep(PAINT)  # the first rows have the interpreter until they are on screen
        if changed is None or self.watch.paths != self._followed:
            self._followed = self.watch.paths
            self._live.follow(self.job, self._followed)

    def _apply(self, batch: Batch) -> None:
        self.watch = batch.watch
        if batch.failure:
            self.retry.failed(time.monotonic())
        elif batch.last:
            self.retry = Backoff(0, self.retry.longest)
        self._live.workspace.apply(self.reader, batch)


class RefreshScheduler:
    def __init__(self, workspace: Workspace, watcher: Watcher, queues: Queues) -> None:
        self.workspace = workspace
        self._watcher = watcher
        self._queues = queues
        self._readings: dict[str, _Reading] = {}
        self._discovery = self.job("looking for stores", self._discover)
        self._swept_at = time.monotonic()
        self._shared_disk: bool | None = None
        self.started = False

    def start(self) -> None:
        if not self.started and not self._discovery.closed:
            self.started = True
            self._discovery.request_run()

    def job(self, name: str, work: Callable[[Changed], None]) -> Job:
        return Job(name, work, self.workspace.set_job_fault)

    def in_turn(self, job: Job, changed: Changed, work: Callable[[], T]) -> T:
        """Work that waits on a network takes no turn."""
        far = self.workspace.target.url or self._shared_disk
        turns = self._queues.whole if changed is None else self._queues.named
        return work() if far else job.in_turn(turns, work)

    def follow(self, job: Job, paths: tuple[Path, ...] | list[Path]) -> None:
        self._watcher.follow(job.request_run, paths)
        if job.closed:
            self._watcher.forget(job.request_run)

    def _discover(self, changed: Changed) -> None:
        self._discovery.on_loop(
            partial(self._adopt, self.in_turn(self._discovery, None, self._look))
        )

    def _look(self) -> Discovery:
        found = discover(self.workspace.target)
        self.follow(self._discovery, found.places)
        if self._shared_disk is None and (path := self.workspace.target.path):
            self._shared_disk = bool(network_filesystem(path))
        return found

    def _adopt(self, found: Discovery) -> None:
        new = self.workspace.sync_sources(found)
        for name, reading in list(self._readings.items()):
            if self.workspace.readers.get(name) is not reading.reader:
                self._stop(self._readings.pop(name).job)
                self.workspace.set_job_fault(reading.job.name, "")
        for reader in new:
            self._readings[reader.name] = _Reading(self, reader)
            self._readings[reader.name].job.request_run()

    def pids(self) -> set[int]:
        """The live processes whose exit would change what is shown."""
        held = {
            pid for pid, probe in self.workspace.probes.items() if probe.exists and not probe.zombie
        }
        return held.union(*(reading.watch.pids for reading in self._readings.values()))

    def check(self, pids: set[int], probe: Prober) -> None:
        """These processes may have exited."""
        if not pids.isdisjoint(self.workspace.probes):
            self.workspace.probe_again(probe, pids)
        for reading in self._readings.values():
            if not all(map(running, pids & reading.watch.pids)):
                reading.job.request_run(set())

    def tick(self) -> None:
        now, elapsed = self.workspace.clock(), time.monotonic()
        for name, reading in self._readings.items():
            if reading.watch.at is not None and reading.watch.at <= now:
                reading.job.request_run(set())
            elif (
                reading.retry.at and elapsed >= reading.retry.at and reading.job.busy_since is None
            ):
                reading.job.request_run()
            self._notice_hang(name, reading.job, elapsed)
        self._notice_hang(TARGET, self._discovery, elapsed)
        polling = self.workspace.polling = self._shared_disk or not self._watcher.has_events_for(
            self._listeners()
        )
        if elapsed - self._swept_at >= (SWEEP_WITHOUT_EVENTS if polling else SWEEP):
            self.sweep()
        self.workspace.tick()

    def _notice_hang(self, name: str, job: Job, elapsed: float) -> None:
        since = job.busy_since
        if since is not None and elapsed - since > HUNG:
            self.workspace.fail_as_hung(name)

    def sweep(self) -> None:
        """Check everything, for whatever events missed."""
        self._swept_at = time.monotonic()
        for job in self._jobs():
            job.request_run()
        self.workspace.probe_again(Prober())

    def _jobs(self) -> list[Job]:
        return [self._discovery, *(reading.job for reading in self._readings.values())]

    def _listeners(self) -> list[Listener]:
        return [job.request_run for job in self._jobs()]

    def _stop(self, job: Job) -> None:
        job.closed = True
        self._watcher.forget(job.request_run)

    def close(self) -> None:
        for job in self._jobs():
            self._stop(job)
        self.workspace.close()
