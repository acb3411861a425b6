"""Gauges, bars and scatter plots, drawn with characters."""

import math
from collections import Counter

from rich.cells import cell_len

from collab_tui.model.blocks import Block
from collab_tui.model.text import compact_number
from collab_tui.views.lines import Line, cell_span, fit, pad, span, spread

_PLOT_HEIGHT = 9


def _points(block: Block, size: int) -> list[tuple[float, ...]]:
    usable = (row for row in block.values if len(row) >= size and all(map(math.isfinite, row)))
    return [tuple(max(value, 0) for value in row) for row in usable]


def _figure(value: float) -> str:
    return compact_number(value).replace(".0", "") if value >= 100 else f"{value:.3g}"


def gauge(block: Block, width: int, now: float) -> list[Line]:
    lines = []
    for value, *marks in _points(block, 2):
        size, top = max(min(width, 48), 8), max(*marks, 1) * 1.15
        passed = sum(value >= mark for mark in marks)
        tone = "good" if not passed else "bad" if passed == len(marks) else "warn"
        filled = min(round(value / top * size), size)
        scale = ""
        for mark in sorted(marks):
            scale = scale.ljust(int(mark / top * size)) + f"╵{_figure(mark)}"
        lines += [
            [span("█" * filled, tone), span("░" * (size - filled), "muted")],
            [span(scale, "muted")],
        ]
    return [fit(line, width) for line in lines]


def bars(block: Block, width: int, now: float) -> list[Line]:
    rows = [
        (cell_span(row[0], now), point[0])
        for row, point in zip(block.rows, _points(block, 1), strict=False)
        if row
    ]
    label = max((cell_len(name.text) for name, _ in rows), default=0)
    top, size = (
        max((value for _, value in rows), default=0) or 1,
        max(min(width - label - 9, 40), 1),
    )
    return [
        fit(
            [
                pad(name, label),
                span(" " + "▇" * math.ceil(value / top * size), "active"),
                span(f" {_figure(value)}", "muted"),
            ],
            width,
        )
        for name, value in rows
    ]


def scatter(block: Block, width: int, now: float) -> list[Line]:
    points = _points(block, 2)
    if not points:
        return []
    across, up = (*block.columns, "", "")[:2]
    right, top = (max(point[axis] for point in points) or 1 for axis in (0, 1))
    margin = cell_len(_figure(top))
    size = max(min(width - margin - 2, 60), 2)
    cells = Counter(
        (round(x / right * (size - 1)), round(y / top * (_PLOT_HEIGHT - 1))) for x, y, *_ in points
    )
    lines = [[span(up, "muted")]]
    for y in reversed(range(_PLOT_HEIGHT)):
        label = {0: "0", _PLOT_HEIGHT - 1: _figure(top)}.get(y, "")
        dots = "".join(" •●"[min(cells[x, y], 2)] for x in range(size))
        lines.append([span(f"{label:>{margin}} │", "muted"), span(dots, "active")])
    lines.append([span(" " * margin + " ╰" + "─" * size, "muted")])
    lines.append(
        spread(
            [span(" " * (margin + 2) + "0", "muted")],
            [span(f"{_figure(right)} {across}", "muted")],
            margin + 2 + size,
        )
    )
    return [fit(line, width) for line in lines]
