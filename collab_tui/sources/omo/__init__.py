"""The DAG engine of OmO (oh-my-openagent): finding a project's store."""

import hashlib
import os
import re
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from collab_tui.model.records import Problem
from collab_tui.model.target import Target
from collab_tui.sources.base import Source, problem
from collab_tui.system import files, folders

_CONFIG_NAMES = ("omo.jsonc", "omo.json")


class Location(NamedTuple):
    store: Path
    problems: tuple[Problem, ...] = ()


def places(target: Target) -> list[Path]:
    if target.path is None:
        return []
    configured, _ = _configured(target.path)
    stores = [configured] if configured else [_in_project(target.path), _in_agent(target.path)]
    return [store / "dag" for store in stores] + [target.path / ".omo" / n for n in _CONFIG_NAMES]


def recognise(target: Target) -> Location | None:
    folder = target.path
    if folder is None or not os.path.isdir(folder):
        return None
    if store := _store_itself(folder):
        return Location(store)
    store, problems = _configured(folder)
    if store is None:
        # Late engines leave the project's own folder once it holds no file; early ones never do.
        store = _in_project(folder)
        if not _holds_a_file(store) and files.is_folder(_in_agent(folder)):
            store = _in_agent(folder)
    return Location(store, problems) if problems or files.is_folder(store) else None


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
    return [store for store in stores if (files.mtime(store / "dag/runs") or 0) > since]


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
    except (FileNotFoundError, NotADirectoryError):
        return False
    except OSError as error:
        raise files.Unreadable(folder, files.reason_of(error)) from error


def _configured(project: Path) -> tuple[Path | None, tuple[Problem, ...]]:
    """`task.state_dir` from the nearest config that sets it."""
    home = os.path.expanduser("~")
    roots = [
        os.path.join(folder, ".omo") for folder in (str(project), *map(str, project.parents), home)
    ]
    problems = []
    for root in filter(
        os.path.isdir, dict.fromkeys([*roots, os.path.join(home, ".config", "omo")])
    ):
        for path in (os.path.join(root, name) for name in _CONFIG_NAMES):
            try:
                found = files.signature(path)
                value = _state_dir(path, found) if found else None
            except files.Unreadable as error:
                problems.append(problem(error))
                continue
            if value:
                # The engine takes the value verbatim, so a literal `~` folder comes first.
                store = project / value
                return store if os.path.isdir(store) else folders.absolute(value, project), tuple(
                    problems
                )
    return None, tuple(problems)


@lru_cache(maxsize=64)
def _state_dir(path: str, _signature: files.Signature) -> str | None:
    import json5

    try:
        text = files.decode(files.read(path, files.MIB)[0], path)
        config = json5.loads(text) if text.strip() else {}
    except FileNotFoundError:
        return None
    except (ValueError, RecursionError) as error:
        cause = str(error).removeprefix("<string>:")
        raise files.Unreadable(
            path, f"invalid JSONC, so task.state_dir is unknown: line {cause}"
        ) from error
    task = config.get("task") if isinstance(config, dict) else None
    value = task.get("state_dir") if isinstance(task, dict) else None
    return value if isinstance(value, str) else None
