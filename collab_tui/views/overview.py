"""The overview: what needs a human in any workspace, and a line on each workspace."""

from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

from collab_tui.model import attention
from collab_tui.model.blocks import Block, Cell, fields, prose
from collab_tui.model.header import JudgedClaim
from collab_tui.model.permission import releasable
from collab_tui.model.records import FINISHED, Alert, Command, Detail
from collab_tui.model.report import Report, derived_from
from collab_tui.model.text import one_line, plural, truncate
from collab_tui.model.times import age
from collab_tui.model.verdict import STALE
from collab_tui.views.catalogue import locate
from collab_tui.views.lines import Line, Span, fit, pad, span, spread, width_of, wrap
from collab_tui.views.view import UNBOUNDED, Row, View, noted
from collab_tui.workspace.workspace import Workspace

_MARKS = {"critical": Span("●", "bad"), "warning": Span("▲", "warn"), "info": Span("○", "muted")}


def subject_of(row: Row) -> tuple[View, Row] | None:
    """The row that an alert is about."""
    return locate(row.workspace, (row.record.kind, row.record.about))


class Needs(View):
    title = "Needs you"
    action = ""
    kind = "attention"
    empty = "Nothing needs you."

    def records(self, report: Report) -> Mapping[str, Any]:
        return report.open_alerts

    def order(self, row: Row) -> Any:
        return attention.rank(row.record)

    def sorts(self) -> dict[str, Callable[[Row], Any]]:
        return {
            "workspace": lambda row: (row.workspace.target.name, self.order(row)),
            "age": lambda row: row.record.since_at or 0,
        }

    def searchable(self, row: Row) -> str:
        return f"{row.workspace.target.name} {row.record.severity} {attention.message(row.record)}"

    def lines(self, row: Row, width: int, now: float) -> list[Line]:
        alert: Alert = row.record
        lasted = [span("" if alert.since_at is None else age(now - alert.since_at), "muted")]
        where = span(f" {truncate(one_line(row.workspace.target.name), 16)} › ", "muted")
        head = [
            _MARKS[alert.severity],
            where,
            span(truncate(one_line(alert.subject), 40), "strong"),
        ]
        cause, room = span(f": {one_line(alert.cause)}"), width - width_of(lasted) - 2
        below = []
        if width_of([*head, cause]) <= room:
            head.append(cause)
        else:
            below = wrap(span(truncate(one_line(alert.cause), 2 * width - 16)), width - 2)
        holder = self.holder(row)
        step = [span(f"→ {alert.step}", "muted")] * bool(alert.step)
        if (
            holder
            and holder.judgement.verdict in STALE
            and releasable(holder)
            and "release" not in alert.step
        ):
            step.append(span(" · can be released", "key"))
        below += [fit(step, width - 2)] * bool(step)
        first = noted(spread(fit(head, room), lasted, width), [self._stale_note(row)], width)
        return [*first, *([span("  "), *line] for line in below)]

    def _stale_note(self, row: Row) -> str:
        since = row.report.stale_since(row.record)
        return "" if since is None else f"last good data, {age(row.workspace.clock() - since)} old"

    def printed(self, row: Row, now: float) -> list[Line]:
        alert: Alert = row.record
        lasted = "" if alert.since_at is None else f" ({age(now - alert.since_at)})"
        where = f"{alert.severity:<8} {row.workspace.target.name}"
        line = [span(f"{where}: {attention.message(alert)}{lasted}")]
        return noted(line, [self._stale_note(row)], UNBOUNDED)

    def name(self, row: Row) -> str:
        return str(row.record.subject)

    def describe(self, row: Row, detail: Detail | None) -> list[Block]:
        found = subject_of(row)
        own = prose("", row.record.cause, Cell(row.record.step, "strong"))
        return [own] if found is None else found[0].describe(found[1], None)

    def holder(self, row: Row) -> JudgedClaim | None:
        found = subject_of(row)
        return found[0].holder(found[1]) if found else None

    def commands(self, row: Row) -> tuple[Command, ...]:
        found = subject_of(row)
        return found[0].commands(found[1]) if found else ()

    def identifier(self, row: Row) -> str:
        return str(row.record.about or row.record.id)


