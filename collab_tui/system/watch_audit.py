"""Finds the watched folders that change without any event, as they do on a network mount."""

import threading
import time
from collections.abc import Collection

from collab_tui.system import files

INTERVAL = 5.0
"""Seconds between audits."""


class WatchAudit:
    """Compares each watched folder's mtime with the events that came for it."""

    def __init__(self) -> None:
        self.due_at = time.monotonic() + INTERVAL
        self.silent: frozenset[str] = frozenset()
        """The folders that have changed without an event, and have had none since."""
        self._mtimes: dict[str, int] = {}
        self._explained: set[str] = set()
        """The folders that have had a known reason to change since the last audit."""
        self._suspects: set[str] = set()
        self._lock = threading.Lock()

    def note_events(self, folders: Collection[str]) -> None:
        """Record that events came for these folders. Safe from any thread."""
        with self._lock:
            self._explained.update(folders)
            self.silent = self.silent.difference(folders)

    def note_new_watches(self, folders: Collection[str]) -> None:
        """Record that these folders were not watched until now, so they could have no events."""
        with self._lock:
            self._explained.update(folders)

    def run(self, watched: set[str]) -> set[str]:
        """Returns the folders that have just been found to have changed without an event.

        An event may still be on its way, so such a folder is only a suspect until the next run.
        """
        with self._lock:
            explained, self._explained = self._explained, set()
            found = self._suspects - explained
            self.silent = (self.silent | found) & watched
        before, self._mtimes = self._mtimes, {folder: _mtime(folder) for folder in watched}
        changed = {
            folder for folder in watched & before.keys() if self._mtimes[folder] != before[folder]
        }
        self._suspects = changed - explained
        has_new_suspects = not self._suspects <= self.silent
        self.due_at = time.monotonic() + (INTERVAL / 6 if has_new_suspects else INTERVAL)
        return found


def _mtime(folder: str) -> int:
    signature = files.signature(folder)
    return signature[0] if signature else 0
