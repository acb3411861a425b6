"""Which views a workspace has."""

from functools import lru_cache
from string import ascii_lowercase

from collab_tui.keys import Keymap
from collab_tui.model.records import Key
from collab_tui.model.report import Report
from collab_tui.views.claims import Claims
from collab_tui.views.cost import Cost
from collab_tui.views.lessons import Lessons
from collab_tui.views.memories import Memories
from collab_tui.views.panels import Panels
from collab_tui.views.problems import Problems
from collab_tui.views.proposals import Proposals
from collab_tui.views.releases import Releases
from collab_tui.views.rules import Rules
from collab_tui.views.runs import Runs
from collab_tui.views.schedules import Schedules
from collab_tui.views.sessions import Sessions
from collab_tui.views.view import Row, View
from collab_tui.workspace.workspace import Workspace

RUNS, CLAIMS, PROBLEMS = Runs(), Claims(), Problems()
_FIRST: tuple[View, ...] = (
    RUNS,
    CLAIMS,
    Sessions(),
    Schedules(),
    Cost(),
    Lessons(),
    Rules(),
    Memories(),
    Proposals(),
)
_LAST: tuple[View, ...] = (Releases(), PROBLEMS)
SHARED = _FIRST + _LAST

_panels = lru_cache(maxsize=256)(Panels)


def views_of(report: Report, keep: View | None = None) -> list[View]:
    """The views that have something to show, in the order of the view bar."""
    titles = dict.fromkeys(
        panel.view for panel in sorted(report.panels.values(), key=lambda p: p.order)
    )
    titles |= {keep.title: None} if keep else {}
    own = [_panels(title) for title in titles if all(title != view.title for view in SHARED)]
    return [v for v in (*_FIRST, *own, *_LAST) if v.title in titles or v.records(report)]


def locate(workspace: Workspace, key: Key) -> tuple[View, Row] | None:
    """The view that lists a record, and its row there."""
    kind, name = key
    panel = workspace.report.panels.get(name) if kind == "panels" else None
    view = (
        _panels(panel.view) if panel else next((view for view in SHARED if view.kind == kind), None)
    )
    record = view.records(workspace.report).get(name) if view else None
    return (view, Row(workspace, key, record)) if view and record else None


def view_keys(views: list[View], keymap: Keymap) -> dict[View, str]:
    """Each view's key. One without an action takes a free letter, from its title if it can."""
    keys: dict[View, str] = {}
    for view in views:
        if view.action:
            keys[view] = keymap.label(view.action)
            continue
        taken = {*keymap.owners, *keys.values(), "y"}  # a stray `y` is an answer to a dialog
        letters = (c for c in view.title.lower() + ascii_lowercase if c in ascii_lowercase)
        keys[view] = next((letter for letter in letters if letter not in taken), "")
    return keys
