"""Loads what the sessions on screen are doing and asking, off the UI thread."""

from collections.abc import Callable

from collab_tui.model.records import Key
from collab_tui.workspace.workspace import Workspace


class ActivityLoader:
    def __init__(self, on_loaded: Callable[[], None]) -> None:
        self._on_loaded = on_loaded

    def outdate(self, workspace: Workspace, keys: set[Key]) -> None:
        """These records have changed."""
