"""The interface between a workspace and a watched system."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from collab_tui.model.permission import Outcome, Refused
from collab_tui.model.records import Claim, Detail, Key, Problem, Record, Verdict
from collab_tui.sources.shared import Shared
from collab_tui.system.files import Unreadable

Changed = set[Path] | None
"""The paths that events named, or None to check everything by signature."""

Receipt = dict[str, Any]
"""JSON that lets a source undo a release. It is kept in the user's journal."""


class Part(NamedTuple):
    """All that one file or query now says. It replaces the last part of the same name.

    A `failure` is listed as a problem and marks the records as last good data.
    With no `records`, the previous ones stay.
    """

    name: str
    records: tuple[Record, ...] | None = ()
    failure: Problem | None = None
    as_of: float | None = None
    """Marks the records as last good data from that moment, with or without a failure."""


FLUSH = Part("")
"""Yield this before slow work, to have the parts so far shown."""


class Watch(NamedTuple):
    """What should cause another reading: these paths, these pids' exit, or this moment."""

    paths: tuple[Path, ...] = ()
    pids: frozenset[int] = frozenset()
    at: float | None = None


def problem(error: Unreadable) -> Problem:
    return Problem(id=error.path, message=error.reason, path=error.path, code=error.code)


def failed(name: str, error: Unreadable) -> Part:
    return Part(name, None, problem(error))


class NoReply(Exception):
    """A question went to another machine, and no answer came back."""


class Source(ABC):
    """A reader of one store. It is called off the UI thread, one call at a time."""

    backlog = 0
    """How many files the current reading has still to get through."""

    wake: Callable[[], None] = staticmethod(lambda: None)
    """Set by the workspace. Any thread may call it to have the source read again."""
    shared: Shared
    """Set by the workspace: what all of the program's sources have in common."""
    files_to_index = 0
    """How many files are still being counted in the background, after a reading has ended."""

    @abstractmethod
    def read(self, changed: Changed, now: float) -> Iterator[Part]:
        """Yield the parts that may have changed, the most wanted first."""

    @abstractmethod
    def watched(self) -> Watch:
        """Asked after each reading."""

    def detail(self, key: Key, section: str) -> Detail:
        """More about a record. A run also has the sections `events` and `node:<id>`."""
        return Detail()

    def release(
        self,
        claim_id: str,
        now: float,
        approve: Callable[[Claim | None], Verdict],
        journal: Callable[[Receipt], None],
    ) -> Outcome:
        """Lock, read the claim afresh, `approve` it, `journal` a receipt, and only then write."""
        raise Refused("this source is read-only")

    def check_undo(self, receipt: Receipt, now: float) -> None:  # noqa: B027
        """Raises Refused if `undo` would refuse just now. It writes nothing, and takes no lock."""

    def undo(self, receipt: Receipt, now: float) -> Outcome:
        raise Refused("this source is read-only")

    def remote_action_ids(self, key: Key) -> Collection[str] | None:
        """The actions that another machine offers for a record, or None if it has not said.

        Unlike the other methods, this is called on the UI thread, even during a reading.
        """
        return None

    def forward(self, question: dict[str, Any]) -> Any:
        """For a source whose actions run on another machine. Raises Lost."""
        raise Refused("this source is read-only")

    def remarks(self) -> list[str]:
        """What `doctor` should say about the store."""
        return []

    def close(self) -> None:  # noqa: B027
        """End anything that the source keeps running. It may be called during a reading."""
