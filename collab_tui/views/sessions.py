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
from collab_tui.wording.phrases import phrase
from collab_tui.wording.usage import price, token_text

_STATE_CELLS = {
    "waiting": Cell("! waiting", "warn"),
    "busy": Cell("▶ busy", "active"),
    "idle": Cell("· idle"),
    "unknown": Cell("? unknown", "warn"),
    "ended": Cell("⊘ ended", "muted"),
}
"""In the order in which sessions are listed."""
_RANK_OF_STATE = {state: rank for rank, state in enumerate(_STATE_CELLS)}


def _reason_tone(session: Session) -> Tone:
    if session.reason in ("died", "error", "limit"):
        return "bad"
    return "warn" if session.state == "waiting" or session.reason == "stuck" else "muted"


def _current_text(text: ConversationText | None) -> list[Block]:
    """The session's open question and its current tool call."""
    return [prose("Asks", text.asks), prose("Doing", text.doing)] if text else []


def _last_exchange(text: ConversationText | None) -> list[Block]:
    return [prose("Last prompt", text.prompt), prose("Last reply", text.reply)] if text else []


def _context(session: Session) -> str:
    """The size of the session's context, and its limit if that is known."""
    size = compact_number(session.context)
    if size and session.context_limit:
        return phrase("{size} of {limit}", size=size, limit=compact_number(session.context_limit))
    return size


def _state(row: Row) -> Span:
    cell = _STATE_CELLS[row.record.state]
    return span(cell.text, cell.tone)


def _title(row: Row) -> Span:
    return span(
        row.record.title or row.record.id, "plain" if row.record.state == "ended" else "strong"
    )


class Sessions(View):
    id = "Sessions"
    title = "Sessions"
    action = kind = "sessions"
    empty = "No sessions."
    loads_detail = True
    columns = (
        Column(
            "state",
            9,
            _state,
            sort=lambda row: _RANK_OF_STATE[row.record.state],
        ),
        Column("reason", 11, lambda row: span(row.record.reason, _reason_tone(row.record))),
        Column("session", 18, _title, stretch=3),
        Column("role", 10, lambda row: span(row.record.role), drop=2),
        Column("model", 17, lambda row: span(row.record.model, "muted"), stretch=1, drop=3),
        Column(
            "context",
            7,
            lambda row: span(compact_number(row.record.context)),
            sort=lambda row: row.record.context or 0,
            drop=1,
            right=True,
        ),
        Column(
            "active",
            7,
            lambda row: age_span(row, row.record.active_at),
            sort=lambda row: -(row.record.active_at or 0),
            right=True,
        ),
    )

    def order(self, row: Row) -> Any:
        """By state, then those with a warning or an alert, then the most recently active."""
        session = row.record
        has_alert = f"sessions/{session.id}" in row.report.attention
        return (
            _RANK_OF_STATE[session.state],
            not (session.warnings or has_alert),
            -(session.active_at or 0),
        )

    def searchable(self, row: Row) -> str:
        session = row.record
        return " ".join(
            [
                session.title,
                session.state,
                session.reason,
                session.branch,
                session.role,
                session.model,
            ]
        )

    def notes(self, row: Row) -> list[str]:
        return list(row.record.short_warnings or row.record.warnings)

    def commands(self, row: Row) -> tuple[Command, ...]:
        return tuple(row.record.commands)

    def printed(self, row: Row, now: float) -> list[Line]:
        """The row, and any conversation text that the user has asked for."""
        text = row.record.text
        lines = document([*_current_text(text), *_last_exchange(text)], MAX_WIDTH, now)
        return [*super().printed(row, now), *indented(filter(None, lines))]

    def name(self, row: Row) -> str:
        return _title(row).text

    def describe(self, row: Row, detail: Detail | None) -> list[Block]:
        session: Session = row.record
        state, usage = _STATE_CELLS[session.state], row.report.tables["usage"].get(session.id)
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
        text = detail.text if detail else None
        return [
            prose("", *(Cell(f"! {warning}", "warn") for warning in session.warnings)),
            *_current_text(text),
            facts,
            *_last_exchange(text),
            *(detail.blocks if detail else ()),
        ]
