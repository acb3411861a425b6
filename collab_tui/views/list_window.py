"""The part of a listing that is in view. Only those rows are drawn, however many there are."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from collab_tui.views.lines import Line, span
from collab_tui.views.listing import Listing

GUTTER = 2
"""The columns of the cursor and of the mark."""


class Window(NamedTuple):
    lines: list[Line]
    row_count: int = 0
    last_top: int = 0
    """The index of the top row when the list is scrolled to its end."""


def draw_window(listing: Listing, width: int, height: int, now: float) -> Window:
    """Draws the heading and the rows in view, and settles the listing's scroll position."""
    view = listing.view

    @cache
    def lines_of(index: int) -> list[Line]:
        return view.lines(listing[index], width - GUTTER, now)

    lines = [[span(" " * GUTTER), *line] for line in view.heading(width - GUTTER)]
    room = height - len(lines)
    if not len(listing) or room < 1:
        return Window(lines[:height])

    def top_for(last: int) -> int:
        return _earliest_top(last, room, lambda index: len(lines_of(index)))

    last_top = listing.cached(("last top", width, room), lambda: top_for(len(listing) - 1))
    top = min(listing.top, last_top)
    if listing.follows_selection(now):
        top = max(min(top, listing.index), top_for(listing.index))
    elif not listing.is_touched and top_for(listing.index) > top:
        listing.reset_selection()  # nobody chose that row, and it has been pushed out of view
    listing.set_top(top)

    index = top
    while index < len(listing) and len(lines) < height:
        lines += _with_gutter(listing, index, lines_of(index))
        index += 1
    return Window(lines[:height], index - top, max(last_top, top))


def _earliest_top(last: int, room: int, height_of: Callable[[int], int]) -> int:
    """The first row that can be at the top while the row `last` still shows whole."""
    top, used = last, height_of(last)
    while top > 0 and used + height_of(top - 1) <= room:
        top -= 1
        used += height_of(top)
    return top


def _with_gutter(listing: Listing, index: int, lines: list[Line]) -> list[Line]:
    row_id, is_selected = listing.id_at(index), index == listing.index
    link, bar = ("pick", row_id), "▌" if is_selected else " "
    mark = "*" if row_id in listing.marks else " "
    first, *rest = lines
    return [
        [span(bar, "cursor" if is_selected else "key", link), span(mark, "key"), *first],
        *([span(bar, "key", link), span(" ", "key"), *line] for line in rest),
    ]
