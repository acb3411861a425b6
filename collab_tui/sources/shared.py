"""Readers that serve every workspace at once, such as the one for an agent host's folder."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from collab_tui.sources.base import Changed, Watch

T = TypeVar("T")


class SharedReader(ABC):
    """It reads once for all the sources that use it, and wakes those that have news."""

    label: str
    wake: Callable[[], None] | None = None
    """Set while a scheduler keeps it current. Any thread may call it to ask for a refresh."""

    @abstractmethod
    def refresh(self, changed: "Changed", now: float) -> None:
        """It blocks. A store that cannot be read is for its sources to report."""

    @abstractmethod
    def watched(self) -> "Watch":
        """Asked after each refresh."""


class Shared:
    """What the sources of one program have in common, each thing made when first asked for.

    With no `state_folder` nothing is stored. With `counts_usage` off, tokens are not counted.
    """

    def __init__(
        self, state_folder: Path | None = None, read_only: bool = False, counts_usage: bool = True
    ) -> None:
        self.state_folder = state_folder
        self.read_only = read_only
        self.counts_usage = counts_usage
        self.is_scheduled = False
        """Whether a scheduler keeps the readers current, so that a source need only ask them."""
        self.is_launching = False
        """While a dashboard draws its first screen, indexing waits, so as not to slow that."""
        self.on_new_reader: Callable[[], None] = lambda: None
        self.closed = threading.Event()
        self._made: dict[Hashable, Any] = {}
        self._lock = threading.RLock()

    def get(self, key: Hashable, make: Callable[[], T]) -> T:
        with self._lock:
            if key not in self._made:
                self._made[key] = make()
                self.on_new_reader()
            found: T = self._made[key]
            return found

    @property
    def readers(self) -> list[SharedReader]:
        return [each for each in list(self._made.values()) if isinstance(each, SharedReader)]
