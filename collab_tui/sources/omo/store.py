"""Where a store keeps each file."""

import os
from pathlib import Path
from typing import NamedTuple

from collab_tui.sources.omo.formats import Checkpoint, Task, parse_checkpoint
from collab_tui.sources.parsing import parse
from collab_tui.system import files


class Loaded(NamedTuple):
    checkpoint: Checkpoint
    data: bytes
    status: os.stat_result


class TaskRecord(NamedTuple):
    task: Task
    written_at: float


class Store:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.runs = root / "dag/runs"
        self.tasks = root / "tasks"
        self.logs = root / "logs"
        self._runs = f"{self.runs}{os.sep}"  # joining a Path costs as much as reading the file

    def checkpoint(self, run_id: str) -> str:
        return f"{self._runs}{run_id}.json"

    def lock(self, run_id: str) -> Path:
        return self.root / "dag/locks" / f"{run_id}.lock"

    def events(self, run_id: str) -> Path:
        return self.root / "dag/events" / f"{run_id}.jsonl"

    def result(self, run_id: str, node_id: str) -> Path | None:
        return _child(self.root / "dag/results" / run_id, node_id, ".txt")

    def task(self, task_id: str) -> Path | None:
        return _child(self.tasks, task_id, ".json")

    def log(self, task_id: str) -> Path | None:
        return _child(self.logs, task_id, ".jsonl")

    def record(self, task_id: str) -> TaskRecord | None:
        """Raises Unreadable."""
        path = self.task(task_id)
        return load_task(path) if path else None

    def load(self, run_id: str) -> Loaded:
        """Raises FileNotFoundError or Unreadable."""
        path = self.checkpoint(run_id)
        data, status = files.read(path)
        return Loaded(parse_checkpoint(Checkpoint, data, path), data, status)


def load_task(path: Path) -> TaskRecord | None:
    """None once the record has expired. Raises Unreadable."""
    try:
        data, status = files.read(path)
    except FileNotFoundError:
        return None
    return TaskRecord(parse(Task, data, path), status.st_mtime)


def _child(folder: Path, name: str, suffix: str) -> Path | None:
    """Early engines did not check ids, so one may try to leave its folder."""
    return folder / f"{name}{suffix}" if name and not set(name) & set("/\\:\0") else None
