"""What the main screen shows: tabs, the list, the selected row's details, and the foot."""

from typing import TYPE_CHECKING

from collab_tui.model.blocks import Cell, prose
from collab_tui.system.folders import shortened
from collab_tui.ui import bars
from collab_tui.ui.canvas import Canvas
from collab_tui.ui.page import describe
from collab_tui.ui.scroller import Scroller
from collab_tui.views.blocks import document
from collab_tui.views.catalogue import PROBLEMS, letters
from collab_tui.views.empty import nothing_found
from collab_tui.views.lines import Line, Span, fit, indented, span, spread
from collab_tui.views.overview import NEEDS, WORKSPACES, badge, freshness, offline, summary_line
from collab_tui.views.panels import file_to_edit, footnote_lines, footnotes

if TYPE_CHECKING:
    from collab_tui.ui.board import Board


class BoardDrawing:
    def __init__(self, board: "Board") -> None:
        self.pane_scroll = Scroller()
        self._board = board
        self._described: object = None
        self._list = Canvas(self._draw_list, "list")
        self._pane = Canvas(self._draw_pane, "pane", wheel="pane_")
        self.canvases = [
            Canvas(self._draw_top, "top"),
            self._list,
            self._pane,
            Canvas(self._draw_foot, "foot"),
        ]

    def arrange(self) -> None:
        tab = self._board.tab
        wanted = (len(tab.listing) > 0 or tab.loading) and tab.listing.view.has_pane
        if wanted == self._pane.styles.inline.has_rule("display"):
            self._pane.styles.display = None if wanted else "none"  # else the stylesheet decides

    def _draw_top(self, width: int, height: int) -> list[Line]:
        board = self._board
        tab, views, current = board.tab, board.tab.views, board.tab.view
        badges = [badge(workspace.report) for workspace in board.overview.workspaces]
        worst = next(
            (each for mark in "●▲○" for each in badges if each.text.startswith(mark)), Span("")
        )
        badges.insert(
            0, worst._replace(text=f"{worst.text[:1]}{board.overview.count(NEEDS) or ''}")
        )
        tabs = tuple(
            (each.name, offline(each.workspaces[0]) if n else "", badges[n])
            for n, each in enumerate(board.tabs)
        )
        labels = [
            (view, letter, tab.count(view))
            for view, letter in letters(views, board.dashboard.settings.keymap).items()
        ]
        address, state = "", span("loading", "warn") if tab.loading else span("")
        if board.number:
            address, state = (
                shortened(tab.workspaces[0].target.address),
                freshness(tab.workspaces[0]),
            )
        return [
            bars.tab_bar(tabs, board.number, width),
            bars.view_bar(tuple(labels), current, address, state, width),
        ]

    def _draw_list(self, width: int, height: int) -> list[Line]:
        tab, now = self._board.tab, self._board.dashboard.clock()
        listing, above, below = tab.listing, [], []
        if self._board.number:
            above = listing.view.summary(tab.workspaces[0], width - 2)[: height // 3]
            below = footnote_lines(
                footnotes(tab.workspaces[0].report, listing.view), width - 2, now
            )
        elif listing.view is NEEDS and height >= 8:
            below = self._summaries(width - 2, height // 2 - 1 if len(listing) > 2 else height - 8)
        below = below[: max(height // 2, height - 7 if not self._board.number else 0)]
        room = height - len(above) - len(below)
        rows = (
            listing.window(width, room, now) if len(listing) else self._emptiness(width, now)[:room]
        )
        order = f"by {listing.sorted_by or 'rank'} {'↑' if listing.descending else '↓'}"
        remarks = [
            f"{len(listing.marks):,} marked" if listing.marks else "",
            order if listing.sorted_by or listing.descending else "",
        ]
        self._list.entitle(tab.view.title if tab.view else "", " · ".join(filter(None, remarks)))
        return [*indented(above), *rows, *[[]] * (room - len(rows)), *indented(below)]

    def _summaries(self, width: int, room: int) -> list[Line]:
        workspaces = self._board.overview.workspaces
        shown = workspaces if len(workspaces) <= room else workspaces[: max(room - 1, 0)]
        lines = [
            [part._replace(link=("go_to", number)) for part in summary_line(workspace, width)]
            for number, workspace in enumerate(shown, 1)
        ]
        more = span(
            f"+{len(workspaces) - len(shown)} more in Workspaces", "muted", ("show", WORKSPACES)
        )
        return [[span("─" * width, "muted")], *lines, *[[more]] * (shown != workspaces)]

    def _emptiness(self, width: int, now: float) -> list[Line]:
        tab = self._board.tab
        if tab.listing.total:
            blocks = [prose("", Cell("Nothing matches the filter.", "muted"))]
        elif not tab.workspaces:
            blocks = [
                prose(
                    "",
                    "No project has had activity in the last week. One that does will get a tab.",
                )
            ]
        elif tab.view is None or (tab.loading and self._board.number):
            blocks = nothing_found(tab.workspaces[0])
        else:
            blocks = [prose("", Cell("Loading..." if tab.loading else tab.view.empty, "muted"))]
        return indented(document(blocks, width - 4, now))

    def _draw_pane(self, width: int, height: int) -> list[Line]:
        dashboard, listing = self._board.dashboard, self._board.tab.listing
        view, row = listing.view, listing.selected
        if row is None or not view.has_pane:
            self._pane.entitle("")
            return []
        if row[:2] != self._described:
            self._described, self.pane_scroll = row[:2], Scroller()
        detail = dashboard.detail_of(view, row)
        lines = self.pane_scroll.layout.lines(describe(view, row, detail), width, dashboard.clock())
        lines = self.pane_scroll.crop(lines + view.illustration(row, detail, width), height)
        self._pane.entitle(view.name(row), self.pane_scroll.position)
        return lines

    def _draw_foot(self, width: int, height: int) -> list[Line]:
        board, tab = self._board, self._board.tab
        lines = board.dashboard.notices.lines(width, height)
        problems = tab.workspaces[0].report.problems if board.number else {}
        if problems and tab.view is not PROBLEMS:
            first, more = (
                problems[min(problems)],
                f" (+{len(problems) - 1} more)" * (len(problems) > 1),
            )
            text = f" ✗ {first.message}{more}: {shortened(first.path)}"
            lines.append(fit([span(text, "bad", ("show", PROBLEMS))], width))
        if board.filtering or tab.listing.filter:
            typed = span(tab.listing.filter[-width // 2 :] + "▏" * board.filtering, "strong")
            ways = "enter keeps it, esc clears it" if board.filtering else "esc clears it"
            count = span(f"  {len(tab.listing):,} of {tab.listing.total:,} · {ways}", "muted")
            return [*lines, fit([span(" / ", "key"), typed, count], width)]
        # In the list's border, the position would repaint the whole list at every key.
        position = f"{tab.listing.index + 1:,}/{len(tab.listing):,} " * (len(tab.listing) > 1)
        hints = bars.hints(
            board.dashboard.settings.keymap, tuple(self._offered()), width - len(position) - 2
        )
        return [*lines, spread(hints, [span(position, "muted")], width)]

    def _offered(self) -> list[tuple[str, str]]:
        board = self._board
        view, row, workspace = board.focus_of()
        writes = not board.dashboard.invocation.read_only
        offers = {
            ("release", "release"): writes and bool(row and view.holder(row)),
            ("open", "open" if board.number else "go to"): True,
            ("dismiss", "dismiss" if view is NEEDS else "restore"): view.kind == "attention",
            ("undo", "undo"): writes and bool(workspace and workspace.report.tables["releases"]),
            **dict.fromkeys(
                [(each, each) for each in ("resolve", "mute", "reactivate")],
                writes and view.kind == "lessons" and bool(row and not row.record.locked),
            ),
            ("copy_command", "copy"): bool(board.commands()),
            ("edit", "reply"): writes and file_to_edit(workspace, row)[0] is not None,
            ("filter", "filter"): True,
            ("next_workspace", "workspace"): len(board.tabs) > 2,
            ("palette", "find"): True,
            ("help", "help"): True,
            ("quit", "quit"): True,
        }
        return [offer for offer, applies in offers.items() if applies]
