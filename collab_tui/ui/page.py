"""Full-screen pages: an opened row, and the help."""

from textual.app import ComposeResult

from collab_tui.keys import GROUPS
from collab_tui.model.blocks import Block, Cell, fields, prose
from collab_tui.model.records import Detail
from collab_tui.ui import bars
from collab_tui.ui.acting import Acting
from collab_tui.ui.canvas import Canvas
from collab_tui.ui.scroller import Scroller
from collab_tui.ui.stage import Stage
from collab_tui.views.lines import Line
from collab_tui.views.view import Row, View
from collab_tui.workspace.workspace import Workspace


def describe(view: View, row: Row, detail: Detail | None) -> list[Block]:
    stale = prose("", Cell(f"! {row.stale_note}", "warn") if row.stale_note else "")
    return [stale, *view.describe(row, detail)]


class Page(Stage):
    """Blocks that scroll."""

    heading = ""
    offered: tuple[tuple[str, str], ...] = ()

    def __init__(self) -> None:
        super().__init__()
        self.scroller = Scroller()
        self.sheet = Canvas(self.draw, "page")
        self.canvases = [self.sheet, Canvas(self._draw_foot, "foot")]

    def compose(self) -> ComposeResult:
        yield from self.canvases

    def blocks(self) -> list[Block]:
        raise NotImplementedError

    def draw(self, width: int, height: int) -> list[Line]:
        lines = self.scroller.layout.lines(self.blocks(), width, self.dashboard.clock())
        lines = self.scroller.crop(lines, height)
        self.sheet.entitle(self.heading, self.scroller.position)
        return lines

    def _draw_foot(self, width: int, height: int) -> list[Line]:
        offered = *self.offered, ("back", "back"), ("quit", "quit")
        keymap = self.dashboard.settings.keymap
        return [*self.dashboard.notices.lines(width, height), bars.hints(keymap, offered, width)]

    def press(self, key: str) -> None:
        action = self.dashboard.settings.keymap.actions.get(key, "")
        if (
            self.move(action)
            or hasattr(self, f"do_{action}")
            or action in ("quit", "help", "theme", "private", "suspend")
        ):
            super().press(key)
        elif action in ("overview", "palette") or key in tuple("123456789"):
            while self.app.screen is not self.dashboard.board:
                self.app.pop_screen()
            self.dashboard.board.press(key)
        else:
            back = self.dashboard.settings.keymap.label("back")
            self.dashboard.notices.say(f"That key does nothing here: {back} goes back.")

    def on_canvas_followed(self, message: Canvas.Followed) -> None:
        self.move(str(message.link[0]))

    def move(self, action: str) -> bool:
        """Whether the action was a way of moving about."""
        return self.scroller.act(action)

    def do_back(self) -> None:
        self.close()


class RowPage(Page, Acting):
    """Follows one record as it changes."""

    def __init__(self, view: View, row: Row) -> None:
        super().__init__()
        self.view = view
        self.heading = f"{row.workspace.target.name} › {view.name(row)}"
        self.offered = (("release", "release"),) if view.holder(row) else ()
        self.offered += (("copy_command", "copy"),) * bool(view.commands(row))
        self._opened = row

    @property
    def row(self) -> Row | None:
        record = self.view.records(self._opened.report).get(self._opened.key[1])
        return None if record is None else self._opened._replace(record=record)

    def blocks(self) -> list[Block]:
        row = self.row
        if row is None:
            return [prose("", Cell("It is gone.", "muted"))]
        return describe(self.view, row, self.dashboard.detail_of(self.view, row))

    def focus_of(self) -> tuple[View, Row | None, Workspace | None]:
        return self.view, self.row, self._opened.workspace


class HelpPage(Page):
    heading = "Help"

    def blocks(self) -> list[Block]:
        keys = self.dashboard.settings.keymap.keys
        groups = [
            fields(
                title,
                *(
                    [
                        ("1-9", "Workspace by number"),
                        ("a-z", "Any other view, by the letter beside its name"),
                    ]
                    if title == "Go to"
                    else []
                ),
                *((" ".join(keys[binding.action]), binding.does) for binding in bindings),
            )
            for title, bindings in GROUPS.items()
        ]
        return [
            *groups,
            fields(
                "A paused run",
                ("resuming", "Its lease holder is alive."),
                ("suspended", "No live lease holder, but nodes are still marked as running."),
                ("paused", "No live lease holder, and nothing is running."),
            ),
            fields(
                "A claim's verdict",
                ("alive", Cell("The holder is there.", "good")),
                ("dead", Cell("The process or session has ended.", "bad")),
                ("expired", Cell("The claim is overdue and its holder is not at work.", "bad")),
                ("reused", Cell("The pid now belongs to another process.", "bad")),
                ("unknown", Cell("It cannot be judged from here.", "warn")),
            ),
        ]

    def do_help(self) -> None:
        self.close()
