"""The Lessons view: what agents keep getting wrong."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from collab_tui.model.blocks import Block, Cell, fields, prose, when
from collab_tui.model.records import Alert, Detail, Key, Lesson
from collab_tui.model.report import Report, derived_from
from collab_tui.views.lines import Line, Span, span, wrap
from collab_tui.views.view import Column, Row, View, age_span
from collab_tui.wording.phrases import phrase
from collab_tui.workspace.workspace import Workspace

_STATUS_SPANS = {
    "active": Span("● active", "warn"),
    "resolved": Span("✓ resolved", "good"),
    "muted": Span("⊘ muted", "muted"),
}


@derived_from("alerts")
def _alerts_by_lesson(report: Report) -> dict[str, Alert]:
    """What the sources say about lessons, such as that one has come back. No other view has it."""
    alerts = report.tables["alerts"].values()
    return {alert.about: alert for alert in alerts if alert.kind == "lessons"}


class Lessons(View):
    id = "Lessons"
    title = "Lessons"
    action = kind = "lessons"
    loads_detail = True
    columns = (
        Column(
            "status",
            10,
            lambda row: _STATUS_SPANS.get(row.record.status) or span(row.record.status),
        ),
        Column("lesson", 18, lambda row: span(row.record.title), stretch=1),
        Column("category", 8, lambda row: span(row.record.category, "muted"), drop=2),
        Column(
            "sev",
            3,
            lambda row: span(str(row.record.severity)),
            sort=lambda row: -row.record.severity,
            drop=3,
            right=True,
        ),
        Column(
            "times",
            5,
            lambda row: span(str(row.record.occurrences)),
            sort=lambda row: -row.record.occurrences,
            right=True,
        ),
        Column(
            "last",
            7,
            lambda row: age_span(row, row.record.last_at),
            sort=lambda row: -(row.record.last_at or 0),
            drop=1,
            right=True,
        ),
    )

    def summary(self, workspace: Workspace, width: int) -> list[Line]:
        counts = Counter(lesson.status for lesson in self.records(workspace.report).values())
        text = ", ".join(f"{count} {status}" for status, count in sorted(counts.items()))
        hint = phrase("filter by {prefixes}", prefixes="status: category: project:")
        return wrap(span(f"{text} · {hint}", "muted"), width)

    def badge(self, report: Report) -> Span:
        count = len(_alerts_by_lesson(report))
        return Span(f"▲{count}" if count else "", "warn")

    def affected(self, report: Report, keys: Iterable[Key]) -> Iterable[str]:
        keys = list(keys)
        names = set(super().affected(report, keys))
        return names.union(self.names(report)) if any(it == "alerts" for it, _ in keys) else names

    def order(self, row: Row) -> Any:
        return row.key[1] not in _alerts_by_lesson(row.report), row.record.rank

    def notes(self, row: Row) -> list[str]:
        alert = _alerts_by_lesson(row.report).get(row.key[1])
        return [alert.cause, alert.step] if alert else []

    def searchable(self, row: Row) -> str:
        """Its text, and terms such as `status:active`. A project matches by path or name."""
        lesson: Lesson = row.record
        projects = (f"project:{each} project:{each.rpartition('/')[2]}" for each in lesson.projects)
        return " ".join(
            [
                lesson.title,
                lesson.advice,
                lesson.symptom,
                lesson.family,
                f"status:{lesson.status} category:{lesson.category}",
                *projects,
            ]
        )

    def name(self, row: Row) -> str:
        return str(row.record.title)

    def describe(self, row: Row, detail: Detail | None) -> list[Block]:
        lesson: Lesson = row.record
        facts = fields(
            "",
            ("family", lesson.family or Cell("not known", "muted")),
            ("projects", ", ".join("all" if each == "*" else each for each in lesson.projects)),
            ("first seen", when(lesson.first_at)),
            ("last seen", when(lesson.last_at)),
            ("command", lesson.example),
            ("id", Cell(lesson.id, "muted")),
        )
        return [
            prose("Advice", lesson.advice),
            prose("Symptom", lesson.symptom),
            facts,
            *(detail.blocks if detail else ()),
        ]
