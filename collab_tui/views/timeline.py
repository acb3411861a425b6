"""Draws when each of a run's nodes ran, as bars on a time axis."""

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

_STOPWATCH_WIDTH = 12
_ICON_WIDTH = 2
"""An icon and the space after it."""
_MIN_TRACK_WIDTH = 4


def _end_of(node: Node, now: float) -> float:
    """When a node's bar ends. That of an unfinished node reaches the present."""
    if node.state not in FINISHED:
        return now
    return node.completed_at or node.started_at or now


class Timeline:
    """The time axis of a whole run, on which any of its nodes can be drawn as bars."""

    def __init__(self, nodes: Sequence[Node]) -> None:
        by_start = sorted(nodes, key=lambda node: node.started_at or math.inf)
        self.order = [node.id for node in by_start]
        started = [node for node in nodes if node.started_at is not None]
        finished = [node for node in started if node.state in FINISHED]
        self._first_start = min((node.started_at or 0 for node in started), default=None)
        self._last_end = max((_end_of(node, now=0) for node in finished), default=0)
        self._is_running = len(finished) < len(started)
        self._widest_label = max((cell_len(_label(node)) for node in nodes), default=0)

    def lines(self, nodes: Sequence[Node], width: int, now: float) -> list[Line]:
        """The axis, and a row for each of these nodes."""
        label_width = min(self._widest_label, width // 4)
        indent = _ICON_WIDTH + label_width + 1
        track_width = max(width - indent - _STOPWATCH_WIDTH - 1, _MIN_TRACK_WIDTH)
        start = now if self._first_start is None else self._first_start
        end = max(self._last_end, now) if self._is_running else self._last_end
        duration = max(end - start, 1.0)

        def column_of(at: float) -> int:
            return round((at - start) / duration * track_width)

        if self._first_start is None:
            lines = [[span("No node has a start time.", "muted")]]
        else:
            left = span(local(start, "%m-%d %H:%M:%S"), "muted")
            right = span(f"+{elapsed(duration)}", "muted")
            lines = [[span(" " * indent), *spread([left], [right], track_width)]]
        for node in nodes:
            tone = tone_of(node.state)
            if node.started_at is None:
                bar, time_taken = span(node.state, "muted"), ""
            else:
                first = min(column_of(node.started_at), track_width - 1)
                length = max(column_of(_end_of(node, now)) - first, 1)
                glyph = "█" if node.state in FINISHED else "▒"
                bar, time_taken = span(" " * first + glyph * length, tone), stopwatch(node, now)
            row = [
                span(f"{icon(node.state)} ", tone),
                pad(span(_label(node)), label_width),
                span(" "),
                pad(bar, track_width),
                pad(span(time_taken, "muted"), _STOPWATCH_WIDTH, right=True),
            ]
            lines.append(fit(row, width))
        return lines


def _label(node: Node) -> str:
    return one_line(node.label or node.id)
