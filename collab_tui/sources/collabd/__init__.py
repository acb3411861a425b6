"""collabd, which coordinates sessions of the WorkBuddy host through files."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from collab_tui.model.target import Target
from collab_tui.sources.base import Source
from collab_tui.system import files, folders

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
    if named and _is_for(named, root):
        return Location(root, named)
    return Location(root, root / CONFIG) if files.exists(root / CONFIG) else None


def open(target: Target, location: Location) -> Source:
    from collab_tui.sources.collabd.source import CollabdSource

    return CollabdSource(target, location.root, location.config)


def _root(folder: Path) -> Path:
    for parts in _INSIDE:
        if folder.parts[-len(parts) :] == parts:
            return folder.parents[len(parts) - 1]
    return folder


def _is_for(config: Path, root: Path) -> bool:
    """The variable names one config for the whole machine, so it must name this folder."""
    try:
        return os.path.samefile(json.loads(files.read(config, files.MIB)[0])["workspace"], root)
    except (OSError, ValueError, LookupError, TypeError, RecursionError, files.Unreadable):
        return False


def host_home() -> Path:
    return folders.from_environment("CODEBUDDY_CONFIG_DIR") or Path.home() / ".workbuddy"


def recent(since: float) -> Iterator[str]:
    path = host_home() / "workbuddy.db"
    if not files.exists(path):
        return
    from collab_tui.sources.collabd import database

    with database.opened(path) as opened:
        sessions = opened.view("sessions", "cwd updated_at", "")
        rows = opened.query(
            f"select distinct cast(cwd as text) from {sessions} where updated_at > ?",
            [since * 1000],
        )
    for cwd in (Path(row[0]) for row in rows if row[0] and os.path.isabs(row[0])):
        yield next((str(each) for each in (cwd, *cwd.parents) if os.path.exists(each / CONFIG)), "")
