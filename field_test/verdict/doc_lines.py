"""Finds the line of the docs from which an agent took a command."""

from collections.abc import Mapping
from typing import TypeVar

from field_test.docs.origins import added_lines
from field_test.docs.quoting import line_as_read
from field_test.reading.shell import Invocation
from field_test.records.finding import DocLine
from field_test.records.scorecard import Evidence
from field_test.text import clip
from field_test.trace.documented import copies_in, distance
from field_test.verdict.folder import RunFolder

T = TypeVar("T")


def doc_line(command: Invocation, docs: Mapping[str, str]) -> DocLine | None:
    """The first line that gives this very command."""
    for path, line in doc_lines(command, docs):
        return DocLine(path=path, line=line, text=clip(line_as_read(path, docs[path], line, command.program), 200))
    return None


def at_its_source(line: DocLine, source: str, files: RunFolder) -> DocLine:
    """Point a line of a shipped doc at the file and the line that its author would edit."""
    origin = files.origins(source).get(line.path)
    if origin:
        line = line.replace(
            origin=origin, origin_line=line.line - added_lines(line.path, files.docs(source)[line.path])
        )
    return files.trace_back(source, line)


def within_reach(docs: Mapping[str, T], evidence: Evidence) -> dict[str, T]:
    """Leave out the pages of a site, whose paths begin with a slash, that an attempt never fetched."""
    fetched = {doc.path for doc in evidence.docs}
    return {path: docs[path] for path in docs if path in fetched or not path.startswith("/")}


def doc_lines(command: Invocation, docs: Mapping[str, str]) -> list[tuple[str, int]]:
    """The path and number of each line that gives a command, with the values that are most like its own."""
    copies = [(given, copy) for given, copy in copies_in(docs, command) if not copy.added]
    closest = [given for given, copy in copies if distance(copy) == distance(copies[0][1])]
    alike = [given for given in closest if given.link.run.program == command.program]
    return [(given.path, given.line) for given in alike or closest]
