"""`--all`: the projects with recent activity, in any source that keeps a per-user folder."""

import os
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from collab_tui.model.target import Target
from collab_tui.sources import _MODULES, omo
from collab_tui.sources.hosts import HOSTS, HostKind
from collab_tui.sources.shared import Shared
from collab_tui.system import files, git
from collab_tui.system.deadline import Overdue, within
from collab_tui.system.files import Unreadable
from collab_tui.workspace.workspace import HUNG, discover

WINDOW = 7 * 86400
FALLBACK = "There is nothing in the current project, so this covers every active one."
ELSEWHERE = Target("elsewhere", is_listed=True)
"""The tab of sessions whose project is not known, or is no longer there."""


def folders_to_watch() -> list[Path]:
    """Where a new project first shows. A host's monitor tells of its own."""
    return [omo.agent_projects(), *(path for it in HOSTS.values() for path in it.places(ELSEWHERE))]


def has_anything(target: Target, shared: Shared) -> bool:
    """Whether a target has a store or a session, or something that cannot be read."""
    found = discover(target, with_places=False)
    has_a_store = bool(found.failures or found.locations.keys() - HOSTS.keys())
    return has_a_store or has_sessions(target, shared)


def has_sessions(target: Target, shared: Shared) -> bool:
    hosts = (host for host in HOSTS.values() if host.recognise(target))
    return any(host.has_sessions_in(target, shared) for host in hosts)


class RecentProjects:
    """A project keeps its tab and its place, however long the dashboard runs."""

    def __init__(self) -> None:
        self.is_on = False
        self.is_a_fallback = False
        """It is on only because there was nothing in the current project."""
        self.targets: list[Target] = []
        self.on_news: Callable[[], None] = lambda: None
        """Called on any thread when a host has sessions in a project that may be new."""
        self._projects: set[str] = set()

    def turn_on(self, shared: Shared) -> None:
        if not self.is_on:
            self.search_again(shared)
            self.is_on = True

    def search_again(self, shared: Shared) -> bool:
        """It blocks. Whether there are new ones, or a failure has come or gone."""
        before = self.targets
        kept = [target for target in before if not target.fault]
        known = set(kept)
        self.targets = kept + [target for target in self._search(shared) if target not in known]
        return self.targets != before

    def _hear(self, places: Any) -> None:
        if places is None or any(place.project not in self._projects for place in places):
            self.on_news()

    def _search(self, shared: Shared) -> list[Target]:
        """A source that cannot be searched gets a tab that says so: its projects may need you."""
        since, projects, failures = time.time() - WINDOW, set[str](), list[Target]()

        def attempt(name: str, search: Callable[[], None]) -> None:
            try:
                within(HUNG, search)
            except Unreadable as error:
                cause = f"its projects cannot be listed: {error.reason}"
                failures.append(Target(name, Path(error.path), fault=cause))
            except Overdue:
                cause = "its projects cannot be listed: a read has not returned"
                failures.append(Target(name, Path.home(), fault=cause))

        def add_projects(kind: Any) -> None:
            if isinstance(kind, HostKind):
                projects.update(kind.active_projects(since, shared, self._hear))
                return
            for folder in filter(os.path.isabs, kind.recent(since)):
                if files.signature(real := os.path.realpath(folder)):
                    projects.add(git.main_tree(real) or real)

        for name, kind in _MODULES.items():
            if isinstance(kind, HostKind) or hasattr(kind, "recent"):
                attempt(name, partial(add_projects, kind))
        self._projects = set(projects)
        present = sorted(Path(each) for each in self._projects if each and files.signature(each))
        found = [Target(it.name or str(it), it, is_listed=True) for it in present]
        # OmO names a project only by a hash, so one that is not known otherwise opens as its store.
        stores: list[Path] = []
        attempt("omo", lambda: stores.extend(omo.recent_stores(since)))
        keys = {omo.project_key(str(project)) for project in present} if stores else set()
        found += [Target(s.parent.name[:-13], s) for s in stores if s.parent.name not in keys]
        if len(present) < len(self._projects):
            found.append(ELSEWHERE)
        return found + failures
