"""The Rules view: the lines that agents are told about their lessons."""

from typing import Any

from collab_tui.model.blocks import Block, fields, prose
from collab_tui.model.records import Detail
from collab_tui.views.lines import span
from collab_tui.views.view import Column, Row, View


class Rules(View):
    id = "Rules"
    title = "Rules"
    action = kind = "rules"
    columns = (
        Column("family", 19, lambda row: span(row.record.family, "muted"), drop=1),
        Column("rule card", 20, lambda row: span(row.record.line), stretch=1),
    )

    def order(self, row: Row) -> Any:
        return row.record.rank

    def name(self, row: Row) -> str:
        return "Rule card"

    def describe(self, row: Row, detail: Detail | None) -> list[Block]:
        lesson = row.report.tables["lessons"].get(row.record.lesson)
        return [
            prose("", row.record.line),
            fields("", ("lesson", lesson.title if lesson else row.record.lesson)),
        ]
