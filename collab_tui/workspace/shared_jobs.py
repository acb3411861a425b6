"""Keeps the readers that all workspaces share current."""

import time
from collections.abc import Callable

from collab_tui.sources.base import Changed, Watch
from collab_tui.sources.shared import SharedReader
from collab_tui.system.pids import network_filesystem
from collab_tui.system.watcher import Watcher
from collab_tui.workspace import scheduler
from collab_tui.workspace.background import Job
from collab_tui.workspace.workspace import HUNG, Clock


class SharedJob:
    """Refreshes one reader when what it watches changes, and in sweeps."""

    def __init__(
        self,
        reader: SharedReader,
        watcher: Watcher,
        clock: Clock,
        on_watch: Callable[[], None],
        on_fault: Callable[[str, str], None],
    ) -> None:
        self.job = Job(f"reading {reader.label}", self._refresh, on_fault)
        self.watch = Watch()
        self._reader = reader
        self._watcher = watcher
        self._clock = clock
        self._on_watch = on_watch
        self._on_fault = on_fault
        self._is_on_a_shared_disk: bool | None = None
        self._is_hung = False
        self._swept_at = time.monotonic()
        reader.wake = self.wake
        self.wake()  # the watcher asks for a sweep once it follows the reader's paths

    def wake(self) -> None:
        self.job.request_run(set())

    def _refresh(self, changed: Changed) -> None:
        self._reader.refresh(changed, self._clock())
        before, self.watch = self.watch, self._reader.watched()
        if self._is_on_a_shared_disk is None:
            self._is_on_a_shared_disk = any(map(network_filesystem, self.watch.paths[:1]))
        if changed is None or self.watch.paths != before.paths:
            self._watcher.follow(self.job.request_run, self.watch.paths)
        if self.watch.pids != before.pids:
            self.job.on_loop(self._on_watch)

    def check(self, pids: set[int]) -> None:
        """These processes may have exited."""
        if not pids.isdisjoint(self.watch.pids):
            self.wake()

    def tick(self) -> None:
        elapsed = time.monotonic()
        polling = bool(self._is_on_a_shared_disk) or not self._watcher.has_events_for(
            [self.job.request_run]
        )
        if elapsed - self._swept_at >= (
            scheduler.SWEEP_WITHOUT_EVENTS if polling else scheduler.SWEEP
        ):
            self.sweep()
        elif self.watch.at is not None and self.watch.at <= self._clock() + 0.1:
            self.wake()
        since = self.job.busy_since
        if self._is_hung != (since is not None and elapsed - since > HUNG):
            self._is_hung = not self._is_hung
            self._on_fault(
                self.job.name, f"{self.job.name} has not returned" if self._is_hung else ""
            )

    def sweep(self) -> None:
        self._swept_at = time.monotonic()
        self.job.request_run()

    def close(self) -> None:
        self.job.closed = True
        self._watcher.forget(self.job.request_run)
