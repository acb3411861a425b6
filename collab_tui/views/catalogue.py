"""Which views a workspace has."""

from collab_tui.model.report import Report
from collab_tui.views.claims import Claims
from collab_tui.views.problems import Problems
from collab_tui.views.runs import Runs
from collab_tui.views.view import View

RUNS, CLAIMS, PROBLEMS = Runs(), Claims(), Problems()
SHARED: tuple[View, ...] = (RUNS, CLAIMS, PROBLEMS)


def views_of(report: Report, keep: View | None = None) -> list[View]:
    """The views that have something to show, in the order of the view bar."""
    return [view for view in SHARED if view is keep or view.records(report)]
