"""One source, opened on demand and shielded so that its faults become problems."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar

from collab_tui.model.permission import Refused
from collab_tui.model.records import Problem
from collab_tui.model.target import Target
from collab_tui.sources.base import FLUSH, Changed, Part, Source, Watch, problem
from collab_tui.sources.shared import Shared
from collab_tui.sources.source_type import SourceType
from collab_tui.system import log
from collab_tui.system.files import Unreadable, reason_of

T = TypeVar("T")

SCREENFUL = 40
BATCH = 500
BATCH_SECONDS = 0.05
CALL_PATIENCE = 5.0


class Batch(NamedTuple):
    """Some of a reading. The last batch of a new source's first reading is `fresh`."""

    parts: list[Part]
    backlog: int = 0
    last: bool = False
    fresh: bool = False
    failure: Problem | None = None
    watch: Watch = Watch()
    as_of: float | None = None
    files_to_index: int = 0


def as_problem(error: Exception, name: str, target: Target) -> Problem:
    if isinstance(error, Unreadable):
        return problem(error)
    if isinstance(error, OSError):
        return Problem(name, reason_of(error), str(error.filename or target.address))
    log.failure(f"the {name} source", error)
    return Problem(
        name, f"the {name} source failed: {type(error).__name__}: {error}", target.address
    )


class Reader:
    def __init__(
        self, name: str, kind: SourceType, target: Target, location: Any, shared: Shared
    ) -> None:
        self.name = name
        self.location = location
        self.wake: Callable[[], None] = lambda: None
        self._kind = kind
        self._shared = shared
        self._target = target
        self._source: Source | None = None
        self._watch = Watch()
        self._turn = threading.Lock()
        self._closed = False

    @property
    def source(self) -> Source | None:
        """The open source, for its few methods that need no lock. Use `call` for the others."""
        return self._source

    def batches(self, changed: Changed, now: float) -> Iterator[Batch]:
        """One reading. It blocks, and lets `call` in between batches."""
        fresh = self._source is None
        try:
            source = self._source = self._source or self._kind.open(self._target, self.location)
            source.wake, source.shared = self.wake, self._shared
            parts = source.read(None if fresh else changed, now)
            size = SCREENFUL
            while not self._closed:
                with self._turn:
                    taken, last = _take(parts, size)
                    if last:
                        self._watch = source.watched()
                if self._target.path:
                    os.stat(self._target.path)  # an unmounted target is not an empty one
                yield Batch(
                    parts=taken,
                    backlog=source.backlog,
                    last=last,
                    fresh=fresh and last,
                    watch=self._watch,
                    files_to_index=source.files_to_index,
                )
                if last:
                    break
                size = BATCH
        except Exception as error:
            # The source may have been left half way, so the next reading starts with a new one.
            self.reset()
            failure = as_problem(error, self.name, self._target)
            as_of = error.as_of if isinstance(error, Unreadable) else None
            yield Batch([], 0, True, False, failure, Watch(self._watch.paths), as_of)
        if self._closed:
            self.reset()

    def call(self, action: Callable[[Source], T]) -> T:
        """Use the source from another thread. Raises Refused if it is failing or stuck."""
        if not self._turn.acquire(timeout=CALL_PATIENCE):
            raise Refused("the store is not answering")
        try:
            if self._source is None:
                raise Refused("it cannot be read just now")
            return action(self._source)
        finally:
            self._turn.release()

    def close(self) -> None:
        self._closed = True
        self.reset()

    def reset(self) -> None:
        """Have the next reading begin afresh, with a new source."""
        source, self._source = self._source, None
        if source is not None:
            source.close()


def _take(parts: Iterator[Part], size: int) -> tuple[list[Part], bool]:
    taken: list[Part] = []
    deadline = time.monotonic() + BATCH_SECONDS
    for part in parts:
        if part is FLUSH:
            return taken, False
        taken.append(part)
        if len(taken) >= size or time.monotonic() > deadline:
            return taken, False
    return taken, True
