"""A whole reading as plain text, or as one line."""

import re
import unicodedata
from collections.abc import Callable, Iterator

from collab_tui.model.text import one_line
from collab_tui.views.blocks import document
from collab_tui.views.catalogue import views_of
from collab_tui.views.empty import nothing_found
from collab_tui.views.lines import Line, span, text_of
from collab_tui.views.listing import Listing
from collab_tui.views.nodes import MAX_WIDTH
from collab_tui.views.overview import DISMISSED, NEEDS
from collab_tui.views.panels import footnote_lines, footnotes
from collab_tui.workspace.workspace import Workspace


def _plain_name(name: str) -> str:
    """macOS gives a folder's accents as marks of their own, which are not letters."""
    return re.sub(r"[^\w.:-]+", "_", unicodedata.normalize("NFC", one_line(name)))[:20]


def as_line(workspaces: list[Workspace], has_old_sessions: Callable[[Workspace], bool]) -> str:
    """Only counts and plain names, since tmux and shell prompts interpret what they are given."""
    needy = sorted(
        (each for each in workspaces if each.report.open_alerts),
        key=lambda each: -len(each.report.open_alerts),
    )
    if not needy and (dismissed := sum(len(each.report.dismissed_alerts) for each in workspaces)):
        return f"{dismissed} dismissed, nothing else"
    if not needy:
        has_records = any(views_of(each.report) for each in workspaces)
        return (
            "all clear"
            if has_records or any(map(has_old_sessions, workspaces))
            else "nothing found"
        )
    alerts = [alert for each in needy for alert in each.report.open_alerts.values()]
    critical = sum(alert.severity == "critical" for alert in alerts)
    names = [_plain_name(each.target.name) + f" {len(each.report.open_alerts)}" for each in needy]
    summary = f"{len(alerts)} need{'s' * (len(alerts) == 1)} you" + f", {critical} critical" * bool(
        critical
    )
    return f"{summary}: {', '.join(names[:4])}{', ...' * (len(names) > 4)}"


def as_text(workspaces: list[Workspace], now: float) -> str:
    return "\n".join(text_of(line).rstrip() for line in _lines(workspaces, now))


def _rows(listing: Listing, now: float) -> Iterator[Line]:
    for index in range(len(listing)):
        yield from listing.view.printed(listing[index], now)


def _lines(workspaces: list[Workspace], now: float) -> Iterator[Line]:
    needs, dismissed = Listing(NEEDS, workspaces), len(Listing(DISMISSED, workspaces))
    if any(views_of(each.report) for each in workspaces):
        heading = f"Needs you ({len(needs):,})" if len(needs) else NEEDS.empty
        yield from (
            [span(heading + f" ({dismissed:,} dismissed)" * bool(dismissed))],
            *_rows(needs, now),
            [],
        )
    yield from [[span("No project has had activity in the last week.")]] * (not workspaces)
    for workspace in workspaces:
        yield [span(f"== {workspace.target.name}  {workspace.target.address}")]
        views = views_of(workspace.report)
        if not views:
            yield from document(nothing_found(workspace), MAX_WIDTH, now)
        for view in views:
            count = view.count(workspace.report)
            yield from ([], [span(f"-- {view.title}" + ("" if count is None else f" ({count:,})"))])
            yield from view.summary(workspace, MAX_WIDTH)
            if view.in_status:
                yield from _rows(Listing(view, [workspace]), now)
            yield from footnote_lines(footnotes(workspace.report, view), MAX_WIDTH, now)
        yield []
