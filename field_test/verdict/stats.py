"""Exact and closed-form statistics for small samples."""

import math
from collections.abc import Sequence

ALPHA = 0.05  # a p below this is significant
Z = 1.96

Table = tuple[int, int, int, int]  # one stratum: the base's successes and total, then the new side's


def _check_counts(successes: int, total: int) -> None:
    if not 0 <= successes <= total:
        raise ValueError(f"need 0 <= successes <= total, got {successes} of {total}")


def wilson(successes: int, total: int) -> tuple[float, float]:
    """The 95% Wilson score interval of a rate. With no trials it is all of 0 to 1."""
    _check_counts(successes, total)
    if not total:
        return 0.0, 1.0
    return _wilson(successes, total)


def _wilson(successes: float, total: float) -> tuple[float, float]:
    centre = (successes + Z * Z / 2) / (total + Z * Z)
    margin = Z * math.sqrt(max(0, successes * (total - successes)) / total + Z * Z / 4) / (total + Z * Z)
    # At either end the bound is exact, and rounding must not move it.
    if successes == 0:
        return 0.0, centre + margin
    if successes == total:
        return centre - margin, 1.0
    return centre - margin, centre + margin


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
    if k > audited:
        return None
    return math.comb(passed, k) / math.comb(audited, k)


def stratified_exact(tables: Sequence[Table]) -> float:
    """The exact two-sided p of a difference between two rates over strata. For one stratum it is Fisher's test.

    Given each stratum's totals, the new side's successes are a sum of hypergeometric counts. The p is the chance
    of a sum no likelier than the one observed.
    """
    chances = [1.0]  # of each sum, counting from the least that is possible
    observed = 0
    for base, base_total, new, new_total in tables:
        _check_counts(base, base_total)
        _check_counts(new, new_total)
        both = base + new
        ways = math.comb(base_total + new_total, both)
        least = max(0, both - base_total)
        counts = range(least, min(both, new_total) + 1)
        stratum = [math.comb(new_total, count) * math.comb(base_total, both - count) / ways for count in counts]
        chances = _convolve(chances, stratum)
        observed += new - least
    threshold = chances[observed] * (1 + 1e-7)  # sums that are equally likely may differ by rounding
    return min(1.0, math.fsum(chance for chance in chances if chance <= threshold))


def anytime_p(tables: Sequence[Table]) -> float:
    """Return a p for a difference between two rates that holds however their results decided when to stop.

    Each stratum's evidence is the likelihood of two rates, each with Jeffreys' prior, over that of the best single
    rate. If the rates are equal its mean is at most 1 at any stop. The same holds for the strata's product and their
    mean, which suit a change in all cells and in one. So by Markov's inequality, 1 / evidence is a p.
    """
    logs = []
    for base, base_total, new, new_total in tables:
        both, total = base + new, base_total + new_total
        best_single = sum(count * math.log(count / total) for count in (both, total - both) if count)
        logs.append(_log_marginal(base, base_total) + _log_marginal(new, new_total) - best_single)
    if not logs:
        return 1.0
    product, *each = (math.exp(min(log, 500)) for log in (sum(logs), *logs))
    return min(1.0, 2 / (product + sum(each) / len(each)))


def _log_marginal(successes: int, total: int) -> float:
    """The log of the chance of one order of these results, averaged over Jeffreys' prior for the rate."""
    failures = total - successes
    return math.lgamma(successes + 0.5) + math.lgamma(failures + 0.5) - math.lgamma(total + 1) - math.log(math.pi)


def _convolve(first: Sequence[float], second: Sequence[float]) -> list[float]:
    """The chances of each sum of two independent counts."""
    summed = [0.0] * (len(first) + len(second) - 1)
    for offset, chance in enumerate(second):
        for total, so_far in enumerate(first, offset):
            summed[total] += chance * so_far
    return summed


def with_both_sides(tables: Sequence[Table]) -> list[Table]:
    """Keep the strata that have trials on both sides."""
    return [
        (base, base_total, new, new_total) for base, base_total, new, new_total in tables if base_total and new_total
    ]


def difference(tables: Sequence[Table]) -> tuple[float, float, float]:
    """New less base, with its 95% interval. For one stratum that is Newcombe's, from the two Wilson intervals.

    Strata get Mantel-Haenszel weights, and each side's Wilson interval takes its effective number of trials.
    """
    usable = with_both_sides(tables)
    if not usable:
        raise ValueError("need a stratum with trials on both sides")
    weights = [base_total * new_total / (base_total + new_total) for _, base_total, _, new_total in usable]
    base, base_low, base_high = _weighted_rate([table[:2] for table in usable], weights)
    new, new_low, new_high = _weighted_rate([table[2:] for table in usable], weights)
    change = new - base
    low = change - math.hypot(new - new_low, base_high - base)
    high = change + math.hypot(new_high - new, base - base_low)
    return change, low, high


def _weighted_rate(strata: Sequence[tuple[int, int]], weights: Sequence[float]) -> tuple[float, float, float]:
    """One side's rate over its strata, with its interval."""
    whole = sum(weights)
    shares = [(weight / whole, *stratum) for weight, stratum in zip(weights, strata, strict=True)]
    rate = sum(share * successes / total for share, successes, total in shares)
    trials = 1 / sum(share * share / total for share, _, total in shares)
    low, high = _wilson(rate * trials, trials)
    return rate, low, high


def holm(p_values: Sequence[float]) -> list[float]:
    """The p values adjusted by Holm's method, in the order given."""
    count = len(p_values)
    adjusted = [0.0] * count
    highest = 0.0
    for rank, index in enumerate(sorted(range(count), key=lambda index: p_values[index])):
        highest = max(highest, (count - rank) * p_values[index])
        adjusted[index] = min(1.0, highest)
    return adjusted
