"""What a tool's result says, in the forms in which agents hand it to a model."""

import json
import re
from collections.abc import Iterator
from typing import Any

_EXIT_CODE_KEYS = ("exit_code", "exitCode", "returncode")
_EXIT_CODES = (
    re.compile(r"\AExit code:? (-?\d{1,4})\b"),  # Claude Code
    re.compile(r"\A(?:(?:Chunk ID|Wall time): .*\n)+Process exited with code (-?\d{1,4})$", re.MULTILINE),  # Codex
    re.compile(r"^Exit Code: (-?\d{1,4})\n(?:.*\n){0,2}Process Group PGID: ", re.MULTILINE),  # Gemini CLI
)


def readable(text: str) -> str:
    """Return a result with the strings of any JSON in it spelled out, so that a doc's lines are lines again."""
    strings = [value for _, value in _json_fields(text) if isinstance(value, str) and "\n" in value]
    return "\n-\n".join([text, *strings])


def exit_code(text: str) -> int | None:
    """Find a command's exit code where an agent's shell tool puts it. Of several commands, a failed one counts."""
    for pattern in _EXIT_CODES:
        found = pattern.search(text)
        if found:
            return int(found[1])
    codes = [value for key, value in _json_fields(text) if key in _EXIT_CODE_KEYS and type(value) is int]
    return max(codes, key=bool, default=None)


def _json_fields(text: str) -> list[tuple[str, Any]]:
    """List the keys and plain values of a text that is JSON, or else of those of its lines that are."""
    fields = _fields_of(text)
    if not fields:
        for line in text.split("\n"):
            fields += _fields_of(line)
    return fields


def _fields_of(text: str) -> list[tuple[str, Any]]:
    if not text.startswith(("{", "[", '"')):
        return []
    try:
        return list(_walk("", json.loads(text)))
    except (ValueError, RecursionError):
        return []


def _walk(key: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _walk(name, item)
    elif isinstance(value, list):
        for item in value:
            yield from _walk(key, item)
    else:
        yield key, value
