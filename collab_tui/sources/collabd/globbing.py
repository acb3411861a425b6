"""Finds files by a glob pattern. Unlike `Path.glob`, it reports a folder that it cannot read."""

from collections.abc import Iterator, Sequence
from fnmatch import fnmatch
from pathlib import Path

from collab_tui.system import files


def matching(folder: Path, parts: Sequence[str]) -> Iterator[Path]:
    """Yield the paths below a folder that match a pattern's parts. Raises Unreadable."""
    if not parts:
        yield folder
        return
    if not files.is_folder(folder):
        return
    part, rest = parts[0], parts[1:]
    if part == "**":
        yield from matching(folder, rest)
        for name in files.names_in(folder):
            if not (folder / name).is_symlink():  # a link could lead round in a circle
                yield from matching(folder / name, parts)
    elif any(wildcard in part for wildcard in "*?["):
        for name in files.names_in(folder):
            if fnmatch(name, part):
                yield from matching(folder / name, rest)
    elif files.exists(folder / part):
        yield from matching(folder / part, rest)
