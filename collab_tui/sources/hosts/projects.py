"""Which project a session's folder belongs to, and which sessions a workspace shows."""

import os
from pathlib import Path
from typing import NamedTuple

from collab_tui.model.target import Target
from collab_tui.system import files, git

ELSEWHERE = ""
"""The project of a folder that is unknown, or that went before we saw which project it was in."""


class Placement(NamedTuple):
    """A real folder, and its repository's main work tree, or else the folder itself."""

    folder: str
    project: str


class Projects:
    def __init__(self, remembered: dict[str, str]) -> None:
        self.remembered = remembered
        """Each folder's project when it was last seen, for when it has been removed."""
        self.unsaved: dict[str, str] = {}
        self._placements: dict[str, Placement] = {}

    def forget_placements(self) -> None:
        """Look at each folder anew when it is next asked about."""
        self._placements = {}

    def place(self, folder: str) -> Placement:
        if (placement := self._placements.get(folder)) is None:
            placement = self._placements[folder] = self._look(folder)
        return placement

    def _look(self, folder: str) -> Placement:
        if not os.path.isabs(folder) or "\0" in folder:
            return Placement(folder, ELSEWHERE)
        real = os.path.realpath(folder)
        is_there = files.signature(real) is not None
        if not is_there and folder in self.remembered:
            return Placement(real, self.remembered[folder])
        project = git.main_tree(real) or (real if is_there else ELSEWHERE)
        if is_there and self.remembered.get(folder) != project:
            self.remembered[folder] = self.unsaved[folder] = project
        return Placement(real, project)


class Scope:
    """The sessions of one workspace."""

    def __init__(self, target: Target, projects: Projects) -> None:
        self.project: str | None = None
        """Set if it shows exactly one project's sessions."""
        self.is_listed = target.is_listed
        self._folder = self._repository = ""
        if target.path is None:
            self.project = ELSEWHERE
            return
        self._folder, self._repository = projects.place(str(target.path))
        is_home_or_root = Path(self._folder) in (Path.home(), Path(target.path.anchor))
        if (
            target.is_listed
            or is_home_or_root
            or files.signature(os.path.join(self._folder, ".git"))
        ):
            self.project = self._repository

    def includes(self, placement: Placement) -> bool:
        """A plain folder has the sessions below it, but not those in a repository there."""
        if self.project is not None:
            return self._is_project(placement.project)
        is_below = (placement.folder + os.sep).startswith(self._folder + os.sep)
        if placement.project == placement.folder and is_below:
            return placement.folder == self._folder or not git.main_tree(placement.folder)
        return placement.project == self._folder or (
            is_below and placement.project in (self._repository, ELSEWHERE)
        )

    def _is_project(self, project: str) -> bool:
        """`elsewhere` also has the projects that are no longer there."""
        if self.project == ELSEWHERE and project != ELSEWHERE:
            return files.signature(project) is None
        return project == self.project
