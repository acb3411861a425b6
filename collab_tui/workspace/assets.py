"""Hot reload of the app's own files: its config, its styles and its code."""

import os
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
        name: str,
        watcher: Watcher,
        on_fault: Callable[[str, str], None],
        paths: Callable[[], list[Path]],
        on_change: Callable[[], None],
        at_once: bool = True,
    ) -> None:
        self.job = Job(f"reloading {name}", self._check, on_fault)
        self._watcher = watcher
        self._paths = paths
        self._on_change = on_change
        self._seen = self._signatures() if at_once else None

    def _signatures(self) -> dict[Path, object]:
        return {path: files.signature(path) for path in self._paths()}

    def _check(self, changed: Changed) -> None:
        found = self._signatures()
        # A link's target changes without any event beside the link.
        targets = [Path(os.path.realpath(path)) for path in found if os.path.islink(path)]
        self._watcher.follow(self.job.request_run, [*found, *targets])
        if self._seen in (found, None):
            self._seen = found
            return
        for _ in range(10):  # an editor may empty or move the file before it writes it
            time.sleep(_SETTLE)
            earlier, found = found, self._signatures()
            if found == earlier:
                break
        self.job.on_loop(self._on_change)
        self._seen = found


def installed_code() -> list[Path]:
    return list(folders.PACKAGE.rglob("*.py"))
