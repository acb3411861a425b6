"""A run's node rows, in the order and the words of the OmO engine."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice

from rich.cells import cell_len

from collab_tui.model.header import icon
from collab_tui.model.records import FINISHED, Node
from collab_tui.model.text import one_line, truncate
from collab_tui.views.lines import Line, Span, fit, span, tone_of, width_of
from collab_tui.wording.durations import elapsed

SHOWN = 12
MAX_WIDTH = 220
_GROUPS = {"running": 0, "failed": 2, "completed": 3, "skipped": 4, "cancelled": 4}


def ordered(nodes: Sequence[Node]) -> Iterator[Node]:
    """Lazily, since a row needs only the first few of what may be thousands."""
    yield from sorted(
        [node for node in nodes if node.state == "running"],
        key=lambda node: node.started_at or math.inf,
    )
    for group in range(1, 5):
        yield from sorted(
            [node for node in nodes if _GROUPS.get(node.state, 1) == group],
            key=lambda node: -(node.completed_at or node.started_at or 0),
        )


_foremost_of: dict[int, tuple[Sequence[Node], list[Node]]] = {}


def visible_nodes(nodes: Sequence[Node]) -> list[Node]:
    """The nodes that get a row. Kept by identity, since even hashing thousands would slow a key."""
    if id(nodes) not in _foremost_of:
        if len(_foremost_of) >= 64:
            _foremost_of.clear()
        limit = max(SHOWN, [node.state for node in nodes].count("running"))
        _foremost_of[id(nodes)] = nodes, list(islice(ordered(nodes), limit))
    return _foremost_of[id(nodes)][1]


def node_rows(shown: Sequence[Node], total: int, width: int, now: float) -> list[Line]:
    rows = [node_row(node, width, now) for node in shown]
    if total > len(shown):
        rows.append([span(f"  +{total - len(shown)} more", "muted")])
    return rows


def stopwatch(node: Node, now: float) -> str:
    if node.started_at is None:
        waiting = node.created_at is not None and node.state not in FINISHED
        return f"waiting {elapsed(now - (node.created_at or now))}" if waiting else ""
    end = node.completed_at if node.state in FINISHED else now
    return "" if end is None else elapsed(end - node.started_at)


def node_row(node: Node, width: int, now: float) -> Line:
    watch, width = stopwatch(node, now), min(width, MAX_WIDTH)
    start, about, fits = _before_stopwatch(node, width, len(watch))
    line = [*start, Span(about + watch, "muted")]
    return line if fits else fit(line, width)


@lru_cache(maxsize=512)
def _before_stopwatch(node: Node, width: int, digits: int) -> tuple[Line, str, bool]:
    """All of a row that stays the same as its clock ticks, and whether the whole row fits."""
    label = truncate(one_line(node.label) or one_line(node.id), 32)
    route = one_line(node.route)
    note = one_line(node.note) if width >= 60 and node.state not in FINISHED else ""
    attempts = f"x{node.attempt}" if node.attempt > 1 else ""
    whole = [label, route, attempts, note, "0" * digits]
    if cell_len(" · ".join(filter(None, whole))) + 4 > width:
        whole = _shortened(whole, width - 4)
    rest = span("".join([f" · {part}" for part in whole[1:] if part]))
    start = [span("  "), span(f"{icon(node.state)} ", tone_of(node.state)), span(whole[0])]
    return start, rest.text.removesuffix(whole[-1]), width_of([*start, rest]) <= width


def _shortened(parts: list[str], width: int) -> list[str]:
    """Label, route and note get 16, 12 and 8 cells; spare ones go to them in the reverse order."""
    label, route, attempts, note, watch = parts
    least = [truncate(label, 16), truncate(route, 12), attempts, truncate(note, 8), watch]
    spare = max(width - cell_len(" · ".join(filter(None, least))), 0)
    for index, whole, floor in ((3, note, 8), (1, route, 12), (0, label, 16)):
        longer = truncate(whole, floor + spare)
        spare -= cell_len(longer) - cell_len(least[index])
        least[index] = longer
    return least
