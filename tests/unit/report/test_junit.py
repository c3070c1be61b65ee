"""junit.xml, case by case. That it always agrees with the verdict is among the properties in ../verdict."""

from xml.etree import ElementTree

import pytest

from field_test.records.run import BuildFinding
from field_test.report import junit
from field_test.verdict.schedule import Bounds
from field_test.verdict.summary import summarise
from tests.support.records import FAIL, PASS, REFUSAL, arm, cell, scripted, stored_run

UNINSTALLABLE = [BuildFinding(reason="uninstallable", detail="E404", source=".")]


def parsed(stored):
    return ElementTree.fromstring(junit.render(stored, summarise(stored)))


@pytest.mark.parametrize(
    ("stored", "cases"),
    [
        (scripted((cell(rounds=3, retries=1), REFUSAL, PASS, FAIL, REFUSAL)), ["system-out", "failure", "error"]),
        (scripted((cell(rounds=2, needed=1, retries=0), PASS, REFUSAL)), ["", "skipped"]),
        (scripted((cell(rounds=2, needed=1), PASS), bounds=Bounds(max_attempts=1)), ["", "skipped"]),
        (scripted((cell(retries=1, extend_to=2), REFUSAL, PASS, REFUSAL)), ["system-out", "skipped system-out"]),
        (scripted((cell(every_attempt=True), REFUSAL, PASS)), ["failure system-out"]),
        (scripted((arm("new"), PASS), (arm("old", gate=False), FAIL)), [""]),
        (scripted((cell(), PASS), partial="shard 2 of 2 is missing"), ["", "error"]),
        (stored_run([], shard=(3, 3)), ["error"]),
        (stored_run([cell()], findings=UNINSTALLABLE), ["failure"]),
    ],
)
def test_what_each_case_holds(stored, cases):
    assert [" ".join(child.tag for child in case) for case in parsed(stored).iter("testcase")] == cases


def test_the_totals_count_the_cases():
    root = parsed(scripted((cell("a", 2, needed=1), PASS, REFUSAL), (cell("b", 2), FAIL, REFUSAL)))
    assert [root.get(name) for name in ("tests", "failures", "errors", "skipped")] == ["4", "1", "1", "1"]
