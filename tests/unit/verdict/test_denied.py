"""A tool call that the agent's CLI refused, and an attempt that reached its cost limit."""

from pathlib import Path

import pytest

from field_test.records.run import PlannedCell, Run
from field_test.records.scorecard import CheckResult, Evidence, Fault, Reason, State
from field_test.records.stored import StoredRun
from field_test.verdict import rule
from field_test.verdict.summary import summarise

ARRIVED = Evidence(arrived="on-disk", state=State.INTACT)
DENIED = Fault(reason=Reason.DENIED, detail="", outlived=True)
OVER_BUDGET = Fault(reason=Reason.OVER_BUDGET, detail="")
PASSED = CheckResult(name="a", passed=True, detail="", score=1)
FAILED = CheckResult(name="b", passed=False, detail="")


@pytest.mark.parametrize(
    ("facts", "outcome", "reason", "is_retried"),
    [
        (rule.Facts(ARRIVED, [DENIED], [PASSED]), "pass", None, False),
        (rule.Facts(ARRIVED, [DENIED], [FAILED]), "void", "denied", False),
        (rule.Facts(Evidence(), [DENIED]), "void", "denied", False),
        (rule.Facts(ARRIVED, [OVER_BUDGET], [PASSED]), "fail", "over-budget", False),
        (rule.Facts(Evidence(), [OVER_BUDGET]), "void", "over-budget", True),
    ],
)
def test_the_outcome_and_whether_it_is_retried(facts, outcome, reason, is_retried):
    card = rule.scorecard("c", 1, 1, facts)
    assert (card.outcome, card.reason, rule.is_retried(card)) == (outcome, reason, is_retried)


@pytest.mark.parametrize(("reason", "advice"), [(Reason.DENIED, "approval"), (Reason.STUB_STUCK, "real agent")])
@pytest.mark.parametrize(("other_round", "verdict"), [(PASSED, "inconclusive"), (FAILED, "fail")])
def test_a_cell_with_a_held_back_round_cannot_pass_though_it_has_rounds_enough(other_round, verdict, reason, advice):
    names = dict.fromkeys(("id", "scenario", "arm", "fixture", "persona", "agent", "source"), "c")
    cell = PlannedCell(**names, rounds=2, needed=1, retries=0)
    cards = (
        rule.scorecard("c", 1, 1, rule.Facts(ARRIVED, [], [other_round])),
        rule.scorecard("c", 2, 1, rule.Facts(ARRIVED, [DENIED.replace(reason=reason)], [FAILED])),
    )
    run = Run(id="r", created="", package="p", config_path="", config={}, flags={}, cells=[cell])
    summary = summarise(StoredRun(Path("r"), run, cards))
    assert summary.verdict == verdict
    assert (advice in "".join(summary.advice)) == (verdict == "inconclusive")
