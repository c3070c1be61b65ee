"""Counts, rates and means over scorecards."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean, stdev

from field_test.records.doc_use import Passes
from field_test.records.run import CellKey, PlannedCell
from field_test.records.scorecard import Outcome, Reason, Scorecard, Usage
from field_test.records.stored import StoredRun
from field_test.records.summary import Counts, Efficiency, MeasuredRates, Rate
from field_test.verdict.stats import wilson


def headline_cells(cells: Sequence[PlannedCell]) -> Sequence[PlannedCell]:
    """The cells that a run's own figures and findings are about: the gated ones, or all if none is."""
    return [cell for cell in cells if cell.gate] or cells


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
    """The share of these attempts that passed."""
    return share(sum(card.outcome is Outcome.PASS for card in cards), len(cards))


def share(passed: int, total: int) -> Rate:
    """A share with its interval. With nothing to count, it has no rate."""
    low, high = wilson(passed, total)
    if not total:
        return Rate(passed=0, total=0, rate=None, low=low, high=high)
    return Rate(passed=passed, total=total, rate=passed / total, low=low, high=high)


def audited(cards: Iterable[Scorecard]) -> list[Scorecard]:
    return [card for card in cards if card.audited]


def first_tries(cards: Iterable[Scorecard]) -> list[Scorecard]:
    """Each round's first uninterrupted attempt. A round that never had one is left out."""
    firsts: dict[tuple[str, int], Scorecard] = {}
    for card in sorted(cards, key=lambda card: card.attempt):
        if card.reason is not Reason.INTERRUPTED:
            firsts.setdefault((card.cell, card.round), card)
    return list(firsts.values())


def rates(cards: Sequence[Scorecard]) -> MeasuredRates:
    return MeasuredRates(docs=rate(audited(cards)), first_try=rate(first_tries(cards)))


def check_rates(cards: Iterable[Scorecard]) -> dict[str, Rate]:
    """How often each check passed, of the audited attempts that it judged."""
    results: dict[str, list[bool]] = defaultdict(list)
    for card in audited(cards):
        for check in card.checks:
            if check.judged:
                results[check.name].append(check.passed)
    return {name: share(sum(passes), len(passes)) for name, passes in results.items()}


def mean(values: Iterable[float | None]) -> float | None:
    """The mean of the values that are known, if any is."""
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


def scores(cards: Sequence[Scorecard]) -> tuple[float | None, float | None]:
    """The mean score of the first tries, a void one scoring 0, and its standard deviation."""
    values = [card.score for card in first_tries(cards)]
    if len(values) < 2:
        return mean(values), None
    return mean(values), stdev(values)


def overall_score(cells: Iterable[CellKey], by_cell: Mapping[str, Sequence[Scorecard]]) -> float | None:
    """The mean of the scenarios' means, so that a scenario with more cells weighs no more."""
    by_scenario: dict[str, list[Scorecard]] = defaultdict(list)
    for cell in cells:
        by_scenario[cell.scenario] += by_cell[cell.id]
    return mean(scores(cards)[0] for cards in by_scenario.values())


def efficiency(cards: Sequence[Scorecard]) -> Efficiency:
    """What an attempt took on average. One that the infrastructure cut short would understate it."""
    usable = [card for card in cards if not card.infra]
    usages = [card.usage for card in usable]
    return Efficiency(
        attempts=len(usable),
        turns=mean(usage.turns for usage in usages),
        tokens=mean(_tokens(usage) for usage in usages),
        cost_usd=mean(usage.cost_usd for usage in usages),
        seconds=mean(card.seconds for card in usable),
    )


def _tokens(usage: Usage) -> int | None:
    if usage.input_tokens is None:
        return None
    return usage.input_tokens + (usage.output_tokens or 0)


def run_cost(stored: StoredRun) -> float | None:
    """The cost of a run's attempts and of its calibrations, if any was reported."""
    costs = [total_cost(stored.cards), *(calibration.cost_usd for calibration in stored.run.calibrations)]
    known = [cost for cost in costs if cost is not None]
    return sum(known) if known else None


def total_cost(cards: Iterable[Scorecard]) -> float | None:
    """The sum of the costs that were reported, if any was."""
    known = [card.usage.cost_usd for card in cards if card.usage.cost_usd is not None]
    return sum(known) if known else None


def passes_of(cards: Sequence[Scorecard]) -> Passes:
    """Count the passes that never opened the docs, and those that got past a failed doc command."""
    passes = [card for card in cards if card.outcome is Outcome.PASS]
    failed = [_has_failed_command(card) for card in passes]
    return Passes(
        total=len(passes),
        never_opened_docs=sum(card.docs_read == "unread" for card in passes),
        got_past_failed_command=failed.count(True),
        reading_unknown=sum(card.docs_read == "unknown" for card in passes),
        commands_unknown=failed.count(None),
    )


def _has_failed_command(card: Scorecard) -> bool | None:
    """Whether a doc command failed for certain. None if commands were unseen, or only in doubt."""
    if card.doc_commands is None:
        return None
    if any(command.doubt is None for command in card.doc_commands):
        return True
    return None if card.doc_commands else False
