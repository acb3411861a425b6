"""The index log: each live writer's writes and deletions since the last snapshot."""

from pathlib import Path
from typing import Any, NamedTuple

from pydantic import Field

from collab_tui.sources.parsing import Count, Loose, Model, each_line, is_json
from collab_tui.system import files
from collab_tui.system.tail import Tail


class _Entry(Model):
    path: Loose[str] = ""


class _Line(Model):
    id: Any
    e: _Entry | None
    at: Loose[float] = Field(default=0, alias="_t")
    count: Loose[Count] = Field(default=0, alias="_s")


class Logged(NamedTuple):
    """`path` is None for a deletion."""

    at: float
    sequence: int
    path: str | None


class Shards:
    """A compaction deletes the shards, at any moment. What they said stays true, so it is kept."""

    def __init__(self, folder: Path, latest: dict[str, Logged]) -> None:
        self.folder = folder
        self.latest = latest
        self._tails: dict[str, Tail] = {}

    def refresh(self) -> set[str]:
        """The ids whose last record has changed. Raises Unreadable."""
        names = [name for name in files.names_in(self.folder) if name.endswith(".log")]
        self._tails = {
            name: self._tails.get(name) or Tail(self.folder / name, complete=is_json)
            for name in names
        }
        touched = set()
        for tail in self._tails.values():
            for chunk in tail.read() if tail.changed() and not tail.path.is_symlink() else ():
                for line in each_line(_Line, chunk.splitlines()):
                    name, record = (
                        str(line.id),
                        Logged(line.at, line.count, line.e.path if line.e else None),
                    )
                    if (
                        line.id not in (None, "")
                        and record[:2] >= self.latest.get(name, record)[:2]
                    ):
                        self.latest[name] = record
                        touched.add(name)
        return touched
