"""Dotted keys and their values, in the config files of a project."""

import json
import re
from datetime import date, time
from typing import Annotated, Any

from field_test.checks import formats, paths
from field_test.checks.check import CheckContext
from field_test.checks.formats import Format, Malformed, UnknownFormat, Untyped
from field_test.checks.paths import Obstacle, PathCheck, Unreadable
from field_test.config.values import Lower
from field_test.sandbox.globs import alternatives
from field_test.sandbox.tree import TooLarge

_KEY_PART = re.compile(r'\.(?:"([^"]*)"(?=\.|$)|([^.]*))')
_LONGEST_SHOWN = 100_000


class DocumentCheck(PathCheck):
    """A check that can look up a key in the project's files, and in the fixture's."""

    format: Annotated[Format, Lower] | None = None

    later_keys = ("format",)

    def key_problem(self, key: str) -> str | None:
        """Refuse a key that could never be found: one with a wildcard, or in source code or prose."""
        unquoted = re.sub(r'"[^"]*"', "name", key)
        if re.search(r"\[\*?\]", unquoted) or (self.negate and "*" in unquoted.split(".")):
            return "'key' takes no wildcard. Use a file check with 'matches', or put a name that holds * in quotes"
        if self.format is None and all(map(formats.is_code_or_prose, alternatives(self.path))):
            return f"{self.path} has no keys to look up. Use a file check with 'contains', or give a 'format'"
        return None

    def values_now(self, context: CheckContext, path: str, key: str) -> list[Any]:
        """Look a key up in each document of a project's file, or raise Unreadable."""
        try:
            documents = formats.parse(path, paths.read(context, path), self.format)
        except Malformed as error:
            raise Unreadable(self._obstacle(context, path, error)) from None
        return lookup(documents, key)

    def values_before(self, context: CheckContext, path: str, key: str) -> list[Any]:
        """Do the same in the fixture, which need not have the file."""
        try:
            data = context.baseline.read(path)
            if data is not None:
                return lookup(formats.parse(path, data, self.format), key)
            problem = paths.why_no_file(context.baseline.tree, path)
        except (Malformed, TooLarge) as error:
            problem = str(error).removeprefix(f"{path} ")
        if problem:
            raise Unreadable(Obstacle(f"the fixture's {path}", problem, by_agent=False))
        return []

    def _obstacle(self, context: CheckContext, path: str, error: Malformed) -> Obstacle:
        """Decide whose fault a file is that does not parse.

        It is the agent's if the fixture's did parse, or if it is new and its format is known.
        """
        if not context.baseline.tree.is_file(path):
            return Obstacle(path, str(error), by_agent=not isinstance(error, UnknownFormat))
        try:
            self.values_before(context, path, "")
        except Unreadable as earlier:
            return earlier.obstacle
        if isinstance(error, UnknownFormat):
            return Obstacle(path, "no longer parses", by_agent=True)
        return Obstacle(path, str(error), by_agent=True)


def lookup(documents: list[Any], key: str) -> list[Any]:
    """Return a key's value in each document that has it.

    A part may itself hold dots (`dependencies.socket.io`), be quoted, or be an index (`items.0`, `items[-1]`).
    The root may be spelled out, as in jq or JSONPath, unless a name does begin so.
    """
    return _lookup_as_written(documents, key) or _lookup_as_written(documents, re.sub(r"^\$?\.", "", key))


def _lookup_as_written(documents: list[Any], key: str) -> list[Any]:
    dotted = re.sub(r"\['([^']*)'\]", r'["\1"]', key)
    dotted = re.sub(r"""\[(-?\d+|"[^"]*")\]""", r".\1", dotted)
    if not key.startswith("[") or not dotted.startswith("."):
        dotted = f".{dotted}"
    parts = [quoted or plain for quoted, plain in _KEY_PART.findall(dotted)]
    values = []
    for document in documents:
        values += _descend(document, parts)
    return values


def _descend(value: Any, parts: list[str]) -> list[Any]:
    """Return the value at these parts, in a list that is empty if there is none."""
    if not parts:
        return [value]
    if isinstance(value, list):
        value = {str(index): value[index] for index in range(-len(value), len(value))}
    if not isinstance(value, dict):
        return []
    for length in range(1, len(parts) + 1):
        name = ".".join(parts[:length])
        if name in value:
            found = _descend(value[name], parts[length:])
            if found:
                return found
    return []


def same(found: Any, wanted: Any) -> bool:
    """Compare two values. True is not 1; a date equals its ISO text; untyped text equals what it spells."""
    if isinstance(found, dict) and isinstance(wanted, dict):
        return found.keys() == wanted.keys() and all(same(found[key], wanted[key]) for key in found)
    if isinstance(found, list) and isinstance(wanted, list):
        return len(found) == len(wanted) and all(map(same, found, wanted))
    if isinstance(found, Untyped) and isinstance(wanted, bool | int | float):
        return found.lower() == json.dumps(wanted)
    if isinstance(found, date | time) and isinstance(wanted, str):
        return _spells(wanted, found)
    return isinstance(found, bool) == isinstance(wanted, bool) and bool(found == wanted)


def _spells(text: str, moment: date | time) -> bool:
    try:
        return type(moment).fromisoformat(text) == moment
    except ValueError:
        return False


def shown(values: list[Any]) -> str:
    """Write a key's values as JSON, for a result's detail."""
    return " and ".join(map(_as_json, values)) or "no such key"


def _as_json(value: Any) -> str:
    text = ""
    try:
        # Piece by piece: YAML's aliases can spell a value too large to write out.
        for piece in json.JSONEncoder(ensure_ascii=False, default=str, skipkeys=True).iterencode(value):
            text += piece
            if len(text) > _LONGEST_SHOWN:
                break
    except (ValueError, RecursionError):
        return "a value that holds itself"
    return text
