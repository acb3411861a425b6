"""Sources from other packages, found through the `collab_tui.sources` entry point."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from collab_tui.model.records import KINDS
from collab_tui.model.target import Target
from collab_tui.sources.base import Changed, Part, Source, SourceType
from collab_tui.system.files import Unreadable

GROUP = "collab_tui.sources"


class _Plugin:
    """A kind that reports its own faults, and whose records are checked on the way in."""

    def __init__(self, entry: Any) -> None:
        self._name, self._fault = entry.value, ""
        try:
            self._kind: SourceType = entry.load()
        except (Exception, SystemExit) as error:
            self._fault = (
                f"the plug-in {entry.name} cannot be loaded: {type(error).__name__}: {error}"
            )

    def places(self, target: Target) -> list[Path]:
        return [] if self._fault else list(map(Path, self._kind.places(target)))

    def recognise(self, target: Target) -> Any:
        if self._fault:
            raise Unreadable(self._name, self._fault)
        return self._kind.recognise(target)

    def open(self, target: Target, location: Any) -> Source:
        source = self._kind.open(target, location)
        read = source.read

        def checked(changed: Changed, now: float) -> Iterator[Part]:
            for part in read(changed, now):
                yield (
                    part._replace(records=tuple(map(_checked, part.records)))
                    if part.records
                    else part
                )

        source.read = checked  # type: ignore[method-assign]
        return source


def _checked(record: Any) -> Any:
    if type(record) not in KINDS:
        raise TypeError(f"{type(record).__name__} is not a kind of record")
    kind: Any = type(record)
    return _validator(kind)(record)


@cache
def _validator(kind: type) -> Any:
    from pydantic import ConfigDict, TypeAdapter

    return TypeAdapter(
        kind, config=ConfigDict(allow_inf_nan=False, hide_input_in_errors=True)
    ).validate_python


@cache
def installed() -> dict[str, SourceType]:
    from importlib.metadata import entry_points

    return {f"{entry.name} plug-in": _Plugin(entry) for entry in entry_points(group=GROUP)}
