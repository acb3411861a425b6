"""The DAG engine of OmO (oh-my-openagent): finding a project's store."""

import hashlib
import os
import re
from pathlib import Path
from typing import NamedTuple

from collab_tui.model.records import Problem
from collab_tui.model.target import Target
from collab_tui.sources.base import Source, problem
from collab_tui.sources.omo import config
from collab_tui.system import files, folders


class Location(NamedTuple):
    store: Path
    problems: tuple[Problem, ...] = ()


def places(target: Target) -> list[Path]:
    if target.path is None:
        return []
    project = target.path
    values = filter(None, config.configured(project).state_dirs)
    stores = [store for value in values for store in _meanings(value, project)]
    stores += [_in_project(project), _in_agent(project)]
    return [store / "dag" for store in stores] + [project / ".omo" / n for n in config.NAMES]


def recognise(target: Target) -> Location | None:
    folder = target.path
    if folder is None or not files.is_folder(folder):
        return None
    if store := _store_itself(folder):
        return Location(store)
    values, errors = config.configured(folder)
    stores = [_store_for(value, folder) for value in values]
    # Where builds of the engine would choose differently, the one in use wrote last.
    store = max(stores, key=lambda store: files.mtime(store / "dag/runs") or 0)
    if errors and not files.is_folder(store / "dag"):
        raise errors[0]  # the runs may be wherever that config says
    return Location(store, tuple(map(problem, errors))) if files.is_folder(store) else None


def open(target: Target, location: Location) -> Source:
    from collab_tui.sources.omo.source import OmoSource

    return OmoSource(target, location.store, location.problems)


def _store_itself(folder: Path) -> Path | None:
    if folder.parts[-2:] == ("dag", "runs"):
        return folder.parent.parent
    if folder.name == "dag" and files.is_folder(folder / "runs"):
        return folder.parent
    if folder.name == ".omo" and files.is_folder(folder / "senpi-task"):
        return folder / "senpi-task"
    return folder if folder.name == "senpi-task" or files.is_folder(folder / "dag/runs") else None


def _store_for(state_dir: str | None, project: Path) -> Path:
    """The configured store, unless only a default one has been used."""
    configured = _meanings(state_dir, project) if state_dir else []
    for store in configured:
        if files.is_folder(store / "dag"):
            return store
    # Late engines leave the project's own folder once it holds no file; early ones never do.
    default = _in_project(project)
    if not _holds_a_file(default) and files.is_folder(_in_agent(project)):
        default = _in_agent(project)
    return configured[-1] if configured and not files.is_folder(default / "dag") else default


def _meanings(state_dir: str, project: Path) -> list[Path]:
    """The engine takes the value verbatim, so a literal `~` folder comes first."""
    literal = Path(os.path.abspath(project / state_dir))
    return list(dict.fromkeys([literal, folders.absolute(state_dir, project)]))


def _in_project(project: Path) -> Path:
    return project / ".omo/senpi-task"


def agent_projects() -> Path:
    names = ("OMO_CODING_AGENT_DIR", "SENPI_CODING_AGENT_DIR", "PI_CODING_AGENT_DIR")
    return (folders.from_environment(*names) or Path.home() / ".omo/agent") / "projects"


def _in_agent(project: Path) -> Path:
    return agent_projects() / project_key(os.path.realpath(project)) / "senpi-task"


def recent_stores(since: float) -> list[Path]:
    stores = (
        agent_projects() / name / "senpi-task" for name in sorted(files.names_in(agent_projects()))
    )
    return [store for store in stores if _may_be_recent(store, since)]


def _may_be_recent(store: Path, since: float) -> bool:
    try:
        return (files.mtime(store / "dag/runs") or 0) > since
    except files.Unreadable:
        return True  # its tab will say what is wrong


def project_key(real_path: str) -> str:
    name = re.sub(r"[^\w.-]", "_", os.path.basename(real_path)) or "root"
    return f"{name}-{hashlib.sha256(os.fsencode(real_path)).hexdigest()[:12]}"


def _holds_a_file(folder: str | Path) -> bool:
    """Stops at the first file, where `os.walk` would list a whole folder of checkpoints."""
    try:
        with os.scandir(folder) as entries:
            return any(
                entry.is_file()
                or (entry.is_dir(follow_symlinks=False) and _holds_a_file(entry.path))
                for entry in entries
            )
    except OSError as error:
        files.require_absent(folder, error)
        return False
