"""Hot reload of the app's own files: its config, its styles and its code."""

import time
from collections.abc import Callable
from pathlib import Path

from collab_tui.sources.base import Changed
from collab_tui.system import files, folders
from collab_tui.system.watcher import Watcher
from collab_tui.workspace.background import Job

_SETTLE = 0.03


class Asset:
    """Calls back, on the event loop, when the signature of one of its files has changed.

    The signatures to compare with are taken `at_once`, or else at the first check.
    """

    def __init__(
        self,
        watcher: Watcher,
        paths: Callable[[], list[Path]],
        on_change: Callable[[], None],
        at_once: bool = True,
    ) -> None:
        self.job = Job(self._check)
        self._watcher = watcher
        self._paths = paths
        self._on_change = on_change
        self._seen = self._signatures() if at_once else None

    def _signatures(self) -> dict[Path, object]:
        return {path: files.signature(path) for path in self._paths()}

    def _check(self, changed: Changed) -> None:
        found = self._signatures()
        # A link's target changes without any event beside the link.
        self._watcher.follow(
            self.job.poke, [*found, *(p.resolve() for p in found if p.is_symlink())]
        )
        if self._seen in (found, None):
            self._seen = found
            return
        for _ in range(10):  # an editor may empty or move the file before it writes it
            time.sleep(_SETTLE)
            self._seen, found = found, self._signatures()
            if found == self._seen:
                break
        self.job.on_loop(self._on_change)


def installed_code() -> list[Path]:
    return list(folders.PACKAGE.rglob("*.py"))
