"""Lays a dependency graph out on a grid of cells: waves as columns, joined by wires.

Between two columns, each wire runs right to a vertical track, along it, and right again.
Sources with the same targets share a track. A wire that skips a wave has a row of its own there.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

Point = tuple[int, int]
LEFT, RIGHT, UP, DOWN = 1, 2, 4, 8
_GLYPHS = " ───│╯╰┴│╮╭┬│┤├┼"
CROSSING = "│"
JOIN = "▸"
"""Where a track feeds a passing wire. A plain junction would let the wire feed the track too."""

_Feeds = dict[str, tuple[str, ...]]
"""For each row in a column, by its node's id, the rows that it leads to in the next."""


class _Hop(NamedTuple):
    start: Point
    track: int
    end: Point


class GraphLayout:
    def __init__(
        self,
        waves: Sequence[Sequence[str]],
        after: Mapping[str, Sequence[str]],
        widths: Mapping[str, int],
    ) -> None:
        self.places: dict[str, Point] = {}
        self.cells: dict[Point, str] = {}
        self._wave = {name: index for index, wave in enumerate(waves) for name in wave}
        self._hops: dict[tuple[int, str, str], _Hop] = {}
        rows, x = {name: row for row, name in enumerate(waves[0])}, 0
        for index, wave in enumerate(waves):
            self.places |= {name: (x, rows[name]) for name in wave}
            if index + 1 == len(waves):
                break
            feeds = {name: self._onward(name, after, index + 1) for name in rows}
            feeds = {name: targets for name, targets in feeds.items() if targets}
            starts = {
                name: (x + widths[name] + 1 if name in wave else x - 1, rows[name])
                for name in feeds
            }
            channel = x + max(widths[name] for name in wave) + 2
            ends, tracks = _arrange(feeds, rows)
            x = channel + 2 * len(tracks) + 1
            self._wire(
                index,
                feeds,
                starts,
                {t: channel + 2 * n for n, t in enumerate(tracks)},
                ends,
                x - 2,
            )
            rows = ends

    def _onward(self, name: str, after: Mapping[str, Sequence[str]], wave: int) -> tuple[str, ...]:
        """Its dependents in that wave, and itself if it has later ones."""
        waves = {child: self._wave[child] for child in after.get(name, ())}
        passing = [name] if any(later > wave for later in waves.values()) else []
        return (*(child for child, its in waves.items() if its == wave), *passing)

    def _wire(
        self,
        index: int,
        feeds: _Feeds,
        starts: dict[str, Point],
        tracks: dict[tuple[str, ...], int],
        ends: dict[str, int],
        last: int,
    ) -> None:
        arms: dict[Point, int] = defaultdict(int)
        inlets, outlets = set(), set()
        for name, targets in feeds.items():
            (x, row), track = starts[name], tracks[targets]
            inlets.add((track, row))
            _across(arms, x, track, row)
            arms[x, row] |= LEFT
            for target in targets:
                self._hops[index, name, target] = _Hop((x, row), track, (last, ends[target]))
                outlets.add((track, ends[target]))
                _across(arms, track, last, ends[target])
                arms[last, ends[target]] |= RIGHT
                for y in range(min(row, ends[target]), max(row, ends[target])):
                    arms[track, y] |= DOWN
                    arms[track, y + 1] |= UP
        for point, found in arms.items():
            glyph = _GLYPHS[found]
            if point not in inlets and found & LEFT and found & (UP | DOWN):
                glyph = JOIN if point in outlets else CROSSING
            self.cells[point] = glyph

    def path(self, source: str, target: str) -> Iterator[Point]:
        """The cells of one edge; none if there is no such edge."""
        first, last = self._wave.get(source, 0), self._wave.get(target, 0)
        if (last - 1, source, target) not in self._hops or first >= last:
            return
        for index in range(first, last):
            (x, y), track, (end, row) = self._hops[
                index, source, target if index == last - 1 else source
            ]
            yield from ((each, y) for each in range(x, track))
            yield from ((track, each) for each in range(min(y, row), max(y, row) + 1))
            yield from ((each, row) for each in range(track + 1, end + 1))


def _across(arms: dict[Point, int], start: int, end: int, y: int) -> None:
    for x in range(start, end):
        arms[x, y] |= RIGHT
        arms[x + 1, y] |= LEFT


def _arrange(feeds: _Feeds, rows: dict[str, int]) -> tuple[dict[str, int], list[tuple[str, ...]]]:
    """The next column's rows, and the tracks from left to right."""
    sources = defaultdict(list)
    for name, targets in feeds.items():
        for target in targets:
            sources[target].append(name)
    wanted = {
        target: sum(rows[name] for name in names) / len(names) for target, names in sources.items()
    }
    leaving = {rows[name]: targets for name, targets in feeds.items()}
    avoided: set[int] = set()
    while True:
        ends = _spread(wanted, avoided)
        # Where one wire leaves and another arrives on a row, the first must turn off earlier.
        before: dict[tuple[str, ...], set[tuple[str, ...]]] = {
            leaving[row]: set() for row in sorted(leaving)
        }
        for target, row in ends.items():
            for name in sources[target] if row in leaving else ():
                before[feeds[name]] |= {leaving[row]} - {feeds[name]}
        try:
            order = TopologicalSorter({track: sorted(needs) for track, needs in before.items()})
            return ends, list(order.static_order())
        except CycleError as error:
            avoided |= {row for row, track in leaving.items() if track in error.args[1]}


def _spread(wanted: dict[str, float], avoided: set[int]) -> dict[str, int]:
    """Distinct rows in the wanted order, drawn towards the top so that the picture does not sag."""
    rows, row = {}, -1
    for position, name in enumerate(sorted(wanted, key=wanted.__getitem__)):
        row = max(row + 1, min(int(wanted[name]), position + 2))
        while row in avoided:
            row += 1
        rows[name] = row
    return rows
