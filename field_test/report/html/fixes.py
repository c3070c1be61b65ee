"""What to fix: the findings, and every cause by which an attempt did not pass, each leading to its attempts."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from field_test.records.finding import Diagnosis, DocLine, Finding
from field_test.records.scorecard import Reason, Scorecard
from field_test.records.stored import StoredRun
from field_test.report import terms
from field_test.report.html.docs import MarkedDoc
from field_test.report.html.selections import Selection, Selector
from field_test.text import clip
from field_test.verdict.rates import headline_cells

_MOST_FINDINGS = 200


@dataclass(frozen=True)
class Fix:
    """A finding, with its links."""

    finding: Finding
    title: str
    attempts: Selection
    anchor: str | None  # of its line in the view of the docs


@dataclass(frozen=True)
class Cause:
    """A reason, or a check that failed."""

    outcome: str  # fail, void or infra
    name: str
    meaning: str
    attempts: Selection


def fixes(diagnosis: Diagnosis, docs: Sequence[MarkedDoc], selector: Selector) -> list[Fix]:
    found = []
    for number, finding in enumerate(diagnosis.findings[:_MOST_FINDINGS], 1):
        title = _title(finding)
        attempts = selector.select(f"finding-{number}", f"with the finding “{clip(title, 160)}”", finding.attempts)
        found.append(Fix(finding, title, attempts, _anchor(finding.doc_line, attempts, docs)))
    return found


def _title(finding: Finding) -> str:
    """A detector's finding begins with the detector's name, which is for configs. People get words."""
    for mode, name in terms.MODES.items():
        if finding.title.startswith(f"{mode}: "):
            return name + finding.title.removeprefix(mode)
    return finding.title


def _anchor(line: DocLine | None, attempts: Selection, docs: Sequence[MarkedDoc]) -> str | None:
    """Several builds may each have a doc of that name. The right one is that which these attempts had."""
    if line is None:
        return None
    for doc in docs:
        if doc.path == line.path and attempts.first_cell in doc.cells and doc.shows(line.file_line):
            return doc.anchor_of(line.file_line)
    return None


def causes(stored: StoredRun, selector: Selector) -> list[Cause]:
    """Every cause in the cells that decide the verdict: failures first, and the commonest first among them."""
    deciding = {cell.id for cell in headline_cells(stored.run.cells)}
    folders = defaultdict(list)
    for card in stored.cards:
        if card.cell in deciding:
            for cause in _causes_of(card):
                folders[cause].append(card.folder)
    found = []
    for number, (outcome, name, meaning) in enumerate(folders, 1):
        label = f"with the cause “{name}”"
        attempts = selector.select(f"cause-{number}", label, folders[outcome, name, meaning])
        found.append(Cause(outcome, name, meaning, attempts))
    return sorted(found, key=lambda cause: (cause.outcome != "fail", -cause.attempts.count))


def _causes_of(card: Scorecard) -> Iterator[tuple[str, str, str]]:
    """The outcome, name and meaning of each."""
    for check in card.checks:
        if check in card.critical_failures:
            yield "fail", check.name, "This critical check failed. Once is enough to fail the gate."
        elif check.failed and card.reason is Reason.CHECKS:
            yield "fail", check.name, "This check failed."
    if card.reason not in (None, Reason.CHECKS):
        outcome = "infra" if card.infra else card.outcome.value
        yield outcome, str(card.reason), terms.REASONS.get(card.reason, "")
