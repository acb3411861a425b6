"""`collab-tui status`: one reading, without Textual."""

import json
import time
from argparse import Namespace
from collections.abc import Iterator

from collab_tui.model import attention
from collab_tui.model.records import Alert
from collab_tui.model.target import Target
from collab_tui.settings import Invocation
from collab_tui.snapshot import encode
from collab_tui.system import pids
from collab_tui.views.blocks import document
from collab_tui.views.catalogue import views_of
from collab_tui.views.empty import nothing_found
from collab_tui.views.lines import Line, span, text_of
from collab_tui.views.listing import Listing
from collab_tui.views.nodes import MAX_WIDTH
from collab_tui.views.panels import footnote_lines, footnotes
from collab_tui.workspace.workspace import Workspace


def run(invocation: Invocation, options: Namespace) -> int:
    targets = [target._replace(all_nodes=options.json) for target in invocation.start().targets]
    workspaces = [Workspace(target).read_once() for target in targets]
    needs = [
        (each.target, alert) for each in workspaces for alert in each.report.attention.values()
    ]
    needs.sort(key=lambda need: (attention.rank(need[1]), need[0].name, need[1].id))
    now = time.time()
    if options.json:
        reports = [(each.target, each.report) for each in workspaces]
        print(json.dumps(encode.document(reports, needs, now, pids.domain())))
    else:
        print("\n".join(text_of(line).rstrip() for line in _text(workspaces, needs, now)))
    return 0


def _text(
    workspaces: list[Workspace], needs: list[tuple[Target, Alert]], now: float
) -> Iterator[Line]:
    for number, workspace in enumerate(workspaces):
        yield from [[]] * bool(number)
        yield [span(f"== {workspace.target.name}  {workspace.target.address}")]
        views = views_of(workspace.report)
        if not views:
            yield from document(nothing_found(workspace), MAX_WIDTH, now)
        for view in views:
            listing = Listing(view, [workspace])
            yield from ([], [span(f"-- {view.title} ({len(listing):,})")])
            for index in range(len(listing)):
                yield from view.printed(listing[index], now)
            yield from footnote_lines(footnotes(workspace.report, view), MAX_WIDTH, now)
