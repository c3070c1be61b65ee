"""Keeping secret values out of everything that is stored or printed."""

import json
import os
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

from field_test.text import clip

SHORTEST = 8  # below this, a value such as CI=1 would blot out half of every log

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
    return bool(_SECRET_NAME.search(name))


class Redactor:
    """Replaces each value, as it is and as JSON or a URL would spell it, with `[redacted:NAME]`."""

    def __init__(self, secrets: Mapping[str, str]) -> None:
        self._markers: dict[bytes, bytes] = {}
        # A diff or a log puts its own marks between the lines of a private key, so each line is a secret too.
        lines = [
            (name, line.strip()) for name, value in secrets.items() for line in value.splitlines() if len(line) >= 20
        ]
        for name, value in (*lines, *secrets.items()):
            if len(value) >= SHORTEST:
                raw = os.fsencode(value)
                escaped = json.dumps(value)[1:-1]
                spellings = (escaped, json.dumps(escaped)[1:-1], json.dumps(value, ensure_ascii=False)[1:-1])
                for spelling in (raw, quote(raw, safe="").encode(), *map(os.fsencode, spellings)):
                    self._markers[spelling] = f"[redacted:{name}]".encode()
        longest_first = sorted(self._markers, key=len, reverse=True)
        self._longest = len(longest_first[0]) if longest_first else 0
        self._pattern = re.compile(b"|".join(map(re.escape, longest_first)))

    def __bool__(self) -> bool:
        return bool(self._markers)

    def data(self, data: bytes) -> bytes:
        if not any(secret in data for secret in self._markers):
            return data
        return self._pattern.sub(lambda match: self._markers[match[0]], data)

    def text(self, text: str) -> str:
        """Also makes the text valid Unicode."""
        return self.data(text.encode("utf-8", "backslashreplace")).decode("utf-8", "replace")

    def excerpt(self, text: str, limit: int = 200) -> str:
        """Redacts before it cuts: half a secret would no longer be recognised."""
        return clip(self.text(text), limit)

    def tree(self, value: Any) -> Any:
        """Every string in a JSON-like value."""
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, list | tuple):
            return [self.tree(item) for item in value]
        if isinstance(value, dict):
            return {self.text(key): self.tree(item) for key, item in value.items()}
        return value

    def record(self, value: Any) -> Any:
        """Like `tree`, for a record of the gate's own, which must still open afterwards."""
        if not self._markers:
            return value
        if isinstance(value, list | tuple):
            return [self.record(item) for item in value]
        if isinstance(value, dict):
            return {
                key: item if key in _STRUCTURE else self.tree(item) if key in _FREE_FORM else self.record(item)
                for key, item in value.items()
            }
        return self.tree(value)

    def split(self, data: bytes) -> tuple[bytes, bytes]:
        """For a stream: the part that is safe to write, redacted, and the end that may begin a secret."""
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
