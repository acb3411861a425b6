"""Which project a transcript belongs to. Only its recorded folder can say: slugs collide."""

import io
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from collab_tui.system import files, git
from collab_tui.system.tail import Tail

_openings: dict[str, dict[str, Any]] = {}
_REMEMBERED = 50_000
_KEPT = ("cwd", "id", "forked_from_id", "parent_thread_id")


def lines_with(chunk: bytes, sign: bytes) -> Iterator[bytes]:
    """The lines that hold some bytes. The rest of a transcript is never parsed."""
    return (line for line in io.BytesIO(chunk) if sign in line)


def opening(path: str) -> dict[str, Any]:
    """A few fields of the first line that records a `cwd`; none if no line does yet.

    Every workspace asks this of the same files, so answers are kept. Raises Unreadable.
    """
    if path not in _openings:
        for chunk in Tail(Path(path), complete=lambda _: True).read():
            for line in lines_with(chunk, b'"cwd"'):
                if found := _fields(line):
                    if len(_openings) >= _REMEMBERED:
                        _openings.clear()
                    _openings[path] = found
                    return found
    return _openings.get(path, {})


def _fields(line: bytes) -> dict[str, Any]:
    try:
        record = json.loads(line)
        record = record if "cwd" in record else record["payload"]
        found = {key: record[key] for key in _KEPT if isinstance(record.get(key), str)}
    except (ValueError, RecursionError, LookupError, TypeError, AttributeError):
        return {}
    return found if "cwd" in found else {}


def folder_recorded_in(path: str) -> str:
    """Raises Unreadable."""
    return str(opening(path).get("cwd", ""))


class Project:
    """A folder and its git work trees."""

    def __init__(self, folder: Path) -> None:
        trees = [folder, *git.work_trees(folder)]
        self.roots = sorted(
            {os.path.normcase(each) for tree in trees for each in (tree, tree.resolve())}
        )
        self._answers: dict[str, bool] = {}

    def __contains__(self, cwd: str) -> bool:
        if cwd not in self._answers:
            self._answers[cwd] = bool(cwd) and self._holds(
                Path(os.path.normcase(os.path.normpath(cwd)))
            )
        return self._answers[cwd]

    def _holds(self, cwd: Path) -> bool:
        """A repository inside it is another project, and so is anything inside the home folder."""
        for folder in (cwd, *cwd.parents):
            if str(folder) in self.roots:
                return folder == cwd or folder not in (Path.home(), folder.parent)
            if not any(folder.is_relative_to(root) for root in self.roots) or files.signature(
                folder / ".git"
            ):
                break
        return False
