"""The keys that a source type adds to the config's `[[workspace]]` table."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar, cast

from collab_tui.model.target import Target

T = TypeVar("T")

SHARED_KEYS = ("target", "name", "local_pids")
"""The keys of `[[workspace]]` that belong to no source type."""
VALUE_TYPES = (str, bool, int, float, Path, list[str])


class Option(NamedTuple, Generic[T]):
    """One config key. A source type lists its own in `OPTIONS`, and reads one with `value_for`."""

    key: str
    value_type: Any
    """One of `VALUE_TYPES`. A `Path` is made absolute, and a list becomes a tuple."""
    default: T
    validate: Callable[[Any], T] | None = None
    """Returns the value to use, which must be hashable. Raises ValueError with the reason."""
    must_be: str = ""
    """If set, any bad value is reported as "<key> must be <this>"."""

    def value_for(self, target: Target) -> T:
        """The value that the config gives this target, or else the default."""
        return cast(T, dict(target.options).get(self.key, self.default))
