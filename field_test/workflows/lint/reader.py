"""The model's two tools, search and read. Every line that they show goes into the evidence store."""

import re
from collections.abc import Iterable
from typing import Any

from field_test.records.lint import Line
from field_test.store.redaction import Redactor
from field_test.text import plural
from field_test.workflows.lint.shipped import Shipped

MOST_LINES = 200
MOST_HITS = 40
_WIDTH = {"doc": 4000, "code": 500, "other": 500}  # a doc's paragraph may be one line; so may a whole bundle
_ROOM = 200_000  # characters: the store must fit into one prompt


def render(lines: Iterable[Line]) -> str:
    parts, file = [], None
    for line in lines:
        if line.file != file:
            file = line.file
            parts.append(f"\n=== {file} ({line.kind})")
        parts.append(f"{line.line}| {line.text}")
    return "\n".join(parts).lstrip("\n") or "(no lines)"


class Reader:
    def __init__(self, shipped: Shipped, redactor: Redactor) -> None:
        self._shipped, self._redactor = shipped, redactor
        self._store: dict[tuple[str, int, int], Line] = {}
        self._room = _ROOM

    @property
    def lines(self) -> tuple[Line, ...]:
        return tuple(sorted(self._store.values(), key=lambda one: (one.kind != "doc", one.file, one.line, one.column)))

    def has_read(self, citation: str) -> bool:
        """`file:12` or `file:12-15`."""
        if not (match := re.fullmatch(r"(.+):(\d{1,9})(?:-(\d{1,9}))?", citation.strip())):
            return False
        read = {line for file, line, _ in self._store if file == match[1]}
        wanted = range(int(match[2]), int(match[3] or match[2]) + 1)
        return bool(wanted) and all(number in read for number in wanted)

    def act(self, action: Any) -> str:
        """Does it, and says how it went."""
        match action:
            case {"search": str(text)} if text.strip():
                return self._search(text, str(action.get("in") or ""))
            case {"read": str(path)}:
                first, last = action.get("from", 1), action.get("to")
                if isinstance(first, int) and isinstance(last, int | None):
                    return self._read(path.removeprefix("./"), max(first, 1), last)
        return "not understood"

    def _lines(self, path: str) -> list[str]:
        # Redacted before it is cut, and before the model sees it, so that the stored lines are those it quotes.
        return self._redactor.text(self._shipped.texts[path]).removesuffix("\n").split("\n")

    def _read(self, path: str, first: int, last: int | None) -> str:
        if path not in self._shipped.texts:
            return "the package has no such text file"
        lines = self._lines(path)
        last = min(len(lines), first + MOST_LINES - 1, len(lines) if last is None else last)
        if first > last:
            return f"no such lines: the file has {len(lines)}"
        for number in range(first, last + 1):
            if not self._keep(path, number, lines[number - 1], 0):
                return f"the evidence is full, from line {number} on"
        width = _WIDTH[self._shipped.kind(path)]
        is_cut = any(len(line) > width for line in lines[first - 1 : last])
        return f"lines {first}-{last} of {len(lines)}" + (
            "; long lines are cut, so search within them" if is_cut else ""
        )

    def _search(self, text: str, prefix: str) -> str:
        pattern, hits = re.compile(re.escape(text), re.IGNORECASE), []
        for path, content in self._shipped.texts.items():
            if path.startswith(prefix) and pattern.search(content):
                width = _WIDTH[self._shipped.kind(path)]
                for number, line in enumerate(self._lines(path), 1):
                    shown = 0
                    for match in pattern.finditer(line):
                        if match.end() > shown:
                            start = max(0, match.start() - width // 2) if len(line) > width else 0
                            hits.append((path, number, line, start))
                            shown = start + width
        kept = [f"{hit[0]}:{hit[1]}" for hit in hits[:MOST_HITS] if self._keep(*hit)]
        left = f"; {len(hits) - len(kept)} are not shown" if len(kept) < len(hits) else ""
        return f"{plural(len(hits), 'hit')}{left}: {', '.join(kept)}".removesuffix(": ")

    def _keep(self, path: str, number: int, line: str, start: int) -> bool:
        if (path, number, start) not in self._store:
            kind = self._shipped.kind(path)
            text = line[start : start + _WIDTH[kind]]
            if self._room < len(text) + 8:
                return False
            self._room -= len(text) + 8
            self._store[path, number, start] = Line(file=path, line=number, column=start + 1, kind=kind, text=text)
        return True
