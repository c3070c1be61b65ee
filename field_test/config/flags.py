"""The flags of a run, which beat the config."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator

from field_test import assets, limits
from field_test.config.explain import validate
from field_test.config.model import SandboxMode
from field_test.config.sources import is_path
from field_test.config.values import Duration, Jobs, Many, Money, Name, Positive, Table, Text, seconds
from field_test.errors import GateError

_PLURALS = {f"{name}s": name for name in ("agent", "persona", "fixture", "scenario", "arm")}


def _shard(text: str) -> str:
    match = re.fullmatch(r"\s*(\d+)\s*/\s*(\d+)\s*", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]) <= limits.ATTEMPTS:
        raise ValueError(f"{text!r} is not a shard. Write I/N, counting from 1, as in 2/4")
    return f"{int(match[1])}/{int(match[2])}"


def flag_seconds(flag: str, value: str, *, needs_unit: bool = False) -> float:
    try:
        if (length := seconds(value)) < 0 or (needs_unit and value.strip().isdigit() and length):
            raise ValueError(f"{value!r} is not a length of time. Write it with its unit, as in 30d or 10m")
    except ValueError as error:
        raise GateError(f"{flag}: {error}") from None
    return length


class Flags(Table):
    rounds: Positive | None = None
    timeout: Duration | None = None
    source: Name | None = None
    agent_cmd: Text | None = None
    jobs: Jobs | None = None
    sandbox: SandboxMode | None = None
    keep: bool = False
    fail_fast: bool = False
    scheduler: Name | None = None
    shard: Annotated[str, AfterValidator(_shard)] | None = None
    max_cost: Money | None = None
    max_attempts: Positive | None = None
    agent: Many[Name] = ()
    persona: Many[Name] = ()
    fixture: Many[Name] = ()
    scenario: Many[Name] = ()
    arm: Many[Name] = ()


def parse_flags(given: Mapping[str, Any], config_dir: Path, *, rebase: bool = True) -> Flags:
    """Paths are typed from the working folder, and kept from the config's, like every other path."""
    values = {
        _PLURALS.get(key, key): os.fspath(value) if isinstance(value, os.PathLike) else value
        for key, value in given.items()
        if value is not None
    }
    flags = validate(Flags, values, origin=None)
    if not rebase:  # a stored run's are so already
        return flags

    def rebased(value: str, built_in: list[str]) -> str:
        path = Path(value).expanduser()
        if value in built_in or not path.exists():
            return value
        relative = os.path.relpath(path.resolve(), config_dir)
        return relative if relative.startswith(".") else f"./{relative}"

    return flags.model_copy(
        update={
            "source": rebased(flags.source, []) if flags.source and is_path(flags.source) else flags.source,
            "persona": tuple(rebased(value, assets.names("personas")) for value in flags.persona),
            "fixture": tuple(rebased(value, assets.names("fixtures")) for value in flags.fixture),
        }
    )
