"""The dismiss key: an alert stays off the overview until it changes."""

from typing import TYPE_CHECKING

from collab_tui.views.view import Row
from collab_tui.wording.phrases import plural
from collab_tui.workspace.dismissals import Dismissals
from collab_tui.workspace.workspace import Workspace

if TYPE_CHECKING:
    from collab_tui.ui.app import Dashboard


class Dismissing:
    def __init__(self, dashboard: "Dashboard") -> None:
        invocation = dashboard.invocation
        self.store = Dismissals(invocation.state_folder, invocation.read_only)
        self._dashboard = dashboard

    def toggle(self, rows: list[Row]) -> None:
        named = [
            (row, row.key[1] if row.key[0] == "attention" else "/".join(row.key)) for row in rows
        ]
        alerts = [(row.workspace, name) for row, name in named if name in row.report.attention]
        if not alerts:
            self._dashboard.notices.say("There is nothing here to dismiss.")
            return
        dismiss = any(name in workspace.report.open_alerts for workspace, name in alerts)
        for each in {workspace for workspace, _ in alerts}:
            self.store.dismiss(each, [name for owner, name in alerts if owner is each], dismiss)
        count = plural(len(alerts), "item")
        said = (
            f"Dismissed {count}, until something about it changes."
            if dismiss
            else f"Restored {count}."
        )
        self._dashboard.notices.say(said)
        self._show_fault()

    def take_in(self, workspace: Workspace) -> None:
        self.store.apply(workspace)
        self._show_fault()

    def reload(self) -> None:
        self.store.reload(self._dashboard.fleet.workspaces)
        self._show_fault()

    def save_again(self) -> None:
        """Try again a save that has failed."""
        self.store.save()
        self._show_fault()

    def _show_fault(self) -> None:
        self._dashboard.notices.set("dismissals", self.store.fault)
