"""When each of a run's nodes ran."""

from collections.abc import Sequence

from rich.cells import cell_len

from collab_tui.model.header import icon
from collab_tui.model.records import FINISHED, Node
from collab_tui.model.text import clean
from collab_tui.model.times import elapsed, local
from collab_tui.views.lines import Line, fit, pad, span, spread, tone_of
from collab_tui.views.nodes import stopwatch

_WATCH = 11


def by_start(nodes: Sequence[Node]) -> list[Node]:
    return sorted(nodes, key=lambda node: node.started_at or float("inf"))


class Timeline:
    def __init__(self, nodes: Sequence[Node], width: int, now: float) -> None:
        self._now, self._width = now, width
        self._spans = {
            node.id: (
                node.started_at,
                (node.completed_at or node.started_at) if node.state in FINISHED else now,
            )
            for node in nodes
            if node.started_at is not None
        }
        self._start = min((start for start, _ in self._spans.values()), default=now)
        self._length = max([1.0, *(end - self._start for _, end in self._spans.values())])
        self._label = min(
            max([cell_len(clean(n.label or n.id)) for n in nodes], default=0), width // 4
        )
        self._track = max(width - self._label - _WATCH - 5, 4)

    def axis(self) -> Line:
        if not self._spans:
            return [span("No node has a start time.", "muted")]
        ends = (
            [span(local(self._start, "%m-%d %H:%M:%S"), "muted")],
            [span(f"+{elapsed(self._length)}", "muted")],
        )
        return [span(" " * (self._label + 3)), *spread(*ends, self._track)]

    def row(self, node: Node) -> Line:
        bar, watch = span(node.state, "muted"), ""
        if node.id in self._spans:
            first, last = (
                round((at - self._start) / self._length * self._track)
                for at in self._spans[node.id]
            )
            first = min(first, self._track - 1)
            glyph = "█" if node.state in FINISHED else "▒"
            bar, watch = (
                span(" " * first + glyph * max(last - first, 1), tone_of(node.state)),
                stopwatch(node, self._now),
            )
        name = pad(span(clean(node.label or node.id)), self._label)
        start = [span(f"{icon(node.state)} ", tone_of(node.state)), name, span(" ")]
        return fit(
            [*start, pad(bar, self._track), pad(span(watch, "muted"), _WATCH + 1, right=True)],
            self._width,
        )
