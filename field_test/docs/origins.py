"""From a line of a shipped doc back to the line that its author would edit."""

import posixpath
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from statistics import mode

from field_test.docs.reading import is_metadata

_LONG = 2000  # lines. Past that, the commonest are matched only beside others, which is quicker


@dataclass(frozen=True)
class FileLine:
    """A line of a file."""

    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


@dataclass(frozen=True)
class Origin:
    """Where the lines of one shipped doc were written. A build may move a doc, add headers, or join several."""

    shipped: str
    places: Mapping[int, FileLine] = field(default_factory=dict)

    @property
    def file(self) -> str:
        """The file that most of it came from."""
        return mode([place.file for place in self.places.values()] or [self.shipped])

    def place(self, line: int) -> FileLine:
        """Return the line in the source tree. One that the build made up has only its place in the shipped doc."""
        return self.places.get(line, FileLine(self.shipped, line))


def added_lines(shipped: str, text: str) -> int:
    """Count the lines that a build has put above a doc's own: the headers that a wheel gives its README."""
    if not is_metadata(shipped):
        return 0
    headers, _, _ = text.replace("\r\n", "\n").partition("\n\n")
    return headers.count("\n") + 2


def is_made_of(shipped: str, text: str, source: str) -> bool:
    """Whether a shipped doc is this source line for line, below any lines that the build has added."""
    own = _lines(text.rstrip())[added_lines(shipped, text) :]
    return own == _lines(source.rstrip())


def likely_sources(shipped: str, paths: Iterable[str]) -> list[str]:
    """Pick the files of a source tree that a shipped doc may have been made from, the likeliest first."""
    if is_metadata(shipped):
        found = [path for path in paths if path.lower().endswith((".md", ".rst", "readme", "readme.txt"))]
        return sorted(found, key=lambda path: ("readme" not in path.lower(), path.count("/"), path))
    name = posixpath.basename(shipped)
    found = [path for path in paths if posixpath.basename(path) == name]
    return sorted(found, key=lambda path: (not f"/{path}".endswith(f"/{shipped.lstrip('/')}"), path.count("/"), path))


def find_origin(shipped: str, text: str, sources: Mapping[str, str]) -> Origin:
    """Match a shipped doc's lines with those of its likely sources. The source that shares the most comes first."""
    lines = _lines(text)
    for path, source in sources.items():
        if is_made_of(shipped, text, source):  # matching takes time that grows with the square of the length
            added = added_lines(shipped, text)
            return Origin(shipped, {line: FileLine(path, line - added) for line in range(added + 1, len(lines) + 1)})
    matched = [_matching_lines(lines, path, _lines(source)) for path, source in sources.items()]
    places: dict[int, FileLine] = {}
    for found in sorted(matched, key=len, reverse=True):
        places = found | places
    return Origin(shipped, places)


def _lines(text: str) -> list[str]:
    return [line.rstrip() for line in text.split("\n")]


def _matching_lines(lines: list[str], path: str, source: list[str]) -> dict[int, FileLine]:
    """Map a doc's lines to the same lines of a source. It is empty unless half of the shorter one matches."""
    places = {}
    for start, source_start, size in SequenceMatcher(
        None, lines, source, autojunk=len(lines) > _LONG
    ).get_matching_blocks():
        for offset in range(size):
            places[start + offset + 1] = FileLine(path, source_start + offset + 1)
    shared = sum(bool(lines[line - 1]) for line in places)
    shortest = min(sum(map(bool, lines)), sum(map(bool, source)))
    return places if 2 * shared >= shortest else {}
