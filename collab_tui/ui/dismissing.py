"""The dismiss key: an alert stays off the overview until it changes."""

from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from collab_tui.model.text import plural
from collab_tui.system.files import reason_of
from collab_tui.views.view import Row
from collab_tui.workspace.dismissals import Dismissals
from collab_tui.workspace.workspace import Workspace

if TYPE_CHECKING:
    from collab_tui.ui.app import Dashboard


class Dismissing:
    def __init__(self, dashboard: "Dashboard") -> None:
        self.store = Dismissals(dashboard.invocation.state_folder)
        self._dashboard = dashboard
        self._saved: WeakKeyDictionary[Workspace, dict[str, str]] = WeakKeyDictionary()

    def toggle(self, rows: list[Row]) -> None:
        named = [
            (row, row.key[1] if row.key[0] == "attention" else "/".join(row.key)) for row in rows
        ]
        alerts = [(row.workspace, name) for row, name in named if name in row.report.attention]
        if not alerts:
            self._dashboard.notices.say("There is nothing here to dismiss.")
            return
        dismiss = any(name in workspace.report.needs for workspace, name in alerts)
        touched = {workspace for workspace, _ in alerts}
        for each in touched:
            each.tell(
                each.report.dismiss([name for owner, name in alerts if owner is each], dismiss)
            )
        count = plural(len(alerts), "item")
        said = (
            f"Dismissed {count}, until something about it changes."
            if dismiss
            else f"Restored {count}."
        )
        self._dashboard.notices.say(said)

    def take_in(self, workspace: Workspace) -> None:
        """Keep the file in step, so that `status` too shows a condition that went and came back."""
        report = workspace.report
        if workspace.loading or not (report.dismissed or self._saved.get(workspace)):
            return
        report.dismissed = marks = report.dismissals()
        if marks != self._saved.get(workspace) and not self._dashboard.invocation.read_only:
            self._saved[workspace] = dict(marks)
            try:
                self.store.save(workspace.target, marks)
                self._dashboard.notices.set("dismissals", "")
            except OSError as error:
                fault = f"Dismissals cannot be saved: {reason_of(error)}: {self.store.path}"
                self._dashboard.notices.set("dismissals", fault)
