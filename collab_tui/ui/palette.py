"""The command palette: any workspace, view, run, claim, session or action, by a few letters."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from collab_tui.keys import GROUPS
from collab_tui.model.text import scrub
from collab_tui.ui import typed
from collab_tui.ui.canvas import Canvas
from collab_tui.ui.dialog import Dialog
from collab_tui.views.lines import Line, fit, pad, span, spread

if TYPE_CHECKING:
    from collab_tui.ui.board import Board

_SHOWN = 12
_KEPT = 200


class _Entry(NamedTuple):
    kind: str
    name: str
    place: str
    hidden: str
    go: Callable[[], None]


def _entries(board: "Board") -> Iterator[_Entry]:
    workspaces, keymap = board.overview.workspaces, board.dashboard.settings.keymap
    for each in workspaces:
        yield _Entry("workspace", each.target.name, "", "", partial(board.jump, each))
    for view in board.tab.views:
        yield _Entry("view", view.title, board.tab.name, "", partial(board.do_show, view))
    for action, _, does in (*GROUPS["Act"], *GROUPS["Find"], *GROUPS["Other"]):
        yield _Entry("action", does, keymap.label(action), "", partial(board.act, action))
    for each in workspaces:
        report, place = each.report, each.target.name
        named = {
            "claims": (
                (name, holder.claim.subject) for name, holder in report.claims_shown.items()
            ),
            "runs": ((name, run.name) for name, run in report.runs.items()),
            "sessions": (
                (name, session.title) for name, session in report.tables["sessions"].items()
            ),
        }
        for kind, records in named.items():
            for name, title in records:
                yield _Entry(
                    kind[:-1], title or name, place, name, partial(board.jump, each, (kind, name))
                )


class Palette(Dialog):
    def __init__(self, board: "Board") -> None:
        super().__init__()
        self._board = board
        self._index: list[tuple[str, _Entry]] = []
        self._found = list(islice(_entries(board), _KEPT))
        self._query, self._at = "", 0
        self.canvases = [Canvas(self._draw, "dialog")]

    def _search(self, query: str) -> None:
        self._index = self._index or [
            (scrub(" ".join(e[:4])).casefold(), e) for e in _entries(self._board)
        ]
        pool, wanted = self._index, query.casefold().strip()
        for word in wanted.split():
            pool = [item for item in pool if word in item[0]]
        # Names that hold the words come before entries that match only by id or kind.
        ranked = sorted(
            (entry for _, entry in pool),
            key=lambda e: (
                e.name.casefold() != wanted,
                not e.name.casefold().startswith(wanted),
                wanted not in e.name.casefold(),
            ),
        )
        self._query, self._found, self._at = query, ranked[:_KEPT], 0

    def _draw(self, width: int, height: int) -> list[Line]:
        self.canvases[0].entitle("Find", "enter goes there, esc cancels")
        room = max(min(height - 1, _SHOWN), 1)
        lines = [fit([span("› ", "key"), span(self._query[-width // 2 :] + "▏", "strong")], width)]
        first = max(self._at + 1 - room, 0)
        for n, entry in enumerate(self._found[first : first + room], first):
            bar = (
                span("▌", "cursor", ("pick", n))
                if n == self._at
                else span(" ", "plain", ("pick", n))
            )
            left = [bar, pad(span(entry.kind, "muted"), 10), span(entry.name)]
            lines.append(spread(left, [span(entry.place, "muted")], width))
        lines += [] if self._found else [[span("Nothing matches.", "muted")]]
        return lines + [[]] * (room + 1 - len(lines))

    def press(self, key: str) -> None:
        if (query := typed.edited(self._query, key)) is not None:
            self._search(query)
        elif key == "enter" and self._found:
            self.do_pick(self._at)
        else:
            super().press(key)

    def paste(self, text: str) -> None:
        self._search(typed.pasted(self._query, text))

    def do_down(self, step: int = 1) -> None:
        self._at = (self._at + step) % max(len(self._found), 1)

    def do_up(self) -> None:
        self.do_down(-1)

    def do_pick(self, index: int) -> None:
        self.close()
        self._found[index].go()
