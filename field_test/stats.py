"""Exact and closed-form statistics for small samples."""

import math
from collections.abc import Sequence

__all__ = ["Table", "difference", "holm", "mcnemar", "pass_k", "stratified_exact", "wilson"]

Z = 1.96

Table = tuple[int, int, int, int]  # one stratum: the base's successes and total, then the new side's


def _check_counts(successes: int, total: int) -> None:
    if not 0 <= successes <= total:
        raise ValueError(f"need 0 <= successes <= total, got {successes} of {total}")


def wilson(successes: int, total: int) -> tuple[float, float]:
    """The 95% Wilson score interval of a rate. With no trials it is all of 0 to 1."""
    _check_counts(successes, total)
    return _wilson(successes, total) if total else (0.0, 1.0)


def _wilson(successes: float, total: float) -> tuple[float, float]:
    centre = (successes + Z * Z / 2) / (total + Z * Z)
    margin = Z * math.sqrt(max(0, successes * (total - successes)) / total + Z * Z / 4) / (total + Z * Z)
    return (0.0 if successes == 0 else centre - margin), (1.0 if successes == total else centre + margin)


def mcnemar(b: int, c: int) -> float:
    """The exact two-sided p of McNemar's test, from the two counts of discordant pairs."""
    if b < 0 or c < 0:
        raise ValueError(f"counts cannot be negative, got {b} and {c}")
    tail = sum(math.comb(b + c, k) for k in range(min(b, c) + 1))
    return min(1.0, 2 * tail / (1 << (b + c)))


def pass_k(passed: int, audited: int, k: int) -> float | None:
    """The chance that k rounds all pass, or None when fewer than k were audited."""
    _check_counts(passed, audited)
    if k < 1:
        raise ValueError(f"k must be at least 1, got {k}")
    return math.comb(passed, k) / math.comb(audited, k) if k <= audited else None


def stratified_exact(tables: Sequence[Table]) -> float:
    """The exact two-sided p of a difference between two rates over strata. For one stratum it is Fisher's test.

    Given each stratum's totals, the new side's successes are a sum of hypergeometric counts. The p is the chance
    of a sum no likelier than the one observed.
    """
    chances, observed = [1.0], 0
    for base, base_total, new, new_total in tables:
        _check_counts(base, base_total)
        _check_counts(new, new_total)
        both, ways = base + new, math.comb(base_total + new_total, base + new)
        least = max(0, both - base_total)
        counts = range(least, min(both, new_total) + 1)
        own = [math.comb(new_total, count) * math.comb(base_total, both - count) / ways for count in counts]
        summed = [0.0] * (len(chances) + len(own) - 1)
        for offset, chance in enumerate(own):
            for total, so_far in enumerate(chances, offset):
                summed[total] += chance * so_far
        chances, observed = summed, observed + new - least
    return min(1.0, math.fsum(chance for chance in chances if chance <= chances[observed] * (1 + 1e-7)))


def difference(tables: Sequence[Table]) -> tuple[float, float, float]:
    """New less base, with its 95% interval. For one stratum that is Newcombe's, from the two Wilson intervals.

    Strata get Mantel-Haenszel weights, and each side's Wilson interval takes its effective number of trials.
    """
    usable = [table for table in tables if table[1] and table[3]]
    if not usable:
        raise ValueError("need a stratum with trials on both sides")
    weights = [base_total * new_total / (base_total + new_total) for _, base_total, _, new_total in usable]
    whole = sum(weights)

    def side(column: int) -> tuple[float, float, float]:
        strata = [(weight / whole, *table[column : column + 2]) for weight, table in zip(weights, usable, strict=True)]
        rate = sum(share * passed / total for share, passed, total in strata)
        trials = 1 / sum(share * share / total for share, _, total in strata)
        return rate, *_wilson(rate * trials, trials)

    (base, base_low, base_high), (new, new_low, new_high) = side(0), side(2)
    change = new - base
    return (
        change,
        change - math.hypot(new - new_low, base_high - base),
        change + math.hypot(new_high - new, base - base_low),
    )


def holm(p_values: Sequence[float]) -> list[float]:
    """The p values adjusted by Holm's method, in the order given."""
    adjusted, highest = [0.0] * len(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        adjusted[index] = highest = max(highest, min(1.0, (len(p_values) - rank) * p_values[index]))
    return adjusted
