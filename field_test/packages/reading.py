"""Evidence in output: three consecutive lines of a doc, which the agent could have got from nowhere else."""

import re
from collections.abc import Iterable, Iterator

from field_test.text import decode, strip_escapes

Passage = tuple[str, str, str]

# `cat -n`, `grep -n`, and each agent's own file reader. A numbered list loses its numbers on both sides alike.
_NUMBERING = re.compile(r"^(?:\S+\.\w+[:-](?=\d+[:-]))?(?:\s*L?\d+(?:[\s:|→│.)-]|$))*")
_LONGEST_LINE = 20_000


def _plain(line: str) -> str:
    return "".join(_NUMBERING.sub("", line[:_LONGEST_LINE], count=1).split())


def _passages(lines: Iterable[str]) -> Iterator[Passage]:
    first = second = ""
    for line in filter(None, lines):
        if first:
            yield first, second, line
        first, second = second, line


def passages_of(text: str) -> set[Passage]:
    return set(_passages(map(_plain, text.splitlines())))


class DocPassages:
    def __init__(self, docs: Iterable[bytes], told: str, lying_about: Iterable[Passage] = ()) -> None:
        """`told` is all that the gate says to the agent; `lying_about`, the passages in the project from the start."""
        said = "".join(told.split())

        def is_telling(passage: Passage) -> bool:
            # One guessable command between two code fences shows nothing.
            worded = [line for line in passage if re.search(r"\w", line) and not line.startswith(("```", "~~~"))]
            return len(worded) >= 2 and not any(line in said for line in passage)

        found = {passage for doc in docs for passage in passages_of(decode(doc))}
        self._passages = set(filter(is_telling, found - set(lying_about)))
        self._lines = {line for passage in self._passages for line in passage}

    def __bool__(self) -> bool:
        return bool(self._passages)

    def found_in(self, output: str) -> bool:
        lines = strip_escapes(output).splitlines()
        plain = {line: _plain(line) for line in set(lines)}  # a flood repeats itself
        if self._lines.isdisjoint(plain.values()):
            return False
        return not self._passages.isdisjoint(_passages(map(plain.__getitem__, lines)))
