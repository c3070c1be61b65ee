"""Keeping secret values out of everything that is stored or printed."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import quote

from field_test.text import clip

SHORTEST = 8  # below this, a value such as CI=1 would blot out half of every log
_SHORTEST_LINE = 20

# These hold names and verdicts that the gate reads back, never an agent's words.
_STRUCTURE = frozenset(
    {
        "id",
        "cell",
        "outcome",
        "reason",
        "state",
        "arrived",
        "docs_read",
        "archive",
        "baseline",
        "schema_version",
        "mode",
    }
)
# Below these, the keys are a user's or an agent's own, whatever they are called.
_FREE_FORM = frozenset({"config", "flags", "arguments"})
_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSW|CREDENTIAL", re.IGNORECASE)


def looks_secret(name: str) -> bool:
    """Whether a variable's name suggests that its value is a secret."""
    return bool(_SECRET_NAME.search(name))


def _spellings(value: str) -> list[bytes]:
    """List the ways in which a value may be written: as it is, in a URL, in JSON, and in JSON within JSON."""
    raw = os.fsencode(value)
    in_json = json.dumps(value)[1:-1]
    in_json_twice = json.dumps(in_json)[1:-1]
    in_unicode_json = json.dumps(value, ensure_ascii=False)[1:-1]
    return [raw, quote(raw, safe="").encode(), in_json.encode(), in_json_twice.encode(), os.fsencode(in_unicode_json)]


def _long_lines(secrets: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Yield each long line of each secret. A diff or a log puts its own marks between the lines of a private key."""
    for name, value in secrets.items():
        for line in value.splitlines():
            if len(line) >= _SHORTEST_LINE:
                yield name, line.strip()


class Redactor:
    """Replaces each secret value, however it is spelled, with `[redacted:NAME]`. It is false when it has none."""

    def __init__(self, secrets: Mapping[str, str]) -> None:
        self._markers: dict[bytes, bytes] = {}
        for name, value in (*_long_lines(secrets), *secrets.items()):
            if len(value) >= SHORTEST:
                for spelling in _spellings(value):
                    self._markers[spelling] = f"[redacted:{name}]".encode()
        longest_first = sorted(self._markers, key=len, reverse=True)
        self._longest = max(map(len, longest_first), default=0)
        self._pattern = re.compile(b"|".join(map(re.escape, longest_first)))

    def __bool__(self) -> bool:
        return bool(self._markers)

    def data(self, data: bytes) -> bytes:
        """Redact bytes."""
        if not any(secret in data for secret in self._markers):
            return data
        return self._pattern.sub(lambda match: self._markers[match[0]], data)

    def text(self, text: str) -> str:
        """Redact text, and make it valid Unicode."""
        return self.data(text.encode("utf-8", "backslashreplace")).decode("utf-8", "replace")

    def excerpt(self, text: str, limit: int = 200) -> str:
        """Redact text and then shorten it. In the other order, half a secret would not be recognised."""
        return clip(self.text(text), limit)

    def tree(self, value: Any) -> Any:
        """Redact every string in a JSON-like value, keys included."""
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, list | tuple):
            return [self.tree(item) for item in value]
        if isinstance(value, dict):
            return {self.text(key): self.tree(item) for key, item in value.items()}
        return value

    def record(self, value: Any) -> Any:
        """Redact a record of the gate's own, sparing the keys and values that it needs to open again."""
        if not self._markers:
            return value
        if isinstance(value, list | tuple):
            return [self.record(item) for item in value]
        if isinstance(value, dict):
            return {key: self._field(key, item) for key, item in value.items()}
        return self.tree(value)

    def _field(self, key: str, value: Any) -> Any:
        if key in _STRUCTURE:
            return value
        if key in _FREE_FORM:
            return self.tree(value)
        return self.record(value)

    def split(self, data: bytes) -> tuple[bytes, bytes]:
        """Split a stream's data into the part that is safe to write, redacted, and an end that may begin a secret."""
        if not self._markers:
            return data, b""
        cut = max(0, len(data) - self._longest + 1)
        while cut < len(data) and not any(secret.startswith(data[cut:]) for secret in self._markers):
            cut += 1
        for match in self._pattern.finditer(data, max(0, cut - self._longest)):
            if match.start() < cut < match.end():
                cut = match.start()
        return self.data(data[:cut]), data[cut:]


def restore(value: Any) -> Any:
    """Put the environment's values back into stored flags or config, so that they can run again."""
    if isinstance(value, str):
        return re.sub(r"\[redacted:(\w+)\]", lambda match: os.environ.get(match[1], match[0]), value)
    if isinstance(value, list):
        return [restore(item) for item in value]
    if isinstance(value, dict):
        return {key: restore(item) for key, item in value.items()}
    return value
