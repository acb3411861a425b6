"""The dismiss key: an alert stays off the overview until it changes."""

from typing import TYPE_CHECKING

from collab_tui.model.text import plural
from collab_tui.system.files import reason_of
from collab_tui.views.view import Row
from collab_tui.workspace.dismissals import Dismissals

if TYPE_CHECKING:
    from collab_tui.ui.app import Dashboard


class Dismissing:
    def __init__(self, dashboard: "Dashboard") -> None:
        self.store = Dismissals(dashboard.invocation.state_folder)
        self._dashboard = dashboard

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
        try:
            if not self._dashboard.invocation.read_only:
                self.store.save({each.target: each.report.dismissals() for each in touched})
        except OSError as error:
            said += f" This will be forgotten at exit: {reason_of(error)}: {self.store.path}"
        self._dashboard.notices.say(said)
