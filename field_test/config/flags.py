"""The flags of a run, which beat the config."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator

from field_test import assets, limits
from field_test.config.agent import ProviderName
from field_test.config.explain import validate
from field_test.config.sandbox import SandboxMode
from field_test.config.sources import is_path, join_sources, split_sources
from field_test.config.values import Duration, Jobs, Many, Money, Name, Positive, Text, TomlTable, seconds
from field_test.errors import GateError

_PLURALS = {f"{name}s": name for name in ("agent", "persona", "fixture", "scenario", "arm")}


def _shard(text: str) -> str:
    match = re.fullmatch(r"\s*(\d+)\s*/\s*(\d+)\s*", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]) <= limits.ATTEMPTS:
        raise ValueError(f"{text!r} is not a shard. Write I/N, counting from 1, as in 2/4")
    return f"{int(match[1])}/{int(match[2])}"


class Flags(TomlTable):
    """The flags of `field-test run`, as a run stores them: paths are from the config's folder."""

    rounds: Positive | None = None
    timeout: Duration | None = None
    source: Name | None = None
    agent_cmd: Text | None = None
    provider: ProviderName | None = None
    jobs: Jobs | None = None
    sandbox: SandboxMode | None = None
    keep: bool = False
    fail_fast: bool = False
    baseline: bool = False
    scheduler: Name | None = None
    shard: Annotated[str, AfterValidator(_shard)] | None = None
    max_cost: Money | None = None
    max_attempt_cost: Money | None = None
    max_attempts: Positive | None = None
    agent: Many[Name] = ()
    persona: Many[Name] = ()
    fixture: Many[Name] = ()
    scenario: Many[Name] = ()
    arm: Many[Name] = ()

    @property
    def shard_numbers(self) -> tuple[int, int] | None:
        """Which shard this is, and of how many."""
        if self.shard is None:
            return None
        index, count = self.shard.split("/")
        return int(index), int(count)


def parse_flags(options: Mapping[str, Any], config_dir: Path, stored: Mapping[str, Any] | None = None) -> Flags:
    """Validate what the user typed, and lay it over the flags that a run has `stored`. A zero counts as typed."""
    given = {}
    for name, value in options.items():
        if value is None or value is False or value in ([], ()):
            continue
        if isinstance(value, os.PathLike):
            value = os.fspath(value)
        given[_PLURALS.get(name, name)] = value
    typed = validate(Flags, given, origin=None)
    values = typed.model_dump(exclude_unset=True)
    if typed.source:
        values["source"] = _sources_from_config_dir(typed.source, config_dir)
    if typed.persona:
        values["persona"] = [_from_config_dir(name, config_dir, assets.names("personas")) for name in typed.persona]
    if typed.fixture:
        values["fixture"] = [_from_config_dir(name, config_dir, assets.names("fixtures")) for name in typed.fixture]
    return validate(Flags, {**(stored or {}), **values}, origin=None)


def _sources_from_config_dir(typed: str, config_dir: Path) -> str:
    sources = split_sources(typed)
    for kind, text in sources.items():
        if is_path(text):
            sources[kind] = _from_config_dir(text, config_dir, built_in=[])
    return join_sources(sources)


def _from_config_dir(value: str, config_dir: Path, built_in: list[str]) -> str:
    """Turn a path that was typed from the working folder into one from the config's, like every other path."""
    path = Path(value).expanduser()
    if value in built_in or not path.exists():
        return value
    relative = os.path.relpath(path.resolve(), config_dir)
    if relative.startswith("."):
        return relative
    return f"./{relative}"


def flag_seconds(flag: str, value: str, *, needs_unit: bool = False) -> float:
    """Read the length of time that a flag gives. With `needs_unit`, no bare number but 0 will do."""
    try:
        length = seconds(value)
    except ValueError as error:
        raise GateError(f"{flag}: {error}") from None
    lacks_unit = needs_unit and value.strip().isdigit() and length > 0
    if length < 0 or lacks_unit:
        raise GateError(f"{flag}: {value!r} is not a length of time. Write it with its unit, as in 30d or 10m")
    return length
