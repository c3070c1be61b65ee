"""The statistics against SciPy and against a simulation. Both are too slow for the unit tests."""

import itertools
import math
import random

import pytest
from scipy import stats as scipy

from benchmarks import power_compare
from field_test.verdict import stats


def wilson(successes, total):
    return scipy.binomtest(successes, total).proportion_ci(method="wilson")


def test_wilson_mcnemar_and_fisher_agree_with_scipy():
    for a, b, c, d in itertools.product((0, 1, 3, 8), (1, 4, 30), (0, 2, 9), (1, 5)):
        assert stats.wilson(a, a + b) == pytest.approx(wilson(a, a + b), abs=1e-4)
        assert stats.mcnemar(a, b) == pytest.approx(scipy.binomtest(a, a + b).pvalue)
        fisher = scipy.fisher_exact([[a, b], [c, d]]).pvalue
        assert stats.stratified_exact([(a, a + b, c, c + d)]) == pytest.approx(fisher)


def test_the_stratified_test_agrees_with_an_enumeration():
    chance = random.Random(1)
    for _ in range(20):
        tables = [(chance.randint(0, 4), 4, chance.randint(0, 3), 3) for _ in range(3)]
        strata = [scipy.hypergeom.pmf(range(4), 7, base + new, 3) for base, _, new, _ in tables]
        sums = [0.0] * 10
        for counts in itertools.product(range(4), repeat=3):
            sums[sum(counts)] += math.prod(stratum[count] for stratum, count in zip(strata, counts, strict=True))
        observed = sums[sum(table[2] for table in tables)]
        assert stats.stratified_exact(tables) == pytest.approx(sum(p for p in sums if p <= observed * 1.000001))


def test_a_difference_has_newcombes_interval():
    base, new = wilson(48, 80), wilson(56, 70)
    low = 0.2 - math.hypot(0.8 - new.low, base.high - 0.6)
    high = 0.2 + math.hypot(new.high - 0.8, 0.6 - base.low)
    assert stats.difference([(48, 80, 56, 70)]) == pytest.approx((0.2, low, high), abs=1e-4)


def test_a_second_look_does_not_raise_false_alarms():
    assert power_compare.share((0.6, 0.6), power_compare.Design(cells=2, rounds=3, extend_to=6), trials=1000) <= 0.05


def test_a_second_look_finds_a_real_difference_more_often_than_chance():
    assert power_compare.share((0.6, 0.9), power_compare.Design(cells=2, rounds=3, extend_to=6), trials=200) > 0.05
