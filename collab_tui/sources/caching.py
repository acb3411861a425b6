"""What sources that join several files need: last good values, and a note of the next deadline."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Generic, TypeVar

from collab_tui.model.records import Problem
from collab_tui.sources.base import Changed, problem
from collab_tui.system import files

T = TypeVar("T")


class CachedFile(Generic[T]):
    """A file's last good value. It is None while the file is missing or has never been good.

    With no `limit`, `parse` is given no bytes and reads as much of the file as it needs.
    A `sticky` file keeps its value even when it goes missing.
    """

    def __init__(
        self,
        path: Path,
        parse: Callable[[bytes, Path], T],
        limit: int | None = files.SIZE_LIMIT,
        sticky: bool = False,
    ) -> None:
        self.path = path
        self.value: T | None = None
        self.modified_at: float | None = None
        self.problem: Problem | None = None
        self._parse = parse
        self._limit = limit
        self._sticky = sticky
        self._seen: files.Signature | None = None

    def refresh(self, changed: Changed) -> bool:
        """Whether anything is different."""
        found = files.signature(self.path)
        suspect = (
            self.problem is not None or found is None if changed is None else self.path in changed
        )
        if found == self._seen and not suspect:
            return False
        before = self.value, self.modified_at, self.problem
        self._seen, self.problem = found, None
        try:
            data, status = files.read(self.path, self._limit) if self._limit else self._status()
            self.value, self.modified_at = self._parse(data, self.path), status.st_mtime
        except FileNotFoundError:
            if self._sticky and self.value is not None:
                self.problem = problem(files.Unreadable(self.path, "the file is gone"))
            else:
                self.value = self.modified_at = None
        except files.Unreadable as error:
            self.problem = problem(error)
        except OSError as error:
            self.problem = problem(files.Unreadable(self.path, files.reason_of(error)))
        return before != (self.value, self.modified_at, self.problem)

    def _status(self) -> tuple[bytes, os.stat_result]:
        if (status := files.status_of(self.path)) is None:
            raise FileNotFoundError(self.path)
        return b"", status


class CachedResult(Generic[T]):
    """What was last worked out from a file, for as long as that file stays as it is."""

    def __init__(self) -> None:
        self._known: tuple[object, T] | None = None

    def of(self, path: files.AnyPath, work_out: Callable[[], T]) -> T:
        basis = path, files.signature(path)
        if self._known is None or self._known[0] != basis or basis[1] is None:
            self._known = basis, work_out()
        return self._known[1]


def first_problem(*problems: Problem | None) -> Problem | None:
    return next(filter(None, problems), None)


class DeadlineTracker:
    """The present, which remembers the nearest future moment that it was compared with."""

    def __init__(self, now: float) -> None:
        self.now = now
        self.next: float | None = None

    def reached(self, moment: float) -> bool:
        if self.now < moment and (self.next is None or moment < self.next):
            self.next = moment
        return self.now >= moment

    def outdated(self, now: float) -> bool:
        """Whether some comparison could come out differently at this other time."""
        return now < self.now or (self.next is not None and now >= self.next)


class ChangeDetector:
    """Tells whether the inputs of some named result differ from last time."""

    def __init__(self) -> None:
        self._inputs: dict[str, tuple[object, ...]] = {}

    def changed(self, name: str, *inputs: object) -> bool:
        before, self._inputs[name] = self._inputs.get(name), inputs
        return before != inputs


class Backoff:
    """When to ask a far source again: at a steady pace, and ever less often while it fails."""

    def __init__(self, pace: float, longest: float = 30.0) -> None:
        self.longest = longest
        self.at: float | None = None
        self._pace = pace
        self._wait = 0.0

    def succeeded(self, now: float) -> None:
        self._wait, self.at = 0.0, now + self._pace

    def failed(self, now: float) -> None:
        self._wait = min(self._wait * 2 or 1.0, self.longest)
        self.at = now + self._wait
