"""Comparing two rates over strata. It knows only counts, so that a simulation can drive it too."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from field_test.verdict import stats
from field_test.verdict.stats import Table, stratified_exact, with_both_sides

ALPHA = 0.05

Test = Callable[[Sequence[Table]], float]  # gives a p


@dataclass(frozen=True)
class Significance:
    """What the test says."""

    p: float
    direction: int  # 1 when the new side did better than chance would have it, -1 when worse
    is_reachable: bool  # whether any outcome of a sample of this size would have been significant

    @property
    def is_significant(self) -> bool:
        return self.p < ALPHA


def _best_p(sizes: Sequence[tuple[int, int]]) -> float:
    """The p of the starkest difference that strata of these sizes can show."""
    return stratified_exact([(base, base, 0, new) for base, new in sizes])


def _direction(tables: Sequence[Table]) -> int:
    excess = 0.0
    for base, base_total, new, new_total in tables:
        expected = (base + new) * new_total / (base_total + new_total)
        excess += new - expected
    if abs(excess) <= 1e-9:
        return 0
    return 1 if excess > 0 else -1


def decide(tables: Sequence[Table], test: Test = stratified_exact) -> Significance:
    """Test whether the two sides differ, and whether a sample of this size could have shown it."""
    usable = with_both_sides(tables)
    best = _best_p([(base_total, new_total) for _, base_total, _, new_total in usable])
    return Significance(test(usable), _direction(usable), is_reachable=best < ALPHA)


def difference(tables: Sequence[Table], p: float) -> tuple[float, float, float]:
    """New less base, with a 95% interval that holds 0 wherever the exact test, whose `p` this is, cannot rule 0 out.

    Newcombe's interval is approximate, and in a small sample bolder than the test. Widening it costs no coverage.
    """
    change, low, high = stats.difference(tables)
    if p >= ALPHA:
        return change, min(low, 0.0), max(high, 0.0)
    return change, low, high


def rounds_needed(cells: int) -> int:
    """The fewest rounds on each side of each cell with which even the starkest difference can be significant."""
    rounds = 1
    while _best_p([(rounds, rounds)] * cells) >= ALPHA:
        rounds += 1
    return rounds
