"""A view's rows in order, with the operator's filter, selection, marks and scroll position.

All of these follow a row's id and not its number. An update costs time only for what changed.
"""

from bisect import bisect_left, insort
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from collab_tui.model.records import Key
from collab_tui.views.view import Row, View
from collab_tui.workspace.workspace import Workspace

RowId = tuple[str, str]
"""A workspace's name and a record's id."""

_Entry = tuple[Any, RowId, Row]
"""A sort key, an id and a row, in that order, so that entries sort as plain tuples."""

FOLLOW_SECONDS = 60.0
"""For this long after the operator moves the cursor, the list scrolls to keep it in view."""
_ID_LETTERS = 4
"""A shorter word is not looked for in ids, since nearly every UUID would match."""


class Listing:
    def __init__(self, view: View, workspaces: Sequence[Workspace]) -> None:
        self.view = view
        self.filter = ""
        self.sorted_by = ""
        self.descending = False
        self.marks: set[RowId] = set()
        self.is_touched = False
        """Whether the operator has ever moved the cursor or scrolled."""
        self._sort_key: Callable[[Row], Any] = view.order
        self._entries: dict[RowId, _Entry] = {}
        self._search_texts: dict[RowId, str] = {}
        self._filter_words: list[str] = []
        self._all: list[_Entry] = []
        self._shown = self._all  # the very same list, while there is no filter
        self._selected: RowId | None = None
        self._top: RowId | None = None
        self._has_just_moved = False
        self._follow_until = 0.0
        self._cache: dict[object, int] = {}
        for workspace in workspaces:
            self.update(workspace, [(view.kind, name) for name in view.records(workspace.report)])

    def __len__(self) -> int:
        return len(self._shown)

    def __getitem__(self, index: int) -> Row:
        return self._entry_at(index)[2]

    def id_at(self, index: int) -> RowId:
        return self._entry_at(index)[1]

    @property
    def total(self) -> int:
        """How many rows there are without the filter."""
        return len(self._all)

    def cached(self, name: object, compute: Callable[[], int]) -> int:
        """A figure that is computed again only after the rows have changed."""
        if name not in self._cache:
            self._cache[name] = compute()
        return self._cache[name]

    # Rows

    def update(self, workspace: Workspace, keys: Iterable[Key], present: bool = True) -> None:
        """Take in changed rows. If the selected row goes, the one in its place is selected."""
        view, name = self.view, workspace.target.name
        records = view.records(workspace.report) if present else {}
        old_index, old_top = self.index, self.top
        added, has_top_changed = [], False
        for key in keys:
            row_id = name, key[1]
            has_top_changed = has_top_changed or row_id == self._top
            self._cache.clear()
            self._remove(row_id)
            if (record := records.get(key[1])) is None:
                self.marks.discard(row_id)
                continue
            row = Row(workspace, key, record)
            entry = self._entries[row_id] = self._sort_key(row), row_id, row
            added.append(entry)
        _insert(self._all, added)
        if self._filter_words:
            _insert(self._shown, self._matching(added))
        if self._selected is not None and self._index_of(self._selected) is None:
            self._set_selection(old_index)
        if has_top_changed:  # it may have moved far away, and the view must not go with it
            self.set_top(old_top)

    def _remove(self, row_id: RowId) -> None:
        if entry := self._entries.pop(row_id, None):
            self._search_texts.pop(row_id, None)
            for entries in (self._all, self._shown):
                if (index := _find(entries, entry)) is not None:
                    del entries[index]

    def sort(self, title: str, descending: bool) -> None:
        self.sorted_by, self.descending = title, descending
        self._sort_key = self.view.sorts().get(title, self.view.order)
        self._all = sorted((self._sort_key(row), row_id, row) for _, row_id, row in self._all)
        self._entries = {entry[1]: entry for entry in self._all}
        self.set_filter(self.filter)

    def set_filter(self, text: str) -> None:
        self.filter, self._filter_words = text, text.lower().split()
        self._shown = self._matching(self._all)
        self._cache.clear()
        self._top = None
        if self._index_of(self._selected) is None:
            self._set_selection(0)
        self.request_scroll_to_selection()

    def prepare_search(self, entries: list[_Entry] | None = None) -> None:
        """Build each row's search text now, so that the first keystroke is fast."""
        texts, searchable = self._search_texts, self.view.searchable
        for _, row_id, row in self._all if entries is None else entries:
            if row_id not in texts:
                texts[row_id] = searchable(row).lower()

    def _matching(self, entries: list[_Entry]) -> list[_Entry]:
        if self._filter_words:
            self.prepare_search(entries)
        texts = self._search_texts
        for word in self._filter_words:
            in_ids_too = len(word) >= _ID_LETTERS
            entries = [
                entry
                for entry in entries
                if word in texts[entry[1]] or (in_ids_too and word in entry[1][1].lower())
            ]
        return entries

    # The selection and the marks

    @property
    def index(self) -> int:
        """The index of the selected row."""
        return self._index_of(self._selected) or 0

    @property
    def selected(self) -> Row | None:
        return self[self.index] if self._shown else None

    def select(self, index: int) -> None:
        self._set_selection(index)
        self.request_scroll_to_selection()

    def reveal(self, row_id: RowId) -> None:
        """Select a row, and drop the filter if it hides that row."""
        if row_id in self._entries:
            if self._index_of(row_id) is None:
                self.set_filter("")
            self._selected = row_id
            self.request_scroll_to_selection()

    def pin_selection(self) -> None:
        """Until this is called, the selection is whichever row is first as rows arrive."""
        if self._selected is None:
            self.reset_selection()

    def reset_selection(self) -> None:
        self._set_selection(0)

    def _set_selection(self, index: int) -> None:
        self._selected = self.id_at(max(min(index, len(self) - 1), 0)) if self._shown else None

    def marked(self) -> list[Row]:
        """The marked rows that the filter shows."""
        shown = (mark for mark in self.marks if self._index_of(mark) is not None)
        return [entry[2] for entry in sorted(self._entries[mark] for mark in shown)]

    def toggle_mark(self) -> None:
        if self._shown:
            self.marks ^= {self.id_at(self.index)}

    def unmark_shown(self) -> None:
        self.marks = {mark for mark in self.marks if self._index_of(mark) is None}

    def mark_all(self) -> None:
        """Mark every row that the filter shows, or unmark them if they all are marked."""
        shown = {row_id for _, row_id, _ in self._shown}
        self.marks = self.marks - shown if shown <= self.marks else self.marks | shown

    # The scroll position

    @property
    def top(self) -> int:
        """The index of the first row in view."""
        return self._index_of(self._top) or 0

    def set_top(self, index: int) -> None:
        # At the very top no row is remembered, so that a new first row comes into view.
        self._top = self.id_at(min(index, len(self) - 1)) if index > 0 and self._shown else None

    def scroll_to(self, index: int) -> None:
        """Scroll as the mouse asks, even if that takes the selection out of view."""
        self.is_touched, self._has_just_moved, self._follow_until = True, False, 0.0
        self.set_top(index)

    def request_scroll_to_selection(self) -> None:
        """Have the next drawing scroll to the selection."""
        self.is_touched = self._has_just_moved = True

    def follows_selection(self, now: float) -> bool:
        """Whether to keep the selection in view. An unattended list never scrolls by itself."""
        if self._has_just_moved:
            self._has_just_moved, self._follow_until = False, now + FOLLOW_SECONDS
        return now < self._follow_until

    def _entry_at(self, index: int) -> _Entry:
        return self._shown[-1 - index if self.descending else index]

    def _index_of(self, row_id: RowId | None) -> int | None:
        entry = self._entries.get(row_id) if row_id else None
        index = None if entry is None else _find(self._shown, entry)
        return len(self) - 1 - index if index is not None and self.descending else index


def _find(entries: list[_Entry], entry: _Entry) -> int | None:
    index = bisect_left(entries, entry[:2])
    return index if index < len(entries) and entries[index] is entry else None


def _insert(entries: list[_Entry], added: list[_Entry]) -> None:
    if len(added) * 20 > len(entries):  # for many, one sort is quicker
        entries += added
        entries.sort()
    else:
        for entry in added:
            insort(entries, entry)
