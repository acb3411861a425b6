"""The overview: what needs a human in any workspace, and a line on each workspace."""

from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

from collab_tui.model import attention
from collab_tui.model.attention import AttentionItem
from collab_tui.model.blocks import Block, Cell, fields, prose
from collab_tui.model.permission import releasable
from collab_tui.model.records import FINISHED, Command, Detail
from collab_tui.model.report import Report, derived_from
from collab_tui.model.text import one_line, truncate
from collab_tui.model.verdict import STALE, JudgedClaim
from collab_tui.views.catalogue import locate
from collab_tui.views.lines import Line, Span, fit, indented, pad, span, spread, width_of, wrap
from collab_tui.views.view import UNBOUNDED, Row, View, noted
from collab_tui.wording.alerts import alert_text, message
from collab_tui.wording.durations import age
from collab_tui.wording.phrases import clauses, phrase, plural_phrase
from collab_tui.workspace.workspace import Workspace

_SEVERITY_MARKS = {
    "critical": Span("●", "bad"),
    "warning": Span("▲", "warn"),
    "info": Span("○", "muted"),
}
"""The worst comes first."""


def subject_of(row: Row) -> tuple[View, Row] | None:
    """The view and the row of the record that an attention item is about."""
    return locate(row.workspace, (row.record.kind, row.record.about))


class Needs(View):
    """The attention items that are not dismissed. Each row's record is an `AttentionItem`."""

    id = "Needs you"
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
        return f"{row.workspace.target.name} {row.record.severity} {message(row.record)}"

    def lines(self, row: Row, width: int, now: float) -> list[Line]:
        """The subject and age, with the cause beside them if it fits, and then the next step."""
        item: AttentionItem = row.record
        text = alert_text(item)
        item_age = [span("" if item.since_at is None else age(now - item.since_at), "muted")]
        room = width - width_of(item_age) - 2
        first = [
            _SEVERITY_MARKS[item.severity],
            span(f" {truncate(one_line(row.workspace.target.name), 16)} › ", "muted"),
            span(truncate(one_line(text.subject), 40), "strong"),
        ]
        cause = span(f": {one_line(text.cause)}")
        below = []
        if width_of([*first, cause]) <= room:
            first.append(cause)
        else:
            below = wrap(span(truncate(one_line(text.cause), 2 * width - 16)), width - 2)
        if next_step := self._next_step(row, text.step):
            below.append(fit(next_step, width - 2))
        top = noted(spread(fit(first, room), item_age, width), [self._stale_note(row)], width)
        return [*top, *indented(below)]

    def _next_step(self, row: Row, step: str) -> Line:
        """The step, and a hint if a release is possible but is not already the advice."""
        line = [span(f"→ {step}", "muted")] if step else []
        holder = self.holder(row)
        can_release = holder and holder.judgement.verdict in STALE and releasable(holder)
        if can_release and not row.record.advises_release:
            line.append(span(" · can be released", "key"))
        return line

    def _stale_note(self, row: Row) -> str:
        since = row.report.stale_since(row.record)
        if since is None:
            return ""
        return phrase("last good data, {age} old", age=age(row.workspace.clock() - since))

    def printed(self, row: Row, now: float) -> list[Line]:
        item: AttentionItem = row.record
        text = f"{item.severity:<8} {row.workspace.target.name}: {message(item)}"
        if item.since_at is not None:
            text += f" ({age(now - item.since_at)})"
        return noted([span(text)], [self._stale_note(row)], UNBOUNDED)

    def name(self, row: Row) -> str:
        return alert_text(row.record).subject

    def describe(self, row: Row, detail: Detail | None) -> list[Block]:
        if subject := subject_of(row):
            view, subject_row = subject
            return view.describe(subject_row, None)
        text = alert_text(row.record)
        return [prose("", text.cause, Cell(text.step, "strong"))]

    def holder(self, row: Row) -> JudgedClaim | None:
        if subject := subject_of(row):
            view, subject_row = subject
            return view.holder(subject_row)
        return None

    def commands(self, row: Row) -> tuple[Command, ...]:
        if subject := subject_of(row):
            view, subject_row = subject
            return view.commands(subject_row)
        return ()

    def subject(self, row: Row) -> Row:
        found = subject_of(row)
        return found[1] if found else row

    def identifier(self, row: Row) -> str:
        return str(row.record.about or row.record.id)


