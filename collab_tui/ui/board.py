"""The main screen: what its keys do. `board_drawing` says what it looks like."""

from textual.app import ComposeResult

from collab_tui.model.records import Key
from collab_tui.ui import typed
from collab_tui.ui.acting import Acting
from collab_tui.ui.backdrop import Backdrop, Body
from collab_tui.ui.board_drawing import BoardDrawing
from collab_tui.ui.page import RowPage
from collab_tui.ui.tab import Overview, Tab
from collab_tui.views.catalogue import RUNS, SHARED, letters, locate
from collab_tui.views.listing import Identity
from collab_tui.views.overview import WORKSPACES
from collab_tui.views.view import Row, View
from collab_tui.workspace.workspace import Workspace


class Board(Acting, Backdrop):
    def __init__(self) -> None:
        super().__init__()
        self.overview = Overview([])
        self.tabs: list[Tab] = [self.overview]
        self.number = 0
        self.filtering = False
        self._drawing = BoardDrawing(self)
        self.canvases = self._drawing.canvases

    def compose(self) -> ComposeResult:
        top, *body, foot = self.canvases
        yield from (top, Body(*body, id="body"), foot)

    @property
    def tab(self) -> Tab:
        return self.tabs[self.number]

    def bind_tabs(self, workspaces: list[Workspace], first: bool) -> None:
        """Have a tab for each workspace, and stay on the current one if it remains."""
        name = self.tab.name if self.number else None
        known = {tab.workspaces[0]: tab for tab in self.tabs[1:]}
        self.tabs[1:] = [known.get(workspace) or Tab([workspace]) for workspace in workspaces]
        self.overview.cover(workspaces)
        names = [workspace.target.name for workspace in workspaces]
        self.number = (
            names.index(name) + 1
            if name in names
            else int(len(names) == 1 and (first or bool(name)))
        )

    def take_in(self, workspace: Workspace, keys: set[Key]) -> None:
        for tab in self.tabs:
            tab.update(workspace, keys)

    def tick(self) -> None:
        for tab in self.tabs:
            tab.catch_up()

    def redraw(self) -> None:
        self.tab.settle()
        self._drawing.arrange()
        super().redraw()

    def focus_of(self) -> tuple[View, Row | None, Workspace | None]:
        row = self.tab.listing.selected
        own = self.tab.workspaces[0] if self.number else None
        return self.tab.listing.view, row, own or (row.workspace if row else None)

    def chosen_rows(self) -> list[Row]:
        return self.tab.listing.marked() or super().chosen_rows()

    def press(self, key: str) -> None:
        keymap = self.dashboard.settings.keymap
        action = keymap.actions.get(key, "")
        if self.filtering and self._filter_key(key):
            return
        if view := next((view for view in SHARED if view.action == action), None):
            self.do_show(view)
        elif action:
            self.act(action)
        elif key in tuple("123456789"):
            self.do_go_to(int(key))
        else:
            for view, letter in letters(self.tab.views, keymap).items():
                if letter == key:
                    self.do_show(view)

    def _filter_key(self, key: str) -> bool:
        listing = self.tab.listing
        text = "" if key == "escape" else typed.edited(listing.filter, key)
        if text is not None:
            listing.set_filter(text)
        self.filtering = key in ("up", "down", "pageup", "pagedown") or (
            text is not None and key != "escape"
        )
        return text is not None or key == "enter"

    def paste(self, text: str) -> None:
        if self.filtering:
            self.tab.listing.set_filter(typed.pasted(self.tab.listing.filter, text))

    def say(self, text: str) -> None:
        self.dashboard.notices.say(text)

    def jump(self, workspace: Workspace, key: Key | None = None) -> None:
        """Go to a workspace, and to a record in it."""
        if workspace in self.overview.workspaces:
            self.number = self.overview.workspaces.index(workspace) + 1
            if found := locate(workspace, key) if key else None:
                self.tab.show(found[0])
                self.tab.listing.reveal((workspace.target.name, found[1].key[1]))

    def do_overview(self) -> None:
        self.number = 0

    def do_go_to(self, number: int) -> None:
        if number < len(self.tabs):
            self.number = number
        else:
            self.say(f"There is no workspace {number}.")

    def do_next_workspace(self, step: int = 1) -> None:
        count = len(self.tabs) - 1
        if count == 0 or (count == 1 and self.number):
            self.say("There is no other workspace.")
        else:
            start = self.number or (0 if step > 0 else 1)
            self.number = (start - 1 + step) % count + 1

    def do_previous_workspace(self) -> None:
        self.do_next_workspace(-1)

    def do_show(self, view: View) -> None:
        if view in self.tab.views:
            self.tab.show(view)
        elif self.number:
            self.say(f"{self.tab.name} has no {view.title.lower()}.")
        else:
            self.say(f"{view.title} is a view of one workspace: go to one first, by its number.")

    def do_next_view(self, step: int = 1) -> None:
        views, view = self.tab.views, self.tab.view
        if view:
            self.tab.show(views[(views.index(view) + step) % len(views)])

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
        self._drawing.pane_scroll.act("up")

    def do_pane_down(self) -> None:
        self._drawing.pane_scroll.act("down")

    def do_pick(self, identity: Identity) -> None:
        self.tab.listing.reveal(identity)

    def do_open(self) -> None:
        view, row, _ = self.focus_of()
        if row is None:
            self.say("There is nothing to open.")
        elif not self.number:
            self.jump(
                row.workspace, None if view is WORKSPACES else (row.record.kind, row.record.about)
            )
        elif view is RUNS:
            from collab_tui.ui.run_page import RunPage

            self.app.push_screen(RunPage(row))
        else:
            self.app.push_screen(RowPage(view, row))

    def do_back(self) -> None:
        listing = self.tab.listing
        if listing.marks or listing.filter:
            listing.marks.clear()
            listing.set_filter("")
        elif len(self.tabs) > 2:
            self.number = 0

    def do_filter(self) -> None:
        self.filtering = True
        self.call_after_refresh(self.tab.listing.prepare_search)

    def do_mark(self) -> None:
        self.tab.listing.toggle_mark()
        self.do_down()

    def do_mark_all(self) -> None:
        self.tab.listing.mark_all()

    def do_sort(self) -> None:
        listing = self.tab.listing
        orders = ["", *listing.view.sorts()]
        if len(orders) == 1:
            self.say(f"{listing.view.title} has one order only.")
        listing.sort(orders[(orders.index(listing.sorted_by) + 1) % len(orders)], False)

    def do_reverse(self) -> None:
        self.do_sort_by(self.tab.listing.sorted_by)

    def do_sort_by(self, title: str) -> None:
        listing = self.tab.listing
        listing.sort(title, title == listing.sorted_by and not listing.descending)

    def do_dismiss(self) -> None:
        self.dashboard.dismissing.toggle(self.chosen_rows())

    def do_fold(self) -> None:
        self.say("Folding works in a run's graph: open a run first.")

    def do_palette(self) -> None:
        from collab_tui.ui.palette import Palette

        self.app.push_screen(Palette(self))

    def do_reload(self) -> None:
        for workspace in self.tab.workspaces:
            self.dashboard.fleet.sweep(workspace)
        self.say("Checking every file again.")
