"""The Claims view."""

from collections.abc import Mapping
from typing import Any, cast

from collab_tui.model.blocks import Block, Cell, Tone, fields, prose, when
from collab_tui.model.permission import releasable, requires_force
from collab_tui.model.records import Detail
from collab_tui.model.report import Report
from collab_tui.model.verdict import STALE, JudgedClaim
from collab_tui.views.lines import Line, Span, indented, span, tone_of, wrap
from collab_tui.views.view import Column, Row, View, age_span
from collab_tui.wording.durations import relative
from collab_tui.wording.phrases import phrase
from collab_tui.wording.releases import effects, refusal
from collab_tui.wording.verdicts import evidence

_GLYPHS = {"alive": "●", "unknown": "?"}


def verdict_cell(holder: JudgedClaim) -> Cell:
    """The holder and its verdict, such as `pid 7 · dead`."""
    verdict = holder.judgement.verdict
    return Cell(f"{holder.claim.holder} · {verdict}", cast("Tone", tone_of(verdict)))


def subject(holder: JudgedClaim) -> str:
    """The name of what is claimed."""
    return holder.claim.subject or holder.claim.id


def _verdict(row: Row) -> Span:
    verdict = row.record.judgement.verdict
    return span(f"{_GLYPHS.get(verdict, '✗')} {verdict}", tone_of(verdict))


def reap_time(holder: JudgedClaim, now: float) -> str:
    """When the claim's own system will remove it. It is empty for a claim that never expires."""
    claim, judgement = holder
    if claim.expires_at is None:
        return ""
    if judgement.verdict == "dead":
        return "next round"
    if claim.warning:
        return "never"
    return "next round" if now > claim.expires_at else relative(claim.expires_at, now)


def _explanation(holder: JudgedClaim, now: float) -> str:
    """The line below a claim's row: the evidence, and what else matters for a release."""
    claim, reaped = holder.claim, reap_time(holder, now)
    parts = [
        "previous holder" if claim.role == "previous" else "",
        evidence(holder.judgement),
        "holds the gate" if claim.gate else "",
        phrase("reaped {when}", when=reaped) if reaped else "",
    ]
    return " · ".join(filter(None, parts))


def _release_block(holder: JudgedClaim, report: Report) -> Block:
    """What a release would achieve, or why there can be none."""
    if not releasable(holder):
        text = phrase("Not possible: {reason}.", reason=refusal(holder))
        return prose("Release", Cell(text, "muted"))
    title = "Release (must be forced)" if requires_force(holder) else "Release"
    return prose(title, *effects([holder], report.claims_shown.values()))


class Claims(View):
    """Each row's record is a `JudgedClaim`."""

    id = "Claims"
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
            sort=lambda row: row.record.claim.written_at or 0,
            right=True,
        ),
    )

    def records(self, report: Report) -> Mapping[str, Any]:
        return report.claims_shown

    def order(self, row: Row) -> Any:
        """Stale claims first, then those that can be released, then the oldest."""
        verdict = row.record.judgement.verdict
        return (
            verdict not in STALE,
            not releasable(row.record),
            verdict == "alive",
            row.record.claim.written_at or 0,
        )

    def lines(self, row: Row, width: int, now: float) -> list[Line]:
        explanation = wrap(span(_explanation(row.record, now), "muted"), width - 2)
        return super().lines(row, width, now) + indented(explanation)

    def notes(self, row: Row) -> list[str]:
        return [row.record.claim.warning]

    def printed(self, row: Row, now: float) -> list[Line]:
        return [
            *super().printed(row, now),
            [span(f"  {_explanation(row.record, now)} · id {row.key[1]}")],
        ]

    def name(self, row: Row) -> str:
        return subject(row.record)

    def holder(self, row: Row) -> JudgedClaim | None:
        return row.report.claims_shown.get(row.key[1])

    def describe(self, row: Row, detail: Detail | None) -> list[Block]:
        holder: JudgedClaim = row.record
        claim = holder.claim
        facts = fields(
            "",
            ("holder", verdict_cell(holder)),
            ("evidence", evidence(holder.judgement)),
            ("written", when(claim.written_at)),
            ("reaped", reap_time(holder, row.workspace.clock())),
            ("warning", Cell(claim.warning, "warn") if claim.warning else None),
            ("id", Cell(claim.id, "muted")),
        )
        return [facts, _release_block(holder, row.report)]
