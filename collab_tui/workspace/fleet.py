"""All open workspaces, with the one watcher, clock and set of holders that they share."""

import asyncio
import gc
import time
from collections.abc import Callable, Iterable
from contextlib import suppress

from collab_tui.model.records import Key
from collab_tui.model.target import Target
from collab_tui.sources.shared import Shared, SharedReader
from collab_tui.system.exits import ExitWatcher
from collab_tui.system.pids import Prober
from collab_tui.system.watcher import Watcher
from collab_tui.workspace.scheduler import PAINT, Queues, RefreshScheduler
from collab_tui.workspace.shared_jobs import SharedJob
from collab_tui.workspace.workspace import Clock, Workspace

TICK = 1.0
_JUMP = 30.0
_PROBE_EVERY = 10
"""In ticks. No event tells that a dead pid has been reused."""
_WATCH_BY = 2.0
"""Watching waits for the first reading, but no longer. What it missed is swept up as it starts."""
_HEAD_START = 0.4
"""The longest that the first workspace has the interpreter to itself, to fill the first screen."""
_LAUNCHED_BY = 30.0


class Fleet:
    """Lives on an asyncio loop, and calls back on it."""

    def __init__(
        self,
        on_change: Callable[[Workspace, set[Key]], None],
        on_tick: Callable[[], None],
        clock: Clock = time.time,
        shared: Shared | None = None,
    ) -> None:
        self.watcher = Watcher()
        self.workspaces: list[Workspace] = []
        self._on_change = on_change
        self._on_tick = on_tick
        self._clock = clock
        self._offset = clock() - time.monotonic()
        self.jumped = 0.0
        """By how many seconds the clock jumped before this tick, if it did."""
        self._lives: dict[Target, RefreshScheduler] = {}
        self._loop = asyncio.get_running_loop()
        self._deaths = ExitWatcher(lambda pid: self._check({pid}))
        self._timer = self._loop.call_later(TICK, self._tick)
        self._queues = Queues()
        self._ticks = 0
        self._follow_due = False
        self._all_started = False
        self.launching = True
        """Until every workspace has been read once, or one has taken too long."""
        self.shared = shared or Shared()
        self._shared_jobs: dict[SharedReader, SharedJob] = {}
        self.shared.is_scheduled = True
        self.shared.on_new_reader = self._schedule_shared_readers_soon
        self._schedule_shared_readers_soon()

    def _schedule_shared_readers_soon(self) -> None:
        """Safe from any thread."""
        with suppress(RuntimeError):  # the loop has ended
            self._loop.call_soon_threadsafe(self._schedule_shared_readers)

    def _schedule_shared_readers(self) -> None:
        for reader in self.shared.readers:
            if reader not in self._shared_jobs and not self.shared.closed.is_set():
                self._shared_jobs[reader] = SharedJob(
                    reader, self.watcher, self._clock, self._follow_soon, self._show_shared_fault
                )

    def _show_shared_fault(self, job: str, message: str) -> None:
        for workspace in self.workspaces:
            if not workspace.target.url:
                workspace.set_job_fault(job, message)

    @property
    def loading(self) -> bool:
        return any(each.loading for each in self.workspaces)

    def open(self, targets: Iterable[Target]) -> list[Workspace]:
        """Have exactly these workspaces. Returns the new ones; the others keep their data."""
        new = []
        before, self._lives = self._lives, {}
        for target in targets:
            if target not in before:
                workspace = Workspace(target, self._clock, self.shared)
                new.append(workspace)
                workspace.listeners.append(self._changed)
                before[target] = RefreshScheduler(workspace, self.watcher, self._queues)
            self._lives[target] = before.pop(target)
        for live in before.values():
            live.close()
        self.workspaces = [live.workspace for live in self._lives.values()]
        for live in self._lives.values() if self._all_started else ():
            live.start()
        self._follow_soon()
        return new

    def start(self) -> None:
        """Begin to read, with the first workspace first."""
        for live in list(self._lives.values())[:1]:
            live.start()
        self._loop.call_later(_HEAD_START, self._start_all)
        self._loop.call_later(_LAUNCHED_BY, self._launched)

    def _launched(self) -> None:
        self.launching = False
        if self.shared.is_launching:
            self.shared.is_launching = False
            for job in self._shared_jobs.values():
                self._loop.call_later(PAINT, job.wake)
        if not gc.isenabled():  # the command line turned it off for the launch
            gc.freeze()
            gc.enable()

    def _start_all(self) -> None:
        if not self._all_started:
            self._all_started = True
            self._loop.call_later(_WATCH_BY, self.watcher.start)
            for live in self._lives.values():
                live.start()

    def sweep(self, workspace: Workspace) -> None:
        if live := self._lives.get(workspace.target):
            live.sweep()
            self._sweep_shared()

    def _sweep_shared(self) -> None:
        for job in self._shared_jobs.values():
            job.sweep()

    def _changed(self, workspace: Workspace, keys: set[Key]) -> None:
        if (
            not self._all_started
            and workspace.places is not None
            and (keys or not workspace.loading)
        ):
            self._loop.call_later(PAINT, self._start_all)
        if self.launching and not self.loading:
            self._launched()
            self._loop.call_later(PAINT, self.watcher.start)
        self._follow_soon()
        self._on_change(workspace, keys)

    def _follow_soon(self) -> None:
        if not self._follow_due:
            self._follow_due = True
            self._loop.call_soon(self._follow)

    def _follow(self) -> None:
        self._follow_due = False
        shared = (job.watch.pids for job in self._shared_jobs.values())
        self._deaths.follow(set().union(*shared, *(live.pids() for live in self._lives.values())))

    def _check(self, pids: set[int]) -> None:
        probe = Prober()
        for live in self._lives.values():
            live.check(pids, probe)
        for job in self._shared_jobs.values():
            job.check(pids)

    def _tick(self) -> None:
        self._timer = self._loop.call_later(TICK, self._tick)
        # The monotonic clock stands still while the machine sleeps, and ignores being set.
        before, self._offset = self._offset, self._clock() - time.monotonic()
        self.jumped = self._offset - before if abs(self._offset - before) > _JUMP else 0
        for live in self._lives.values() if self.jumped else ():
            live.sweep()
        if self.jumped:
            self._sweep_shared()
        for job in self._shared_jobs.values():
            job.tick()
        if self._deaths.polled:
            self._check(set(self._deaths.polled))
        for live in self._lives.values():
            live.tick()
        self._ticks += 1
        if self._ticks % _PROBE_EVERY == 0:
            probe = Prober()
            for workspace in self.workspaces:
                workspace.probe_again(probe)
        self._follow()
        self._on_tick()

    def close(self) -> None:
        self._timer.cancel()
        self._all_started = True
        self.shared.closed.set()
        for job in self._shared_jobs.values():
            job.close()
        self._shared_jobs = {}
        self.open([])
        self._deaths.follow(set())
        self.watcher.close()
