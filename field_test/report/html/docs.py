"""The docs as the agents got them, each line marked by what they did with it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from field_test.docs import all_commands, read_doc
from field_test.docs.origins import added_lines
from field_test.records.run import PlannedCell
from field_test.records.scorecard import Scorecard
from field_test.records.stored import StoredRun
from field_test.report import words
from field_test.report.html.doc_use import LineOutcome
from field_test.report.html.marks import Mark, Tally, marks_of, tallies
from field_test.report.html.selections import Selector
from field_test.store.redaction import Redactor
from field_test.verdict.folder import RunFolder

_ROOM = 4_000  # lines for all docs. One that does not fit keeps only the lines around its marks
_MOST_DOCS = 200  # of one build. Past these, only a doc with marks is listed
_LONGEST_LINE = 500
_CONTEXT = 6  # lines on each side of a mark that are never folded away
_LEAST_FOLDED = 20


@dataclass(frozen=True)
class MarkedLine:
    number: int  # in the file to edit
    text: str
    marks: Sequence[Mark]  # the worst first
    is_code: bool
    is_heading: bool
    is_unused: bool  # a command that no attempt ran, though their commands were seen


@dataclass(frozen=True)
class Stretch:
    """Lines that are shown together, or folded away together. Those of a very large doc are left out."""

    first: int
    last: int
    is_folded: bool
    lines: Sequence[MarkedLine]


@dataclass(frozen=True)
class MarkedDoc:
    """One doc of one build."""

    anchor: str
    path: str  # as it is shipped
    origin: str | None  # the file to edit, from the config's folder
    cells: Sequence[PlannedCell]  # those whose attempts mark it
    aside: str  # why its failures are not held against it, such as "baseline"
    tally: Tally
    stretches: Sequence[Stretch]

    @property
    def failing(self) -> list[MarkedLine]:
        marked = [line for stretch in self.stretches for line in stretch.lines if line.marks]
        return [line for line in marked if line.marks[0].result in (LineOutcome.FAILED, LineOutcome.DEAD_LINK)]

    def shows(self, number: int) -> bool:
        return any(stretch.lines and stretch.first <= number <= stretch.last for stretch in self.stretches)

    def anchor_of(self, number: int) -> str:
        return f"{self.anchor}-line-{number}"


def marked_docs(stored: StoredRun, files: RunFolder, selector: Selector, redactor: Redactor) -> list[MarkedDoc]:
    """Mark the docs of each build. Gated builds and the docs that agents used come first, and so are sure of room."""
    asides = words.asides(stored)
    found: list[MarkedDoc] = []
    room = _ROOM
    for source in dict.fromkeys(cell.source for cell in sorted(stored.run.cells, key=lambda cell: not cell.gate)):
        users = [cell for cell in stored.run.cells if cell.source == source and cell.docs]
        cells = [cell for cell in users if cell.id not in asides] or users
        aside = asides.get(cells[0].id, "") if cells else ""
        texts = files.docs(source)
        for path, tally in _used_first(stored, cells, texts, files):
            doc = MarkedDoc(f"doc-{len(found) + 1}", path, files.origins(source).get(path), cells, aside, tally, ())
            length = len(_split(texts[path]))
            has_room = length <= room
            if has_room:
                room -= length
            stretches = [Stretch(1, length, is_folded=True, lines=[])]
            if has_room or tally.lines:
                stretches = _folded(list(_lines(doc, texts[path], selector, redactor)), has_room)
            found.append(replace(doc, stretches=stretches))
    return found


def count_docs(stored: StoredRun, files: RunFolder) -> int:
    """Count the docs of all builds, listed or not."""
    sources = {cell.source for cell in stored.run.cells}
    return sum(len(files.docs(source)) for source in sources)


def _used_first(
    stored: StoredRun, cells: Sequence[PlannedCell], texts: Mapping[str, str], files: RunFolder
) -> list[tuple[str, Tally]]:
    ids = {cell.id for cell in cells}
    by_doc = tallies([card for card in stored.cards if card.cell in ids and _had_docs(card)], texts, files)
    in_order = sorted(by_doc.items(), key=lambda item: (not item[1].lines, not item[1].reached))
    return in_order[: max(_MOST_DOCS, sum(bool(tally.lines) for tally in by_doc.values()))]


def _lines(doc: MarkedDoc, text: str, selector: Selector, redactor: Redactor) -> Iterator[MarkedLine]:
    """Mark the lines of a shipped doc, less those that the build added at its top."""
    added = added_lines(doc.path, text) if doc.origin else 0
    parsed = read_doc(doc.path, text)
    headings = {heading.line for heading in parsed.headings}
    code = {block.line + offset for block in parsed.blocks for offset in range(len(_split(block.text)))}
    typed = defaultdict(list)
    for command in all_commands(parsed):
        if command.kind == "typed":
            typed[command.line].append(command.text)
    for number, line in enumerate(_split(text)[added:], 1):
        shipped = number + added
        uses = doc.tally.lines.get(shipped, {})
        yield MarkedLine(
            number=number,
            text=redactor.excerpt(_gist(line, typed.get(shipped, ())), _LONGEST_LINE),
            marks=marks_of(uses, selector, doc.anchor_of(number), f"{doc.origin or doc.path}:{number}"),
            is_code=shipped in code,
            is_heading=shipped in headings,
            is_unused=doc.tally.watched > 0 and shipped in typed and not uses,
        )


def _had_docs(card: Scorecard) -> bool:
    """Whether the docs' text was there for the agent. That of a skill is not until the agent loads it."""
    evidence = card.evidence
    if card.infra or evidence.arrived is None:
        return False
    return evidence.arrived != "offered" or evidence.loaded is not False


def _gist(line: str, commands: Sequence[str]) -> str:
    """Return a line, or only its commands if it is a built page's endless line of markup."""
    if len(line) <= _LONGEST_LINE or not commands:
        return line
    return "\n".join(f"[…] {command}" for command in commands)


def _folded(lines: Sequence[MarkedLine], has_room: bool) -> list[Stretch]:
    """Fold the long runs of lines that are far from the top and from any mark. Without room, they are left out."""
    landmarks = [1, *(line.number for line in lines if line.marks)]
    near = {number + offset for number in landmarks for offset in range(-_CONTEXT, _CONTEXT + 1)}
    stretches = []
    for is_near, group in groupby(lines, key=lambda line: line.number in near):
        run = list(group)
        is_folded = not is_near and len(run) >= _LEAST_FOLDED
        is_left_out = is_folded and not has_room
        stretches.append(Stretch(run[0].number, run[-1].number, is_folded, [] if is_left_out else run))
    return stretches


def _split(text: str) -> list[str]:
    """Split at line feeds alone, as the reader of docs and editors count lines."""
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n")
