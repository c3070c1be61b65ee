"""Comparing two rates over strata. It knows only counts, so that a simulation can drive it too."""

from collections.abc import Sequence
from dataclasses import dataclass

from field_test.stats import Table, stratified_exact

ALPHA = 0.05


@dataclass(frozen=True)
class Decision:
    p: float
    direction: int  # 1 when the new side did better than chance would have it, -1 when worse
    is_reachable: bool  # whether any outcome of a sample of this size would have been significant

    @property
    def is_significant(self) -> bool:
        return self.p < ALPHA


def _best_p(sizes: Sequence[tuple[int, int]]) -> float:
    return stratified_exact([(base, base, 0, new) for base, new in sizes])


def decide(tables: Sequence[Table]) -> Decision:
    usable = [table for table in tables if table[1] and table[3]]
    excess = sum(new - (base + new) * new_n / (base_n + new_n) for base, base_n, new, new_n in usable)
    best = _best_p([(base_n, new_n) for _, base_n, _, new_n in usable])
    return Decision(stratified_exact(usable), (excess > 1e-9) - (excess < -1e-9), best < ALPHA)


def rounds_needed(cells: int) -> int:
    """The fewest rounds on each side of each cell with which even the starkest difference can be significant."""
    rounds = 1
    while _best_p([(rounds, rounds)] * cells) >= ALPHA:
        rounds += 1
    return rounds
