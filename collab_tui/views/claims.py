"""The Claims view."""

from collections.abc import Mapping
from typing import Any, cast

from collab_tui.model.blocks import Block, Cell, Tone, fields, prose, when
from collab_tui.model.header import JudgedClaim
from collab_tui.model.permission import Refused, effects, needs_force, releasable
from collab_tui.model.records import Detail
from collab_tui.model.report import Report
from collab_tui.model.times import relative
from collab_tui.model.verdict import STALE
from collab_tui.views.lines import Line, Span, span, tone_of, wrap
from collab_tui.views.view import Column, Row, View, age_span

_GLYPHS = {"alive": "●", "unknown": "?"}


def verdict_cell(holder: JudgedClaim) -> Cell:
    verdict = holder.judgement.verdict
    return Cell(f"{holder.claim.holder} · {verdict}", cast("Tone", tone_of(verdict)))


def subject(holder: JudgedClaim) -> str:
    return holder.claim.subject or holder.claim.id


def _verdict(row: Row) -> Span:
    verdict = row.record.judgement.verdict
    return span(f"{_GLYPHS.get(verdict, '✗')} {verdict}", tone_of(verdict))


def reaping(holder: JudgedClaim, now: float) -> str:
    """When the claim's own system will take it away."""
    claim, judgement = holder
    if claim.expires_at is None:
        return ""
    if judgement.verdict == "dead":
        return "next round"
    if claim.warning:
        return "never"
    return "next round" if now > claim.expires_at else relative(claim.expires_at, now)


def _grounds(holder: JudgedClaim, now: float) -> str:
    claim, reaped = holder.claim, reaping(holder, now)
    parts = [
        "previous holder" if claim.role == "previous" else "",
        holder.judgement.evidence,
        "holds the gate" if claim.gate else "",
        reaped and f"reaped {reaped}",
    ]
    return " · ".join(filter(None, parts))


class Claims(View):
    title = "Claims"
    action = kind = "claims"
    empty = "No claims."
    columns = (
        Column("claim", 12, lambda row: span(subject(row.record), "strong"), stretch=2),
        Column("verdict", 9, _verdict),
        Column("holder", 11, lambda row: span(row.record.claim.holder), stretch=1, drop=1),
        Column(
            "age",
            7,
            lambda row: age_span(row, row.record.claim.written_at),
            lambda row: row.record.claim.written_at or 0,
            right=True,
        ),
    )

    def records(self, report: Report) -> Mapping[str, Any]:
        return report.claims_shown

    def order(self, row: Row) -> Any:
        verdict = row.record.judgement.verdict
        return (
            verdict not in STALE,
            not releasable(row.record),
            verdict == "alive",
            row.record.claim.written_at or 0,
        )

    def lines(self, row: Row, width: int, now: float) -> list[Line]:
        grounds = wrap(span(_grounds(row.record, now), "muted"), width - 2)
        return super().lines(row, width, now) + [[span("  "), *line] for line in grounds]

    def notes(self, row: Row) -> list[str]:
        return [row.record.claim.warning]

    def printed(self, row: Row, now: float) -> list[Line]:
        return [
            *super().printed(row, now),
            [span(f"  {_grounds(row.record, now)} · id {row.key[1]}")],
        ]

    def name(self, row: Row) -> str:
        return subject(row.record)

    def holder(self, row: Row) -> JudgedClaim | None:
        return row.report.claims_shown.get(row.key[1])

    def describe(self, row: Row, detail: Detail | None) -> list[Block]:
        holder: JudgedClaim = row.record
        claim = holder.claim
        try:
            how = "Release (must be forced)" if needs_force(holder) else "Release"
            release = prose(how, *effects([holder], row.report.claims_shown.values()))
        except Refused as refusal:
            release = prose("Release", Cell(f"Not possible: {refusal}.", "muted"))
        facts = fields(
            "",
            ("holder", verdict_cell(holder)),
            ("evidence", holder.judgement.evidence),
            ("written", when(claim.written_at)),
            ("reaped", reaping(holder, row.workspace.clock())),
            ("warning", Cell(claim.warning, "warn") if claim.warning else None),
            ("id", Cell(claim.id, "muted")),
        )
        return [facts, release]
