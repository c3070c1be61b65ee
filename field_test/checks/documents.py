"""Dotted keys in JSON, TOML and YAML files."""

import json
import re
import tomllib
from typing import Any

from field_test.text import decode

MISSING: Any = object()

# tsconfig.json and its kin have comments and closing commas.
_JSON_EXTRAS = re.compile(r'("(?:[^"\\]|\\.)*")|//[^\n]*|/\*.*?\*/', re.DOTALL)
_JSON_COMMAS = re.compile(r'("(?:[^"\\]|\\.)*")|,(?=\s*[}\]])')
_MAY_HAVE_COMMENTS = re.compile(
    r"(^|/)([tj]sconfig[^/]*\.json|\.vscode/[^/]+|\.?devcontainer\.json|\.eslintrc[^/]*)$|\.jsonc$"
)


class Unreadable(Exception):
    pass


def _yaml(text: str) -> Any:
    import yaml

    class Loader(yaml.SafeLoader):
        """As YAML 1.2 has it: `on`, `no` and dates are text. A workflow's `on:` would else be the key true."""

    Loader.add_constructor("tag:yaml.org,2002:timestamp", lambda loader, node: node.value)
    booleans = {"true": True, "false": False}
    Loader.add_constructor("tag:yaml.org,2002:bool", lambda loader, node: booleans.get(node.value.lower(), node.value))
    Loader.add_multi_constructor("", lambda loader, tag, node: node.value if isinstance(node.value, str) else None)
    return yaml.load(text, Loader)


def parse(path: str, data: bytes) -> Any:
    text = decode(data)
    if _MAY_HAVE_COMMENTS.search(path):
        for extras in (_JSON_EXTRAS, _JSON_COMMAS):
            text = extras.sub(lambda match: match[1] or "", text)
    parsers: dict[str, Any] = {"JSON": json.loads, "TOML": tomllib.loads, "YAML": _yaml}
    kind = {"json": "JSON", "jsonc": "JSON", "toml": "TOML", "yaml": "YAML", "yml": "YAML"}.get(
        path.rpartition(".")[2].lower()
    )
    problem = ""
    for name in [kind] if kind else parsers:
        try:
            return parsers[name](text)
        except Exception as error:  # each parser has errors of its own
            problem = str(error).partition("\n")[0]
    raise Unreadable(f"that it is not valid {kind or 'JSON, TOML or YAML'} ({problem})")


def lookup(document: Any, key: str) -> Any:
    """A part may itself hold dots (`dependencies.socket.io`), be quoted, or be an index (`items.0`, `items[0]`)."""
    dotted = re.sub(r"\[(\d+)\]", r".\1", key).removeprefix("." if key.startswith("[") else "")
    parts = re.findall(r'\.(?:"([^"]*)"(?=\.|$)|([^.]*))', f".{dotted}")
    return _descend(document, [quoted or plain for quoted, plain in parts])


def _descend(value: Any, parts: list[str]) -> Any:
    if not parts:
        return value
    if isinstance(value, list):
        value = dict(enumerate(value))
    if isinstance(value, dict):
        children = {str(name): child for name, child in value.items()}
        for length in range(1, len(parts) + 1):
            name = ".".join(parts[:length])
            if name in children and (found := _descend(children[name], parts[length:])) is not MISSING:
                return found
    return MISSING


def same(left: Any, right: Any) -> bool:
    """As equality, but true is not 1."""
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(same(left[key], right[key]) for key in left)
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(same, left, right))
    return isinstance(left, bool) == isinstance(right, bool) and bool(left == right)


def shown(value: Any) -> str:
    if value is MISSING:
        return "no such key"
    text = ""
    try:
        # Piece by piece: YAML's aliases can spell a value too large to write out.
        for piece in json.JSONEncoder(ensure_ascii=False, default=str, skipkeys=True).iterencode(value):
            if len(text := text + piece) > 100_000:
                break
    except (ValueError, RecursionError):
        return "a value that holds itself"
    return text
