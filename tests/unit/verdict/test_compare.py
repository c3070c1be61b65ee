"""Comparing two arms, or two runs."""

from itertools import product

import pytest

from field_test.errors import GateError
from field_test.report import markdown
from field_test.verdict.compare import Side, compare
from field_test.verdict.rule import Facts
from tests.support.records import ARRIVED, BROKEN, FAIL, FAILED, PASS, PASSED, REFUSAL, SKIPPED, arm, assess, scripted


def arms(base, new, rounds, metric="docs", **more):
    stored = scripted((arm("a", rounds), base), (arm("b", rounds, **more), new))
    return compare(Side(stored, "a"), Side(stored, "b"), metric)


@pytest.mark.parametrize(
    ("base", "new", "rounds", "metric", "result", "exit_code"),
    [
        (PASS, FAIL, 4, "docs", "regression", 1),
        (FAIL, PASS, 4, "docs", "improvement", 0),
        (PASS, PASS, 4, "docs", "no-difference", 0),
        (PASS, FAIL, 3, "docs", "too-few-rounds", 2),
        (PASS, REFUSAL, 6, "docs", "nothing-to-compare", 2),
        (PASS, REFUSAL, 6, "first-try", "regression", 1),
    ],
)
def test_the_result_and_its_exit_code(base, new, rounds, metric, result, exit_code):
    compared = arms(base, new, rounds, metric)
    assert (compared.result, compared.exit_code) == (result, exit_code)


def test_the_figures_of_a_regression():
    compared = arms(PASS, FAIL, 4)
    assert compared.p == pytest.approx(2 / 70)
    assert compared.mcnemar.model_dump() == {"pairs": 4, "b": 4, "c": 0, "p": 0.125}
    assert [check.name for check in compared.flipped] == ["done"]


def test_too_few_rounds_says_how_many_it_takes():
    assert arms(PASS, FAIL, 3).rounds_needed == 4


def test_a_fall_of_the_first_try_rate_alone_is_a_warning():
    assert "The first-try rate fell" in arms(PASS, REFUSAL, 6).warnings[0]


def test_cells_with_identical_inputs_are_noise():
    compared = arms(PASS, FAIL, 4, inputs={"prompt": "a"})
    assert (compared.result, compared.exit_code) == ("nothing-to-compare", 2)
    assert compared.noise.cells == 1


@pytest.mark.parametrize("unjudged", [BROKEN, SKIPPED])
def test_a_check_that_judged_nothing_has_not_flipped(unjudged):
    base = Facts(ARRIVED, checks=[FAILED, PASSED.replace(name=unjudged.name)])
    assert arms(base, Facts(ARRIVED, checks=[FAILED, unjudged]), 1).flipped == ()


def test_two_runs_are_paired_arm_by_arm():
    first = scripted((arm("a", 3), PASS), (arm("b", 3), FAIL), (arm("shy", 3), REFUSAL), id="first")
    second = scripted((arm("a", 6, inputs={"prompt": "new"}), PASS), (arm("shy", 6), REFUSAL), id="second")
    compared = compare(Side(first), Side(second))
    assert (compared.result, compared.cells, compared.noise.cells) == ("no-difference", 1, 1)
    assert compared.warnings == ("Left out for want of a partner on the other side: 1 cell.",)


def test_added_rounds_are_a_stratum_of_their_own():
    def script(scenario, name, facts):
        return arm(name, 2, extend_to=4, scenario=scenario).replace(id=f"{scenario}-{name}"), facts

    stored = scripted(
        script("steady", "a", PASS), script("steady", "b", PASS), script("split", "a", PASS), script("split", "b", FAIL)
    )
    compared = compare(Side(stored, "a"), Side(stored, "b"))
    assert compared.p == pytest.approx(2 / 36)
    assert [scenario.p_holm for scenario in compared.scenarios] == pytest.approx([1, 4 / 36])


def test_added_rounds_are_left_out_between_two_runs():
    first = scripted((arm("a", 2, extend_to=4), FAIL, PASS), id="first")
    compared = compare(Side(first), Side(scripted((arm("b", 2), PASS), id="second")))
    assert compared.docs.base.total == 2
    assert "extend_to" in compared.warnings[0]


def test_an_unknown_arm_is_named():
    stored = scripted((arm("new"), PASS))
    with pytest.raises(GateError, match=r"has no arm 'nwe'\. Did you mean 'new'"):
        compare(Side(stored, "nwe"), Side(stored))


def test_a_runs_reports_set_each_arm_against_the_baseline():
    stored = scripted((arm("a"), PASS), (arm("old", gate=False), PASS), (arm("b"), PASS))
    assert [(compared.base, compared.new) for compared in assess(stored).comparisons] == [("old", "a"), ("old", "b")]


def test_a_run_against_another_is_set_against_that_one():
    [compared] = assess(scripted((arm("a"), PASS)), base=scripted((arm("a"), PASS), id="earlier")).comparisons
    assert (compared.base, compared.new) == ("earlier", "run")


@pytest.mark.parametrize("rounds", [4, 5, 8])
def test_an_interval_holds_zero_wherever_the_test_cannot_tell(rounds):
    for base, new in product(range(rounds + 1), repeat=2):
        arms = [(arm(name, rounds), *[PASS] * passes, FAIL) for name, passes in (("a", base), ("b", new))]
        stored = scripted(*arms)
        test = compare(Side(stored, "a"), Side(stored, "b")).docs
        assert (test.low <= 0 <= test.high) == (test.p >= 0.05), (base, new)


def test_people_read_cannot_tell_above_an_interval_that_reaches_zero():
    stored = scripted((arm("a", 5), PASS), (arm("b", 5), PASS, PASS, FAIL))
    compared = compare(Side(stored, "a"), Side(stored, "b"))
    assert (compared.result, compared.docs.high) == ("no-difference", 0)
    assert "**cannot tell**" in markdown.render_comparison(compared)
