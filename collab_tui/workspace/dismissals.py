"""Keeps each workspace's dismissed alerts in step with the file that all dashboards share."""

from collections.abc import Iterable
from pathlib import Path

from collab_tui.model.attention import fingerprint
from collab_tui.system.files import Unreadable, reason_of
from collab_tui.workspace.dismissal_file import DismissalFile, Edits, Mark, Marks, edited
from collab_tui.workspace.version_1_alerts import version_1_fingerprints
from collab_tui.workspace.workspace import Workspace


class Dismissals:
    """An unreadable file dismisses nothing, which errs on the side of showing more."""

    def __init__(self, state_folder: Path, read_only: bool = True) -> None:
        self.file = DismissalFile(state_folder)
        self.fault = ""
        """Why the file cannot be read or saved just now, if it cannot."""
        self._read_only = read_only
        self._marks: Marks = {}
        self._unsaved: Edits = {}
        self._load()

    def apply(self, workspace: Workspace) -> None:
        """Hide the alerts that are dismissed, and forget the marks whose condition is over."""
        if not self._marks and not workspace.report.dismissed_fingerprints:
            return
        marks = self._marks.get(workspace.identity, {})
        edits: Edits = {}
        for name, mark in marks.items():
            if name not in workspace.report.attention:
                if _is_over(workspace, name, mark):
                    edits[workspace.identity, name] = None
            elif mark.source is None and mark.fingerprint in version_1_fingerprints(
                workspace, name
            ):
                edits[workspace.identity, name] = _mark_for(workspace, name)
        self._edit(edits)
        self._show(workspace)

    def dismiss(self, workspace: Workspace, names: Iterable[str], dismiss: bool) -> None:
        """Dismiss these alerts, or restore them."""
        self._edit(
            {
                (workspace.identity, name): _mark_for(workspace, name) if dismiss else None
                for name in names
            }
        )
        self._show(workspace)

    def reload(self, workspaces: Iterable[Workspace]) -> None:
        """Take in what another dashboard has saved."""
        self._load()
        for workspace in workspaces:
            self.apply(workspace)

    def save(self) -> None:
        """Edits that cannot be saved are kept, so call this again later."""
        if self._read_only or not self._unsaved:
            return
        try:
            self.file.save(self._unsaved)
        except Unreadable as error:
            self.fault = f"Dismissals cannot be saved: {error}"
        except OSError as error:
            self.fault = f"Dismissals cannot be saved: {self.file.path}: {reason_of(error)}"
        else:
            self._unsaved, self.fault = {}, ""

    def _load(self) -> None:
        try:
            self._marks, self.fault = edited(self.file.load(), self._unsaved), ""
        except Unreadable as error:
            self.fault = f"Dismissals cannot be read: {error}"

    def _edit(self, edits: Edits) -> None:
        if edits:
            self._marks = edited(self._marks, edits)
            self._unsaved |= edits
            self.save()

    def _show(self, workspace: Workspace) -> None:
        marks = self._marks.get(workspace.identity, {})
        fingerprints = {name: mark.fingerprint for name, mark in marks.items()}
        if changed := workspace.report.set_dismissed(fingerprints):
            workspace.notify_listeners(changed)


def _mark_for(workspace: Workspace, name: str) -> Mark:
    kind, _, record_id = name.partition("/")
    source = workspace.source_of((kind, record_id))
    return Mark(
        fingerprint(workspace.report.attention[name]), source if source in workspace.readers else ""
    )


def _is_over(workspace: Workspace, name: str, mark: Mark) -> bool:
    """Whether an alert has gone because it was mended, so that its return would be news.

    It may instead have gone with its store, which may come back just as it was.
    """
    if workspace.loading or workspace.failing:
        return False
    kind, _, record_id = name.partition("/")
    if kind not in ("problems", "alerts"):
        key = kind, record_id
        return record_id in workspace.report.tables.get(kind, ()) and (
            key not in workspace.report.stale
        )
    return workspace.has_store(mark.source) if mark.source else bool(workspace.readers)
