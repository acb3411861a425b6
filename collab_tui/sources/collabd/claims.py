"""Claims on disk: one folder each, with a `holder` file that is written afterwards."""

import hashlib
import os
import re
import stat
from pathlib import Path
from typing import NamedTuple

from collab_tui.model.records import Problem
from collab_tui.sources.base import Changed, problem
from collab_tui.sources.collabd.layout import Layout
from collab_tui.system import files

LIFETIME = 1200.0
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)


class Held(NamedTuple):
    """`token` is the folder's mtime and the holder's bytes, since inodes get reused."""

    id: str
    token: str
    taken_at: float
    holder: str
    line: str
    session: str
    unreadable: str = ""


def read_claim(folder: Path) -> Held | None:
    """None if there is no such folder. Raises Unreadable."""
    status = files.status_of(folder)
    if status is None or not stat.S_ISDIR(status.st_mode):
        return None
    data, unreadable = b"", ""
    try:
        data = files.read(folder / "holder", files.MIB)[0]
    except FileNotFoundError:
        pass
    except files.Unreadable as error:
        unreadable = error.reason
    # PowerShell's `>` writes UTF-16; without its NULs, the session id in it can still be found.
    text = data.decode("utf-8-sig", "replace").replace("\0", "").strip()
    name, _, rest = text.partition("@")
    session = _UUID.search(text)
    token = f"{status.st_mtime_ns} {hashlib.sha256(data).hexdigest()[:24]}"
    line = rest.partition("@")[0].strip()
    found = session[0].lower() if session else ""
    return Held(folder.name, token, status.st_mtime, name or "?", line, found, unreadable)


class ClaimFolders:
    def __init__(self, layout: Layout) -> None:
        self.held: dict[str, Held] = {}
        self.set_aside: list[str] = []
        """The names in claims-stale/."""
        self.unexpirable: set[str] = set()
        """Claims whose expiry fails, because their name in claims-stale/ is taken."""
        self.problems: list[Problem] = []
        self.paths: dict[str, Path] = {}
        self._layout = layout
        self._seen: dict[str, object] = {}

    def refresh(self, changed: Changed) -> bool:
        claims, stale = self._layout.claims, self._layout.stale
        if changed is not None and not any(
            {claims, stale} & {p.parent, p.parent.parent} for p in changed
        ):
            return False
        named = {path.parent.name for path in changed or ()}
        before = self.held, self.set_aside, self.unexpirable, self.problems
        self.problems = []
        held = {}
        seen: dict[str, object] = {}
        for name, found in files.signatures_in(claims).items():
            seen[name] = found, files.signature(f"{claims}/{name}/holder")
            same = name in self.held and seen[name] == self._seen.get(name) and name not in named
            try:
                claim = self.held[name] if same else read_claim(claims / name)
            except files.Unreadable as error:
                claim, seen[name] = self.held.get(name), None
                self.problems.append(problem(error))
            if claim:
                held[name] = claim
        self.held, self._seen = held, seen
        self.paths = {name: self.paths.get(name) or claims / name for name in held}
        self.set_aside = sorted(files.names_in(stale))
        self.unexpirable = {
            name for name in held.keys() & self.set_aside if _in_the_way(stale / name)
        }
        return before != (self.held, self.set_aside, self.unexpirable, self.problems)


def _in_the_way(path: Path) -> bool:
    """A rename replaces an empty folder, except on Windows."""
    return os.name == "nt" or not files.is_folder(path) or bool(files.names_in(path))
