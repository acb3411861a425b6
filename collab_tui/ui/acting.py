"""The keys that act on an item, the same in the list and on the item's own page."""

from functools import partialmethod

from collab_tui.model.records import Command
from collab_tui.ui import handing
from collab_tui.ui.stage import Stage
from collab_tui.views.panels import file_to_edit, footnotes
from collab_tui.views.view import Row, View
from collab_tui.workspace.workspace import Workspace


class Acting(Stage):
    def focus_of(self) -> tuple[View, Row | None, Workspace | None]:
        """What the operator is looking at."""
        raise NotImplementedError

    def commands(self) -> tuple[Command, ...]:
        view, row, workspace = self.focus_of()
        panels = footnotes(workspace.report, view) if workspace else []
        below = [each for panel in panels for each in panel.commands]
        return (*self.dashboard.notices.commands, *(view.commands(row) if row else ()), *below)

    def chosen_rows(self) -> list[Row]:
        row = self.focus_of()[1]
        return [row] if row else []

    def do_release(self) -> None:
        self.dashboard.releasing.release(self.focus_of()[0], self.chosen_rows())

    def do_undo(self) -> None:
        view, row, workspace = self.focus_of()
        picked = row.key[1] if row and view.kind == "releases" else ""
        # On the overview the row of a released claim is gone, so the selection says nothing.
        latest = self.dashboard.releasing.latest if view.kind == "attention" else None
        if workspace := latest or workspace:
            self.dashboard.releasing.undo(workspace, picked)
        else:
            self.dashboard.notices.say("Cannot undo: go to the workspace first.")

    def _change_lesson(self, action: str) -> None:
        view, _, workspace = self.focus_of()
        known = workspace.report.tables["lessons"] if workspace else {}
        names = [view.identifier(row) for row in self.chosen_rows() if row.workspace is workspace]
        names = list(known)[:1] if action == "refresh" else names
        self.dashboard.releasing.change(
            workspace, [known[name] for name in names if name in known], action
        )

    do_resolve = partialmethod(_change_lesson, "resolve")
    do_mute = partialmethod(_change_lesson, "mute")
    do_reactivate = partialmethod(_change_lesson, "reactivate")
    do_refresh = partialmethod(_change_lesson, "refresh")

    def do_copy_id(self) -> None:
        view, row, _ = self.focus_of()
        if row:
            handing.copy(self.dashboard, view.identifier(row))
        else:
            self.dashboard.notices.say("Nothing is selected.")

    def do_copy_command(self) -> None:
        handing.copy_command(self.dashboard, self.commands())

    def do_edit(self) -> None:
        _, row, workspace = self.focus_of()
        panel, why_not = file_to_edit(workspace, row)
        if panel:
            handing.edit(self.dashboard, panel)
        else:
            self.dashboard.notices.say(why_not)
