"""Lenient reading of the manifests in a project, which an agent may have left in any state."""

import json
import tomllib
from collections.abc import Callable
from typing import Any

from field_test.sandbox.tree import TooLarge, Tree
from field_test.text import decode


def text(project: Tree, path: str) -> str:
    """A file's text, which is empty if the file is missing or too large."""
    try:
        return decode(project.read(path) or b"")
    except TooLarge:
        return ""


def parsed(source: str, parse: Callable[[str], Any] = json.loads) -> dict[str, Any]:
    """The table that a text holds, which is empty if the text does not parse."""
    try:
        return table(parse(source))
    except Exception:  # each parser has errors of its own, and all of them mean "declares nothing"
        return {}


def toml(project: Tree, path: str) -> dict[str, Any]:
    return parsed(text(project, path), tomllib.loads)


def table(value: Any, *keys: str) -> dict[str, Any]:
    """The table under these keys, which is empty if anything on the way is no table."""
    for key in keys:
        value = table(value).get(key)
    return value if isinstance(value, dict) else {}


def tables(value: Any) -> list[dict[str, Any]]:
    """The tables in what should be a list of them."""
    if not isinstance(value, list):
        return []
    return [item for item in value if isinstance(item, dict)]


def strings(value: Any) -> list[str]:
    """The strings in what should be a list of them."""
    if not isinstance(value, list):
        return []
    return [item for item in value if isinstance(item, str)]
