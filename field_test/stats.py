"""Exact and closed-form statistics for small samples."""

import math

__all__ = ["mcnemar", "pass_k", "wilson"]

Z = 1.96


def _check_counts(successes: int, total: int) -> None:
    if not 0 <= successes <= total:
        raise ValueError(f"need 0 <= successes <= total, got {successes} of {total}")


def wilson(successes: int, total: int) -> tuple[float, float]:
    """The 95% Wilson score interval of a rate. With no trials it is all of 0 to 1."""
    _check_counts(successes, total)
    if total == 0:
        return 0.0, 1.0
    centre = (successes + Z * Z / 2) / (total + Z * Z)
    margin = Z * math.sqrt(successes * (total - successes) / total + Z * Z / 4) / (total + Z * Z)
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
