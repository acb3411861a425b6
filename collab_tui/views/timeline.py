"""When each of a run's nodes ran."""

import math
from collections.abc import Sequence

from rich.cells import cell_len

from collab_tui.model.header import icon
from collab_tui.model.records import FINISHED, Node
from collab_tui.model.text import one_line
from collab_tui.model.times import local
from collab_tui.views.lines import Line, fit, pad, span, spread, tone_of
from collab_tui.views.nodes import stopwatch
from collab_tui.wording.durations import elapsed

_WATCH = 11


def _end(node: Node, now: float) -> float:
    return (node.completed_at or node.started_at or now) if node.state in FINISHED else now


class Timeline:
    def __init__(self, nodes: Sequence[Node]) -> None:
        self.order = [n.id for n in sorted(nodes, key=lambda n: n.started_at or math.inf)]
        started = [node for node in nodes if node.started_at is not None]
        self._start = min((node.started_at or 0 for node in started), default=None)
        self._ended = max((_end(node, 0) for node in started), default=0)
        self._open = any(node.state not in FINISHED for node in started)
        self._widest = max([cell_len(one_line(n.label or n.id)) for n in nodes], default=0)

    def lines(self, nodes: Sequence[Node], width: int, now: float) -> list[Line]:
        """The axis, and a row for each of these nodes."""
        label = min(self._widest, width // 4)
        track = max(width - label - _WATCH - 5, 4)
        start = now if self._start is None else self._start
        length = max(1.0, self._ended - start, (now - start) * self._open)
        ends = (
            [span(local(start, "%m-%d %H:%M:%S"), "muted")],
            [span(f"+{elapsed(length)}", "muted")],
        )
        axis = [span(" " * (label + 3)), *spread(*ends, track)]
        lines = [[span("No node has a start time.", "muted")] if self._start is None else axis]
        for node in nodes:
            bar, watch, tone = span(node.state, "muted"), "", tone_of(node.state)
            if node.started_at is not None:
                first = min(round((node.started_at - start) / length * track), track - 1)
                last = round((_end(node, now) - start) / length * track)
                glyph = "█" if node.state in FINISHED else "▒"
                bar = span(" " * first + glyph * max(last - first, 1), tone)
                watch = stopwatch(node, now)
            name = pad(span(one_line(node.label or node.id)), label)
            clock = pad(span(watch, "muted"), _WATCH + 1, right=True)
            row = [span(f"{icon(node.state)} ", tone), name, span(" "), pad(bar, track), clock]
            lines.append(fit(row, width))
        return lines
