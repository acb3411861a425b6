"""Draws the picture of a terminal, which may be larger than the widget."""

from functools import lru_cache
from typing import NamedTuple

from rich.color import Color
from rich.errors import StyleSyntaxError
from rich.segment import Segment
from rich.style import Style
from rich.terminal_theme import MONOKAI
from textual.geometry import Offset, Region, Size
from textual.strip import Strip
from textual.widget import Widget

from collab_tui.model.answering import Picture, StyledText
from collab_tui.views.lines import span, wrap

_CURSOR = Style(reverse=True)
_WIDEST_PANE = 10_000
_FILLERS = " ─━╌┄═"
"""A row that has only these beyond our width is cut there. Any other is folded."""


class Fitted(NamedTuple):
    strips: list[Strip]
    cursor: Offset
    is_cropped: bool


def fit(picture: Picture, size: Size) -> Fitted:
    """The part of a picture that matters most: its last lines and its cursor.

    Long rows are folded and not cut, since their ends may be the end of a command to approve.
    """
    strips: list[Strip] = []
    cursor, last_column = Offset(), min(picture.width, _WIDEST_PANE) - 1
    for y, row in enumerate(picture.rows):
        cursor_x = min(picture.cursor_x, last_column) if y == picture.cursor_y else -1
        for left, strip in _folded(row, size.width, cursor_x, picture.shows_cursor):
            if left <= cursor_x < left + size.width:
                cursor = Offset(cursor_x - left, len(strips))
            strips.append(strip)
    used = [y for y, strip in enumerate(strips) if strip.text.strip()]
    bottom = max(*used, cursor.y, 0) + 1
    is_cropped = picture.width > size.width or bottom > size.height
    # An agent that keeps its prompt on the last line leaves a gap above it, which can go first.
    for y in _spare_lines(strips[:bottom], cursor.y)[: max(bottom - size.height, 0)]:
        del strips[y]
        bottom -= 1
        if y < cursor.y:
            cursor -= Offset(0, 1)
    top = max(min(bottom - size.height, cursor.y), 0)
    return Fitted(strips[top : top + size.height], cursor - Offset(0, top), is_cropped)


def _spare_lines(strips: list[Strip], cursor_y: int) -> list[int]:
    """The blank lines that follow another, from the last to the first."""
    is_blank = [not strip.text.strip() for strip in strips]
    lines = range(len(strips) - 1, 0, -1)
    return [y for y in lines if is_blank[y] and is_blank[y - 1] and y != cursor_y]


@lru_cache(maxsize=512)
def _folded(
    row: tuple[StyledText, ...], width: int, cursor_x: int, shows_cursor: bool
) -> list[tuple[int, Strip]]:
    """A row as strips of this width, each with the column at which it begins."""
    whole = Strip([Segment(span(text).text, _style(style)) for text, style in row])
    if cursor_x >= 0:
        whole = whole.extend_cell_length(cursor_x + 1)
    pieces, left = [], 0
    while left == 0 or left < whole.cell_length:
        right = left + width
        if width > 1 and _splits_a_character(whole, right):
            right -= 1
        piece = whole.crop(left, right)
        if left <= cursor_x < right:
            pieces.append((left, _with_cursor(piece, cursor_x - left) if shows_cursor else piece))
        elif left == 0 or piece.text.strip(_FILLERS):
            pieces.append((left, piece))
        left = right
    return pieces


def _splits_a_character(strip: Strip, x: int) -> bool:
    """Cropping through a wide character leaves a space in its place."""
    return not strip.text.startswith(strip.crop(0, x).text)


def _with_cursor(strip: Strip, x: int) -> Strip:
    if _splits_a_character(strip, x):
        x -= 1
    end = x + 2 if _splits_a_character(strip, x + 1) else x + 1
    cell = Strip(Segment.apply_style(strip.crop(x, end), post_style=_CURSOR))
    return Strip.join([strip.crop(0, x), cell, strip.crop(end)])


@lru_cache(maxsize=1024)
def _style(definition: str) -> Style:
    """Only colours and effects are taken, since the picture may come from another machine."""
    try:
        style = Style.parse(definition)
    except StyleSyntaxError:
        return Style.null()
    color, background = _for_a_dark_terminal(style.color), _for_a_dark_terminal(style.bgcolor)
    effects = ("bold", "dim", "italic", "underline", "reverse", "conceal", "strike")
    return Style(
        color=color, bgcolor=background, **{name: getattr(style, name) for name in effects}
    )


def _for_a_dark_terminal(color: Color | None) -> Color | None:
    """A light theme would give a numbered colour the shade that suits a light background."""
    if color is None or color.is_default:
        return None
    return Color.from_triplet(color.get_truecolor(MONOKAI))


class PictureView(Widget):
    """Shows a picture, or a sentence in its place. It repaints only the lines that change."""

    ALLOW_SELECT = False
    COMPONENT_CLASSES = {"picture-view--pane"}

    def __init__(self, id: str) -> None:
        super().__init__(id=id)
        self.fitted = Fitted([], Offset(), is_cropped=False)
        self._content: Picture | str = ""
        self._fitted_size = Size()

    def show(self, content: Picture | str) -> None:
        if content == self._content:
            return
        if isinstance(content, str) != isinstance(self._content, str):
            self.refresh()  # the background changes
        self._content, before = content, self.fitted.strips
        self._fit()
        after, (width, height) = self.fitted.strips, self.size
        changed = [y for y in range(height) if before[y : y + 1] != after[y : y + 1]]
        if changed:
            self.refresh(*(Region(0, y, width, 1) for y in changed))

    def _fit(self) -> None:
        size = self._fitted_size = self.size
        if isinstance(self._content, str) or not size:
            text = self._content if isinstance(self._content, str) else ""
            lines = wrap(span(text), size.width - 2)
            strips = [Strip([Segment(f" {part.text}") for part in line]) for line in lines]
            self.fitted = Fitted(strips, Offset(), is_cropped=False)
        else:
            self.fitted = fit(self._content, size)

    def render_line(self, y: int) -> Strip:
        if self.size != self._fitted_size:
            self._fit()
        strips = self.fitted.strips
        strip = strips[y] if y < len(strips) else Strip([])
        is_a_pane = not isinstance(self._content, str)
        base = self.get_component_rich_style("picture-view--pane") if is_a_pane else self.rich_style
        return strip.adjust_cell_length(self.size.width).apply_style(base)
