"""The kinds of value that a config holds, each taking the spellings that people type."""

import math
import re
from pathlib import PurePosixPath
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, WithJsonSchema

from field_test import limits

T = TypeVar("T")

_UNITS = {
    **dict.fromkeys(("ms", "millisecond", "milliseconds"), 0.001),
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 3600),
    **dict.fromkeys(("d", "day", "days"), 86400),
    **dict.fromkeys(("w", "week", "weeks"), 7 * 86400),
}
_SPAN = r"(\d+(?:\.\d+)?)\s*([a-z]+)\s*"


class Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


def seconds(value: object) -> float:
    """`90`, `"90s"`, `"15 min"` or `"1h30m"`."""
    text = str(value).strip().lower()
    if re.fullmatch(r"-?\d+(\.\d+)?", text):
        return float(text)
    spans = re.findall(_SPAN, text)
    if not re.fullmatch(f"(?:{_SPAN})+", text) or any(unit not in _UNITS for _, unit in spans):
        raise ValueError(f'{value!r} is not a length of time. Write it as "15m", "90s" or a number of seconds')
    return math.fsum(float(number) * _UNITS[unit] for number, unit in spans)


def _number(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError(f"expected a number, found {str(value).lower()}")
    return value


def _listed(value: object) -> object:
    return value if isinstance(value, list | tuple) else [value]


def _lower(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _filled(value: str) -> str:
    if not value.strip():
        raise ValueError("is empty")
    if "\0" in value:
        raise ValueError("holds a NUL character")
    return value


def _regex(value: str) -> str:
    try:
        re.compile(value)
    except (re.error, OverflowError) as error:
        raise ValueError(f"{value!r} is not a valid regular expression: {error}") from None
    return value


def _inner_path(value: str) -> str:
    path = PurePosixPath(value.strip().replace("\\", "/"))
    if path.is_absolute() or ".." in path.parts or not path.parts:
        raise ValueError(f"{value!r} must be a relative path that stays inside its folder")
    return str(path)


def _variable(value: str) -> str:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", value.strip()):
        raise ValueError(f"{value!r} is not the name of an environment variable")
    return value.strip()


def _scalar(value: Any) -> Any:
    return str(value).lower() if isinstance(value, bool) else str(value) if isinstance(value, int | float) else value


Number = BeforeValidator(_number)
Lower = BeforeValidator(_lower)
_TIME = WithJsonSchema({"type": ["string", "number"], "examples": ["15m", "90s", 600]})

Text = Annotated[str, AfterValidator(_filled)]
Name = Annotated[Text, AfterValidator(str.strip)]
Regex = Annotated[Text, AfterValidator(_regex)]
InnerPath = Annotated[Text, AfterValidator(_inner_path)]
Variable = Annotated[str, AfterValidator(_variable)]
Env = dict[Variable, Annotated[str, BeforeValidator(_scalar)]]
Many = Annotated[tuple[T, ...], BeforeValidator(_listed)]
Some = Annotated[tuple[T, ...], Field(min_length=1), BeforeValidator(_listed)]
Count = Annotated[int, Field(ge=0, le=limits.ATTEMPTS), Number]
Positive = Annotated[int, Field(ge=1, le=limits.ATTEMPTS), Number]
Jobs = Annotated[int, Field(ge=1, le=limits.JOBS), Number]
Money = Annotated[float, Field(gt=0, allow_inf_nan=False), Number]
Duration = Annotated[float, Field(gt=0, le=limits.SECONDS), BeforeValidator(seconds), _TIME]
Pause = Annotated[float, Field(ge=0, le=limits.SECONDS), BeforeValidator(seconds), _TIME]
