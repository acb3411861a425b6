"""The Schedules view."""

from typing import Any

from collab_tui.model.blocks import Block, Cell, fields, prose, when
from collab_tui.model.records import Detail, Schedule
from collab_tui.model.times import local
from collab_tui.views.lines import Line, Span, fit, span
from collab_tui.views.view import Column, Row, View
from collab_tui.wording.durations import age, relative
from collab_tui.wording.phrases import phrase

_STATE_CELLS = {
    "refused": Cell("✗ refused", "bad"),
    "misfired": Cell("✗ misfired", "bad"),
    "upcoming": Cell("◔ upcoming", "active"),
    "late": Cell("✓ late"),
    "done": Cell("✓ done", "good"),
    "zombie": Cell("⊘ zombie", "muted"),
}
"""In the order in which schedules are listed."""
_RANK_OF_STATE = {state: rank for rank, state in enumerate(_STATE_CELLS)}


def _due_at(schedule: Schedule) -> float | None:
    return schedule.next_at or schedule.planned_at


def _due(row: Row) -> Span:
    at = _due_at(row.record)
    return span("" if at is None else relative(at, row.workspace.clock()), "muted")


def _state(row: Row) -> Span:
    cell = _STATE_CELLS[row.record.state]
    return span(cell.text, cell.tone)


def _delay(schedule: Schedule) -> str:
    if schedule.delay is None:
        return ""
    if schedule.delay < 60:
        return "ran on time"
    return phrase("ran {duration} late", duration=age(schedule.delay))


def _outcome_lines(schedule: Schedule, width: int) -> list[Line]:
    """A line on why it was refused, or on how its run went. There is none if it has not run."""
    if schedule.cause:
        parts, tone = [schedule.cause, schedule.model], "warn"
    else:
        parts, tone = [_delay(schedule), schedule.conclusion], "muted"
    text = " · ".join(filter(None, parts))
    return [fit([span(f"  {text}", tone)], width)] if text else []


class Schedules(View):
    id = "Schedules"
    title = "Schedules"
    action = kind = "schedules"
    loads_detail = True
    columns = (
        Column(
            "state",
            10,
            _state,
            sort=lambda row: _RANK_OF_STATE[row.record.state],
        ),
        Column("schedule", 12, lambda row: span(row.record.name), stretch=1),
        Column("due", 11, _due, sort=lambda row: _due_at(row.record) or 0, right=True),
    )

    def order(self, row: Row) -> Any:
        """By state. Upcoming ones have the soonest first, and the others the latest."""
        at = _due_at(row.record) or 0
        return _RANK_OF_STATE[row.record.state], at if row.record.state == "upcoming" else -at

    def searchable(self, row: Row) -> str:
        schedule = row.record
        return f"{schedule.state} {schedule.name} {schedule.cause} {schedule.conclusion}"

    def lines(self, row: Row, width: int, now: float) -> list[Line]:
        return super().lines(row, width, now) + _outcome_lines(row.record, width)

    def printed(self, row: Row, now: float) -> list[Line]:
        return super().printed(row, now) + _outcome_lines(row.record, 400)

    def name(self, row: Row) -> str:
        return str(row.record.name)

    def describe(self, row: Row, detail: Detail | None) -> list[Block]:
        schedule: Schedule = row.record
        facts = fields(
            "",
            ("state", _STATE_CELLS[schedule.state]),
            ("cause", Cell(schedule.cause, "warn") if schedule.cause else None),
            (
                "planned",
                local(schedule.planned_at, "%Y-%m-%d %H:%M") if schedule.planned_at else "",
            ),
            ("delay", "" if schedule.cause else _delay(schedule)),
            ("next", when(schedule.next_at)),
            ("repeats", schedule.rule),
            ("model", schedule.model),
        )
        note = Cell("It is not due to run at any time; it is only clutter.", "muted")
        return [
            facts,
            prose("", note if schedule.state == "zombie" else ""),
            *(detail.blocks if detail else ()),
        ]
