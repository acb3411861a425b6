"""What the command palette finds: any workspace, view, action, theme, run, claim or session."""

import heapq
from collections.abc import Iterator
from functools import cached_property, partial
from itertools import islice
from typing import NamedTuple, Protocol, cast

from textual.command import DiscoveryHit, Hit, Hits, Provider
from textual.content import Content

from collab_tui.model.text import one_line, truncate
from collab_tui.ui.bindings import link_to
from collab_tui.ui.context import Context
from collab_tui.views.lines import Link
from collab_tui.workspace.workspace import Workspace

_MOST_RESULTS = 30
_NAME_WIDTH = 100


class _Screen(Protocol):
    context: Context

    async def follow_link(self, link: Link) -> None: ...


class _Entry(NamedTuple):
    kind: str
    name: str
    place: str
    """Shown beside the name: its workspace, or an action's key."""
    link: Link
    record_id: str = ""


class Finder(Provider):
    """An entry matches if it has every word. Textual's fuzzy matcher is too slow for 10,000."""

    @property
    def _origin(self) -> _Screen:
        return cast("_Screen", self.screen)

    async def discover(self) -> Hits:
        for entry in islice(self._entries(), _MOST_RESULTS):
            yield DiscoveryHit(_label(entry), partial(self._origin.follow_link, entry.link))

    async def search(self, query: str) -> Hits:
        query, matches = query.casefold(), self._index
        for word in query.split():
            matches = [match for match in matches if word in match[0]]
        entries = (entry for _, entry in matches)
        for entry in heapq.nlargest(_MOST_RESULTS, entries, key=partial(_score, query)):
            command = partial(self._origin.follow_link, entry.link)
            yield Hit(_score(query, entry), _label(entry), command)

    @cached_property
    def _index(self) -> list[tuple[str, _Entry]]:
        """The text that is searched, and the entry, for each entry."""
        return [
            (f"{entry.kind} {entry.name} {entry.place} {entry.record_id}".casefold(), entry)
            for entry in self._entries()
        ]

    def _entries(self) -> Iterator[_Entry]:
        context = self._origin.context
        tab, keymap = context.tabs.current, context.keymap
        for workspace in context.fleet.workspaces:
            yield _Entry("workspace", workspace.target.name, "", ("reveal", workspace))
        for view in tab.views:
            yield _Entry("view", view.title, tab.name, ("show_view", view))
        groups = keymap.groups()
        for action in (*groups["Act"], *groups["Find"], *groups["Other"]):
            yield _Entry("action", action.description, keymap.label(action.id), link_to(action))
        for workspace in context.fleet.workspaces:
            yield from _records_of(workspace)
        for name in self.app.available_themes:
            yield _Entry("theme", name, "", ("set_theme", name))


def _records_of(workspace: Workspace) -> Iterator[_Entry]:
    report = workspace.report

    def entry(label: str, kind: str, record_id: str, name: str) -> _Entry:
        link = "reveal", workspace, (kind, record_id)
        return _Entry(label, name or record_id, workspace.target.name, link, record_id)

    for claim, _ in report.claims_shown.values():
        yield entry("claim", "claims", claim.id, claim.subject)
    for run in report.runs.values():
        yield entry("run", "runs", run.id, run.name)
    for session in report.tables["sessions"].values():
        yield entry("session", "sessions", session.id, session.title)


def _score(query: str, entry: _Entry) -> float:
    """A match in the name beats one in the id or kind alone."""
    name = entry.name.casefold()
    if name == query:
        return 1.0
    if name.startswith(query):
        return 0.75
    return 0.5 if query in name else 0.25


def _label(entry: _Entry) -> Content:
    return Content.assemble(
        (f"{entry.kind:<10}", "$foreground 62%"),
        truncate(one_line(entry.name), _NAME_WIDTH),
        (f"  {one_line(entry.place)}", "$foreground 62%"),
    )
