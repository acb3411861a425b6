"""The index log: each live writer's writes and deletions since the last snapshot."""

import os
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import Field

from collab_tui.model.records import Problem
from collab_tui.sources.base import problem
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


def _order(record: Logged) -> tuple[float, int]:
    return record.at, record.sequence


class _Shard:
    """One writer's log, and its last record for each id."""

    def __init__(self, path: Path) -> None:
        self.records: dict[str, Logged] = {}
        self._tail = Tail(path, complete=is_json)
        self._restarts = 0

    def refresh(self, touched: set[str]) -> None:
        """Adds the ids whose record came or went to `touched`. Raises Unreadable."""
        if os.path.islink(self._tail.path):
            raise files.Unreadable(self._tail.path, "a link, which is not followed")
        if not self._tail.changed():
            return
        for chunk in self._tail.read():
            self._forget_if_replaced(touched)
            for line in each_line(_Line, chunk.splitlines()):
                if line.id in (None, ""):
                    continue
                name = str(line.id)
                record = Logged(line.at, line.count, line.e.path if line.e else None)
                if _order(record) >= _order(self.records.get(name, record)):
                    self.records[name] = record
                    touched.add(name)
        self._forget_if_replaced(touched)

    def _forget_if_replaced(self, touched: set[str]) -> None:
        """A live writer makes its shard again, under the same name, after a compaction."""
        if self._restarts != self._tail.restarts:
            touched.update(self.records)
            self.records, self._restarts = {}, self._tail.restarts


class Shards:
    """Keeps `latest` at the last record for each id, across the shards that exist now.

    A compaction deletes the shards, perhaps with lines that were never read here. One of those
    may have undone a deletion, so a deleted shard's records are dropped and the files decide.
    """

    def __init__(self, folder: Path, latest: dict[str, Logged]) -> None:
        self.folder = folder
        self.latest = latest
        self.problems: list[Problem] = []
        self._shards: dict[str, _Shard] = {}

    def refresh(self) -> set[str]:
        """The ids whose files should be looked at again. Raises Unreadable."""
        names = {name for name in files.names_in(self.folder) if name.endswith(".log")}
        touched: set[str] = set()
        for name in self._shards.keys() - names:
            touched.update(self._shards.pop(name).records)
        for name in sorted(names - self._shards.keys()):
            self._shards[name] = _Shard(self.folder / name)
        self.problems = []
        for shard in self._shards.values():
            try:
                shard.refresh(touched)
            except files.Unreadable as error:
                self.problems.append(problem(error))
        return {name for name in touched if self._update_latest(name)}

    def _update_latest(self, name: str) -> bool:
        """Returns whether the change can affect what is shown."""
        records = [shard.records[name] for shard in self._shards.values() if name in shard.records]
        if records:
            self.latest[name] = max(records, key=_order)
            return True
        before = self.latest.pop(name, None)
        return before is not None and before.path is None
