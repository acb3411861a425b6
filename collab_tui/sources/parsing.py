"""pydantic at the edge: other programs' JSON into checked models."""

import codecs
from collections.abc import Callable, Iterable, Iterator
from typing import Annotated, Any, TypeVar

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    with_config,
)
from pydantic.alias_generators import to_camel
from pydantic_core import PydanticUseDefault

from collab_tui.sources import json_text
from collab_tui.system.files import AnyPath, Unreadable


class Model(BaseModel):
    """Ignores unknown fields. Its validator is built on first use, which launch would pay for."""

    model_config = ConfigDict(defer_build=True, coerce_numbers_to_str=True, allow_inf_nan=False)


class CamelModel(Model):
    model_config = ConfigDict(alias_generator=to_camel)


leaf = with_config(Model.model_config)
"""For a TypedDict that stands for a model of which there are many: it is made in half the time."""

T = TypeVar("T")
M = TypeVar("M", bound=BaseModel)


def parse(model: type[M], data: bytes, path: AnyPath) -> M:
    validate: Callable[[bytes], M] = model.__pydantic_validator__.validate_json
    return parse_with(validate, data, path)


def parse_with(validate: Callable[[bytes], T], data: bytes, path: AnyPath) -> T:
    """Raises Unreadable, whose cause is the ValidationError."""
    try:
        return validate(data)
    except ValidationError as error:
        mended = json_text.mended(data)
        if len(mended) == len(data):
            raise Unreadable(path, _why(data, error), code=_code(data, error)) from error
    try:
        return validate(mended)
    except ValidationError as error:
        raise Unreadable(path, _why(mended, error), code=_code(mended, error)) from error


def _code(data: bytes, error: ValidationError) -> str:
    """The type of the first fault, and the field that has it."""
    if not data.strip():
        return "empty"
    fault = error.errors(include_input=False)[0]
    return ".".join([fault["type"], *map(str, fault["loc"])])


def _why(data: bytes, error: ValidationError) -> str:
    fault = error.errors(include_input=False)[0]
    if fault["type"] != "json_invalid":
        return explain(error)
    cause = fault["ctx"]["error"]
    if not data.strip():
        return "the file is empty"
    if "unicode" in cause or data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "not UTF-8 text: save it as UTF-8"
    if "recursion" in cause:
        return "JSON nested too deeply"
    return f"torn or invalid JSON: {cause}"


def explain(error: ValidationError) -> str:
    """The first fault, without the value, which may be private."""
    fault = error.errors(include_input=False)[0]
    place = ".".join(map(str, fault["loc"])) or "the top level"
    if fault["type"] in ("model_type", "dict_type"):
        return f"{place} should be an object"
    return f"{place}: {fault['msg'][:1].lower()}{fault['msg'][1:]}"


def parser(model: type[M]) -> Callable[[bytes, AnyPath], M]:
    return lambda data, path: parse(model, data, path)


def each_line(model: type[M], lines: Iterable[bytes]) -> Iterator[M]:
    """The lines of a log that parse. Logs are appended to unlocked, so torn lines are normal."""
    validate = model.__pydantic_validator__.validate_json
    for line in lines:
        try:
            yield parse_with(validate, line, "")
        except Unreadable:
            continue


def is_json(line: bytes) -> bool:
    """Whether a last line with no line break is whole."""
    return line.rstrip().endswith(b"}") and any(True for _ in each_line(Model, [line]))


def _or_nothing(value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
    try:
        return validate(value)
    except ValidationError:
        raise PydanticUseDefault from None


Loose = Annotated[T, WrapValidator(_or_nothing)]
"""A field that is uncertain or hand-edited: a null or an odd value counts as absent."""

Count = Annotated[int, Field(ge=-(2**48), le=2**48)]
"""A whole number. Python's have no limit, and a corrupt one would overflow sums and charts."""
