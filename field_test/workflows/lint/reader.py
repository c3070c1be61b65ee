"""The model's two tools, search and read. Every line that they show goes into the evidence store."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from field_test.store.redaction import Redactor
from field_test.text import plural
from field_test.workflows.lint.records import EvidenceLine
from field_test.workflows.lint.shipped import Shipped

MOST_LINES = 200
MOST_HITS = 40
_WIDTH = {"doc": 4000, "code": 500, "other": 500}  # a doc's paragraph may be one line; so may a whole bundle
_ROOM = 200_000  # characters: the store must fit into one prompt
_MARGIN = 8  # what a line takes in the prompt beyond its text


def render(lines: Iterable[EvidenceLine]) -> str:
    """The lines as a model is shown them: numbered, under the name of their file."""
    parts = []
    file = None
    for line in lines:
        if line.file != file:
            file = line.file
            parts.append(f"\n=== {file} ({line.kind})")
        parts.append(f"{line.line}| {line.text}")
    return "\n".join(parts).lstrip("\n") or "(no lines)"


@dataclass(frozen=True)
class _Position:
    """A line, or the part of a long one that begins at offset `start`."""

    file: str
    line: int
    start: int = 0


class EvidenceReader:
    """Carries out a model's actions on the shipped texts, and keeps what they show. It never opens a file."""

    def __init__(self, shipped: Shipped, redactor: Redactor) -> None:
        self._shipped = shipped
        self._redactor = redactor
        self._store: dict[_Position, EvidenceLine] = {}
        self._room = _ROOM

    @property
    def lines(self) -> tuple[EvidenceLine, ...]:
        """All that has been shown, the docs first."""
        ordered = sorted(self._store.values(), key=lambda line: (line.kind != "doc", line.file, line.line, line.column))
        return tuple(ordered)

    def has_read(self, citation: str) -> bool:
        """Whether every line of `file:12` or `file:12-15` has been shown."""
        match = re.fullmatch(r"(.+):(\d{1,9})(?:-(\d{1,9}))?", citation.strip())
        if not match:
            return False
        file, first, last = match.groups()
        read = {place.line for place in self._store if place.file == file}
        wanted = range(int(first), int(last or first) + 1)
        return bool(wanted) and all(number in read for number in wanted)

    def act(self, action: Any) -> str:
        """Carry out an action as the model wrote it, and say how it went."""
        match action:
            case {"search": str(text)} if text.strip():
                return self._search(text, str(action.get("in") or ""))
            case {"read": str(path)}:
                first, last = action.get("from", 1), action.get("to")
                if isinstance(first, int) and isinstance(last, int | None):
                    return self._read(path.removeprefix("./"), max(first, 1), last)
        return "not understood"

    def _read(self, path: str, first: int, last_wanted: int | None) -> str:
        if path not in self._shipped.texts:
            return "the package has no such text file"
        lines = self._lines(path)
        last = min(len(lines), first + MOST_LINES - 1)
        if last_wanted is not None:
            last = min(last, last_wanted)
        if first > last:
            return f"no such lines: the file has {len(lines)}"
        for number in range(first, last + 1):
            if not self._keep(_Position(path, number), lines[number - 1]):
                return f"the evidence is full, from line {number} on"
        outcome = f"lines {first}-{last} of {len(lines)}"
        width = self._width(path)
        if any(len(line) > width for line in lines[first - 1 : last]):
            outcome += "; long lines are cut, so search within them"
        return outcome

    def _search(self, text: str, prefix: str) -> str:
        pattern = re.compile(re.escape(text), re.IGNORECASE)
        hits: list[tuple[_Position, str]] = []
        for path, content in self._shipped.texts.items():
            if path.startswith(prefix) and pattern.search(content):
                hits += self._hits(path, pattern)
        kept = []
        for place, line in hits[:MOST_HITS]:
            if self._keep(place, line):
                kept.append(f"{place.file}:{place.line}")
        outcome = plural(len(hits), "hit")
        if len(kept) < len(hits):
            outcome += f"; {len(hits) - len(kept)} are not shown"
        if kept:
            outcome += f": {', '.join(kept)}"
        return outcome

    def _hits(self, path: str, pattern: re.Pattern[str]) -> Iterator[tuple[_Position, str]]:
        """Each matching line. A long one gives a window around each match that the last window did not show."""
        width = self._width(path)
        for number, line in enumerate(self._lines(path), 1):
            shown_until = 0
            for match in pattern.finditer(line):
                if match.end() > shown_until:
                    start = max(0, match.start() - width // 2) if len(line) > width else 0
                    yield _Position(path, number, start), line
                    shown_until = start + width

    def _keep(self, place: _Position, line: str) -> bool:
        """Add a line to the store. False if there is no room for it."""
        if place in self._store:
            return True
        text = line[place.start : place.start + self._width(place.file)]
        if self._room < len(text) + _MARGIN:
            return False
        self._room -= len(text) + _MARGIN
        kind = self._shipped.kind(place.file)
        self._store[place] = EvidenceLine(
            file=place.file, line=place.line, column=place.start + 1, kind=kind, text=text
        )
        return True

    def _lines(self, path: str) -> list[str]:
        # Redacted before it is cut, and before the model sees it, so that the stored lines are those it quotes.
        return self._redactor.text(self._shipped.texts[path]).removesuffix("\n").split("\n")

    def _width(self, path: str) -> int:
        return _WIDTH[self._shipped.kind(path)]
