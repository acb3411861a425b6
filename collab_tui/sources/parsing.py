"""pydantic at the edge: other programs' JSON into checked models."""

from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.alias_generators import to_camel

from collab_tui.system.files import AnyPath, Unreadable


class Model(BaseModel):
    """Ignores unknown fields. Its validator is built on first use, which launch would pay for."""

    model_config = ConfigDict(defer_build=True, coerce_numbers_to_str=True, allow_inf_nan=False)


class CamelModel(Model):
    model_config = ConfigDict(alias_generator=to_camel)


M = TypeVar("M", bound=BaseModel)


def validate(model: type[M], data: Any, path: AnyPath) -> M:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise Unreadable(path, explain(error)) from None


def explain(error: ValidationError) -> str:
    """The first fault, without the value, which may be private."""
    fault = error.errors(include_input=False)[0]
    place = ".".join(map(str, fault["loc"])) or "the top level"
    if fault["type"] in ("model_type", "dict_type"):
        return f"{place} should be an object"
    return f"{place}: {fault['msg'][:1].lower()}{fault['msg'][1:]}"
