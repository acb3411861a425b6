"""The Cost view."""

from collections import defaultdict
from typing import Any

from collab_tui.model.blocks import Block, Cell, fields, when
from collab_tui.model.records import Detail, Usage
from collab_tui.model.report import Report, derived_from
from collab_tui.model.text import compact_number
from collab_tui.model.usage import ESTIMATE, total_cost, total_tokens
from collab_tui.views.lines import Line, Span, span, wrap
from collab_tui.views.view import Column, Row, View
from collab_tui.wording.phrases import phrase
from collab_tui.wording.usage import price, token_text
from collab_tui.workspace.workspace import Workspace

_GROUP_ORDER = ("turns", "model", "schedule", "run", "session", "subagent", "day")
_RANK_OF_GROUP = {group: rank for rank, group in enumerate(_GROUP_ORDER)}


@derived_from("usage")
def total(report: Report) -> tuple[str, str]:
    """A workspace's total cost, with one figure for each unit, and the remarks that go with it."""
    counted: list[Usage] = [each for each in report.tables["usage"].values() if each.counted]
    by_unit = defaultdict(list)
    for each in counted:
        by_unit[each.unit].append(each)
    costs = [
        price(total_cost(each.cost for each in rows), unit, any(each.partial for each in rows))
        for unit, rows in sorted(by_unit.items())
    ]
    tokens = total_tokens(each.tokens for each in counted)
    partial = len([each for each in counted if each.partial])
    remarks = [
        phrase("partial in {count:,} of {total:,}", count=partial, total=len(counted))
        if partial
        else "",
        "( ) is not added again" if len(counted) < len(report.tables["usage"]) else "",
        "~ is a list-price estimate" if ESTIMATE in by_unit else "",
        phrase("tokens {counts}", counts=token_text(tokens)) if tokens else "",
    ]
    return " + ".join(costs), " · ".join(filter(None, remarks))


def _name(row: Row) -> Span:
    usage = row.record
    name = usage.name or usage.id
    return span(
        name if usage.group in ("run", "session", "schedule") else f"{usage.group}: {name}",
        "plain" if usage.counted else "muted",
    )


def _cost(row: Row) -> Span:
    """A row's cost. It is in brackets if it does not add to the total."""
    usage = row.record
    text = price(usage.cost, usage.unit, bool(usage.partial))
    return span(text if usage.counted else f"({text})", "warn" if usage.partial else "plain")


def _tokens(row: Row) -> int | None:
    return None if row.record.tokens is None else sum(row.record.tokens)


def per_call(usage: Usage) -> str:
    """The average cost of a tool call, or an empty string if it is not known."""
    return "" if usage.per_call is None else f"{usage.per_call:.3f}"


class Cost(View):
    id = "Cost"
    title = "Cost"
    action = "cost"
    kind = "usage"
    loads_detail = True
    in_status = False
    columns = (
        Column("name", 20, _name, stretch=1),
        Column("cost", 15, _cost, sort=lambda row: -(row.record.cost or 0), right=True),
        Column(
            "tokens",
            6,
            lambda row: span(compact_number(_tokens(row))),
            sort=lambda row: -(_tokens(row) or 0),
            drop=1,
            right=True,
        ),
        Column(
            "calls",
            5,
            lambda row: span(compact_number(row.record.calls)),
            sort=lambda row: -(row.record.calls or 0),
            drop=3,
            right=True,
        ),
        Column(
            "per call",
            8,
            lambda row: span(per_call(row.record)),
            sort=lambda row: -(row.record.per_call or 0),
            drop=4,
            right=True,
        ),
    )

    def count(self, report: Report) -> None:
        return None

    def summary(self, workspace: Workspace, width: int) -> list[Line]:
        cost, remarks = total(workspace.report)
        is_loading = workspace.loading or workspace.files_to_index
        template = "Total {cost}, still loading" if is_loading else "Total {cost}"
        lines = wrap(span(phrase(template, cost=cost or "unknown"), "strong"), width)
        if remarks:
            lines += wrap(span(remarks, "muted"), width)
        return lines

    def order(self, row: Row) -> Any:
        """By group. Days have the latest first, and the other groups the most costly."""
        usage = row.record
        rank = _RANK_OF_GROUP.get(usage.group, _RANK_OF_GROUP["run"])
        return rank, -((usage.at if usage.group == "day" else usage.cost) or 0)

    def searchable(self, row: Row) -> str:
        usage = row.record
        return f"{usage.group} {usage.name} {'partial' if usage.partial else ''}"

    def name(self, row: Row) -> str:
        return str(row.record.name or row.record.id)

    def describe(self, row: Row, detail: Detail | None) -> list[Block]:
        usage: Usage = row.record
        facts = fields(
            "",
            ("cost", _cost(row).text),
            ("partial", Cell(usage.partial, "warn") if usage.partial else None),
            ("tokens", token_text(usage.tokens)),
            ("tool calls", compact_number(usage.calls)),
            ("per call", per_call(usage)),
            ("as of", when(usage.at)),
            (
                "total",
                "" if usage.counted else Cell("not added: other rows hold the same use", "muted"),
            ),
        )
        return [facts, *(detail.blocks if detail else ())]
