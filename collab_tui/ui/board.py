"""The main screen: tabs, the list, and the selected row's details."""

from textual.app import ComposeResult
from textual.containers import Container

from collab_tui.model.blocks import Cell, prose
from collab_tui.model.records import Key
from collab_tui.system.folders import shortened
from collab_tui.ui import bars
from collab_tui.ui.acting import Acting
from collab_tui.ui.canvas import Canvas
from collab_tui.ui.page import RowPage, describe
from collab_tui.ui.scroller import Scroller
from collab_tui.ui.tab import Tab
from collab_tui.views.blocks import document
from collab_tui.views.catalogue import PROBLEMS, SHARED, letters
from collab_tui.views.empty import nothing_found
from collab_tui.views.lines import Line, fit, span
from collab_tui.views.listing import Identity
from collab_tui.views.panels import footnote_lines, footnotes
from collab_tui.views.view import Row, View
from collab_tui.workspace.workspace import Workspace


class Board(Acting):
    def __init__(self) -> None:
        super().__init__()
        self.tabs: list[Tab] = []
        self.number = 1
        self._pane_scroll = Scroller()
        self._pane_key: Key | None = None
        self._list = Canvas(self._draw_list, "list")
        self._pane = Canvas(self._draw_pane, "pane", wheel="pane_")
        self.canvases = [
            Canvas(self._draw_top, "top"),
            self._list,
            self._pane,
            Canvas(self._draw_foot, "foot"),
        ]

    def compose(self) -> ComposeResult:
        top, *body, foot = self.canvases
        yield from (top, Container(*body, id="body"), foot)

    @property
    def tab(self) -> Tab:
        return self.tabs[self.number - 1]

    def bind_tabs(self, workspaces: list[Workspace]) -> None:
        """Have a tab for each workspace, and stay on the current one if it remains."""
        name = self.tab.workspace.target.name if self.tabs else ""
        known = {tab.workspace: tab for tab in self.tabs}
        self.tabs = [known.get(workspace) or Tab(workspace) for workspace in workspaces]
        names = [workspace.target.name for workspace in workspaces]
        self.number = names.index(name) + 1 if name in names else min(self.number, len(names))

    def take_in(self, workspace: Workspace, keys: set[Key]) -> None:
        for tab in self.tabs:
            if tab.workspace is workspace:
                tab.update(keys)

    def redraw(self) -> None:
        tab = self.tab
        tab.settle()
        listing, row = tab.listing, tab.listing.selected
        wanted = (row is not None or tab.workspace.loading) and listing.view.has_pane
        if wanted == self._pane.styles.inline.has_rule("display"):
            self._pane.styles.display = None if wanted else "none"  # else the stylesheet decides
        super().redraw()
        self._list.entitle(tab.view.title if tab.view else "")
        if row is not None:
            self._pane.entitle(listing.view.name(row), self._pane_scroll.position)

    def _draw_top(self, width: int, height: int) -> list[Line]:
        tab, keymap = self.tab, self.dashboard.settings.keymap
        tabs = [
            bars.tab_label(each.workspace.target.name, n, each is tab)
            for n, each in enumerate(self.tabs, 1)
        ]
        views = tab.views
        current = tab.view
        labels = [
            bars.view_label(view, letter, view.count(tab.workspace.report), view is current)
            for view, letter in letters(views, keymap).items()
        ]
        chosen = views.index(current) if current in views else 0
        return [
            bars.strip(tabs, self.number - 1, width),
            bars.view_bar(labels, chosen, tab.workspace, width),
        ]

    def _draw_list(self, width: int, height: int) -> list[Line]:
        tab, now = self.tab, self.dashboard.clock()
        notes = footnote_lines(footnotes(tab.workspace.report, tab.listing.view), width - 2, now)
        notes = [[span("  "), *line] for line in notes[: height // 2]]
        rows = self._draw_rows(width, height - len(notes), now)
        return rows + [[]] * (height - len(rows) - len(notes)) + notes

    def _draw_rows(self, width: int, height: int, now: float) -> list[Line]:
        tab = self.tab
        if len(tab.listing):
            return tab.listing.window(width, height, now)
        blocks = (
            [prose("", Cell(tab.view.empty, "muted"))] if tab.view else nothing_found(tab.workspace)
        )
        return [[span("  "), *line] for line in document(blocks, width - 4, now)]

    def _draw_pane(self, width: int, height: int) -> list[Line]:
        listing = self.tab.listing
        row = listing.selected
        if row is None or not listing.view.has_pane:
            return []
        if row.key != self._pane_key:
            self._pane_key, self._pane_scroll = row.key, Scroller()
        lines = document(describe(self.dashboard, listing.view, row), width, self.dashboard.clock())
        return self._pane_scroll.crop(lines, height)

    def _draw_foot(self, width: int, height: int) -> list[Line]:
        tab = self.tab
        lines = self.dashboard.notices.lines(width, height)
        problems = tab.workspace.report.problems
        if problems and tab.listing.view.kind != "problems":
            first = problems[min(problems)]
            more = f" (+{len(problems) - 1} more)" if len(problems) > 1 else ""
            text = f" ✗ {first.message}{more}: {shortened(first.path)}"
            lines.append(fit([span(text, "bad", ("show", PROBLEMS))], width))
        offered = [("release", "release"), ("undo", "undo")] * (
            not self.dashboard.invocation.read_only
        )
        offered += [("copy_command", "copy")] * bool(self.commands())
        offered += [("edit", "reply")] * any(
            panel.editable for panel in tab.workspace.report.panels.values()
        )
        offered += [("open", "open"), ("next_view", "view")]
        offered += [("next_workspace", "workspace")] * (len(self.tabs) > 1)
        return [
            *lines,
            bars.hints(
                self.dashboard.settings.keymap,
                [*offered, ("help", "help"), ("quit", "quit")],
                width,
            ),
        ]

    def press(self, key: str) -> None:
        action = self.dashboard.settings.keymap.actions.get(key, "")
        if view := next((view for view in SHARED if view.action == action), None):
            self.do_show(view)
        elif action:
            self.act(action)
        elif key in tuple("123456789"):
            self.do_go_to(int(key))
        else:
            for view, letter in letters(self.tab.views, self.dashboard.settings.keymap).items():
                if letter == key:
                    self.do_show(view)

    def do_go_to(self, number: int) -> None:
        if number <= len(self.tabs):
            self.number = number
        else:
            self.dashboard.notices.say(f"There is no workspace {number}.")

    def do_next_workspace(self, step: int = 1) -> None:
        if len(self.tabs) == 1:
            self.dashboard.notices.say("This is the only workspace.")
        self.number = (self.number - 1 + step) % len(self.tabs) + 1

    def do_previous_workspace(self) -> None:
        self.do_next_workspace(-1)

    def do_show(self, view: View) -> None:
        if view in self.tab.views:
            self.tab.show(view)
        else:
            self.dashboard.notices.say(
                f"{self.tab.workspace.target.name} has no {view.title.lower()}."
            )

    def do_next_view(self, step: int = 1) -> None:
        views = self.tab.views
        if self.tab.view:
            self.tab.show(views[(views.index(self.tab.view) + step) % len(views)])

    def do_previous_view(self) -> None:
        self.do_next_view(-1)

    do_left, do_right = do_previous_view, do_next_view

    def do_up(self) -> None:
        self.tab.listing.move(-1)

    def do_down(self) -> None:
        self.tab.listing.move(1)

    def do_page_up(self) -> None:
        self.tab.listing.move(pages=-1)

    def do_page_down(self) -> None:
        self.tab.listing.move(pages=1)

    def do_first(self) -> None:
        self.tab.listing.select(0)

    def do_last(self) -> None:
        self.tab.listing.select(len(self.tab.listing))

    def do_pane_up(self) -> None:
        self._pane_scroll.act("up")

    def do_pane_down(self) -> None:
        self._pane_scroll.act("down")

    def do_pick(self, identity: Identity) -> None:
        self.tab.listing.reveal(identity)

    def do_open(self) -> None:
        listing = self.tab.listing
        if listing.selected:
            self.app.push_screen(RowPage(listing.view, listing.selected))
        else:
            self.dashboard.notices.say("There is nothing to open.")

    def focus_of(self) -> tuple[View, Row | None, Workspace]:
        listing = self.tab.listing
        return listing.view, listing.selected, self.tab.workspace

    def do_reload(self) -> None:
        self.dashboard.fleet.sweep(self.tab.workspace)
        self.dashboard.notices.say("Checking every file again.")
