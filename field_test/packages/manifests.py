"""Lenient reading of the manifests in a project, which an agent may have left in any state."""

import json
import tomllib
from collections.abc import Callable, Iterable
from typing import Any

from field_test.sandbox.tree import TooLarge, Tree, matches
from field_test.text import decode


def text(project: Tree, path: str) -> str:
    try:
        return decode(project.read(path) or b"")
    except TooLarge:
        return ""


def parsed(source: str, parse: Callable[[str], Any] = json.loads) -> dict[str, Any]:
    try:
        return table(parse(source))
    except Exception:  # each parser has errors of its own, and all of them mean "declares nothing"
        return {}


def toml(project: Tree, path: str) -> dict[str, Any]:
    return parsed(text(project, path), tomllib.loads)


def table(value: Any, *keys: str) -> dict[str, Any]:
    for key in keys:
        value = table(value).get(key)
    return value if isinstance(value, dict) else {}


def strings(value: Any) -> list[str]:
    return [item for item in value if isinstance(item, str)] if isinstance(value, list) else []


def members(project: Tree, patterns: Iterable[str], manifest: str) -> list[str]:
    """The folders of a workspace's members."""
    cleaned = [pattern.removeprefix("./").rstrip("/") for pattern in patterns]
    left_out = [pattern[1:].removeprefix("./") for pattern in cleaned if pattern.startswith("!")]
    return [
        folder
        for pattern in cleaned
        if pattern and not pattern.startswith(("!", "/", ".."))
        for folder in project.glob(pattern)
        if project.is_file(f"{folder}/{manifest}") and not any(matches(folder, other) for other in left_out)
    ]
