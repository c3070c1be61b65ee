"""Cells with `pass_rate`, and the exact chances of Wald's test, to hold the real schedule against."""

from collections import Counter
from dataclasses import dataclass

from field_test.records.pass_rate import PassRate
from field_test.records.summary import Verdict
from field_test.verdict.wald import Wald
from tests.support.records import cell


def rated(id="c", gated_cells=1, max_rounds=48, **more):
    """A cell that passes docs which work 90% of the time, and fails those that work 60%."""
    return cell(id, 8, pass_rate=PassRate(good=0.9, bad=0.6, gated_cells=gated_cells, max_rounds=max_rounds), **more)


@dataclass(frozen=True)
class Chances:
    """How one cell ends, and its mean number of rounds."""

    passes: float
    fails: float
    rounds: float


def exact_chances(terms: PassRate, rate: float) -> Chances:
    """Follow every way that the test can go for docs that work at this rate."""
    test = Wald(terms.good, terms.bad, terms.gated_cells)
    undecided = {0: 1.0}  # the chance of each number of passes so far
    ended = dict.fromkeys(Verdict, 0.0)
    mean_rounds = 0.0
    for round in range(1, terms.max_rounds + 1):
        mean_rounds += sum(undecided.values())
        reached = Counter()
        for passes, chance in undecided.items():
            reached[passes + 1] += chance * rate
            reached[passes] += chance * (1 - rate)
        undecided = {}
        for passes, chance in reached.items():
            verdict = test.verdict(passes, round - passes)
            if verdict is Verdict.INCONCLUSIVE:
                undecided[passes] = chance
            else:
                ended[verdict] += chance
    return Chances(ended[Verdict.PASS], ended[Verdict.FAIL], mean_rounds)
