"""The keys of [sandbox] that limit what an attempt may use."""

import re
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema

from field_test import limits
from field_test.config.values import Number, TomlTable

_UNITS = {"": 1, "k": 1024, "m": limits.MB, "g": limits.GB, "t": 1024 * limits.GB}


def size_in_bytes(value: object) -> int:
    """Read a size: `"8 GB"`, `"512m"`, `"1.5 GiB"` or a number of bytes. A GB is 1,024 MB."""
    found = re.fullmatch(r"(\d{1,20}(?:\.\d+)?)\s*(?:([kmgt])i?)?b?", str(value).strip().lower())
    if found is None:
        raise ValueError(f'{value!r} is not a size. Write it as "8 GB" or "500 MB"')
    return int(float(found[1]) * _UNITS[found[2] or ""])


def _at_least(least: int) -> AfterValidator:
    def check(size: int) -> int:
        if size < least:
            raise ValueError(
                f'is {limits.size(size)}, in which no agent can start. Give "{limits.size(least)}" or more'
            )
        return size

    return AfterValidator(check)


Size = Annotated[
    int, BeforeValidator(size_in_bytes), WithJsonSchema({"type": ["string", "integer"], "examples": ["8 GB", "500 MB"]})
]


class Resources(TomlTable):
    """The most that one attempt may use at a time."""

    max_memory: Annotated[Size, _at_least(16 * limits.MB)] = Field(
        default=8 * limits.GB, description="For all of an attempt's processes together. Default: 8 GB."
    )
    max_processes: Annotated[int, Field(ge=8, le=1_000_000), Number] = Field(
        default=2048, description="The most processes of one attempt at once."
    )
    max_disk: Annotated[Size, _at_least(limits.MB)] = Field(
        default=20 * limits.GB, description="For an attempt's project, HOME and temp folder together. Default: 20 GB."
    )

    def changed_limits(self) -> dict[str, int]:
        """Return the limits that are not at their defaults, by their keys."""
        defaults = Resources()
        return {key: getattr(self, key) for key, default in defaults if getattr(self, key) != default}
