"""A run's graph as a picture, and walking about in it."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import groupby, pairwise

from rich.cells import cached_cell_len, cell_len

from collab_tui.model import graph
from collab_tui.model.header import icon
from collab_tui.model.records import Node
from collab_tui.model.text import one_line, truncate
from collab_tui.views.graph_layout import GraphLayout, Point
from collab_tui.views.lines import Line, Span, tone_of

NODE_LIMIT = 150
EDGE_LIMIT = 500
FOLDED = "\0folded"
_GAP = Span(" ", "muted")
_HEAVY = {"─": "━", "│": "┃"}


class CannotDraw(Exception):
    """Why a graph is shown as a list."""


def folded(nodes: Sequence[Node]) -> list[Node]:
    """The graph with its finished beginning as one node."""
    unfinished = [node.id for node in nodes if node.state != "completed"]
    kept = graph.descendants(graph.dependents(nodes), unfinished).union(unfinished)
    hidden = {node.id for node in nodes} - kept
    if len(hidden) < 2:
        return list(nodes)
    return [
        Node(FOLDED, "completed", label=f"{len(hidden)} done"),
        *(
            node._replace(
                depends_on=tuple(
                    dict.fromkeys(FOLDED if d in hidden else d for d in node.depends_on)
                )
            )
            for node in nodes
            if node.id in kept
        ),
    ]


@lru_cache(maxsize=32)
def _wiring(shape: tuple[tuple[str, tuple[str, ...], int], ...]) -> GraphLayout:
    nodes = [Node(name, "", needs) for name, needs, _ in shape]
    waves = graph.waves(nodes)
    if sum(map(len, waves)) < len(nodes):
        raise CannotDraw("its dependencies form a cycle")
    return GraphLayout(waves, graph.dependents(nodes), {name: width for name, _, width in shape})


class GraphDrawing:
    """Raises NoPicture."""

    def __init__(
        self, nodes: Sequence[Node], critical_path: Sequence[str], label_width: int = 20
    ) -> None:
        self.nodes = {node.id: node for node in nodes}
        if not nodes:
            raise CannotDraw("it has no nodes")
        if len(nodes) > NODE_LIMIT or sum(len(node.depends_on) for node in nodes) > EDGE_LIMIT:
            raise CannotDraw(f"it has over {NODE_LIMIT} nodes or {EDGE_LIMIT} edges")
        self._critical = critical_path
        self._drawn: tuple[object, list[Line]] = None, []
        self._labels = {
            name: truncate(one_line(node.label) or one_line(name) or "?", label_width)
            + "*" * (name in critical_path)
            for name, node in self.nodes.items()
        }
        self._widths = {name: cell_len(label) + 2 for name, label in self._labels.items()}
        self.wiring = _wiring(
            tuple((name, n.depends_on, self._widths[name]) for name, n in self.nodes.items())
        )
        self.places = self.wiring.places
        self.width = max(x + self._widths[name] for name, (x, _) in self.places.items())
        self.height = max(y for _, y in (*self.places.values(), *self.wiring.cells)) + 1

    def step(self, name: str, direction: str) -> str:
        """The node that lies that way: along an edge if there is one, else the nearest."""
        x, y = self.places[name]

        def distance(other: str) -> tuple[bool, int, int]:
            joined = other in self.nodes[name].depends_on or name in self.nodes[other].depends_on
            return not joined, abs(self.places[other][0] - x), abs(self.places[other][1] - y)

        that_way = [
            other
            for other, (ox, oy) in self.places.items()
            if {
                "left": ox < x,
                "right": ox > x,
                "up": ox == x and oy < y,
                "down": ox == x and oy > y,
            }[direction]
        ]
        return min(that_way, key=distance, default=name)

    def corner(self, name: str, before: Point, width: int, height: int) -> Point:
        """The top left of a view that shows this node, moved no further than it must be."""
        x, y = self.places[name]
        margin = max(min((width - self._widths[name]) // 2, 12), 0)
        left = min(
            max(before[0], x + self._widths[name] + margin - width), x - margin, self.width - width
        )
        return max(left, 0), max(min(max(before[1], y + 1 - height), y, self.height - height), 0)

    def lines(
        self, width: int, height: int, corner: Point = (0, 0), selected: str = ""
    ) -> list[Line]:
        if (view := (width, height, corner, selected)) != self._drawn[0]:
            cells, (left, top) = self._cells | self._highlight(selected), corner
            rows = range(top, min(top + height, self.height))
            self._drawn = view, [_row(cells, y, left, left + width) for y in rows]
        return self._drawn[1]

    @cached_property
    def _cells(self) -> dict[Point, Span]:
        cells = {point: Span(glyph, "muted") for point, glyph in self.wiring.cells.items()}
        for edge in pairwise(self._critical):
            for point in self.wiring.path(*edge):
                cells[point] = Span(_HEAVY.get(glyph := self.wiring.cells[point], glyph), "plain")
        for name, (x, y) in self.places.items():
            state, link = self.nodes[name].state, ("pick", name)
            cells[x, y] = Span(icon(state), tone_of(state), link)
            tone = "strong" if state == "running" else "plain"
            cells[x + 2, y] = Span(self._labels[name], tone, link)
        return cells

    def _highlight(self, selected: str) -> dict[Point, Span]:
        if selected not in self.places:
            return {}
        edges = [(needed, selected) for needed in self.nodes[selected].depends_on]
        edges += [(selected, n.id) for n in self.nodes.values() if selected in n.depends_on]
        x, y = self.places[selected]
        tones = {point: "key" for edge in edges for point in self.wiring.path(*edge)}
        tones[x + 2, y] = "chosen"
        return {point: self._cells[point]._replace(tone=tone) for point, tone in tones.items()}


def _row(cells: dict[Point, Span], y: int, left: int, right: int) -> Line:
    parts, x = [], left
    while x < right:
        part = cells.get((x, y), _GAP)
        size = 1 if part is _GAP else cached_cell_len(part.text)
        if size > right - x:
            part = part._replace(text=truncate(part.text, right - x))
        parts.append(part)
        x += size or 1
    runs = groupby(parts, key=lambda part: part[1:])
    return [Span("".join(part.text for part in run), *style) for style, run in runs]
