"""A run's verdict, its cause and its figures."""

import pytest

from field_test.records.run import BuildFinding
from field_test.records.scorecard import Evidence
from field_test.verdict.rule import Facts
from field_test.verdict.schedule import Bounds
from field_test.verdict.summary import summarise
from tests.support.records import (
    ARRIVED,
    CONTROL_PASS,
    FAIL,
    FAILED,
    OUTAGE,
    PASS,
    PASSED,
    REFUSAL,
    arm,
    cell,
    scripted,
    stored_run,
)

CONTROL = cell("control", scenario="control", expect_install=False)
UNSHIPPED = [BuildFinding(reason="doc-not-shipped", detail="GUIDE.md", source="old")]


def summary(*scripts, **run):
    return summarise(scripted(*scripts, **run))


@pytest.mark.parametrize(
    ("scripts", "exit_code"),
    [
        ([(cell(every_attempt=True), REFUSAL, PASS)], 1),
        ([(cell(every_attempt=True), OUTAGE)], 2),
        ([(cell(every_attempt=True), OUTAGE, PASS)], 0),
        ([(cell(rounds=2, needed=1), PASS, REFUSAL)], 0),
        ([(cell(rounds=2, needed=1), PASS, FAIL)], 1),
        ([(cell(), PASS), (CONTROL, CONTROL_PASS)], 0),
        ([(CONTROL, CONTROL_PASS)], 2),
        ([(arm("new"), PASS), (arm("old", gate=False), FAIL)], 0),
        ([(arm("old", gate=False), PASS)], 2),
        ([(cell("a"), REFUSAL), (cell("b"), FAIL)], 1),
    ],
)
def test_the_settings_that_bend_the_rule(scripts, exit_code):
    assert summary(*scripts).exit_code == exit_code


@pytest.mark.parametrize(
    ("first", "exit_code", "cause"),
    [
        (FAIL, 1, "1 of 4 audited rounds failed: done"),
        (REFUSAL, 2, "1 of 2 needed rounds audited; void: not-installed (1)"),
    ],
)
def test_extend_to_never_turns_a_gate_green(first, exit_code, cause):
    found = summary((cell(rounds=2, extend_to=4, retries=0), first, PASS))
    assert found.counts.attempts == 4
    assert (found.exit_code, found.cause) == (exit_code, cause)


@pytest.mark.parametrize(("facts", "exit_code"), [(PASS, 2), (FAIL, 1)])
def test_a_part_of_the_gate_can_fail_and_cannot_pass(facts, exit_code):
    assert summary((cell(), facts), partial="shard 2 of 2 is missing").exit_code == exit_code


def test_a_faulty_build_fails_the_run():
    found = summarise(stored_run([cell(source="old")], findings=UNSHIPPED))
    assert (found.exit_code, found.cause) == (1, "doc-not-shipped: GUIDE.md")


def test_a_baselines_faulty_build_is_only_a_warning():
    found = summary((arm("new"), PASS), (arm("old", gate=False, source="old"), PASS), findings=UNSHIPPED)
    assert found.exit_code == 0
    assert found.warnings == ("'old' was not run: doc-not-shipped: GUIDE.md",)


def test_rates_scores_and_pass_k_with_an_infra_attempt():
    [found] = summary((cell(rounds=3), OUTAGE, PASS, PASS, Facts(ARRIVED, checks=[PASSED, FAILED]))).cells
    assert (found.rates.docs.passed, found.rates.docs.total) == (2, 3)
    assert (found.rates.first_try.passed, found.rates.first_try.total) == (1, 3)
    assert found.pass_k == pytest.approx({"1": 2 / 3, "2": 1 / 3, "3": 0})
    assert (found.score, found.score_sd) == (0.5, 0.5)
    assert found.efficiency.attempts == 3


def test_a_control_stays_out_of_the_docs_rate():
    assert summary((cell(), PASS), (CONTROL, CONTROL_PASS)).rates.docs.total == 1


def test_many_checks_crowd_no_reason_out_of_the_cause():
    checks = [FAILED.replace(name=name) for name in "abcdefg"]
    cause = summary((cell(rounds=2), Facts(ARRIVED, checks=checks), Facts(Evidence(arrived="earlier")))).cause
    assert cause == "2 of 2 audited rounds failed: removed (1), a (1), b (1), c (1), d (1), e (1), and 2 more"


@pytest.mark.parametrize(("max_attempts", "is_advised"), [(2, True), (None, False)])
def test_resuming_is_advised_only_where_it_would_launch_more(max_attempts, is_advised):
    advice = summary((cell(), REFUSAL), bounds=Bounds(max_attempts=max_attempts)).advice
    assert any("--resume" in line for line in advice) == is_advised


def test_a_hint_is_counted_by_the_attempts_whose_prompt_got_it():
    [hint] = summary((cell("a", 2, hints={"Use it.": True}), PASS), (cell("b", hints={"Use it.": False}), PASS)).hints
    assert (hint.fired, hint.attempts) == (2, 3)


@pytest.mark.parametrize(("persona", "is_advised"), [("standard", False), ("hostile", True)])
def test_the_advice_never_names_the_persona_that_just_ran(persona, is_advised):
    advice = " ".join(summarise(scripted((cell(persona=persona), REFUSAL))).advice)
    assert ("(standard)" in advice) is is_advised
