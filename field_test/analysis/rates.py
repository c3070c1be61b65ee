"""Counts, rates and means over scorecards."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean, stdev

from field_test.records.run import CellKey
from field_test.records.scorecard import Outcome, Reason, Scorecard
from field_test.records.summary import Counts, Efficiency, Rate, Rates
from field_test.stats import wilson


def counts(cards: Sequence[Scorecard]) -> Counts:
    audited = sum(card.audited for card in cards)
    passed = sum(card.outcome is Outcome.PASS for card in cards)
    infra = sum(card.infra for card in cards)
    return Counts(
        attempts=len(cards),
        audited=audited,
        passed=passed,
        failed=audited - passed,
        void=len(cards) - audited,
        infra=infra,
    )


def rate(cards: Sequence[Scorecard]) -> Rate:
    return share(sum(card.outcome is Outcome.PASS for card in cards), len(cards))


def share(passed: int, total: int) -> Rate:
    low, high = wilson(passed, total)
    return Rate(passed=passed, total=total, rate=passed / total if total else None, low=low, high=high)


def audited(cards: Iterable[Scorecard]) -> list[Scorecard]:
    return [card for card in cards if card.audited]


def first_tries(cards: Iterable[Scorecard]) -> list[Scorecard]:
    """Each round's first uninterrupted attempt. A round that never had one is left out."""
    firsts: dict[tuple[str, int], Scorecard] = {}
    for card in sorted(cards, key=lambda card: card.attempt):
        if card.reason is not Reason.INTERRUPTED:
            firsts.setdefault((card.cell, card.round), card)
    return list(firsts.values())


def rates(cards: Sequence[Scorecard]) -> Rates:
    return Rates(docs=rate(audited(cards)), first_try=rate(first_tries(cards)))


def mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


def scores(cards: Sequence[Scorecard]) -> tuple[float | None, float | None]:
    """The mean score of the first tries, a void one scoring 0, and its standard deviation."""
    values = [card.score for card in first_tries(cards)]
    return mean(values), stdev(values) if len(values) > 1 else None


def overall_score(cells: Iterable[CellKey], by_cell: Mapping[str, Sequence[Scorecard]]) -> float | None:
    """The mean of the scenarios' means, so that a scenario with more cells weighs no more."""
    by_scenario: dict[str, list[Scorecard]] = defaultdict(list)
    for cell in cells:
        by_scenario[cell.scenario] += by_cell[cell.id]
    return mean(scores(cards)[0] for cards in by_scenario.values())


def efficiency(cards: Sequence[Scorecard]) -> Efficiency:
    usable = [card for card in cards if not card.infra]
    usages = [card.usage for card in usable]
    return Efficiency(
        attempts=len(usable),
        turns=mean(usage.turns for usage in usages),
        tokens=mean(
            None if usage.input_tokens is None else usage.input_tokens + (usage.output_tokens or 0) for usage in usages
        ),
        cost_usd=mean(usage.cost_usd for usage in usages),
        seconds=mean(card.seconds for card in usable),
    )


def total_cost(cards: Iterable[Scorecard]) -> float | None:
    known = [card.usage.cost_usd for card in cards if card.usage.cost_usd is not None]
    return sum(known) if known else None
