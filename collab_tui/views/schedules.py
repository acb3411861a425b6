"""The Schedules view."""

from typing import Any

from collab_tui.model.blocks import Block, Cell, fields, prose, when
from collab_tui.model.records import Detail, Schedule
from collab_tui.model.times import local
from collab_tui.views.lines import Line, Span, fit, span
from collab_tui.views.view import Column, Row, View
from collab_tui.wording.durations import age, relative

_STATES = {
    "refused": Cell("✗ refused", "bad"),
    "misfired": Cell("✗ misfired", "bad"),
    "upcoming": Cell("◔ upcoming", "active"),
    "late": Cell("✓ late"),
    "done": Cell("✓ done", "good"),
    "zombie": Cell("⊘ zombie", "muted"),
}
_RANKS = {state: rank for rank, state in enumerate(_STATES)}


def _moment(schedule: Schedule) -> float | None:
    return schedule.next_at or schedule.planned_at


def _when(row: Row) -> Span:
    at = _moment(row.record)
    return span("" if at is None else relative(at, row.workspace.clock()), "muted")


def _delay(schedule: Schedule) -> str:
    return (
        ""
        if schedule.delay is None
        else f"ran {age(schedule.delay)} late"
        if schedule.delay >= 60
        else "ran on time"
    )


class Schedules(View):
    title = "Schedules"
    action = kind = "schedules"
    loads_detail = True
    columns = (
        Column(
            "state",
            10,
            lambda row: span(*_STATES[row.record.state][:2]),
            lambda row: _RANKS[row.record.state],
        ),
        Column("schedule", 12, lambda row: span(row.record.name), stretch=1),
        Column("due", 11, _when, lambda row: _moment(row.record) or 0, right=True),
    )

    def order(self, row: Row) -> Any:
        at = _moment(row.record) or 0
        return _RANKS[row.record.state], at if row.record.state == "upcoming" else -at

    def searchable(self, row: Row) -> str:
        it = row.record
        return f"{it.state} {it.name} {it.cause} {it.conclusion}"

    def lines(self, row: Row, width: int, now: float) -> list[Line]:
        return super().lines(row, width, now) + self._outcome(row.record, width)

    def printed(self, row: Row, now: float) -> list[Line]:
        return super().printed(row, now) + self._outcome(row.record, 400)

    def _outcome(self, it: Schedule, width: int) -> list[Line]:
        text = " · ".join(
            filter(None, [it.cause, it.model] if it.cause else [_delay(it), it.conclusion])
        )
        return [fit([span(f"  {text}", "warn" if it.cause else "muted")], width)] * bool(text)

    def name(self, row: Row) -> str:
        return str(row.record.name)

    def describe(self, row: Row, detail: Detail | None) -> list[Block]:
        it: Schedule = row.record
        facts = fields(
            "",
            ("state", _STATES[it.state]),
            ("cause", Cell(it.cause, "warn") if it.cause else None),
            ("planned", local(it.planned_at, "%Y-%m-%d %H:%M") if it.planned_at else ""),
            ("delay", "" if it.cause else _delay(it)),
            ("next", when(it.next_at)),
            ("repeats", it.rule),
            ("model", it.model),
        )
        note = "It is not due to run at any time; it is only clutter." * (it.state == "zombie")
        return [
            facts,
            prose("", Cell(note, "muted") if note else ""),
            *(detail.blocks if detail else ()),
        ]