class Dismissed(Needs):
    title = "Dismissed"
    empty = "Nothing is dismissed."

    def records(self, report: Report) -> Mapping[str, Any]:
        return report.dismissed_alerts


@derived_from("runs", "claims", "sessions", "lessons", "memories", "problems")
def _contents(report: Report) -> str:
    unfinished = sum([run.status not in FINISHED for run in report.runs.values()])
    states = Counter([session.state for session in report.tables["sessions"].values()])
    stale = sum(holder.judgement.verdict in STALE for holder in report.claims_shown.values())
    parts = [
        _counted(len(report.runs), "run", {"open": unfinished}),
        _counted(len(report.claims_shown), "claim", {"stale": stale}),
        _counted(states.total(), "session", {word: states[word] for word in ("busy", "waiting")}),
        _counted(len(report.tables["lessons"]), "lesson", {}),
        _counted(len(report.tables["memories"]), "memory node", {}),
        _counted(len(report.problems), "problem", {}),
    ]
    return " · ".join(filter(None, parts))


def _counted(count: int, noun: str, of_which: dict[str, int]) -> str:
    details = ", ".join(f"{n:,} {word}" for word, n in of_which.items() if n)
    return (plural(count, noun) + (f" ({details})" if details else "")) if count else ""


@derived_from("attention")
def badge(report: Report) -> Span:
    """How many things in a workspace need a human, marked as the worst of them."""
    present = {alert.severity for alert in report.open_alerts.values()}
    mark = next((mark for severity, mark in _MARKS.items() if severity in present), Span(""))
    return mark._replace(text=f"{mark.text}{len(report.open_alerts) or ''}")


def freshness(workspace: Workspace) -> Span:
    """How far what is shown can be trusted to be current."""
    if workspace.loading:
        return span(
            "loading" + (f", {workspace.backlog:,} to go" if workspace.backlog else ""), "warn"
        )
    if stale := workspace.report.stale:
        return span(f"stale {age(workspace.clock() - min(stale.values()))}", "warn")
    if workspace.report.problems:
        return span("incomplete", "warn")
    if workspace.files_to_index:
        return span(f"indexing, {workspace.files_to_index:,} to go", "warn")
    return span("polling", "warn") if workspace.polling else span("live", "good")


def offline(workspace: Workspace) -> str:
    """For the tab of a far workspace that has nothing but last good data."""
    report = workspace.report
    if not workspace.target.url or not report.problems or not report.stale:
        return ""
    records = sum(map(len, report.tables.values())) - len(report.problems)
    since = next(iter(report.stale.values()))
    return f" (offline {age(workspace.clock() - since)})" if len(report.stale) >= records else ""


def summary_line(workspace: Workspace, width: int) -> Line:
    contents = _contents(workspace.report)
    if not contents and not workspace.loading:
        contents = ", ".join(workspace.found) or "nothing found"
    state = [freshness(workspace)]
    line = [pad(span(one_line(workspace.target.name), "strong"), min(18, width // 6)), span(" ")]
    line += [pad(badge(workspace.report), 5), span(contents, "muted")]
    return spread(fit(line, width - width_of(state) - 2), state, width)


class Workspaces(View):
    title = "Workspaces"
    action = ""
    kind = "workspace"
    has_pane = False

    def records(self, report: Report) -> Mapping[str, Any]:
        return {"": report}

    def searchable(self, row: Row) -> str:
        return f"{row.workspace.target.name} {row.workspace.target.address}"

    def lines(self, row: Row, width: int, now: float) -> list[Line]:
        return [summary_line(row.workspace, width)]

    def name(self, row: Row) -> str:
        return row.workspace.target.name

    def identifier(self, row: Row) -> str:
        return row.workspace.target.address

    def describe(self, row: Row, detail: Detail | None) -> list[Block]:
        return [fields("", ("target", row.workspace.target.address))]


NEEDS, DISMISSED, WORKSPACES = Needs(), Dismissed(), Workspaces()
