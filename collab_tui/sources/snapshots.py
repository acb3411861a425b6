"""Reading the snapshot format, for the sources whose store is one."""

from typing import Any

from pydantic import Field, TypeAdapter

from collab_tui.snapshot.encode import SCHEMA
from collab_tui.sources.parsing import Model, each_line, parse_with
from collab_tui.system.files import Unreadable


class _Heading(Model):
    version: int = Field(alias="schema")


def read_document(shape: TypeAdapter[Any], data: bytes, where: str) -> dict[str, Any]:
    """Raises Unreadable. A newer schema is named as the cause, whatever else is different."""
    try:
        document: dict[str, Any] = parse_with(shape.validate_json, data, where)
    except Unreadable:
        for heading in each_line(_Heading, [data]):
            _check(heading.version, where)
        raise
    _check(document["schema"], where)
    return document


def _check(version: int, where: str) -> None:
    if version != SCHEMA:
        raise Unreadable(
            where,
            f"it has schema {version} and this release reads {SCHEMA}: upgrade collab-tui here",
        )
