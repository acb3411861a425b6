"""A few facts about a git repository, read from its files: running git would run its config."""

import os
from pathlib import Path

from collab_tui.system import files


def _text(path: Path) -> str:
    try:
        return files.read(path)[0].decode(errors="replace").strip()
    except (FileNotFoundError, files.Unreadable):
        return ""


def _folders_at(top: Path) -> tuple[Path, Path]:
    """A work tree's own git folder, and the one that all of its repository's work trees share."""
    dot_git = top / ".git"
    own = dot_git if os.path.isdir(dot_git) else top / _text(dot_git).removeprefix("gitdir: ")
    return own, own / _text(own / "commondir")


def folders_of(project: Path) -> tuple[Path, Path] | None:
    """The git folders of the work tree at or above a project."""
    tops = (each for each in (project, *project.parents) if files.signature(each / ".git"))
    return next(map(_folders_at, tops), None)


def head(project: Path) -> tuple[str, list[Path]]:
    """The commit that is checked out, if that can be told, and the folders that would change it."""
    found = folders_of(project)
    if found is None:
        return "", []
    own, common = found
    pointer = _text(own / "HEAD")
    if not pointer.startswith("ref: refs/"):
        return pointer, [own]
    ref = pointer.removeprefix("ref: ")
    packed = (
        line.partition(" ")[0]
        for line in _text(common / "packed-refs").splitlines()
        if line.endswith(f" {ref}")
    )
    return _text(common / ref) or next(packed, ""), [own, (common / ref).parent]


def main_tree(folder: str) -> str:
    """The top of the main work tree of a folder's repository. Empty outside a repository.

    A bare repository has none. Its project is the folder whose `.git` leads to it, or else itself.
    """
    top = folder
    while (dot_git := files.signature(os.path.join(top, ".git"))) is None:
        if top == (top := os.path.dirname(top)):
            return ""
    if dot_git == files.UNREADABLE or os.path.isdir(os.path.join(top, ".git")):
        return top
    own, common = _folders_at(Path(top))
    if own == common:  # a submodule, or the top of a bare repository
        return top
    common = Path(os.path.realpath(common))
    above = files.signature(common.parent / ".git") and _folders_at(common.parent)[1]
    return str(common.parent if above and os.path.realpath(above) == str(common) else common)
