"""The kinds of value that a config holds, each taking the spellings that people type."""

import math
import re
from pathlib import PurePosixPath
from typing import Annotated, Any, ClassVar, Self, TypeVar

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


class TomlTable(BaseModel):
    """A TOML table as a frozen value. An unknown key is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    def replace(self, **changes: Any) -> Self:
        """Return a copy with these fields changed. Unlike `model_copy`, it checks their names and values.

        A field that was left at its default, and is not changed here, stays out of `model_fields_set`.
        """
        fields = type(self).model_fields
        unknown = changes.keys() - fields.keys()
        if unknown and self.model_config.get("extra") != "allow":
            raise TypeError(f"{type(self).__name__} has no field {min(unknown)!r}")
        given = {name: value for name, value in self if name in self.model_fields_set}
        aliases = {name: field.alias for name, field in fields.items() if field.alias}
        return self.model_validate({aliases.get(name, name): value for name, value in (given | changes).items()})


def seconds(value: object) -> float:
    """Read a length of time: `90`, `"90s"`, `"15 min"` or `"1h30m"`."""
    if isinstance(value, float) and math.isfinite(value):
        return value
    text = str(value).strip().lower()
    if re.fullmatch(r"-?\d+(\.\d+)?", text):
        return float(text)
    spans = re.findall(_SPAN, text)
    if not re.fullmatch(f"(?:{_SPAN})+", text) or any(unit not in _UNITS for _, unit in spans):
        raise ValueError(f'{value!r} is not a length of time. Write it as "15m", "90s" or a number of seconds')
    return math.fsum(float(number) * _UNITS[unit] for number, unit in spans)


def _number(value: object) -> object:
    """Refuse true and false, which pydantic would take for 1 and 0."""
    if isinstance(value, bool):
        raise ValueError(f"expected a number, found {str(value).lower()}")
    return value


def _share(value: float) -> float:
    if 1 < value < 100:
        raise ValueError(f"is {value:g}, and must lie between 0 and 1. For {value:g}%, write {value / 100:g}")
    if not 0 < value < 1:
        raise ValueError(f"is {value:g}, and must be above 0 and below 1")
    return value


def _listed(value: object) -> object:
    """Let one item stand for a list."""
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
    """Normalise a relative path, which may be typed with backslashes."""
    path = PurePosixPath(value.strip().replace("\\", "/"))
    if path.is_absolute() or ".." in path.parts or not path.parts:
        raise ValueError(f"{value!r} must be a relative path that stays inside its folder")
    return str(path)


def _variable(value: str) -> str:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", value.strip()):
        raise ValueError(f"{value!r} is not the name of an environment variable")
    return value.strip()


def _scalar(value: Any) -> Any:
    """Spell a TOML number or boolean as the text that a variable would hold."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        return str(value)
    return value


def _variable_value(value: str) -> str:
    if "\0" in value:
        raise ValueError("holds a NUL character")
    return value


Number = BeforeValidator(_number)
Lower = BeforeValidator(_lower)
_ABOVE_0_BELOW_1: dict[str, Any] = {"exclusiveMinimum": 0, "exclusiveMaximum": 1}
_TIME = WithJsonSchema({"type": ["string", "number"], "examples": ["15m", "90s", 600]})

Text = Annotated[str, AfterValidator(_filled)]
Name = Annotated[Text, AfterValidator(str.strip)]
Regex = Annotated[Text, AfterValidator(_regex)]
InnerPath = Annotated[Text, AfterValidator(_inner_path)]
Variable = Annotated[str, AfterValidator(_variable)]
Env = dict[Variable, Annotated[str, BeforeValidator(_scalar), AfterValidator(_variable_value)]]
Many = Annotated[tuple[T, ...], BeforeValidator(_listed)]  # a list, or one item
Some = Annotated[tuple[T, ...], Field(min_length=1), BeforeValidator(_listed)]  # the same, not empty
Count = Annotated[int, Field(ge=0, le=limits.ATTEMPTS), Number]
Positive = Annotated[int, Field(ge=1, le=limits.ATTEMPTS), Number]
Jobs = Annotated[int, Field(ge=1, le=limits.JOBS), Number]
Share = Annotated[float, AfterValidator(_share), Field(json_schema_extra=_ABOVE_0_BELOW_1), Number]
Money = Annotated[float, Field(gt=0, allow_inf_nan=False), Number]
Duration = Annotated[float, Field(gt=0, le=limits.SECONDS), BeforeValidator(seconds), _TIME]
Pause = Annotated[float, Field(ge=0, le=limits.SECONDS), BeforeValidator(seconds), _TIME]


class SubjectTable(TomlTable):
    """A table that puts something under test."""

    # The keys by which a run collects its evidence. Once one has changed, that run cannot be rescored.
    evidence_keys: ClassVar[tuple[str, ...]] = ()
    source_kinds: ClassVar[tuple[str, ...]] = ("folder", "archive", "git", "published", "any")
    source_hint: ClassVar[str] = 'Give a folder, an archive, "git:REF", "published", "published@VERSION" or "any".'

    source: Name | None = None

    @property
    def source_text(self) -> str | None:
        return self.source
