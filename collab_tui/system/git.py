"""A few facts about a git repository, read from its files: running git would run its config."""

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
