"""The records as pydantic types, made from their annotations so that the two cannot drift."""

import operator
from functools import cache, reduce
from types import NoneType, UnionType
from typing import Annotated, Any, NamedTuple, NotRequired, Union, get_args, get_origin

from pydantic import AfterValidator, ConfigDict, Field, TypeAdapter, with_config
from pydantic.json_schema import SkipJsonSchema
from typing_extensions import TypedDict

from collab_tui.model.records import KINDS, MOST_NODES, Node, Verdict
from collab_tui.model.times import parse_time
from collab_tui.snapshot import oversize
from collab_tui.snapshot.encode import LOCAL, is_moment

_CONFIG = ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True)
_OPTIONAL = {
    "runs": {"name"},
    "claims": {"holder"},
    "problems": {"id"},
    "rules": {"id"},
    "sessions": {"title"},
}
"""Fields that a record needs, but that the decoder can fill in."""


def _checked_moment(value: str | float | None) -> float | None:
    if value is not None and parse_time(value) is None:
        raise ValueError("not a time: give ISO 8601 text or epoch seconds")
    return parse_time(value)


Moment = Annotated[float | str | None, AfterValidator(_checked_moment)]
_EXTRAS: dict[str, dict[str, Any]] = {
    "claims": {"pid": Any, "verdict": Verdict | None, "evidence": str, "zombie": bool},
    "runs": {oversize.MARK: SkipJsonSchema[bool]},
}


def _wire(annotation: Any) -> Any:
    arguments, origin = get_args(annotation), get_origin(annotation)
    if origin in (Union, UnionType):
        return reduce(
            operator.or_, (None if each is NoneType else _wire(each) for each in arguments)
        )
    if origin is tuple:
        items = tuple[_wire(arguments[0]), ...]  # type: ignore[misc, valid-type]
        return Annotated[items, Field(max_length=MOST_NODES)] if arguments[0] is Node else items
    if hasattr(annotation, "_fields"):
        return _nested(annotation)
    return Annotated[int, Field(ge=-(2**63), le=2**63)] if annotation is int else annotation


@cache
def _nested(record: Any) -> Any:
    return Annotated[
        _object(record.__name__, _fields(record)), AfterValidator(lambda fields: record(**fields))
    ]


def _fields(record: Any, kind: str = "") -> dict[str, Any]:
    fields = {}
    for name, annotation in record.__annotations__.items():
        if name not in LOCAL:
            optional = name in record._field_defaults or name in _OPTIONAL.get(kind, ())
            wire = Moment if is_moment(name) else _wire(annotation)
            fields[name] = NotRequired[wire] if optional else wire
    return fields


def _object(name: str, fields: dict[str, Any]) -> Any:
    return with_config(_CONFIG)(TypedDict(name, fields))  # type: ignore[operator]


def _optional(**fields: Any) -> dict[str, Any]:
    return {name: NotRequired[wire] for name, wire in fields.items()}


class Types(NamedTuple):
    snapshot: TypeAdapter[Any]
    line: TypeAdapter[Any]


@cache
def types() -> Types:
    """Each validates to dicts at the top, and to records below a list's own items."""
    lists: dict[str, Any] = {}
    for record, kind in KINDS.items():
        extras = _optional(stale_at=Moment, **_EXTRAS.get(kind, {}))
        lists[kind] = list[_object(record.__name__, _fields(record, kind) | extras)]  # type: ignore[misc]
    workspace = _object(
        "Workspace", _optional(name=str, target=str, holders=lists["claims"], **lists)
    )
    heading = {"schema": int} | _optional(generated_at=Moment, pid_domain=str)
    change = _optional(
        put=workspace,
        drop=dict[str, list[str]],
        actions=dict[str, dict[str, list[str]]],
        loading=bool,
        backlog=int,
        answers=int,
        answer=Any,
    )
    return Types(
        TypeAdapter(_object("Snapshot", heading | {"workspaces": list[workspace]})),  # type: ignore[valid-type]
        TypeAdapter(_object("Line", heading | change)),
    )


@cache
def adapter(record: Any) -> TypeAdapter[Any]:
    """For one record that travels by itself, such as an answer."""
    return TypeAdapter(_nested(record))
