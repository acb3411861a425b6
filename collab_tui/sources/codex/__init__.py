"""Codex: a project's sessions and tokens, from the rollouts in the per-user folder."""

import os
from collections.abc import Iterator
from datetime import date
from pathlib import Path

from collab_tui.model.target import Target
from collab_tui.sources.base import Source
from collab_tui.sources.transcripts.projects import folder_recorded_in
from collab_tui.system import files, folders


def home() -> Path:
    return folders.from_environment("CODEX_HOME") or Path.home() / ".codex"


def todays_folder() -> Path:
    return home() / f"sessions/{date.today():%Y/%m/%d}"


def rollouts() -> dict[str, str]:
    """Each rollout's path by its name, oldest first. An active copy wins over an archived one."""
    found: dict[str, str] = {}
    for top in ("archived_sessions", "sessions"):
        for folder, _, names in os.walk(home() / top, onerror=_complain):
            found |= {
                name: os.path.join(folder, name) for name in names if name.startswith("rollout-")
            }
    return dict(sorted(found.items()))


def _complain(error: OSError) -> None:
    files.require_absent(error.filename, error)


def places(target: Target) -> list[Path]:
    return [home() / "sessions", todays_folder()] if target.path else []


def recognise(target: Target) -> Path | None:
    """Only a rollout's first line names its project, and reading those is left to the source."""
    used = any(files.is_folder(home() / top) for top in ("sessions", "archived_sessions"))
    return home() if used and target.path and files.is_folder(target.path) else None


def open(target: Target, location: Path) -> Source:
    from collab_tui.sources.codex.source import CodexSource

    return CodexSource(target)


def recent(since: float) -> Iterator[str]:
    for path in rollouts().values():
        if path.endswith(".jsonl") and (files.mtime(path) or 0) > since:
            yield folder_recorded_in(path)
