"""The operating system's events for a fixed set of folders, gathered into bursts."""

import errno
import math
import os
import selectors
import socket
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Protocol

Burst = set[tuple[str, bool]]
"""Paths, each with whether it came, went or was replaced, rather than only changed."""


class Events(Protocol):
    def bursts(self, folders: set[str], armed: Callable[[], None]) -> Iterator[Burst]:
        """Blocks. Calls `armed` once every watch is in place, and raises if events are lost."""

    def stop(self) -> None:
        """From any thread, once it is armed. What has happened so far is still given."""


class Portable:
    """By watchfiles, which wakes at every step whether or not anything has happened."""

    _STEP_MS, _LONGEST_MS, _LINGER = 10, 20, 0.1

    def __init__(self) -> None:
        self._stop_at = math.inf
        self._armed: Callable[[], None] = lambda: None

    def bursts(self, folders: set[str], armed: Callable[[], None]) -> Iterator[Burst]:
        import watchfiles  # 25 ms, which the first screen should not wait for

        self._armed = armed
        for changes in watchfiles.watch(
            *(folder for folder in folders if _is_utf8(folder)),  # it takes no others
            watch_filter=None,
            step=self._STEP_MS,
            debounce=self._LONGEST_MS,
            rust_timeout=0,
            stop_event=self,
            recursive=False,
            ignore_permission_denied=True,
        ):
            yield {(path, change.name != "modified") for change, path in changes}

    def is_set(self) -> bool:
        """The stop event. watchfiles first asks once every watch is in place."""
        self._armed()
        return time.monotonic() >= self._stop_at

    def stop(self) -> None:
        self._stop_at = min(self._stop_at, time.monotonic() + self._LINGER)


def _is_utf8(path: str) -> bool:
    return path == path.encode(errors="ignore").decode()


class Inotify:
    """For Linux. It sleeps until something happens, so it costs nothing while nothing does."""

    _QUIET, _LONGEST = 0.002, 0.02
    """A burst ends once it has been quiet, so that a file is seldom read half written."""
    _REST_PER_EVENT, _LONGEST_REST = 0.001, 0.04
    """After a large burst the next one waits, which leaves time for the keys."""

    def __init__(self) -> None:
        self._alarm: socket.socket | None = None

    def bursts(self, folders: set[str], armed: Callable[[], None]) -> Iterator[Burst]:
        from inotify_simple import INotify, flags, masks

        changed = flags.MODIFY | flags.ATTRIB
        wanted = changed | masks.MOVE | flags.CREATE | flags.DELETE | flags.MOVE_SELF
        stopped, self._alarm = socket.socketpair()
        with stopped, self._alarm, INotify() as inotify, selectors.DefaultSelector() as waiting:
            watched = defaultdict(list)  # a bind mount gives one folder two names
            for folder in folders:
                try:
                    watched[inotify.add_watch(folder, wanted | flags.ONLYDIR)].append(folder)
                except PermissionError:
                    continue  # the audit finds that it changes unheard
                except OSError as error:
                    if error.errno == errno.ENOSPC:  # whose own words blame the disk
                        raise OSError("fs.inotify.max_user_watches is used up") from error
                    raise
            waiting.register(inotify, selectors.EVENT_READ)
            waiting.register(stopped, selectors.EVENT_READ)
            armed()
            while True:
                last = any(ready.fileobj is stopped for ready, _ in waiting.select())
                events, deadline = inotify.read(0), time.monotonic() + self._LONGEST
                while time.monotonic() < deadline:
                    time.sleep(self._QUIET)
                    if not (more := inotify.read(0)):
                        break
                    events += more
                if any(event.mask & flags.Q_OVERFLOW for event in events):
                    raise OSError("more events came than the kernel keeps")
                yield {
                    (os.path.join(folder, name) if name else folder, not mask & changed)
                    for watch, mask, _, name in events
                    for folder in watched[watch]
                }
                if last:
                    return
                time.sleep(min(len(events) * self._REST_PER_EVENT, self._LONGEST_REST))

    def stop(self) -> None:
        if self._alarm:
            self._alarm.close()


Native: type[Events] = Inotify if sys.platform == "linux" else Portable
