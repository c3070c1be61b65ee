"""The closed forms against published figures and against SciPy."""

import csv
import itertools
import math
import random
from pathlib import Path

import pytest
from scipy import stats as scipy

from benchmarks import power
from field_test import stats
from field_test.analysis.exact import rounds_needed


def published(name):
    return list(csv.DictReader((Path(__file__).with_name("published") / name).read_text().splitlines()))


def test_the_published_figures_are_reproduced():
    for row in published("wilson.csv"):
        interval = stats.wilson(int(row["successes"]), int(row["total"]))
        assert [round(100 * end) for end in interval] == [int(row["low_percent"]), int(row["high_percent"])]
    for row in published("mcnemar.csv"):
        p = stats.mcnemar(int(row["b"]), int(row["c"]))
        assert row["p"] == ("<0.001" if p < 0.001 else f"{p:.3f}")


def test_wilson_mcnemar_and_fisher_agree_with_scipy():
    for a, b, c, d in itertools.product((0, 1, 3, 8), (1, 4, 30), (0, 2, 9), (1, 5)):
        assert stats.wilson(a, a + b) == pytest.approx(
            scipy.binomtest(a, a + b).proportion_ci(method="wilson"), abs=1e-4
        )
        assert stats.mcnemar(a, b) == pytest.approx(scipy.binomtest(a, a + b).pvalue)
        assert stats.stratified_exact([(a, a + b, c, c + d)]) == pytest.approx(
            scipy.fisher_exact([[a, b], [c, d]]).pvalue
        )


def test_the_stratified_test_agrees_with_an_enumeration():
    chance = random.Random(1)
    for _ in range(20):
        tables = [(chance.randint(0, 4), 4, chance.randint(0, 3), 3) for _ in range(3)]
        chances = [scipy.hypergeom.pmf(range(4), 7, base + new, 3) for base, _, new, _ in tables]
        sums = [0.0] * 10
        for counts in itertools.product(range(4), repeat=3):
            sums[sum(counts)] += math.prod(one[count] for one, count in zip(chances, counts, strict=True))
        observed = sums[sum(table[2] for table in tables)]
        assert stats.stratified_exact(tables) == pytest.approx(sum(one for one in sums if one <= observed * 1.000001))


def test_a_difference_has_newcombes_interval_and_is_not_fooled_by_unequal_strata():
    base, new = (scipy.binomtest(k, n).proportion_ci(method="wilson") for k, n in ((48, 80), (56, 70)))
    low, high = 0.2 - math.hypot(0.8 - new.low, base.high - 0.6), 0.2 + math.hypot(new.high - 0.8, 0.6 - base.low)
    assert stats.difference([(48, 80, 56, 70)]) == pytest.approx((0.2, low, high), abs=1e-4)
    assert stats.difference([(18, 20, 9, 10), (1, 10, 2, 20)])[0] == pytest.approx(0)


def test_pass_k_holm_and_the_edges():
    assert [stats.pass_k(3, 4, k) for k in (1, 2, 4, 5)] == [0.75, 0.5, 0, None]
    assert stats.holm([0.04, 0.01, 0.03]) == pytest.approx([0.06, 0.03, 0.06])
    assert (stats.wilson(0, 0), stats.mcnemar(0, 0), stats.mcnemar(2000, 2000)) == ((0, 1), 1, 1)
    assert [rounds_needed(cells) for cells in (1, 2, 6)] == [4, 3, 1]
    with pytest.raises(ValueError, match="successes"):
        stats.wilson(3, 2)


def test_a_second_look_does_not_raise_false_alarms():
    assert power.share((0.6, 0.6), (2, 3, 6), 1000) <= 0.05 < power.share((0.6, 0.9), (2, 3, 6), 200)
