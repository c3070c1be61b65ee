"""Validation whose failure is one sentence: the file, the key, and the nearest valid spelling."""

import re
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from field_test.errors import GateError
from field_test.text import clip, suggestion

if TYPE_CHECKING:
    from pydantic_core import ErrorDetails

M = TypeVar("M", bound=BaseModel)

_PLAIN = {
    "model_type": "should be a table",
    "dict_type": "should be a table",
    "string_type": "should be text, in quotes",
    "int_parsing": "should be a whole number",
    "int_from_float": "should be a whole number",
    "int_type": "should be a whole number",
    "bool_parsing": "should be true or false",
    "bool_type": "should be true or false",
    "too_short": "should not be empty",
}


def validate(model: type[M], data: Mapping[str, Any], origin: str | None) -> M:
    """`origin` names the file, or the place in it. None means that the keys are flags."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        # A misspelt key is also a missing one, and the misspelling is the cause.
        first = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
        sentence = _sentence(model, first, as_flag=origin is None)
        raise GateError(f"{origin}: {sentence}" if origin else sentence) from None


def _sentence(model: type[BaseModel], error: "ErrorDetails", as_flag: bool) -> str:
    path = [part for part in error["loc"] if isinstance(part, int) or not ("[" in part or part == "constrained-str")]
    key = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in path).lstrip(".")
    if error["type"] == "extra_forbidden":
        return f"unknown {'option' if as_flag else 'key'} '{key}'. {_nearest_key(model, path)}"
    if error["type"] == "missing":
        return f"the key '{key}' is missing"
    subject = f"--{str(path[0]).replace('_', '-')}" if as_flag else f"'{key}'"
    found = clip(repr(error["input"]), 80)
    if error["type"] == "value_error":
        message = error["msg"].removeprefix("Value error, ")
        if not path:
            return message
        return f"{subject} {message}" if message.startswith(("is ", "holds ")) else f"{subject}: {message}"
    if error["type"] == "literal_error":
        choices = re.findall(r"'([^']+)'", error["ctx"]["expected"])
        return f"{subject} cannot be {found}. {suggestion(str(error['input']), choices)}"
    return f"{subject} {_PLAIN.get(error['type']) or error['msg'].removeprefix('Input ')}, but is {found}"


def _models(annotation: object) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _models(argument)


def _keys(model: type[BaseModel]) -> list[str]:
    return [field.alias or name for name, field in model.model_fields.items()]


def _nearest_key(root: type[BaseModel], path: list[int | str]) -> str:
    model, key = root, str(path[-1])
    for part in path[:-1]:
        if part in model.model_fields:
            model = next(_models(model.model_fields[str(part)].annotation), model)
    if model is not root and key in _keys(root):
        return "It belongs at the top of the file, before the first [table]."
    hint = suggestion(key, _keys(model))
    for name, field in model.model_fields.items():
        if name in ("package", "sandbox") and any(key in _keys(table) for table in _models(field.annotation)):
            return f"It belongs under [{name}]."
    return hint
