"""Which alerts the operator has dismissed, kept in the state folder."""

import json
from pathlib import Path

from collab_tui.model.target import Target
from collab_tui.system import files, writing
from collab_tui.workspace.workspace import Workspace


class Dismissals:
    """An unreadable file dismisses nothing, which errs on the side of showing more."""

    def __init__(self, state_folder: Path) -> None:
        self.path = state_folder / "dismissed.json"

    def _load(self) -> dict[str, dict[str, str]]:
        try:
            found = json.loads(files.read(self.path)[0])["dismissed"]
            return {address: dict(marks) for address, marks in found.items()}
        except (OSError, ValueError, LookupError, TypeError, AttributeError, files.Unreadable):
            return {}

    def restore(self, workspaces: list[Workspace]) -> None:
        """Before their first reading."""
        marks = self._load() if workspaces else {}
        for workspace in workspaces:
            workspace.report.dismissed = dict(marks.get(workspace.target.address, {}))

    def save(self, target: Target, marks: dict[str, str]) -> None:
        """Raises OSError."""
        merged = self._load() | {target.address: marks}
        self.path.parent.mkdir(parents=True, exist_ok=True)
        writing.replace(self.path, json.dumps({"version": 1, "dismissed": merged}).encode())
