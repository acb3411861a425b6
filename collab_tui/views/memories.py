"""The Memories and Proposals views. A hidden record arrives with nothing in it to hide."""

from collections import Counter
from typing import Any

from collab_tui.model.blocks import Block, Cell, fields, prose, when
from collab_tui.model.records import Command, Detail, Memory, Proposal
from collab_tui.model.report import Report, derived_from
from collab_tui.model.text import one_line, truncate
from collab_tui.views.lines import Line, Span, span, wrap
from collab_tui.views.panels import command_block
from collab_tui.views.view import Column, Row, View, age_span
from collab_tui.workspace.workspace import Workspace

_REASON_IN_A_ROW = 200


@derived_from("memories")
def _tally(report: Report) -> str:
    memories = report.tables["memories"].values()
    counts = [
        *sorted(Counter([memory.layer for memory in memories]).items()),
        ("hidden", sum([it.hidden for it in memories])),
        ("flagged", sum([it.flag != "" for it in memories])),
    ]
    return " · ".join(f"{n:,} {word}" for word, n in counts if n)


def _title(row: Row) -> Span:
    memory = row.record
    return span(f"hidden: {memory.sensitivity}", "muted") if memory.hidden else span(memory.title)


def _importance(row: Row) -> Span:
    return span("" if row.record.importance is None else f"{row.record.importance:.2f}")


class Memories(View):
    title = "Memories"
    action = kind = "memories"
    loads_detail = True
    in_status = False
    columns = (
        Column("layer", 10, lambda row: span(row.record.layer, "muted")),
        Column("id", 16, lambda row: span(row.record.id, "strong"), stretch=1),
        Column("title", 16, _title, stretch=2, drop=1),
        Column(
            "imp", 4, _importance, lambda row: -(row.record.importance or 0), drop=2, right=True
        ),
        Column("writer", 10, lambda row: span(row.record.writer, "muted"), drop=3),
        Column("tags", 12, lambda row: span(" ".join(row.record.tags), "muted"), stretch=1, drop=4),
    )

    def summary(self, workspace: Workspace, width: int) -> list[Line]:
        return wrap(
            span("counting..." if workspace.loading else _tally(workspace.report), "muted"), width
        )

    def order(self, row: Row) -> Any:
        return row.record.layer, -(row.record.created_at or 0)

    def searchable(self, row: Row) -> str:
        it: Memory = row.record
        marks = f"layer:{it.layer}"
        if it.hidden:
            marks += " hidden"
        if it.flag:
            marks += " flagged"
        return " ".join(
            [it.id, marks, *it.tags, it.writer, it.reviewer, it.session, it.text or it.title]
        )

    def notes(self, row: Row) -> list[str]:
        return [row.record.flag]

    def describe(self, row: Row, detail: Detail | None) -> list[Block]:
        it: Memory = row.record
        facts = fields(
            "",
            ("tags", ", ".join(it.tags)),
            ("importance", _importance(row).text),
            ("sensitivity", it.sensitivity),
            ("writer", it.writer),
            ("reviewer", it.reviewer),
            ("session", it.session),
            ("created", when(it.created_at)),
            ("file", Cell(it.path, "muted") if it.path else None),
        )
        if it.hidden:  # whatever was loaded before it became so
            return [prose("", Cell("Its body and tags are not shown.", "muted")), facts]
        return [facts, *(detail.blocks if detail and detail.blocks else [prose("", it.text)])]


def _target(row: Row) -> Span:
    return span("hidden", "muted") if row.record.hidden else span(row.record.target)


def _effect(proposal: Proposal) -> str:
    """What accepting does to an existing memory, if anything."""
    if not proposal.action:
        return ""
    if proposal.action in ("delete", "merge", "rewrite", "change"):
        return f"accepting {proposal.action}s the memory"
    return f"accepting does this to the memory: {proposal.action}"


class Proposals(View):
    title = "Proposals"
    action = kind = "proposals"
    empty = "No proposal is open."
    columns = (
        Column(
            "status",
            16,
            lambda row: span(
                row.record.status, "plain" if row.record.status == "pending" else "warn"
            ),
        ),
        Column("node", 12, _target, stretch=1),
        Column("proposal", 17, lambda row: span(row.record.id, "muted"), drop=1),
        Column(
            "age",
            7,
            lambda row: age_span(row, row.record.created_at),
            lambda row: row.record.created_at or 0,
            right=True,
        ),
    )

    def order(self, row: Row) -> Any:
        return row.record.created_at or 0

    def searchable(self, row: Row) -> str:
        it: Proposal = row.record
        return f"{super().searchable(row)} {_effect(it)} {it.reason} {it.text}"

    def notes(self, row: Row) -> list[str]:
        it: Proposal = row.record
        reason = truncate(one_line(it.reason), _REASON_IN_A_ROW)
        return [_effect(it), f"reason: {reason}" if reason else ""]

    def describe(self, row: Row, detail: Detail | None) -> list[Block]:
        it: Proposal = row.record
        facts = fields(
            "",
            ("effect", Cell(_effect(it), "warn") if it.action else None),
            ("reason", it.reason),
            ("by", it.author),
            ("round", str(it.round)),
            *(("issue", Cell(each, "warn")) for each in it.issues),
        )
        text = Cell("It is private, or not known not to be.", "muted") if it.hidden else it.text
        return [facts, prose("", text), command_block(it.commands)]

    def commands(self, row: Row) -> tuple[Command, ...]:
        return tuple(row.record.commands)
