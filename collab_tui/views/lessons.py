"""The Lessons and Rules views: what agents keep getting wrong, and what they are told about it."""

from collections import Counter
from typing import Any

from collab_tui.model.blocks import Block, Cell, fields, prose, when
from collab_tui.model.records import Detail, Lesson
from collab_tui.views.lines import Line, Span, span, wrap
from collab_tui.views.view import Column, Row, View, age_span
from collab_tui.workspace.workspace import Workspace

_STATUSES = {
    "active": Span("● active", "warn"),
    "resolved": Span("✓ resolved", "good"),
    "muted": Span("⊘ muted", "muted"),
}


class Lessons(View):
    title = "Lessons"
    action = kind = "lessons"
    loads_detail = True
    columns = (
        Column(
            "status", 10, lambda row: _STATUSES.get(row.record.status) or span(row.record.status)
        ),
        Column("lesson", 18, lambda row: span(row.record.title), stretch=1),
        Column("category", 8, lambda row: span(row.record.category, "muted"), drop=2),
        Column(
            "sev",
            3,
            lambda row: span(str(row.record.severity)),
            lambda row: -row.record.severity,
            drop=3,
            right=True,
        ),
        Column(
            "times",
            5,
            lambda row: span(str(row.record.occurrences)),
            lambda row: -row.record.occurrences,
            right=True,
        ),
        Column(
            "last",
            7,
            lambda row: age_span(row, row.record.last_at),
            lambda row: -(row.record.last_at or 0),
            drop=1,
            right=True,
        ),
    )

    def summary(self, workspace: Workspace, width: int) -> list[Line]:
        counts = Counter(lesson.status for lesson in self.records(workspace.report).values())
        text = ", ".join(f"{count} {status}" for status, count in sorted(counts.items()))
        return wrap(span(f"{text} · filter by status: category: project:", "muted"), width)

    def order(self, row: Row) -> Any:
        return row.record.rank

    def searchable(self, row: Row) -> str:
        it: Lesson = row.record
        projects = (f"project:{each} project:{each.rpartition('/')[2]}" for each in it.projects)
        return " ".join(
            [
                it.title,
                it.advice,
                it.symptom,
                it.family,
                f"status:{it.status} category:{it.category}",
                *projects,
            ]
        )

    def name(self, row: Row) -> str:
        return str(row.record.title)

    def describe(self, row: Row, detail: Detail | None) -> list[Block]:
        it: Lesson = row.record
        facts = fields(
            "",
            ("family", it.family or Cell("not known", "muted")),
            ("projects", ", ".join("all" if each == "*" else each for each in it.projects)),
            ("first seen", when(it.first_at)),
            ("last seen", when(it.last_at)),
            ("command", it.example),
            ("id", Cell(it.id, "muted")),
        )
        return [
            prose("Advice", it.advice),
            prose("Symptom", it.symptom),
            facts,
            *(detail.blocks if detail else ()),
        ]


class Rules(View):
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
