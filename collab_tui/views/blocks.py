"""Draws blocks (text, fields, tables and charts) as lines of a given width."""

from collections.abc import Iterable
from typing import NamedTuple

from rich.cells import cell_len

from collab_tui.model.blocks import Block
from collab_tui.views import charts
from collab_tui.views.lines import Line, Span, cell_span, fit, pad, span, wrap

GAP = "  "
"""The space between two columns."""
_GAP_SPAN = span(GAP)
_MIN_COLUMN_WIDTH = 4


class _DrawnBlock(NamedTuple):
    block: Block
    width: int
    second: int | None
    """The second in which it was drawn, or None if it shows no time."""
    lines: list[Line]

    def is_current(self, block: Block, width: int, now: float) -> bool:
        return self.block == block and self.width == width and self.second in (None, int(now))


class BlockLayout:
    """Draws blocks one below the other, and caches each until it could look different."""

    def __init__(self) -> None:
        self._drawn: dict[int, _DrawnBlock] = {}

    def lines(self, blocks: Iterable[Block], width: int, now: float) -> list[Line]:
        """The blocks' lines, with a blank line between blocks. Empty blocks are left out."""
        lines: list[Line] = []
        for position, block in enumerate(each for each in blocks if each.rows or each.values):
            drawn = self._drawn.get(position)
            if drawn is None or not drawn.is_current(block, width, now):
                drawn = self._drawn[position] = _draw(block, width, now)
            if lines:
                lines.append([])
            lines += drawn.lines
        return lines


def document(blocks: Iterable[Block], width: int, now: float) -> list[Line]:
    """The lines of blocks that are drawn only once, and so need no cache."""
    return BlockLayout().lines(blocks, width, now)


def _draw(block: Block, width: int, now: float) -> _DrawnBlock:
    title = [fit([span(block.title, "strong")], width)] if block.title else []
    shows_a_time = any(cell.at is not None for row in block.rows for cell in row)
    return _DrawnBlock(
        block=block,
        width=width,
        second=int(now) if shows_a_time else None,
        lines=title + _DRAW[block.kind](block, width, now),
    )


def _text(block: Block, width: int, now: float) -> list[Line]:
    lines = []
    for row in block.rows:
        for cell in row:
            # A span is one line, so a cell with no time is wrapped as it is, with its line breaks.
            lines += wrap(cell if cell.at is None else cell_span(cell, now), width)
    return lines


def _fields(block: Block, width: int, now: float) -> list[Line]:
    rows = [(span(row[0].text, "muted"), cell_span(row[-1], now)) for row in block.rows if row]
    widest_label = max((cell_len(label.text) for label, _ in rows), default=0)
    label_width = min(widest_label, width // 3)
    value_width = width - label_width - len(GAP)
    lines = []
    for label, value in rows:
        if " " not in value.text and value_width < cell_len(value.text) <= width:
            lines += [[label], [value]]  # an id stays in one piece, so that it can be copied
            continue
        for number, line in enumerate(wrap(value, value_width)):
            margin = label if number == 0 else span("")
            lines.append([pad(margin, label_width), _GAP_SPAN, *line])
    return lines


def _table(block: Block, width: int, now: float) -> list[Line]:
    rows = [[cell_span(cell, now) for cell in row] for row in block.rows]
    if any(block.columns):
        rows.insert(0, [span(title, "muted") for title in block.columns])
    widths = _column_widths(rows, width)
    return [fit(joined(map(pad, row, widths)), width) for row in rows]


def _column_widths(rows: list[list[Span]], width: int) -> list[int]:
    """Each column's width. If the table is too wide, the widest columns are narrowed first."""
    count = max(map(len, rows), default=0)
    wanted = [max(cell_len(row[i].text) for row in rows if i < len(row)) for i in range(count)]
    room = width - len(GAP) * (count - 1)
    limit = max(min(room, max(wanted, default=0)), _MIN_COLUMN_WIDTH)
    while limit > _MIN_COLUMN_WIDTH and sum(min(size, limit) for size in wanted) > room:
        limit -= 1
    return [min(size, limit) for size in wanted]


def joined(cells: Iterable[Span]) -> Line:
    """The cells as one line, with a gap between each and the next."""
    line: Line = []
    for cell in cells:
        if line:
            line.append(_GAP_SPAN)
        line.append(cell)
    return line


_DRAW = {
    "text": _text,
    "fields": _fields,
    "table": _table,
    "gauge": charts.gauge,
    "bars": charts.bars,
    "scatter": charts.scatter,
}
