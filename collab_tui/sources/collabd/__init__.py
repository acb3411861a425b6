"""collabd, which coordinates sessions of the WorkBuddy host through files."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from collab_tui.model.target import Target
from collab_tui.sources.base import Source
from collab_tui.sources.collabd.options import CALL_CAP, HANDOFF_GLOB, HOST_HOME, TRUST_EXTENSIONS
from collab_tui.sources.project_search import ProjectSearch
from collab_tui.system import files, folders

OPTIONS = (HOST_HOME, HANDOFF_GLOB, CALL_CAP, TRUST_EXTENSIONS)

CONFIG = ".workbuddy/collab/collabd.config.json"
_INSIDE = ((".workbuddy", "collab"), (".workbuddy",), ("tmp", "supervise-inbox"))


class Location(NamedTuple):
    root: Path
    config: Path


def places(target: Target) -> list[Path]:
    return [_root(target.path) / CONFIG] if target.path else []


def recognise(target: Target) -> Location | None:
    if target.path is None:
        return None
    root, named = _root(target.path), folders.from_environment("COLLABD_CONFIG")
    has_own = files.exists(root / CONFIG)
    try:
        if named and is_for(named, root):
            return Location(root, named)
    except files.Unreadable:
        # With a config of its own the folder can be read, and its source lists this fault.
        if not has_own and any(files.exists(root.joinpath(*parts)) for parts in _INSIDE):
            raise
    return Location(root, root / CONFIG) if has_own else None


def open(target: Target, location: Location) -> Source:
    from collab_tui.sources.collabd.source import CollabdSource

    return CollabdSource(target, location.root, location.config)


def _root(folder: Path) -> Path:
    for parts in _INSIDE:
        if folder.parts[-len(parts) :] == parts:
            return folder.parents[len(parts) - 1]
    return folder


def is_for(config: Path, root: Path) -> bool:
    """Whether $COLLABD_CONFIG, which is one for the whole machine, names this folder.

    Raises Unreadable if its file cannot be read. One that does not parse is passed over, as
    collabd passes it over.
    """
    try:
        return os.path.samefile(json.loads(files.read(config, files.MIB)[0])["workspace"], root)
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        return False


def host_home() -> Path:
    return folders.from_environment("CODEBUDDY_CONFIG_DIR") or Path.home() / ".workbuddy"


def recent_projects(search: ProjectSearch) -> Iterator[str]:
    """The workspaces of recent sessions. Raises Unreadable, but only after all that it can find."""
    path = host_home() / "workbuddy.db"
    if not files.exists(path):
        return
    from collab_tui.sources.collabd import database

    def fetch(opened: database.Database) -> list[str]:
        sessions = opened.view("sessions", "cwd updated_at", "")
        sql = f"select distinct cast(cwd as text) from {sessions} where updated_at > ?"
        return [
            cwd for (cwd,) in opened.query(sql, [search.since * 1000]) if cwd and os.path.isabs(cwd)
        ]

    fault = None
    for cwd in map(Path, database.read(path, fetch)):
        for folder in (cwd, *cwd.parents):
            try:
                if files.exists(folder / CONFIG):
                    yield str(folder)
                    break
            except files.Unreadable as error:
                fault = fault or error
    if fault:
        raise fault
