"""The Sessions view."""

from typing import Any

from collab_tui.model.blocks import Block, Cell, Tone, fields, prose, when
from collab_tui.model.records import Command, ConversationText, Detail, Session
from collab_tui.model.text import compact_number
from collab_tui.model.usage import ESTIMATE
from collab_tui.system.folders import shortened
from collab_tui.views.blocks import document
from collab_tui.views.lines import Line, Span, indented, span
from collab_tui.views.nodes import MAX_WIDTH
from collab_tui.views.view import Column, Row, View, age_span
from collab_tui.wording.usage import price, token_text

_STATES = {
    "waiting": Cell("! waiting", "warn"),
    "busy": Cell("▶ busy", "active"),
    "idle": Cell("· idle"),
    "unknown": Cell("? unknown", "warn"),
    "ended": Cell("⊘ ended", "muted"),
}
_RANKS = {state: rank for rank, state in enumerate(_STATES)}


def _reason_tone(session: Session) -> Tone:
    if session.reason in ("died", "error", "limit"):
        return "bad"
    return "warn" if session.state == "waiting" or session.reason == "stuck" else "muted"


def _text_blocks(text: ConversationText | None) -> list[Block]:
    if text is None:
        return []
    return [
        prose("Asks", text.asks),
        prose("Doing", text.doing),
        prose("Last prompt", text.prompt),
        prose("Last reply", text.reply),
    ]


def _context(session: Session) -> str:
    limit = f" of {compact_number(session.context_limit)}" if session.context_limit else ""
    return "" if session.context is None else compact_number(session.context) + limit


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
        Column("reason", 11, lambda row: span(row.record.reason, _reason_tone(row.record))),
        Column("session", 18, _title, stretch=3),
        Column("role", 10, lambda row: span(row.record.role), drop=2),
        Column("model", 17, lambda row: span(row.record.model, "muted"), stretch=1, drop=3),
        Column(
            "context",
            7,
            lambda row: span(compact_number(row.record.context)),
            lambda row: row.record.context or 0,
            drop=1,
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
        is_troubled = f"sessions/{session.id}" in row.report.attention
        return (
            _RANKS[session.state],
            not (session.warnings or is_troubled),
            -(session.active_at or 0),
        )

    def searchable(self, row: Row) -> str:
        it = row.record
        return f"{it.title} {it.state} {it.reason} {it.branch} {it.role} {it.model}"

    def notes(self, row: Row) -> list[str]:
        return list(row.record.short_warnings or row.record.warnings)

    def commands(self, row: Row) -> tuple[Command, ...]:
        return tuple(row.record.commands)

    def printed(self, row: Row, now: float) -> list[Line]:
        text = document(_text_blocks(row.record.text), MAX_WIDTH, now)
        return [*super().printed(row, now), *indented(filter(None, text))]

    def name(self, row: Row) -> str:
        return _title(row).text

    def describe(self, row: Row, detail: Detail | None) -> list[Block]:
        session: Session = row.record
        state, usage = _STATES[session.state], row.report.tables["usage"].get(session.id)
        is_partial = bool(usage and usage.partial)
        facts = fields(
            "",
            ("state", state._replace(text=f"{state.text} {session.reason}".strip())),
            ("", Cell(session.evidence, "muted") if session.evidence else None),
            ("since", when(session.since_at)),
            ("active", when(session.active_at)),
            ("role", session.role),
            ("model", session.model),
            ("context", _context(session)),
            ("tokens", token_text(session.tokens) if session.tokens else ""),
            ("cost", "" if session.cost is None else price(session.cost, ESTIMATE, is_partial)),
            ("subagents", str(session.subagents or "")),
            ("folder", shortened(session.folder)),
            ("branch", session.branch),
            ("where", session.place),
            ("id", Cell(session.id, "muted")),
        )
        text = _text_blocks(detail.text if detail else None)
        return [
            prose("", *(Cell(f"! {warning}", "warn") for warning in session.warnings)),
            *text[:2],
            facts,
            *text[2:],
            *(detail.blocks if detail else ()),
        ]
