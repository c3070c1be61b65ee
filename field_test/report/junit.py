"""junit.xml: a test case for each round. A round left void is an error, never a pass or a skip."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from field_test.records.run import PlannedCell
from field_test.records.scorecard import Outcome, Scorecard
from field_test.records.summary import Summary, Verdict
from field_test.report import words
from field_test.report.console import harmless
from field_test.store.runs import StoredRun


def render(stored: StoredRun, summary: Summary) -> str:
    run, by_cell = stored.run, stored.by_cell()
    root = Element("testsuites", name=harmless(f"field-test: {run.package}"))
    axes = words.varying(run.cells)
    for cell in () if summary.reason else run.cells:
        suite = SubElement(root, "testsuite", name=harmless(words.cell_name(cell, axes)), timestamp=run.created[:19])
        rounds: dict[int, list[Scorecard]] = {round: [] for round in range(1, cell.rounds + 1)}
        for card in by_cell[cell.id]:
            rounds.setdefault(card.round, []).append(card)
        if cell.gate:
            suite.extend(_round(cell, round, cards) for round, cards in rounds.items())
        else:  # its failures must not turn a build red
            notes = map(_note, by_cell[cell.id])
            SubElement(suite, "system-out").text = harmless("\n".join(["A baseline, left out of the verdict.", *notes]))
    # A verdict that no round explains: a faulty build, or a run of controls alone.
    kind = "failure" if summary.verdict is Verdict.FAIL else "error"
    if summary.verdict is not Verdict.PASS and root.find(f".//{kind}") is None:
        case = SubElement(SubElement(root, "testsuite", name="gate"), "testcase", classname="gate", name="verdict")
        _problem(case, kind, summary.reason or summary.verdict, summary.cause)
    for element in (root, *root):
        for attribute, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error")):
            element.set(attribute, str(len(element.findall(f".//{tag}"))))
        element.set("skipped", "0")
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _round(cell: PlannedCell, round: int, cards: Sequence[Scorecard]) -> Element:
    case = Element("testcase", classname=cell.id, name=f"round {round}", time=f"{sum(c.seconds for c in cards):.3f}")
    if failing := next((card for card in cards if cell.is_failed_by(card)), None):
        failed = [f"{check.name}: {check.detail}" for check in failing.checks if failing.audited and not check.passed]
        _problem(case, "failure", str(failing.reason), "\n".join([failing.detail, *failed]))
    elif not any(card.outcome is Outcome.PASS for card in cards):
        reason, detail = (str(cards[-1].reason), f"void: {cards[-1].detail}") if cards else ("not-run", "never run")
        _problem(case, "error", reason, detail)
    if retried := [card for card in cards[:-1] if not card.audited]:
        SubElement(case, "system-out").text = harmless("\n".join(f"{_note(card)}; retried" for card in retried))
    return case


def _note(card: Scorecard) -> str:
    return f"round {card.round}, attempt {card.attempt}: {card.outcome}{f' ({card.reason})' if card.reason else ''}"


def _problem(case: Element, kind: str, reason: str, detail: str) -> None:
    text = harmless(detail)
    SubElement(case, kind, type=reason, message=text.partition("\n")[0]).text = text
