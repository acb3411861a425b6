"""What the list shows besides its rows: lines above and below them, or in their place.

`workspace` is the tab's own, and is None on the overview. `workspaces` are all that it covers.
"""

from collections.abc import Sequence

from collab_tui.model.blocks import Cell, prose
from collab_tui.views.blocks import document
from collab_tui.views.empty import nothing_found
from collab_tui.views.lines import Line, indented, span
from collab_tui.views.listing import Listing
from collab_tui.views.overview import NEEDS, WORKSPACES, summary_line
from collab_tui.views.panels import footnote_lines, footnotes
from collab_tui.views.view import View
from collab_tui.workspace.workspace import Workspace

_LEAST_HEIGHT_FOR_SUMMARIES = 8
_NO_PROJECTS = "No project has had activity in the last week. One that does will get a tab."


def lines_above(
    listing: Listing, workspace: Workspace | None, width: int, height: int
) -> list[Line]:
    return listing.view.summary(workspace, width)[: height // 3] if workspace else []


def lines_below(
    listing: Listing,
    workspace: Workspace | None,
    workspaces: Sequence[Workspace],
    width: int,
    height: int,
    now: float,
) -> list[Line]:
    if workspace:
        return footnote_lines(footnotes(workspace.report, listing.view), width, now)[: height // 2]
    if listing.view is not NEEDS or height < _LEAST_HEIGHT_FOR_SUMMARIES:
        return []
    room = height // 2 - 1 if len(listing) > 2 else height - _LEAST_HEIGHT_FOR_SUMMARIES
    return [[span("─" * width, "muted")], *_summaries(workspaces, width, room)]


def _summaries(workspaces: Sequence[Workspace], width: int, room: int) -> list[Line]:
    """A line for each workspace, or for as many as there is room for."""
    shown = workspaces if len(workspaces) <= room else workspaces[: max(room - 1, 0)]
    lines = [
        [part._replace(link=("go_to", number)) for part in summary_line(workspace, width)]
        for number, workspace in enumerate(shown, 1)
    ]
    if left_out := len(workspaces) - len(shown):
        lines.append([span(f"+{left_out} more in Workspaces", "muted", ("show_view", WORKSPACES))])
    return lines


def empty_list_lines(
    listing: Listing,
    view: View | None,
    workspace: Workspace | None,
    workspaces: Sequence[Workspace],
    width: int,
    now: float,
) -> list[Line]:
    """Why there are no rows. `view` is None if the workspace has no view at all."""
    is_loading = any(each.loading for each in workspaces)
    if listing.total:
        blocks = [prose("", Cell("Nothing matches the filter.", "muted"))]
    elif not workspaces:
        blocks = [prose("", _NO_PROJECTS)]
    elif workspace and (view is None or is_loading):
        blocks = nothing_found(workspace)
    else:
        blocks = [prose("", Cell("Loading..." if is_loading else listing.view.empty, "muted"))]
    return indented(document(blocks, width - 4, now))
