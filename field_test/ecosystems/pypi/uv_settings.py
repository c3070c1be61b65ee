"""The indexes that the user's uv is set up for.

uv has no command that prints them with their passwords, so its documented variables and files are read instead.
"""

import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from field_test.ecosystems import manifests
from field_test.ecosystems.manifests import strings, table
from field_test.text import decode


@dataclass(frozen=True)
class Index:
    """An index as a client's settings give it. `place` is a URL, perhaps with a password, or an absolute path."""

    place: str
    name: str = ""
    is_default: bool = False  # it stands in for the public index
    is_explicit: bool = False  # it serves only the packages that are pinned to it
    is_flat: bool = False  # a page or folder of files, as for --find-links


@dataclass(frozen=True)
class UvSettings:
    indexes: tuple[Index, ...]  # in uv's order
    insecure_hosts: tuple[str, ...]
    stops_at_first_index: bool


def read(folder: Path, environment: Mapping[str, str]) -> UvSettings:
    """What uv would go by in a folder: variables first, then the project's file, the user's and the system's."""
    indexes = list(_from_variables(folder, environment))
    insecure = environment.get("UV_INSECURE_HOST", "").split()
    strategy = environment.get("UV_INDEX_STRATEGY")
    for file in _files(folder, environment):
        settings = settings_in(file)
        indexes += indexes_in(settings, file.parent)
        insecure += strings(settings.get("allow-insecure-host"))
        strategy = strategy or settings.get("index-strategy")
    hosts = tuple(host.rpartition("://")[2].rstrip("/") for host in insecure)
    return UvSettings(tuple(indexes), hosts, strategy in (None, "first-index"))


def login(index: Index, environment: Mapping[str, str]) -> tuple[str, str] | None:
    """The user and password that uv's or Poetry's variables hold for an index of this name."""
    name = re.sub(r"[^A-Z0-9]", "_", index.name.upper())
    for prefix in (f"UV_INDEX_{name}", f"POETRY_HTTP_BASIC_{name}"):
        user, password = environment.get(f"{prefix}_USERNAME", ""), environment.get(f"{prefix}_PASSWORD", "")
        if user or password:
            return user, password
    return None


def toml_in(file: Path) -> dict[str, Any]:
    try:
        return manifests.parsed(decode(file.read_bytes()), tomllib.loads)
    except OSError:
        return {}


def settings_in(file: Path) -> dict[str, Any]:
    """All of a uv.toml, or the part of a pyproject.toml that is uv's."""
    if file.name == "pyproject.toml":
        return table(toml_in(file), "tool", "uv")
    return toml_in(file)


def indexes_in(settings: dict[str, Any], folder: Path) -> Iterator[Index]:
    """The indexes that one file names, those for `uv pip` included."""
    for section in (table(settings, "pip"), settings):
        for entry in manifests.tables(section.get("index")):
            if isinstance(entry.get("url"), str):
                yield Index(
                    _located(entry["url"], folder),
                    name=str(entry.get("name", "")),
                    is_default=bool(entry.get("default")),
                    is_explicit=bool(entry.get("explicit")),
                    is_flat=entry.get("format") == "flat",
                )
        for place in strings(section.get("extra-index-url")):
            yield Index(_located(place, folder))
        for place in strings([section.get("index-url")]):
            yield Index(_located(place, folder), is_default=True)
        for place in strings(section.get("find-links")):
            yield Index(_located(place, folder), is_flat=True)


def _from_variables(folder: Path, environment: Mapping[str, str]) -> Iterator[Index]:
    for variable in ("UV_INDEX", "UV_DEFAULT_INDEX", "UV_EXTRA_INDEX_URL", "UV_INDEX_URL"):
        for word in environment.get(variable, "").split():
            named = re.fullmatch(r"([\w.-]+)=(.+)", word)
            name, place = named.groups() if named else ("", word)
            yield Index(_located(place, folder), name, is_default=variable in ("UV_DEFAULT_INDEX", "UV_INDEX_URL"))
    for place in filter(None, environment.get("UV_FIND_LINKS", "").split(",")):
        yield Index(_located(place.strip(), folder), is_flat=True)


def _files(folder: Path, environment: Mapping[str, str]) -> list[Path]:
    if environment.get("UV_CONFIG_FILE"):
        return [Path(environment["UV_CONFIG_FILE"]).absolute()]
    if environment.get("UV_NO_CONFIG", "").lower() in ("1", "true", "yes", "on"):
        return []
    user = environment.get("XDG_CONFIG_HOME") or f"{environment.get('HOME', '')}/.config"
    system_folders = [*(environment.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(":"), "/etc"]
    system = [file for file in (Path(place, "uv/uv.toml") for place in system_folders) if file.is_file()]
    return [*_project_files(folder), Path(user, "uv/uv.toml"), *system[:1]]


def _project_files(folder: Path) -> list[Path]:
    """The nearest file with settings, and that of the workspace around it."""
    found: list[Path] = []
    for place in (folder, *folder.parents):
        pyproject = settings_in(place / "pyproject.toml")
        file = place / "uv.toml" if (place / "uv.toml").is_file() else place / "pyproject.toml"
        if "workspace" in pyproject:
            return [*found, file]
        if not found and (pyproject or file.name == "uv.toml"):
            found.append(file)
    return found


def _located(place: str, folder: Path) -> str:
    if "://" in place or place.startswith("file:"):
        return place
    return str(folder / Path(place).expanduser())
