"""Which finished sessions and runs the operator has seen."""

from pathlib import Path

from collab_tui.model.records import Key
from collab_tui.workspace.workspace import Workspace


class SeenMarks:
    def __init__(self, state_folder: Path, read_only: bool = False) -> None:
        self.fault = ""
        """Why the marks cannot be read or saved, if that is so."""

    def apply(self, workspace: Workspace) -> None:
        """Give a workspace's report its marks. It is called after each change."""

    def mark(self, workspace: Workspace, key: Key) -> None:
        """Note that the operator has seen this record as it is now."""

    def save(self) -> None:
        """Write any new marks, and take in those of other processes. It is called each second."""
