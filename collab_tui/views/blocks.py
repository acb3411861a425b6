"""Blocks as lines."""

from collections.abc import Iterable
from typing import NamedTuple

from rich.cells import cell_len

from collab_tui.model.blocks import Block
from collab_tui.views import charts
from collab_tui.views.lines import Line, Span, cell_span, fit, pad, span, wrap

GAP = "  "
_BETWEEN = span(GAP)


class _Laid(NamedTuple):
    block: Block
    width: int
    second: int | None
    """When it was laid out, if it tells any time."""
    lines: list[Line]


class BlockLayout:
    """Blocks one below the other. Each is laid out again only when it could look different."""

    def __init__(self) -> None:
        self._laid: dict[int, _Laid] = {}

    def lines(self, blocks: Iterable[Block], width: int, now: float) -> list[Line]:
        """Blocks with nothing in them are left out."""
        lines: list[Line] = []
        for number, block in enumerate(each for each in blocks if each.rows or each.values):
            laid = self._laid.get(number)
            if not laid or laid[:2] != (block, width) or laid.second not in (None, int(now)):
                timed = any(cell.at is not None for row in block.rows for cell in row)
                own = [fit([span(block.title, "strong")], width)] if block.title else []
                own += _DRAW[block.kind](block, width, now)
                laid = self._laid[number] = _Laid(block, width, int(now) if timed else None, own)
            lines += [[]] if lines else []
            lines += laid.lines
        return lines


def document(blocks: Iterable[Block], width: int, now: float) -> list[Line]:
    return BlockLayout().lines(blocks, width, now)


def _text(block: Block, width: int, now: float) -> list[Line]:
    cells = [cell for row in block.rows for cell in row]
    return [
        line
        for cell in cells
        for line in wrap(cell if cell.at is None else cell_span(cell, now), width)
    ]


def _fields(block: Block, width: int, now: float) -> list[Line]:
    rows = [(span(row[0].text, "muted"), cell_span(row[-1], now)) for row in block.rows if row]
    indent = min(max((cell_len(label.text) for label, _ in rows), default=0), width // 3)
    lines = []
    for label, value in rows:
        room = width - indent - len(GAP)
        if " " not in value.text and room < cell_len(value.text) <= width:
            lines += [[label], [value]]  # an id stays in one piece, to be copied
            continue
        for number, line in enumerate(wrap(value, room)):
            lines.append([pad(span("") if number else label, indent), span(GAP), *line])
    return lines


def _table(block: Block, width: int, now: float) -> list[Line]:
    rows = [[cell_span(cell, now) for cell in row] for row in block.rows]
    if any(block.columns):
        rows.insert(0, [span(title, "muted") for title in block.columns])
    count = max(map(len, rows), default=0)
    widths = [max(cell_len(row[i].text) for row in rows if i < len(row)) for i in range(count)]
    room = width - len(GAP) * (count - 1)
    cap = max(min(room, max(widths, default=0)), 4)
    while cap > 4 and sum(min(size, cap) for size in widths) > room:
        cap -= 1  # the widest columns give way first
    return [
        fit(joined(pad(c, min(w, cap)) for c, w in zip(row, widths, strict=False)), width)
        for row in rows
    ]


def joined(cells: Iterable[Span]) -> Line:
    return [part for cell in cells for part in (_BETWEEN, cell)][1:]


_DRAW = {
    "text": _text,
    "fields": _fields,
    "table": _table,
    "gauge": charts.gauge,
    "bars": charts.bars,
    "scatter": charts.scatter,
}
