"""Wald's sequential test of a pass rate. It knows only counts and the numbers of rounds.

The balance is the log of how much likelier the results are for good docs than for bad. For bad docs the chance that it
ever reaches ln 20 is at most 1 in 20, however long it is watched, and the fail line is the same bound turned round.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from field_test.records.summary import Verdict

RISK = 0.05  # of passing bad docs, and of failing good ones, each for the whole run
_ROUNDING = 1e-9  # a balance that is exactly on a line has reached it


@dataclass(frozen=True)
class LastRound:
    """The round at which a test ends, and how. It is inconclusive if it has reached neither line by its last."""

    round: int
    verdict: Verdict


class Wald:
    """The test of one cell, among so many that can each fail the run."""

    def __init__(self, good: float, bad: float, gated_cells: int) -> None:
        self.per_pass = math.log(good / bad)
        self.per_failure = math.log((1 - good) / (1 - bad))
        # Any one cell fails a run, so the cells share that risk. A pass takes them all, so each may have the whole.
        self.pass_line = math.log(1 / RISK)
        self.fail_line = math.log(RISK / gated_cells)

    def balance(self, passes: int, failures: int) -> float:
        return passes * self.per_pass + failures * self.per_failure

    def verdict(self, passes: int, failures: int) -> Verdict:
        balance = self.balance(passes, failures)
        if balance >= self.pass_line - _ROUNDING:
            return Verdict.PASS
        if balance <= self.fail_line + _ROUNDING:
            return Verdict.FAIL
        return Verdict.INCONCLUSIVE

    def passes_needed(self, passes: int = 0, failures: int = 0) -> int:
        """How many more passes in a row reach the pass line."""
        distance = self.pass_line - _ROUNDING - self.balance(passes, failures)
        return max(1, math.ceil(distance / self.per_pass))

    def failures_needed(self, passes: int = 0, failures: int = 0) -> int:
        """How many more failures in a row reach the fail line."""
        distance = self.fail_line + _ROUNDING - self.balance(passes, failures)
        return max(1, math.ceil(distance / self.per_failure))

    def ending(self, results: Mapping[int, bool], max_rounds: int, *, missing_pass: bool) -> LastRound:
        """How the test ends if the rounds that are not in `results` all pass, or all fail. It reads them by number."""
        failures = 0
        for round in range(1, max_rounds + 1):
            failures += not results.get(round, missing_pass)
            verdict = self.verdict(round - failures, failures)
            if verdict is not Verdict.INCONCLUSIVE:
                return LastRound(round, verdict)
        return LastRound(max_rounds, Verdict.INCONCLUSIVE)


def fixed_sample(good: float, bad: float, gated_cells: int, limit: int) -> tuple[int, int] | None:
    """The smallest sample of fixed size that takes no greater risks: the passes that it needs, and its rounds.

    None if it would take more than `limit` rounds.
    """
    needed = 1
    bad_passes = good_passes = 0.0  # the chance of at least `needed` passes in the rounds so far
    for rounds in range(1, limit + 1):
        bad_passes += bad * _binomial(needed - 1, rounds - 1, bad)
        good_passes += good * _binomial(needed - 1, rounds - 1, good)
        if bad_passes > RISK + _ROUNDING:
            bad_passes -= _binomial(needed, rounds, bad)
            good_passes -= _binomial(needed, rounds, good)
            needed += 1
        if 1 - good_passes <= RISK / gated_cells + _ROUNDING:
            return needed, rounds
    return None


def _binomial(passes: int, rounds: int, rate: float) -> float:
    """The chance of exactly so many passes."""
    failures = rounds - passes
    if failures < 0:
        return 0.0
    ways = math.lgamma(rounds + 1) - math.lgamma(passes + 1) - math.lgamma(failures + 1)
    return math.exp(ways + passes * math.log(rate) + failures * math.log1p(-rate))
