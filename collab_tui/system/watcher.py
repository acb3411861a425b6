"""One supervised file watcher for the whole program.

Events are hints: whoever gets one looks at the file, and sweeps now and then anyway.
"""

import os
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path

from collab_tui.system import events, files, log

Listener = Callable[[set[Path] | None], None]
"""Called in the watcher's thread with the paths to check, or None to check everything."""

RETRY = 2.0
AUDIT = 5.0


def _watchable(folder: str) -> bool:
    return os.path.isdir(folder) and os.access(folder, os.R_OK)


def _modified(folder: str) -> int:
    found = files.signature(folder)
    return found[0] if found else 0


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
                self.inodes.add((real, os.stat(real).st_ino))
            except OSError:
                continue  # left to the sweep
            self.folders[real].append(folder)

    def concerns(self, names: dict[str, set[str]]) -> set[Path] | None:
        """Its share of each folder's changed names; None if a folder itself came or went."""
        found = set()
        for real in names.keys() & self.folders.keys():
            for folder in self.folders[real]:
                for name in names[real]:
                    path = os.path.join(folder, name)
                    if path in self.above or path in self.paths:
                        return None
                    if folder in self.paths:
                        found.add(Path(path))
        return found


class _Watch(threading.Thread):
    """The events of some folders. They are fixed, so a change of folders needs another."""

    def __init__(self, folders: set[str], owner: "Watcher") -> None:
        super().__init__(name="watch", daemon=True)
        self.folders = folders
        self.events = events.Native()
        self.settled = threading.Event()
        self.armed = False
        self.error: Exception | None = None
        self._owner = owner

    def _arm(self) -> None:
        self.armed = True
        self.settled.set()

    def run(self) -> None:
        try:
            tree = self.folders | {str(up) for each in self.folders for up in Path(each).parents}
            for burst in self.events.bursts(self.folders, self._arm):
                # A folder that is moved or made again takes every watch below it along.
                moved = {path for path, replaced in burst if replaced} & tree
                lost = {
                    each for top in moved for each in self.folders if Path(each).is_relative_to(top)
                }
                self._owner.deliver({path for path, _ in burst}, lost)
        except Exception as error:  # a vanished folder, no watches left, too many events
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
        self._armed: set[str] = set()
        self._heard: set[str] = set()
        self._deaf: set[str] = set()
        self._watches: list[_Watch] = []
        self._lock = threading.Lock()
        self._rearm = threading.Event()
        self._closed = threading.Event()
        self._thread = self._lasting_thread("watcher", self._supervise)

    def start(self) -> None:
        if self.started or self._closed.is_set():
            return
        self.started = True
        self._thread.start()
        self._lasting_thread("audit", self._audit).start()

    def _lasting_thread(self, name: str, work: Callable[[], None]) -> threading.Thread:
        """A thread that begins its work again if that fails. Until then files are polled."""

        def run() -> None:
            while not self._closed.is_set():
                try:
                    work()
                except Exception as error:
                    log.failure(f"the file {name}", error)
                    self.trouble = f"cannot watch files ({type(error).__name__})"
                    self._closed.wait(RETRY)
                    with self._lock:
                        self._unsure = set(self._interests)
                    self._rearm.set()

        return threading.Thread(target=run, name=name, daemon=True)

    def hears(self, listeners: Callable[[], Iterable[Listener]]) -> bool:
        """Whether events can be relied on for all their paths. It is asked often."""
        if self.trouble or not self._deaf:
            return not self.trouble
        interests = filter(None, map(self._interests.get, listeners()))
        return all(self._deaf.isdisjoint(interest.folders) for interest in interests)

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
        self._mend({listener: interest})

    def _mend(self, interests: dict[Listener, _Interest]) -> None:
        """Watch folders that were missing or denied. One made again may even have its old inode."""
        for listener, interest in interests.items():
            if any(map(_watchable, interest.folders.keys() - self._armed)):
                with self._lock:
                    self._unsure.add(listener)
                self._rearm.set()

    def forget(self, listener: Listener) -> None:
        with self._lock:
            self._interests.pop(listener, None)
            self._unsure.discard(listener)
        self._rearm.set()

    def deliver(self, paths: set[str], lost: set[str]) -> None:
        """Pass events on. The watches on `lost` folders are dead, even if they are made again."""
        names = defaultdict(set)
        for path in paths:
            folder, name = os.path.split(path)
            names[folder].add(name)
        with self._lock:
            interests = list(self._interests.items())
            self._lost |= lost
            self._heard |= names.keys() | paths & self._armed
            self._deaf = self._deaf - names.keys()
        for listener, interest in interests:
            changed = None if lost & interest.folders.keys() else interest.concerns(names)
            if changed is None or changed:
                listener(changed)
        if lost:
            self._rearm.set()

    def _supervise(self) -> None:
        failures = 0
        while self._rearm.wait() and not self._closed.wait(RETRY if failures > 2 else 0.02):
            self._rearm.clear()
            with self._lock:
                interests = dict(self._interests)
                lost, self._lost = self._lost, set()
                unsure, self._unsure = self._unsure, set()
            unsure |= {who for who, interest in interests.items() if lost & interest.folders.keys()}
            folders = {folder for interest in interests.values() for folder in interest.folders}
            watch = _Watch(set(filter(_watchable, folders)), self)
            watch.start()
            watch.settled.wait()
            failures = 0 if watch.armed else failures + 1
            if not watch.armed or lost or watch.folders != self._armed:
                self._armed = watch.folders if watch.armed else set()
            self.trouble = f"cannot watch files ({watch.error})" if failures > 2 else ""
            if watch.armed or failures > 2:
                for old in self._watches:  # only now, so that no event falls between the two
                    old.events.stop()
            self._watches = [old for old in self._watches if old.is_alive()] + [watch]
            for listener in unsure:
                listener(None)  # for what changed before its watch was in place
        for watch in self._watches:
            watch.events.stop()
            watch.join(1)

    def _audit(self) -> None:
        """Find folders that change without any event, as they do on a network mount."""
        armed: set[str] = set()
        seen: dict[str, int] = {}
        while not self._closed.wait(AUDIT):
            with self._lock:
                heard, self._heard = self._heard, set()
                interests = dict(self._interests)
            self._mend(interests)
            before, seen = seen, {folder: _modified(folder) for folder in self._armed}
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
