"""`--all`: the projects with recent activity, in any source that keeps a per-user folder."""

import os
import time
from contextlib import suppress
from pathlib import Path

from collab_tui.model.target import Target
from collab_tui.sources import BUILT_IN, omo
from collab_tui.system import git
from collab_tui.system.files import Unreadable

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
        """It blocks. Whether there are new ones."""
        new = [target for target in _search() if target not in self.targets]
        self.targets = self.targets + new
        return bool(new)


def _search() -> list[Target]:
    since, named = time.time() - WINDOW, set[str]()
    for kind in BUILT_IN.values():
        with suppress(Unreadable):  # a project's own tab reports a source that cannot be read
            named.update(kind.recent(since) if hasattr(kind, "recent") else ())
    projects = sorted(
        {git.main_tree(Path(cwd)) for cwd in named if os.path.isabs(cwd) and os.path.isdir(cwd)}
    )
    found = [Target(project.name or str(project), project) for project in projects]
    # OmO names a project only by a hash, so one that is not known otherwise opens as its store.
    keys = {omo.project_key(os.path.realpath(project)) for project in projects}
    with suppress(Unreadable):
        found += [
            Target(s.parent.name[:-13], s)
            for s in omo.recent_stores(since)
            if s.parent.name not in keys
        ]
    return found
