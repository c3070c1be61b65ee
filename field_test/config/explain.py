"""Validation whose failure is one sentence: the file, the key, and the nearest valid spelling."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from field_test.errors import GateError
from field_test.text import clip, suggestion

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
    """Build a model, or raise a GateError about the first mistake.

    `origin` names the file, or the place in it. None means that the keys are flags.
    """
    try:
        return model.model_validate(data)
    except ValidationError as error:
        # A misspelt key is also a missing one, and the misspelling is the cause.
        first = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
    sentence = _sentence(model, first, as_flag=origin is None)
    if origin:
        raise GateError(f"{origin}: {sentence}")
    raise GateError(sentence)


def _sentence(model: type[BaseModel], error: ErrorDetails, as_flag: bool) -> str:
    """Say what is wrong, and with which key."""
    path = [part for part in error["loc"] if not _is_a_type_name(part)]
    key = _dotted(path)
    if error["type"] == "extra_forbidden":
        noun = "option" if as_flag else "key"
        return f"unknown {noun} '{key}'. {_nearest_key(model, path)}"
    if error["type"] == "missing":
        return f"the key '{key}' is missing"
    if not path:
        return error["msg"].removeprefix("Value error, ")
    if as_flag:
        return _about_value("--" + str(path[0]).replace("_", "-"), error)
    return _about_value(f"'{key}'", error)


def _about_value(subject: str, error: ErrorDetails) -> str:
    """Say what is wrong with the value of a known key or flag."""
    if error["type"] == "value_error":
        message = error["msg"].removeprefix("Value error, ")
        if message.startswith(("is ", "holds ")):
            return f"{subject} {message}"
        return f"{subject}: {message}"
    found = clip(repr(error["input"]), 80)
    if error["type"] == "literal_error":
        choices = re.findall(r"'([^']+)'", error["ctx"]["expected"])
        return f"{subject} cannot be {found}. {suggestion(str(error['input']), choices)}"
    wanted = _PLAIN.get(error["type"]) or error["msg"].removeprefix("Input ")
    return f"{subject} {wanted}, but is {found}"


def _is_a_type_name(part: int | str) -> bool:
    """Whether this part of an error's location is pydantic's name for a member of a union, and no key."""
    return isinstance(part, str) and ("[" in part or part == "constrained-str")


def _dotted(path: list[int | str]) -> str:
    """Spell a location as `package.docs[1]`, counting from 1."""
    key = ""
    for part in path:
        if isinstance(part, int):
            key += f"[{part + 1}]"
        else:
            key += f".{part}"
    return key.lstrip(".")


def _models(annotation: object) -> Iterator[type[BaseModel]]:
    """Yield the models that a field's type holds, however deep."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _models(argument)


def _keys(model: type[BaseModel]) -> list[str]:
    return [field.alias or name for name, field in model.model_fields.items()]


def _nearest_key(root: type[BaseModel], path: list[int | str]) -> str:
    """Advise on an unknown key: the table where it belongs, or else the nearest spelling."""
    model, key = root, str(path[-1])
    for part in path[:-1]:
        if part in model.model_fields:
            model = next(_models(model.model_fields[str(part)].annotation), model)
    if model is not root and key in _keys(root):
        return "It belongs at the top of the file, before the first [table]."
    for name, field in model.model_fields.items():
        if name in ("package", "sandbox") and any(key in _keys(table) for table in _models(field.annotation)):
            return f"It belongs under [{name}]."
    return suggestion(key, _keys(model))
