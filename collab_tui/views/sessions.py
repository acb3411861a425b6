"""The Sessions view."""

from typing import Any

from collab_tui.model.blocks import Block, Cell, fields, prose, when
from collab_tui.model.records import Command, Detail, Session
from collab_tui.model.text import amount
from collab_tui.model.usage import token_text
from collab_tui.system.folders import shortened
from collab_tui.views.lines import Span, span
from collab_tui.views.view import Column, Row, View, age_span

_STATES = {
    "waiting": Cell("! waiting", "warn"),
    "busy": Cell("▶ busy", "active"),
    "idle": Cell("· idle"),
    "unknown": Cell("? unknown", "warn"),
    "ended": Cell("⊘ ended", "muted"),
}
_RANKS = {state: rank for rank, state in enumerate(_STATES)}


def _title(row: Row) -> Span:
    return span(
        row.record.title or row.record.id, "plain" if row.record.state == "ended" else "strong"
    )


class Sessions(View):
    title = "Sessions"
    action = kind = "sessions"
    empty = "No sessions."
    loads_detail = True
    columns = (
        Column(
            "state",
            9,
            lambda row: span(*_STATES[row.record.state][:2]),
            lambda row: _RANKS[row.record.state],
        ),
        Column("session", 18, _title, stretch=3),
        Column("role", 10, lambda row: span(row.record.role), drop=1),
        Column("model", 17, lambda row: span(row.record.model, "muted"), stretch=1, drop=3),
        Column(
            "context",
            7,
            lambda row: span(amount(row.record.context)),
            lambda row: row.record.context or 0,
            drop=2,
            right=True,
        ),
        Column(
            "active",
            7,
            lambda row: age_span(row, row.record.active_at),
            lambda row: -(row.record.active_at or 0),
            right=True,
        ),
    )

    def order(self, row: Row) -> Any:
        session = row.record
        return _RANKS[session.state], not session.warnings, -(session.active_at or 0)

    def searchable(self, row: Row) -> str:
        it = row.record
        return f"{it.title} {it.state} {it.role} {it.model}"

    def notes(self, row: Row) -> list[str]:
        return [warning.partition(":")[0] for warning in row.record.warnings]

    def commands(self, row: Row) -> tuple[Command, ...]:
        return tuple(row.record.commands)

    def name(self, row: Row) -> str:
        return _title(row).text

    def describe(self, row: Row, detail: Detail | None) -> list[Block]:
        session: Session = row.record
        facts = fields(
            "",
            ("state", _STATES[session.state]),
            ("", Cell(session.evidence, "muted") if session.evidence else None),
            ("since", when(session.since_at)),
            ("active", when(session.active_at)),
            ("role", session.role),
            ("model", session.model),
            ("context", amount(session.context)),
            ("tokens", token_text(session.tokens) if session.tokens else ""),
            ("subagents", str(session.subagents or "")),
            ("folder", shortened(session.folder)),
            ("id", Cell(session.id, "muted")),
        )
        return [
            prose("", *(Cell(f"! {warning}", "warn") for warning in session.warnings)),
            facts,
            *(detail.blocks if detail else ()),
        ]
