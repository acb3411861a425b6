"""The keys that act on an item, the same in the list and on the item's own page."""

from collab_tui.model.records import Command
from collab_tui.ui import handing
from collab_tui.ui.stage import Stage
from collab_tui.views.panels import footnotes
from collab_tui.views.view import Row, View
from collab_tui.workspace.workspace import Workspace


class Acting(Stage):
    def focus_of(self) -> tuple[View, Row | None, Workspace]:
        """What the operator is looking at."""
        raise NotImplementedError

    def commands(self) -> tuple[Command, ...]:
        view, row, workspace = self.focus_of()
        below = [each for panel in footnotes(workspace.report, view) for each in panel.commands]
        return (*self.dashboard.notices.commands, *(view.commands(row) if row else ()), *below)

    def do_release(self) -> None:
        view, row, _ = self.focus_of()
        self.dashboard.releasing.release(view, [row] if row else [])

    def do_undo(self) -> None:
        self.dashboard.releasing.undo(self.focus_of()[2])

    def do_copy_id(self) -> None:
        row = self.focus_of()[1]
        if row:
            handing.copy(self.dashboard, row.key[1])
        else:
            self.dashboard.notices.say("Nothing is selected.")

    def do_copy_command(self) -> None:
        handing.copy_command(self.dashboard, self.commands())

    def do_edit(self) -> None:
        _, row, workspace = self.focus_of()
        panels = sorted(
            workspace.report.panels.values(), key=lambda p: not row or p is not row.record
        )
        handing.edit(self.dashboard, panels)
