"""The part of a listing that is in view. Only those rows are drawn, however many there are."""

from collections.abc import Callable
from typing import NamedTuple

from collab_tui.views.lines import Line, Span
from collab_tui.views.listing import Listing
from collab_tui.views.view import Row

GUTTER = 2
"""The columns of the cursor and of the mark."""
_BLANK_GUTTER, _MARKED, _UNMARKED = Span(" " * GUTTER), Span("*", "key"), Span(" ", "key")

WithText = Callable[[Row], Row]
"""Gives a session's row with the conversation text that may be shown, and any other unchanged."""


class Table:
    """Draws a listing's rows for one frame, as its view lays them out."""

    def __init__(
        self,
        listing: Listing,
        width: int,
        height: int,
        now: float,
        with_text: WithText = lambda row: row,
    ) -> None:
        self.listing, self.now, self.with_text = listing, now, with_text
        self.width, self.height = width - GUTTER, height
        self._heading = listing.view.heading(self.width)
        self._drawn: dict[int, list[Line]] = {}

    @property
    def heading_height(self) -> int:
        return len(self._heading)

    @property
    def shape(self) -> object:
        """All that the rows' heights depend on, besides the rows."""
        return self.width, self.height

    def start_at(self, top: int) -> list[Line]:
        """Say which row is at the top, before any is drawn. Returns the heading."""
        return self._heading

    def divider(self, index: int) -> list[Line]:
        """The lines between a row and the one before it."""
        return []

    def height_of(self, index: int) -> int:
        """A row's height. It need not be in view, so its conversation text is not asked for."""
        if index not in self._drawn:
            self._drawn[index] = self.listing.view.lines(self.listing[index], self.width, self.now)
        return len(self._drawn[index])

    def lines(self, index: int) -> list[Line]:
        """The lines of a row that is in view."""
        view, row = self.listing.view, self.listing[index]
        shown = self.with_text(row) if view.shows_activity else row
        if shown is row and index in self._drawn:
            return self._drawn[index]
        return view.lines(shown, self.width, self.now)


class Window(NamedTuple):
    lines: list[Line]
    row_count: int = 0
    last_top: int = 0
    """The index of the top row when the list is scrolled to its end."""


def draw_window(table: Table) -> Window:
    """Draws the heading and the rows in view, and settles the listing's scroll position."""
    listing, height = table.listing, table.height
    room = height - table.heading_height
    if not listing.stops or room < 1:
        return Window([[_BLANK_GUTTER, *line] for line in table.start_at(0)][:height])
    last_top = listing.cached(
        ("last top", table.shape), lambda: _earliest_top(table, listing.stops - 1, room)
    )
    top = min(listing.top, last_top)
    if listing.follows_selection(table.now):
        top = max(min(top, listing.index), _earliest_top(table, listing.index, room))
    elif not listing.is_selection_meant and _earliest_top(table, listing.index, room) > top:
        listing.reset_selection()  # nobody chose that row, and it has been pushed out of view
    listing.set_top(top)

    lines = [[_BLANK_GUTTER, *line] for line in table.start_at(top)]
    index, selected, stops = top, listing.index, listing.stops
    while index < stops and len(lines) < height:
        if index > top:
            lines += [[_BLANK_GUTTER, *line] for line in table.divider(index)]
        lines += _with_gutter(listing, index, index == selected, table.lines(index))
        index += 1
    return Window(lines[:height], index - top, max(last_top, top))


def _earliest_top(table: Table, last: int, room: int) -> int:
    """The first row that can be at the top while the row `last` still shows whole."""
    top, used = last, table.height_of(last)
    while top > 0:
        used += len(table.divider(top)) + table.height_of(top - 1)
        if used > room:
            break
        top -= 1
    return top


def _with_gutter(listing: Listing, index: int, is_selected: bool, lines: list[Line]) -> list[Line]:
    row_id = listing.id_at(index)
    link, bar = ("pick", row_id), "▌" if is_selected else " "
    mark = _MARKED if row_id in listing.marks else _UNMARKED
    first, *rest = lines
    return [
        [Span(bar, "cursor" if is_selected else "key", link), mark, *first],
        *([Span(bar, "key", link), _UNMARKED, *line] for line in rest),
    ]
