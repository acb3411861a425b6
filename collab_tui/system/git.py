"""A few facts about a git repository, read from its files: running git would run its config."""

import os
from pathlib import Path

from collab_tui.system import files


def _text(path: Path) -> str:
    try:
        return files.read(path)[0].decode(errors="replace").strip()
    except (FileNotFoundError, files.Unreadable):
        return ""


def folders_of(project: Path) -> tuple[Path, Path] | None:
    """The git folder of the work tree at or above a project, and the one that work trees share."""
    dot_git = next(
        (each / ".git" for each in (project, *project.parents) if files.signature(each / ".git")),
        None,
    )
    if dot_git is None:
        return None
    own = dot_git if dot_git.is_dir() else dot_git.parent / _text(dot_git).removeprefix("gitdir: ")
    return own, own / _text(own / "commondir")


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


def work_trees(project: Path) -> list[Path]:
    """The other work trees of the repository that has its top at `project`."""
    found = folders_of(project) if files.signature(project / ".git") else None
    if found is None:
        return []
    linked = found[1] / "worktrees"
    pointers = (linked / name / _text(linked / name / "gitdir") for name in files.names_in(linked))
    return [
        main_tree(project),
        *(Path(os.path.normpath(each.parent)) for each in pointers if each.name == ".git"),
    ]


def main_tree(folder: Path) -> Path:
    """The top of the main work tree of a folder's repository; the folder itself outside one."""
    found = folders_of(folder)
    common = Path(os.path.normpath(found[1])) if found else None
    if common is None or common.name != ".git":  # none, a submodule, or a bare repository
        return next(
            (each for each in (folder, *folder.parents) if files.signature(each / ".git")), folder
        )
    return common.parent
