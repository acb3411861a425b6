"""dsh-pitfall-memory, a plugin that turns an agent's failed tool calls into lessons."""

import os
import stat
from pathlib import Path
from typing import NamedTuple

from collab_tui.model.target import Target, bare_url
from collab_tui.model.times import parse_time
from collab_tui.sources.base import Source
from collab_tui.sources.pitfall.options import PITFALL_STORE, PITFALL_URL
from collab_tui.system import files, folders
from collab_tui.system.tail import last_lines

OPTIONS = (PITFALL_STORE, PITFALL_URL)

STORE = ".dsh-pitfall-memory"
API = "/dsh-pitfall-memory"
_SIGNS = ("observations.ndjson", "observations.ndjson.1", ".heartbeat.jsonl")


class Location(NamedTuple):
    """With `project` keys, only that project's share of the store is shown."""

    store: Path | str
    project: frozenset[str] = frozenset()


def places(target: Target) -> list[Path]:
    return (
        [target.path / "lessons.json", shared_store(target) / "lessons.json"] if target.path else []
    )


def recognise(target: Target) -> Location | None:
    if target.path is None:
        return (
            Location(target.address)
            if target.url.startswith("http") and API in bare_url(target.url)
            else None
        )
    if not files.is_folder(target.path):
        return None
    for store in (target.path, target.path / STORE):
        if files.is_folder(store) and _is_store(store):
            return Location(store)
    store = shared_store(target)
    if PITFALL_STORE.value_for(target) or files.is_folder(store):
        return Location(store, frozenset(map(project_key, (target.path, target.path.resolve()))))
    return None


def open(target: Target, location: Location) -> Source:
    if isinstance(location.store, str):
        from collab_tui.sources.pitfall.api import ApiSource

        return ApiSource(target.url)
    from collab_tui.sources.pitfall.source import StoreSource

    return StoreSource(target, location.store, location.project)


def _is_store(folder: Path) -> bool:
    if any(files.exists(folder / name) for name in _SIGNS) or (
        folder.name == STORE and files.is_folder(folder)
    ):
        return True
    status = files.status_of(folder / "lessons.json")
    if status is None or not stat.S_ISREG(status.st_mode):
        return False
    try:
        return b"dsh-pitfall-memory" in files.read(folder / "lessons.json")[0]
    except FileNotFoundError:
        return False


def shared_store(target: Target) -> Path:
    """One store serves all the projects of a profile."""
    home = folders.from_environment("DSH_HOME") or Path.home() / ".dsh"
    named = home / "profiles" / (os.environ.get("DSH_PROFILE", "").strip() or "desktop")
    return (
        PITFALL_STORE.value_for(target)
        or (folders.from_environment("DSH_PROFILE_DIR") or named) / STORE
    )


def project_key(folder: Path) -> str:
    """The plugin's name for the project that a folder is in. It is lower case on Linux too."""
    chain = [folder, *folder.parents][:16]
    marked = (
        each
        for each in chain
        if any(files.exists(each / m) for m in (".git", "AGENTS.md", "CLAUDE.md"))
    )
    return next(marked, folder).as_posix().rstrip("/").lower()


def recent(since: float) -> list[str]:
    """Keys are lower case, so where case matters only an all-lower-case project is found."""
    store = shared_store(Target(""))
    # After a rotation the newest failures are in the older file, and the other is missing.
    logs = [store / "observations.ndjson.1", store / "observations.ndjson"]
    logs = [log for log in logs if (files.mtime(log) or 0) >= since]
    if not logs:
        return []
    from collab_tui.sources.parsing import each_line
    from collab_tui.sources.pitfall.formats import Observation

    return [
        it.project
        for log in logs
        for it in each_line(Observation, last_lines(log, files.MIB))
        if (parse_time(it.at) or 0) > since
    ]
