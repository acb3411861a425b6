"""Views made of panels: whatever only one source has."""

from collections.abc import Callable, Mapping
from typing import Any

from collab_tui.model.attention import AttentionItem
from collab_tui.model.blocks import Block, Cell, fields, prose
from collab_tui.model.records import Command, Detail, Panel
from collab_tui.model.report import Report
from collab_tui.system.shell import command_line
from collab_tui.views.blocks import document
from collab_tui.views.lines import Line, fit, span
from collab_tui.views.view import UNBOUNDED, Row, View, noted
from collab_tui.workspace.workspace import Workspace

PREVIEW = 12


def headline(panel: Panel) -> Line:
    return [span(panel.title, "strong"), span(f"  {panel.summary}", panel.tone)]


def command_block(commands: tuple[Command, ...]) -> Block:
    return fields("", *((each.label, command_line(each.words)) for each in commands if each.words))


class Panels(View):
    kind = "panels"
    action = ""
    has_pane = False

    def __init__(self, title: str) -> None:
        self.title = title

    def records(self, report: Report) -> Mapping[str, Any]:
        return {name: panel for name, panel in report.panels.items() if panel.view == self.title}

    def count(self, report: Report) -> None:
        return None

    def sorts(self) -> dict[str, Callable[[Row], Any]]:
        return {}

    def order(self, row: Row) -> Any:
        return row.record.order

    def searchable(self, row: Row) -> str:
        cells = (cell.text for block in row.record.blocks for cells in block.rows for cell in cells)
        return " ".join([row.record.title, row.record.summary, *cells])

    def lines(self, row: Row, width: int, now: float, limit: int = PREVIEW) -> list[Line]:
        panel: Panel = row.record
        blocks = [
            b._replace(rows=b.rows[: limit + 1])
            for b in (*panel.blocks, command_block(panel.commands))
        ]
        body = document(blocks, width - 2, now)
        if len(body) > limit:
            body[limit - 1 :] = [[span("... open it for the rest", "muted")]]
        title = noted(fit(headline(panel), width), [row.stale_note], width)
        return [*title, *([span("  "), *line] for line in body), []]

    def printed(self, row: Row, now: float) -> list[Line]:
        return self.lines(row, 200, now, UNBOUNDED)[:-1]

    def name(self, row: Row) -> str:
        return str(row.record.title)

    def describe(self, row: Row, detail: Detail | None) -> list[Block]:
        panel: Panel = row.record
        summary = prose("", Cell(panel.summary, panel.tone) if panel.summary else "")
        return [summary, *panel.blocks, command_block(panel.commands)]

    def commands(self, row: Row) -> tuple[Command, ...]:
        return tuple(row.record.commands)


def footnotes(report: Report, view: View) -> list[Panel]:
    """A panel that names a shared view shows below that view's list."""
    found = [] if isinstance(view, Panels) else Panels(view.title).records(report).values()
    return sorted(found, key=lambda panel: panel.order)


def file_to_edit(workspace: Workspace | None, row: Row | None) -> tuple[Panel | None, str]:
    """The panel whose file the edit key opens from this row, or else why there is none."""
    kind, name = row.key if row else ("", "")
    is_alert = row is not None and isinstance(row.record, AttentionItem)
    if row and is_alert:
        kind, name = row.record.kind, row.record.about
    if kind == "sessions":
        return None, "A session is answered in its own window, and not in a file."
    panels = workspace.report.panels if workspace else {}
    with_file = {key: each for key, each in panels.items() if each.editable or each.reply_heading}
    panel = with_file.get(name) if kind == "panels" else None
    if panel is None and not is_alert:
        panel = next(iter(with_file.values()), None)
    if panel and panel.editable:
        return panel, ""
    if workspace and workspace.target.is_remote:
        return None, "This workspace is on another machine, so its files must be edited there."
    if panel:
        return None, f"{panel.title} is a link or is known from a snapshot, so it is not opened."
    if is_alert:
        return None, "This item is not answered in a file."
    return None, "There is no file here that waits for a reply."


def footnote_lines(panels: list[Panel], width: int, now: float) -> list[Line]:
    lines = []
    for panel in panels:
        body = document([*panel.blocks, command_block(panel.commands[-4:])], width - 2, now)
        lines += [fit(headline(panel), width), *([span("  "), *line] for line in body)]
    return lines
