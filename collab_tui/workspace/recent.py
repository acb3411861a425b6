"""`--all`: the projects with recent activity, in any source that keeps a per-user folder."""

import os
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from collab_tui.model.target import Target
from collab_tui.sources import BUILT_IN, omo
from collab_tui.system import files, git
from collab_tui.system.deadline import Overdue, within
from collab_tui.system.files import Unreadable
from collab_tui.workspace.workspace import HUNG

WINDOW = 7 * 86400


def folders_to_watch() -> list[Path]:
    """Where a new project first shows."""
    anywhere = Target("", Path.home())
    return [
        omo.agent_projects(),
        *BUILT_IN["claude"].places(anywhere),
        *BUILT_IN["codex"].places(anywhere),
    ]


class RecentProjects:
    """A project keeps its tab and its place, however long the dashboard runs."""

    def __init__(self) -> None:
        self.targets = _search()

    def search_again(self) -> bool:
        """It blocks. Whether there are new ones, or a failure has come or gone."""
        before = self.targets
        kept = [target for target in before if not target.fault]
        self.targets = kept + [target for target in _search() if target not in kept]
        return self.targets != before


def _search() -> list[Target]:
    """A source that cannot be searched gets a tab that says so: its projects may need you."""
    since, named, failures = time.time() - WINDOW, set[str](), list[Target]()

    def attempt(name: str, search: Callable[[], None]) -> None:
        try:
            within(HUNG, search)
        except Unreadable as error:
            cause = f"its projects cannot be listed: {error.reason}"
            failures.append(Target(name, Path(error.path), fault=cause))
        except Overdue:
            cause = "its projects cannot be listed: a read has not returned"
            failures.append(Target(name, Path.home(), fault=cause))

    def add_folders(kind: Any) -> None:
        for folder in kind.recent(since):
            if os.path.isabs(folder) and folder not in named and files.signature(folder):
                named.add(folder)

    for name, kind in BUILT_IN.items():
        if hasattr(kind, "recent"):
            attempt(name, partial(add_folders, kind))
    projects = sorted({git.main_tree(Path(folder)) for folder in set(named)})
    found = [Target(project.name or str(project), project) for project in projects]
    # OmO names a project only by a hash, so one that is not known otherwise opens as its store.
    keys = {omo.project_key(os.path.realpath(project)) for project in projects}
    stores: list[Path] = []
    attempt("omo", lambda: stores.extend(omo.recent_stores(since)))
    found += [Target(s.parent.name[:-13], s) for s in stores if s.parent.name not in keys]
    return found + failures
