"""Wald's test, against figures that were computed apart from it."""

import math

import pytest

from field_test.records.pass_rate import PassRate
from field_test.verdict.wald import LastRound, Wald, fixed_sample
from tests.support.pass_rate import exact_chances


@pytest.mark.parametrize(
    ("bad", "good", "fixed", "straight", "at_bad", "at_good"),
    [
        (0.6, 0.9, (19, 24), 8, (4.0, 10.8), (97.0, 13.3)),
        (0.7, 0.9, (34, 41), 12, (4.3, 20.3), (96.1, 24.7)),
        (0.8, 0.95, (45, 50), 18, (4.5, 23.3), (96.7, 30.6)),
    ],
)
class TestReferenceFigures:
    def test_the_fixed_sample(self, bad, good, fixed, straight, at_bad, at_good):
        assert fixed_sample(good, bad, 1, limit=1000) == fixed

    def test_the_rounds_if_all_pass(self, bad, good, fixed, straight, at_bad, at_good):
        assert Wald(good, bad, 1).passes_needed() == straight

    def test_the_percentage_that_passes_and_the_mean_rounds(self, bad, good, fixed, straight, at_bad, at_good):
        terms = PassRate(good=good, bad=bad, gated_cells=1, max_rounds=2 * fixed[1])
        found = [exact_chances(terms, rate) for rate in (bad, good)]
        assert [round(100 * one.passes, 1) for one in found] == [at_bad[0], at_good[0]]
        assert [one.rounds for one in found] == pytest.approx([at_bad[1], at_good[1]], abs=0.15)


@pytest.mark.parametrize("cells", [1, 4, 12])
@pytest.mark.parametrize("max_rounds", [8, 48, 200])
def test_neither_risk_is_over_five_percent_however_long_the_test_may_run(cells, max_rounds):
    terms = PassRate(good=0.9, bad=0.6, gated_cells=cells, max_rounds=max_rounds)
    assert exact_chances(terms, 0.6).passes <= 0.05
    assert 1 - (1 - exact_chances(terms, 0.9).fails) ** cells <= 0.05


@pytest.mark.parametrize(("cells", "failures"), [(1, 3), (4, 4), (12, 4), (13, 5)])
def test_more_cells_take_more_failures_to_fail(cells, failures):
    assert Wald(0.9, 0.6, cells).failures_needed() == failures


def test_a_balance_exactly_on_a_line_has_reached_it():
    assert Wald(0.98, 0.6, 1).verdict(0, 1) == "fail"  # 0.02 / 0.4 is 0.05


@pytest.mark.parametrize(("missing_pass", "ending"), [(True, LastRound(12, "pass")), (False, LastRound(3, "fail"))])
def test_missing_rounds_are_taken_at_their_best_or_their_worst(missing_pass, ending):
    assert Wald(0.9, 0.6, 1).ending({2: False}, 48, missing_pass=missing_pass) == ending


@pytest.mark.parametrize(("good", "bad", "cells"), [(0.9, 0.6, 12), (0.5, 0.1, 1), (0.99, 0.9, 3), (0.99, 0.01, 1)])
def test_the_fixed_sample_is_the_smallest_that_keeps_both_risks(good, bad, cells):
    def at_least(needed, rounds, rate):
        return sum(math.comb(rounds, k) * rate**k * (1 - rate) ** (rounds - k) for k in range(needed, rounds + 1))

    def smallest():
        for rounds in range(1, 200):
            needed = next(needed for needed in range(rounds + 2) if at_least(needed, rounds, bad) <= 0.05)
            if 1 - at_least(needed, rounds, good) <= 0.05 / cells:
                return needed, rounds
        return None

    assert fixed_sample(good, bad, cells, limit=1000) == smallest()


def test_rates_too_close_for_the_limit_have_no_fixed_sample():
    assert fixed_sample(0.9, 0.89, 1, limit=1000) is None
