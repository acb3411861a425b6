"""Claude Code: a project's sessions, task lists and tokens, from the per-user folder."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from collab_tui.model.target import Target
from collab_tui.sources.base import Source
from collab_tui.sources.transcripts.projects import Project, folder_recorded_in
from collab_tui.system import files, folders

_SLUG_LENGTH = 200


def home() -> Path:
    return folders.from_environment("CLAUDE_CONFIG_DIR") or Path.home() / ".claude"


def transcript_roots() -> list[Path]:
    chosen = folders.from_environment("CLAUDE_CONFIG_DIR")
    return [home() / "projects", *([] if chosen else [Path.home() / ".config/claude/projects"])]


def slug(cwd: str) -> str:
    """Each UTF-16 unit that is no ASCII letter or digit is a dash. It cannot be decoded."""
    return re.sub("[^A-Za-z0-9]", lambda found: "-" * (1 + (ord(found[0]) > 0xFFFF)), cwd)[
        :_SLUG_LENGTH
    ].lower()


def candidates(project: Project) -> list[Path]:
    """The folders that could hold the project's transcripts."""
    slugs = tuple(map(slug, project.roots))
    return [
        root / name
        for root in transcript_roots()
        for name in files.names_in(root)
        if name.lower().startswith(slugs)
    ]


def session_files() -> list[Path]:
    """Only these names may be opened: key files lie beside them."""
    return [
        home() / "sessions" / name
        for name in files.names_in(home() / "sessions")
        if re.fullmatch(r"[0-9]+\.json", name)
    ]


def places(target: Target) -> list[Path]:
    return [home() / "sessions", *transcript_roots()] if target.path else []


def recognise(target: Target) -> Path | None:
    if (
        target.path is None
        or not files.is_folder(target.path)
        or not any(map(files.is_folder, places(target)))
    ):
        return None
    project = Project(target.path)
    return home() if candidates(project) or any(cwd in project for cwd in _running_in()) else None


def open(target: Target, location: Path) -> Source:
    from collab_tui.sources.claude.source import ClaudeSource

    return ClaudeSource(target)


def _running_in() -> Iterator[str]:
    for path in session_files():
        try:
            found = re.search(rb'"cwd"\s*:\s*("(?:[^"\\]|\\.)*")', files.read(path, files.MIB)[0])
            yield json.loads(found[1]) if found else ""
        except (FileNotFoundError, ValueError):
            continue  # it has just gone, or is being written


def recent(since: float) -> Iterator[str]:
    yield from _running_in()
    for folder in (root / name for root in transcript_roots() for name in files.names_in(root)):
        for name, found in (
            files.signatures_in(folder, ".jsonl").items() if files.is_folder(folder) else ()
        ):
            if found and found[0] > since * 1e9:
                yield folder_recorded_in(f"{folder / name}.jsonl")
