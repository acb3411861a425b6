"""A host's JSON into typed records, with msgspec.

pydantic serves the other sources, but importing it would take a third of the time that a status
line may take, and these files run to gigabytes.
"""

import re
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Annotated, Any, Generic, TypeVar

import msgspec

from collab_tui.sources.json_text import mended
from collab_tui.system.files import Unreadable

T = TypeVar("T")

Count = Annotated[int, msgspec.Meta(ge=0, le=2**40)]
"""A count of tokens. A corrupt one would overflow the sums."""
_MOST_ODD_FIELDS = 20
_MOST_OBJECTS_IN_A_TORN_LINE = 256
_OBJECT_START = re.compile(rb'\{"')
_STEP = re.compile(r"\.([^.\[`]+)|\[(\d+)\]")
_NOT_JSON = (ValueError, RecursionError, msgspec.DecodeError)


class Decoder(Generic[T]):
    """A field with a value of an unexpected type counts as absent, as these formats do change."""

    def __init__(self, shape: type[T]) -> None:
        self._decode: Callable[[bytes], T] = msgspec.json.Decoder(shape).decode

    def one(self, data: bytes | msgspec.Raw) -> T | None:
        """None if it is not JSON, or not of this shape at all."""
        try:
            return self._decode(data)
        except _NOT_JSON:
            return self._without_odd_fields(mended(bytes(data)))

    def each(self, lines: bytes) -> Iterator[T]:
        """The lines that parse. A log is appended to unlocked, so torn lines are normal."""
        for line in lines.split(b"\n"):
            if not line:
                continue
            found = self.one(line)
            if found is None and (whole := _after_the_tear(line)):
                found = self.one(whole)
            if found is not None:
                yield found

    def file(self, data: bytes, path: Path) -> T:
        """Raises Unreadable."""
        if (found := self.one(data)) is None:
            raise Unreadable(path, "torn or invalid JSON" if data.strip() else "the file is empty")
        return found

    def _without_odd_fields(self, data: bytes) -> T | None:
        for _ in range(_MOST_ODD_FIELDS):
            try:
                return self._decode(data)
            except msgspec.ValidationError as error:
                place = str(error).partition(" - at `$")[2]
            except _NOT_JSON:
                return None
            try:
                data = _without(data, [name or int(index) for name, index in _STEP.findall(place)])
            except (*_NOT_JSON, LookupError, TypeError):
                return None
        return None


def _without(data: bytes, steps: list[Any]) -> bytes:
    document = value = msgspec.json.decode(data)
    for step in steps[:-1]:
        value = value[step]
    del value[steps[-1]]
    return msgspec.json.encode(document)


class _Anything(msgspec.Struct):
    pass


_OBJECT = Decoder(_Anything)


def _after_the_tear(line: bytes) -> bytes:
    """The whole object that ends a line, if any. A torn line has no break before the next one."""
    for start in islice(_OBJECT_START.finditer(line, 1), _MOST_OBJECTS_IN_A_TORN_LINE):
        try:
            msgspec.json.decode(memoryview(line)[start.start() :], type=_Anything)
        except _NOT_JSON:
            continue
        return line[start.start() :]
    return b""


def is_whole(line: bytes) -> bool:
    """Whether a last line that has no line break is complete."""
    return line.rstrip().endswith(b"}") and _OBJECT.one(line) is not None


def version_numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall("[0-9]{1,9}", version)[:3]))
