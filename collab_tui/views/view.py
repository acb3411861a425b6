"""What a view must say about its rows. One list widget shows them all."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from collab_tui.model.blocks import Block
from collab_tui.model.records import Command, Detail, Key
from collab_tui.model.report import Report
from collab_tui.model.verdict import JudgedClaim
from collab_tui.views.blocks import GAP, joined
from collab_tui.views.lines import Line, Span, fit, pad, span, width_of, wrap
from collab_tui.wording.durations import age
from collab_tui.workspace.workspace import Workspace

UNBOUNDED = 10_000
_WIDEST_TABLE = 130


class Row(NamedTuple):
    workspace: Workspace
    key: Key
    record: Any

    @property
    def report(self) -> Report:
        return self.workspace.report

    @property
    def stale_note(self) -> str:
        since = self.report.stale.get(self.key)
        return "" if since is None else f"last good data, {age(self.workspace.clock() - since)} old"


class Column(NamedTuple):
    """A column is at least `width` cells. Spare cells go to columns by their `stretch`.

    On a narrow screen, the columns with the highest `drop` are left out first.
    """

    title: str
    width: int
    cell: Callable[[Row], Span]
    sort: Callable[[Row], Any] | None = None
    stretch: int = 0
    drop: int = 0
    right: bool = False


class View(ABC):
    title: str
    action: str
    """The name of the key binding that shows it."""
    kind: str
    columns: tuple[Column, ...] = ()
    empty = "Nothing here."
    has_pane = True
    loads_detail = False
    in_status = True
    """Whether `status` prints its rows, and not only its summary."""

    def records(self, report: Report) -> Mapping[str, Any]:
        return report.tables[self.kind]

    def count(self, report: Report) -> int | None:
        """The number to show beside the title, if one says anything."""
        return len(self.records(report))

    def summary(self, workspace: Workspace, width: int) -> list[Line]:
        """Lines above the rows."""
        return []

    def sorts(self) -> dict[str, Callable[[Row], Any]]:
        """The orders that the operator can choose, besides the view's own."""
        return {
            column.title: column.sort
            or (lambda row, column=column: column.cell(row).text.casefold())  # type: ignore[misc]
            for column in self.columns
            if column.title
        }

    def order(self, row: Row) -> Any:
        return 0

    def searchable(self, row: Row) -> str:
        return " ".join(column.cell(row).text for column in self.columns)

    def heading(self, width: int) -> list[Line]:
        cells = [
            pad(span(column.title, "muted", ("sort_by", column.title)), size, column.right)
            for column, size in _layout(self, width)
        ]
        return [fit(joined(cells), width)] if cells else []

    def lines(self, row: Row, width: int, now: float) -> list[Line]:
        cells = (pad(column.cell(row), size, column.right) for column, size in _layout(self, width))
        return noted(fit(joined(cells), width), [*self.notes(row), row.stale_note], width)

    def notes(self, row: Row) -> list[str]:
        return []

    def printed(self, row: Row, now: float) -> list[Line]:
        """A row for `status`, where nothing need be cut."""
        if not self.columns:
            return self.lines(row, UNBOUNDED, now)
        cells = [(column.cell(row), column) for column in self.columns]
        line = joined(pad(cell, max(width_of([cell]), c.width), c.right) for cell, c in cells)
        return noted(line, [*self.notes(row), row.stale_note], UNBOUNDED)

    def name(self, row: Row) -> str:
        return row.key[1]

    @abstractmethod
    def describe(self, row: Row, detail: Detail | None) -> list[Block]:
        """A row's details. `detail` is None while it loads."""

    def illustration(self, row: Row, detail: Detail | None, width: int) -> list[Line]:
        """A drawing below the details."""
        return []

    def identifier(self, row: Row) -> str:
        return row.key[1]

    def holder(self, row: Row) -> JudgedClaim | None:
        """What the release key would release."""
        return None

    def commands(self, row: Row) -> tuple[Command, ...]:
        return ()


@lru_cache(maxsize=64)
def _layout(view: View, width: int) -> list[tuple[Column, int]]:
    """The columns that fit, each with its width."""

    def spare(columns: list[Column]) -> int:
        return min(width, _WIDEST_TABLE) - sum(c.width + len(GAP) for c in columns) + len(GAP)

    shown = list(view.columns)
    while spare(shown) < 0 and any(column.drop for column in shown):
        shown.remove(max(shown, key=lambda column: column.drop))
    share = spare(shown) / (sum(column.stretch for column in shown) or 1)
    return [(c, max(c.width + int(share * c.stretch // 1), 4 * bool(c.stretch))) for c in shown]


def noted(line: Line, notes: list[str], width: int) -> list[Line]:
    """Put notes beside a line, or below it if they do not fit: a note is never cut away."""
    text = "; ".join(filter(None, notes))
    if not text:
        return [line]
    note = span(f"! {text}", "warn")
    if width_of([*line, note]) + 3 <= width:
        return [[*line, span("   "), note]]
    return [line, *([span("  "), *part] for part in wrap(note, width - 2))]


def age_span(row: Row, at: float | None) -> Span:
    return span("?" if at is None else age(row.workspace.clock() - at), "muted")
