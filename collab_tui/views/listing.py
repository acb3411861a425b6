"""A view's rows in order, with the operator's filter, selection, marks and scroll position.

All of these follow a row's identity, and an update costs what changed, not what there is.
"""

from bisect import bisect_left, insort
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from collab_tui.model.records import Key
from collab_tui.views.lines import Line, span
from collab_tui.views.view import Row, View
from collab_tui.workspace.workspace import Workspace

Identity = tuple[str, str]
"""A workspace's name and a record's id."""

_Entry = tuple[Any, Identity, Row]
GUTTER = 2
_ID_LETTERS = 4
"""A shorter word is not looked for in ids, since nearly every UUID would match."""


class Listing:
    def __init__(self, view: View, workspaces: Sequence[Workspace]) -> None:
        self.view = view
        self.filter = ""
        self.sorted_by = ""
        self.descending = False
        self.marks: set[Identity] = set()
        self._order: Callable[[Row], Any] = view.order
        self._entries: dict[Identity, _Entry] = {}
        self._texts: dict[Identity, str] = {}
        self._words: list[str] = []
        self._all: list[_Entry] = []
        self._shown = self._all  # the very same list, while there is no filter
        self._selected: Identity | None = None
        self._top: Identity | None = None
        self._visible = 1
        for workspace in workspaces:
            self.update(workspace, [(view.kind, name) for name in view.records(workspace.report)])

    def __len__(self) -> int:
        return len(self._shown)

    def __getitem__(self, index: int) -> Row:
        return self._entry(index)[2]

    @property
    def total(self) -> int:
        return len(self._all)

    @property
    def index(self) -> int:
        return self._index_of(self._selected) or 0

    @property
    def selected(self) -> Row | None:
        return self[self.index] if self._shown else None

    def marked(self) -> list[Row]:
        """The marked rows that the filter shows."""
        shown = (mark for mark in self.marks if self._index_of(mark) is not None)
        return [entry[2] for entry in sorted(self._entries[mark] for mark in shown)]

    def update(self, workspace: Workspace, keys: Iterable[Key], present: bool = True) -> None:
        """Take in changed rows. The selection stays on its row or, failing that, in its place."""
        view, name = self.view, workspace.target.name
        records = view.records(workspace.report) if present else {}
        position, top = self.index, self._index_of(self._top) or 0
        added = []
        for key in keys:
            identity = name, key[1]
            if old := self._entries.pop(identity, None):
                self._texts.pop(identity, None)
                _remove(self._all, old)
                if self._words:
                    _remove(self._shown, old)
            if (record := records.get(key[1])) is None:
                self.marks.discard(identity)
                continue
            row = Row(workspace, key, record)
            entry = self._entries[identity] = self._order(row), identity, row
            added.append(entry)
        _add(self._all, added)
        if self._words:
            _add(self._shown, self._matching(added))
        if self._selected is not None and self._index_of(self._selected) is None:
            self.select(position)
        if self._top is not None and self._index_of(self._top) is None:
            self._scroll_to(top)

    def pin(self) -> None:
        """Until it is pinned or moved, the selection is whichever row is first."""
        if self._selected is None:
            self.select(0)

    def select(self, index: int) -> None:
        self._selected = self._entry(max(min(index, len(self) - 1), 0))[1] if self._shown else None

    def reveal(self, identity: Identity) -> None:
        if identity in self._entries:
            if self._index_of(identity) is None:
                self.set_filter("")
            self._selected = identity

    def move(self, rows: int = 0, pages: int = 0) -> None:
        self.select(self.index + rows + pages * max(self._visible - 1, 1))

    def toggle_mark(self) -> None:
        if self._shown:
            self.marks ^= {self._entry(self.index)[1]}

    def mark_all(self) -> None:
        """Mark every row that the filter shows, or unmark them if they all are."""
        shown = {identity for _, identity, _ in self._shown}
        self.marks = self.marks - shown if shown <= self.marks else self.marks | shown

    def set_filter(self, text: str) -> None:
        self.filter, self._words = text, text.lower().split()
        self._shown = self._matching(self._all)
        self._top = None
        if self._index_of(self._selected) is None:
            self.select(0)

    def sort(self, title: str, descending: bool) -> None:
        self.sorted_by, self.descending = title, descending
        self._order = self.view.sorts().get(title, self.view.order)
        self._all = sorted((self._order(row), identity, row) for _, identity, row in self._all)
        self._entries = {entry[1]: entry for entry in self._all}
        self._shown = self._matching(self._all)
        self._top = None

    def window(self, width: int, height: int, now: float) -> list[Line]:
        """The visible lines, scrolled no more than it takes to show the selection."""
        drawn: dict[int, list[Line]] = {}

        def lines(index: int) -> list[Line]:
            if index not in drawn:
                drawn[index] = self.view.lines(self[index], width - GUTTER, now)
            return drawn[index]

        shown = [[span(" " * GUTTER), *line] for line in self.view.heading(width - GUTTER)]
        room = height - len(shown)
        if not self._shown or room < 1:
            return shown
        cursor = self.index
        wanted = min(self._index_of(self._top) or 0, cursor)
        top, used = cursor, len(lines(cursor))
        while top > wanted and used + len(lines(top - 1)) <= room:
            top -= 1
            used += len(lines(top))
        index = top
        while index < len(self) and len(shown) < height:
            shown += self._with_gutter(lines(index), index, index == cursor)
            index += 1
        while top > 0 and len(shown) + len(lines(top - 1)) <= height:  # no gap below the last row
            top -= 1
            shown[height - room : height - room] = self._with_gutter(lines(top), top, False)
        self._scroll_to(top)
        self._visible = index - top
        return shown[:height]

    def _with_gutter(self, lines: list[Line], index: int, selected: bool) -> list[Line]:
        identity = self._entry(index)[1]
        link = "pick", identity
        bar = "▌" if selected else " "
        return [
            [
                span(bar, "cursor" if selected and number == 0 else "key", link),
                span("*" if number == 0 and identity in self.marks else " ", "key"),
                *line,
            ]
            for number, line in enumerate(lines)
        ]

    def _scroll_to(self, index: int) -> None:
        # At the very top there is no anchor, so a new first row comes into view.
        self._top = self._entry(min(index, len(self) - 1))[1] if index > 0 and self._shown else None

    def _entry(self, index: int) -> _Entry:
        return self._shown[~index if self.descending else index]

    def _index_of(self, identity: Identity | None) -> int | None:
        entry = self._entries.get(identity) if identity else None
        at = None if entry is None else _find(self._shown, entry)
        return len(self) - 1 - at if at is not None and self.descending else at

    def prepare_search(self, entries: list[_Entry] | None = None) -> None:
        """Best done while the operator reaches for the first letter."""
        texts, searchable = self._texts, self.view.searchable
        for _, identity, row in self._all if entries is None else entries:
            if identity not in texts:
                texts[identity] = searchable(row).lower()

    def _matching(self, entries: list[_Entry]) -> list[_Entry]:
        texts = self._texts
        self.prepare_search(entries if self._words else [])
        for word in self._words:
            ids = len(word) >= _ID_LETTERS
            entries = [
                e for e in entries if word in texts[e[1]] or (ids and word in e[1][1].lower())
            ]
        return entries


def _find(entries: list[_Entry], entry: _Entry) -> int | None:
    at = bisect_left(entries, entry[:2])
    return at if at < len(entries) and entries[at] is entry else None


def _remove(entries: list[_Entry], entry: _Entry) -> None:
    if (at := _find(entries, entry)) is not None:
        del entries[at]


def _add(entries: list[_Entry], added: list[_Entry]) -> None:
    if len(added) * 20 > len(entries):
        entries += added
        entries.sort()
    else:
        for entry in added:
            insort(entries, entry)
