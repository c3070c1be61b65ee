"""Evidence in output: three consecutive lines of a doc, which the agent could have got from nowhere else."""

from collections.abc import Iterable, Iterator

from field_test import limits
from field_test.reading.listings import bare, has_words
from field_test.sandbox.tree import TooLarge, Tree
from field_test.text import decode, strip_escapes

Passage = tuple[str, str, str]

_LONGEST_LINE = 20_000


class DocPassages:
    """The passages whose appearance in a tool's output shows that the docs were read."""

    def __init__(self, docs: Iterable[bytes], told: str, fixture_passages: Iterable[Passage] = ()) -> None:
        """Leave out whatever the gate `told` the agent, and what the project held from the start."""
        told = "".join(told.split())
        candidates = _passages_of_all(docs) - set(fixture_passages)
        self._passages = {passage for passage in candidates if _is_telling(passage, told)}
        self._lines = {line for passage in self._passages for line in passage}

    def __bool__(self) -> bool:
        return bool(self._passages)

    def found_in(self, output: str) -> bool:
        lines = strip_escapes(output).splitlines()
        plain = {line: _plain(line) for line in set(lines)}  # a flood repeats itself
        if self._lines.isdisjoint(plain.values()):
            return False
        return not self._passages.isdisjoint(_passages(plain[line] for line in lines))


def passages_in_project(project: Tree, docs: Iterable[bytes]) -> frozenset[Passage]:
    """Find the docs' passages that a project holds too. An agent that prints these may have them from there."""
    docs = list(docs)
    wanted = _passages_of_all(docs)
    if not wanted:
        return frozenset()
    words = {word for doc in docs for word in decode(doc).encode().split()}
    found: set[Passage] = set()
    for data in _small_files(project):
        if len(words.intersection(data.split())) >= 3:  # far cheaper than comparing passages
            found |= wanted & passages_of(decode(data))
    return frozenset(found)


def passages_of(text: str) -> set[Passage]:
    return set(_passages(map(_plain, text.splitlines())))


def _passages_of_all(docs: Iterable[bytes]) -> set[Passage]:
    found: set[Passage] = set()
    for doc in docs:
        found |= passages_of(decode(doc))
    return found


def _small_files(project: Tree) -> Iterator[bytes]:
    for path, entry in project.walk():
        if not entry.is_file(follow_symlinks=False):
            continue
        try:
            yield project.read(path, limits.DIFFED_FILE) or b""
        except TooLarge:
            continue


def _is_telling(passage: Passage, told: str) -> bool:
    """Whether seeing this passage proves reading: it has two lines of words, and none that the agent was told."""
    if any(line in told for line in passage):
        return False
    return sum(map(has_words, passage)) >= 2


def _plain(line: str) -> str:
    return bare(line[:_LONGEST_LINE], may_be_a_hit=True)


def _passages(lines: Iterable[str]) -> Iterator[Passage]:
    first = second = ""
    for line in filter(None, lines):
        if first:
            yield first, second, line
        first, second = second, line
