"""One supervised file watcher for the whole program.

Events are hints: whoever gets one looks at the file, and sweeps now and then anyway.
"""

import math
import os
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path

from collab_tui.system import files

Listener = Callable[[set[Path] | None], None]
"""Called in the watcher's thread with the paths to check, or None to check everything."""

RETRY = 2.0
AUDIT = 5.0
_OVERLAP = 0.1
_BUSY_STEP, _CALM_STEP, _CALM_AFTER = 5, 14, 20.0
"""watchfiles wakes at each step, in milliseconds. Short steps would be most of the idle cost."""


class _Interest:
    """One listener's paths, and the real folders whose events can concern them."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self.paths = set(map(str, paths))
        self.above: set[str] = set()
        for path in self.paths:
            while (path := os.path.dirname(path)) not in self.above:
                self.above.add(path)
        # The nearest existing parent sees a path appear, go, or be replaced by rename.
        wanted = {path for path in self.paths if os.path.isdir(path)}
        for parent in {os.path.dirname(path) for path in self.paths}:
            while not os.path.isdir(parent) and parent != os.path.dirname(parent):
                parent = os.path.dirname(parent)
            wanted.add(parent)
        self.folders: dict[str, list[str]] = defaultdict(list)
        self.inodes: set[tuple[str, int]] = set()
        for folder in wanted:
            try:
                real = os.path.realpath(folder, strict=True)
                real.encode()  # watchfiles takes only UTF-8 paths
                self.inodes.add((real, os.stat(real).st_ino))
            except (OSError, UnicodeError):
                continue  # left to the sweep
            self.folders[real].append(folder)

    def concerns(self, events: dict[str, set[str]]) -> set[Path] | None:
        """The listener's share of some events; None if a folder itself came or went."""
        found = set()
        for real in events.keys() & self.folders.keys():
            for folder in self.folders[real]:
                for name in events[real]:
                    path = os.path.join(folder, name)
                    if path in self.above or path in self.paths:
                        return None
                    if folder in self.paths:
                        found.add(Path(path))
        return found


class _Watch(threading.Thread):
    """One watchfiles watcher. Its folders are fixed, so a change of folders needs another."""

    def __init__(self, folders: set[str], step: int, owner: "Watcher") -> None:
        super().__init__(name="watch", daemon=True)
        self.folders, self.step = folders, step
        self.settled = threading.Event()
        self.armed = False
        self.stop_at = math.inf
        self.error: Exception | None = None
        self._owner = owner

    def is_set(self) -> bool:
        """The stop event. watchfiles first asks once every watch is in place."""
        if not self.armed:
            self.armed = True
            self.settled.set()
        return time.monotonic() >= self.stop_at

    def run(self) -> None:
        try:
            import watchfiles  # 25 ms, which the first screen should not wait for

            tree = self.folders | {str(up) for each in self.folders for up in Path(each).parents}
            for changes in watchfiles.watch(
                *self.folders,
                watch_filter=None,
                step=self.step,
                debounce=20,
                rust_timeout=0,
                stop_event=self,
                recursive=False,
                ignore_permission_denied=True,
            ):
                # A folder that is moved or made again takes every watch below it along.
                moved = {path for change, path in changes if change.name != "modified"} & tree
                lost = {
                    each for top in moved for each in self.folders if Path(each).is_relative_to(top)
                }
                self._owner.deliver({path for _, path in changes}, lost)
        except Exception as error:  # a non-UTF-8 name, a vanished folder, no watches left
            self.error = error
            self._owner.deliver(set(), self.folders)
        finally:
            self.settled.set()


