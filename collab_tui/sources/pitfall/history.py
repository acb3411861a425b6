"""A log that the plugin rotates to `.1`. What has been read stays, even if the files go."""

from collections import Counter
from itertools import islice
from pathlib import Path
from typing import Generic

from collab_tui.model.records import Problem
from collab_tui.sources.base import problem
from collab_tui.sources.parsing import M, each_line, is_json
from collab_tui.system.files import Unreadable
from collab_tui.system.tail import Tail

KEPT = 20_000


class History(Generic[M]):
    def __init__(self, path: Path, model: type[M]) -> None:
        self.problem: Problem | None = None
        self._model = model
        self._tails = [
            Tail(each, complete=is_json) for each in (path.with_name(f"{path.name}.1"), path)
        ]
        self._repeats: dict[Tail, tuple[int, Counter[int]]] = {}
        self._entries: dict[tuple[int, int], M] = {}

    @property
    def entries(self) -> list[M]:
        return list(self._entries.values())

    @property
    def unknown(self) -> bool:
        """Whether it is empty only as far as it could be read."""
        return self.problem is not None and not self._entries

    def refresh(self) -> bool:
        before, self.problem, grown = self.problem, None, False
        for tail in self._tails:
            try:
                for chunk in tail.read() if tail.changed() else ():
                    self._take(tail, chunk)
                    grown = True
            except Unreadable as error:
                self.problem = problem(error)
        for key in list(islice(self._entries, max(len(self._entries) - KEPT, 0))):
            del self._entries[key]
        return grown or before != self.problem

    def _take(self, tail: Tail, chunk: bytes) -> None:
        """A line is known by its bytes and their count in its file, so rotation adds none."""
        if self._repeats.get(tail, (-1,))[0] != tail.restarts:
            self._repeats[tail] = tail.restarts, Counter()
        repeats = self._repeats[tail][1]
        for line in chunk.splitlines():
            repeats[hash(line)] += 1
            if (key := (hash(line), repeats[hash(line)])) not in self._entries:
                self._entries.update((key, entry) for entry in each_line(self._model, [line]))
