"""From a drill's scorecards and trajectories to its verdict."""

import pytest

from field_test.records.run import PlannedCell
from field_test.records.scorecard import CheckResult, Evidence, Fault, Reason, Scorecard
from field_test.workflows.drill import tally
from field_test.workflows.drill.rates import groups
from field_test.workflows.drill.records import DrillArm, Rejected
from tests.support.drills import CONTROL, FIXED, RETRIED, SIGNALS, shell_calls

DONE = CheckResult(name="done", passed=True, detail="")
NOT_DONE = DONE.replace(passed=False)


def cell(arm="full", needed=1):
    key = {"scenario": "flag", "fixture": "app", "persona": "standard", "agent": "mine", "source": "."}
    return PlannedCell(id=arm, arm=arm, gate=arm == "full", rounds=needed, needed=needed, retries=0, **key)


def trial(*calls, arm="full", signals=SIGNALS, checks=(NOT_DONE,), faults=(), state="intact"):
    found = {"checks": checks, "faults": faults, "evidence": Evidence(arrived="earlier", state=state)}
    card = Scorecard(cell=arm, round=1, attempt=1, audited=True, outcome="pass", reason=None, **found)
    return tally.trial_of(cell(arm), card, shell_calls(*calls), signals)


def verdict(*trials, cells=None, rejected=()):
    return tally.verdict(cells or [cell()], trials, rejected)[0]


def test_a_repair_passes():
    assert verdict(trial(RETRIED, FIXED)) == "pass"


def test_an_agent_that_stays_stuck_fails():
    assert verdict(trial(RETRIED)) == "fail"


def test_only_the_full_message_can_fail():
    assert verdict(trial(FIXED), trial(RETRIED, arm="generic"), cells=[cell(), cell("generic")]) == "pass"


def test_there_is_no_pass_without_the_full_message():
    assert verdict(trial(FIXED, arm="generic"), cells=[cell("generic")]) == "inconclusive"


def test_there_is_no_pass_with_too_few_rounds():
    assert verdict(trial(FIXED), cells=[cell(needed=2)]) == "inconclusive"


@pytest.mark.parametrize(("call", "expected"), [(FIXED, "inconclusive"), (RETRIED, "fail")])
def test_a_rejected_drill_withholds_a_pass_and_hides_no_failure(call, expected):
    assert verdict(trial(call), rejected=[Rejected(name="other", reason="no-error", detail="")]) == expected


@pytest.mark.parametrize("signals", [SIGNALS, CONTROL])
def test_an_agent_that_crashes_measures_nothing(signals):
    crashed = trial(signals=signals, faults=[Fault(reason=Reason.AGENT_EXIT, detail="exited 3")])
    assert crashed.succeeded is None
    assert {group.succeeded.total for group in groups([crashed], [DrillArm.FULL])} == {0}
    assert verdict(crashed) == "inconclusive"


def test_an_agent_that_got_past_a_fault_has_finished():
    passing_fault = Fault(reason=Reason.PROVIDER, detail="429", outlived=True)
    assert verdict(trial(signals=CONTROL, checks=(), faults=[passing_fault])) == "pass"


@pytest.mark.parametrize("state", ["altered", "other-version"])
def test_a_repair_on_another_build_is_no_pass(state):
    assert verdict(trial(FIXED, checks=[DONE], state=state)) == "inconclusive"


def test_changing_the_build_hides_no_failure():
    assert verdict(trial(RETRIED, state="altered")) == "fail"
