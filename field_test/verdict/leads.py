"""Finds the line of the docs that names what a failed check looked for. It is a pointer, and decides nothing."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from field_test.docs.quoting import line_as_read
from field_test.records.finding import DocLine
from field_test.records.run import PlannedCell
from field_test.records.scorecard import Scorecard
from field_test.text import clip, mentions
from field_test.verdict.doc_lines import at_its_source, within_reach
from field_test.verdict.folder import RunFolder

_OPEN_PART = re.compile(r"/?\{\{\w+\}\}/?|[*?\n]")  # a variable or a wildcard, which no doc spells out
_SHORTEST = 4


def leads(cell: PlannedCell, card: Scorecard, files: RunFolder) -> dict[str, DocLine]:
    """Return a line for each failed check that has one, by the check's name."""
    if not cell.docs or not card.evidence.arrived:
        return {}
    docs = within_reach(files.docs(cell.source), card.evidence)
    lines = {check.name: _best_line(check.sought, docs) for check in card.checks if check.failed}
    return {name: at_its_source(line, cell.source, files) for name, line in lines.items() if line}


def _best_line(sought: Sequence[str], docs: Mapping[str, str]) -> DocLine | None:
    """Pick the first of the lines that hold the most of the sought text, in whole words."""
    pieces = dict.fromkeys(piece.strip() for text in sought for piece in _OPEN_PART.split(text))
    named: dict[tuple[str, int], list[str]] = defaultdict(list)
    for path, text in docs.items():
        for piece in (piece for piece in pieces if len(piece) >= _SHORTEST and piece in text):
            for number, line in enumerate(text.split("\n"), 1):
                if _names(line, piece):
                    named[path, number].append(piece)
    if not named:
        return None
    path, number = max(named, key=lambda place: sum(map(len, named[place])))
    return DocLine(
        path=path, line=number, text=clip(line_as_read(path, docs[path], number, named[path, number][0]), 200)
    )


def _names(line: str, piece: str) -> bool:
    """Whether a line holds a word or a flag whole. Such as `/v1/events` or `.json` may be part of a longer word."""
    return mentions(line, piece) if piece[0].isalnum() or piece.startswith("--") else piece in line
