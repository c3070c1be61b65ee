"""The closed forms against published figures. tests/integration/test_statistics.py checks them against SciPy."""

import csv

import pytest

from field_test.verdict import stats
from field_test.verdict.compare import rounds_needed
from tests.support.tools import DATA


def published(name):
    return list(csv.DictReader((DATA / "published" / name).read_text().splitlines()))


def test_the_published_wilson_intervals_are_reproduced():
    for row in published("wilson.csv"):
        interval = stats.wilson(int(row["successes"]), int(row["total"]))
        assert [round(100 * end) for end in interval] == [int(row["low_percent"]), int(row["high_percent"])]


def test_the_published_mcnemar_tests_are_reproduced():
    for row in published("mcnemar.csv"):
        p = stats.mcnemar(int(row["b"]), int(row["c"]))
        assert row["p"] == ("<0.001" if p < 0.001 else f"{p:.3f}")


def test_a_difference_is_not_fooled_by_unequal_strata():
    assert stats.difference([(18, 20, 9, 10), (1, 10, 2, 20)])[0] == pytest.approx(0)


def test_pass_k_is_unknown_beyond_the_audited_rounds():
    assert [stats.pass_k(3, 4, k) for k in (1, 2, 4, 5)] == [0.75, 0.5, 0, None]


def test_holm_keeps_the_order_given():
    assert stats.holm([0.04, 0.01, 0.03]) == pytest.approx([0.06, 0.03, 0.06])


def test_no_trials_say_nothing():
    assert stats.wilson(0, 0) == (0, 1)
    assert stats.mcnemar(0, 0) == 1


def test_large_counts_do_not_overflow():
    assert stats.mcnemar(600, 600) == 1


def test_more_cells_need_fewer_rounds():
    assert [rounds_needed(cells) for cells in (1, 2, 6)] == [4, 3, 1]


def test_impossible_counts_are_refused():
    with pytest.raises(ValueError, match="successes"):
        stats.wilson(3, 2)