class Watcher:
    """Tells each listener about its own files and folders, none of them recursively."""

    def __init__(self) -> None:
        self.trouble = ""
        """Why there are no events just now, if there are none."""
        self.started = False
        self._interests: dict[Listener, _Interest] = {}
        self._unsure: set[Listener] = set()
        self._lost: set[str] = set()
        self._step, self._busy_at = _CALM_STEP, 0.0
        self._armed: set[str] = set()
        self._heard: set[str] = set()
        self._deaf: set[str] = set()
        self._lock = threading.Lock()
        self._rearm = threading.Event()
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._supervise, name="watcher", daemon=True)

    def start(self) -> None:
        if self.started or self._closed.is_set():
            return
        self.started = True
        self._thread.start()
        threading.Thread(target=self._audit, name="audit", daemon=True).start()

    def hears(self, listener: Listener) -> bool:
        """Whether events can be relied on for this listener's paths."""
        interest = self._interests.get(listener)
        return not self.trouble and (interest is None or self._deaf.isdisjoint(interest.folders))

    def close(self) -> None:
        self._closed.set()
        self._rearm.set()
        if self._thread.is_alive():
            self._thread.join(1)

    def follow(self, listener: Listener, paths: Iterable[Path]) -> None:
        """Set a listener's paths, which need not exist. Blocks on the file system."""
        interest = _Interest(paths)
        with self._lock:
            before = self._interests.get(listener)
            self._interests[listener] = interest
            if interest.inodes != (before.inodes if before else set()):
                self._unsure.add(listener)
                self._rearm.set()

    def forget(self, listener: Listener) -> None:
        with self._lock:
            self._interests.pop(listener, None)
            self._unsure.discard(listener)
        self._rearm.set()

    def deliver(self, paths: set[str], lost: set[str]) -> None:
        """Pass events on. The watches on `lost` folders are dead, even if they are made again."""
        events = defaultdict(set)
        for path in paths:
            folder, name = os.path.split(path)
            events[folder].add(name)
        with self._lock:
            interests = list(self._interests.items())
            self._lost |= lost
            self._heard |= events.keys() | paths & self._armed
            self._deaf = self._deaf - events.keys()
        for listener, interest in interests:
            changed = None if lost & interest.folders.keys() else interest.concerns(events)
            if changed is None or changed:
                self._busy_at = time.monotonic()
                listener(changed)
        if lost:
            self._rearm.set()
        self._pace()

    def _pace(self) -> None:
        step = _BUSY_STEP if time.monotonic() - self._busy_at < _CALM_AFTER else _CALM_STEP
        if step != self._step:
            self._step = step
            self._rearm.set()

    def _supervise(self) -> None:
        watches: list[_Watch] = []
        failures = 0
        while self._rearm.wait() and not self._closed.wait(RETRY if failures > 2 else 0.02):
            self._rearm.clear()
            with self._lock:
                interests = dict(self._interests)
                lost, self._lost = self._lost, set()
                unsure, self._unsure = self._unsure, set()
            unsure |= {who for who, interest in interests.items() if lost & interest.folders.keys()}
            folders = {folder for interest in interests.values() for folder in interest.folders}
            watch = _Watch(set(filter(os.path.isdir, folders)), self._step, self)
            watch.start()
            watch.settled.wait()
            failures = 0 if watch.armed else failures + 1
            if not watch.armed or lost or watch.folders != self._armed:
                self._armed = watch.folders if watch.armed else set()
            self.trouble = f"cannot watch files ({watch.error})" if failures > 2 else ""
            if watch.armed or failures > 2:
                # The old watch runs on for a moment, so that no event falls between the two.
                for old in watches:
                    old.stop_at = min(old.stop_at, time.monotonic() + _OVERLAP)
            watches = [old for old in watches if old.is_alive()] + [watch]
            for listener in unsure:
                listener(None)  # for what changed before its watch was in place
        for watch in watches:
            watch.stop_at = 0
            watch.join(1)

    def _audit(self) -> None:
        """Find folders that change without any event, as they do on a network mount."""
        armed: set[str] = set()
        seen: dict[str, float | None] = {}
        while not self._closed.wait(AUDIT):
            self._pace()
            with self._lock:
                heard, self._heard = self._heard, set()
            before, seen = seen, {folder: files.mtime(folder) for folder in self._armed}
            changed = {folder for folder in seen if seen[folder] != before.get(folder)}
            if changed and armed is self._armed:
                self._closed.wait(AUDIT / 6)  # their events may be on the way
            with self._lock:
                deaf = changed - heard - self._heard if armed is self._armed else set()
                self._deaf = self._deaf | deaf
                armed = self._armed
                told = [who for who, its in self._interests.items() if deaf & its.folders.keys()]
            for listener in told:
                listener(None)