class Dismissed(Needs):
    """The attention items that the operator has dismissed."""

    id = "Dismissed"
    title = "Dismissed"
    empty = "Nothing is dismissed."

    def records(self, report: Report) -> Mapping[str, Any]:
        return report.dismissed_alerts


@derived_from("runs", "claims", "sessions", "lessons", "memories", "problems")
def _record_counts(report: Report) -> str:
    """What a workspace holds, such as `3 runs (1 open) · 2 sessions`."""
    open_runs = sum([run.status not in FINISHED for run in report.runs.values()])
    stale_claims = sum(holder.judgement.verdict in STALE for holder in report.claims_shown.values())
    states = Counter([session.state for session in report.tables["sessions"].values()])
    parts = [
        _count("{count:,} run", "{count:,} runs", len(report.runs), {"{count:,} open": open_runs}),
        _count(
            "{count:,} claim",
            "{count:,} claims",
            len(report.claims_shown),
            {"{count:,} stale": stale_claims},
        ),
        _count(
            "{count:,} session",
            "{count:,} sessions",
            states.total(),
            {"{count:,} busy": states["busy"], "{count:,} waiting": states["waiting"]},
        ),
        _count("{count:,} lesson", "{count:,} lessons", len(report.tables["lessons"]), {}),
        _count(
            "{count:,} memory node", "{count:,} memory nodes", len(report.tables["memories"]), {}
        ),
        _count("{count:,} problem", "{count:,} problems", len(report.problems), {}),
    ]
    return " · ".join(filter(None, parts))


def _count(singular: str, plural: str, total: int, subtotals: dict[str, int]) -> str:
    """A total, with its subtotals in brackets. Each zero is left out."""
    if not total:
        return ""
    text = plural_phrase(singular, plural, total)
    details = clauses(phrase(label, count=count) for label, count in subtotals.items() if count)
    return f"{text} ({details})" if details else text


@derived_from("attention")
def badge(report: Report) -> Span:
    """How many items in a workspace need a human, with the mark of the worst."""
    present = {item.severity for item in report.open_alerts.values()}
    for severity, mark in _SEVERITY_MARKS.items():
        if severity in present:
            return mark._replace(text=f"{mark.text}{len(report.open_alerts)}")
    return Span("")


def freshness(workspace: Workspace) -> Span:
    """A word or two on whether what a workspace shows is current and complete."""
    if workspace.loading and workspace.backlog:
        return span(phrase("loading, {count:,} to go", count=workspace.backlog), "warn")
    if workspace.loading:
        return span("loading", "warn")
    if stale := workspace.report.stale:
        return span(phrase("stale {age}", age=age(workspace.clock() - min(stale.values()))), "warn")
    if workspace.report.problems:
        return span("incomplete", "warn")
    if workspace.files_to_index:
        return span(phrase("indexing, {count:,} to go", count=workspace.files_to_index), "warn")
    return span("polling", "warn") if workspace.polling else span("live", "good")


def offline(workspace: Workspace) -> str:
    """The suffix for the tab of a remote workspace that has nothing but last good data."""
    report = workspace.report
    if not workspace.target.url or not report.problems or not report.stale:
        return ""
    record_count = sum(map(len, report.tables.values())) - len(report.problems)
    if len(report.stale) < record_count:
        return ""
    since = next(iter(report.stale.values()))
    return " " + phrase("(offline {age})", age=age(workspace.clock() - since))


def summary_line(workspace: Workspace, width: int) -> Line:
    """A workspace's name, badge, record counts and freshness."""
    counts = _record_counts(workspace.report)
    if not counts and not workspace.loading:
        counts = ", ".join(workspace.store_locations) or "nothing found"
    right = [freshness(workspace)]
    left = [
        pad(span(one_line(workspace.target.name), "strong"), min(18, width // 6)),
        span(" "),
        pad(badge(workspace.report), 5),
        span(counts, "muted"),
    ]
    return spread(fit(left, width - width_of(right) - 2), right, width)


class Workspaces(View):
    """One row for each workspace. The row's record is the workspace's report."""

    id = "Workspaces"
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
