"""Did a change help? One test decides, and the rest describes."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

from field_test.records.comparison import (
    Comparison,
    ComparisonResult,
    FlippedCheck,
    McNemar,
    Metric,
    Noise,
    RateTest,
    ScenarioTest,
    SideOrigin,
)
from field_test.records.run import is_stub
from field_test.records.scorecard import Outcome, Scorecard
from field_test.records.stored import StoredRun
from field_test.verdict import rates, servers, stats
from field_test.verdict.changes import changes
from field_test.verdict.folder import RunFolder
from field_test.verdict.pairing import Pair, Side, pair_up

_ROUNDING = 1e-9  # a smaller difference is none
_EXIT_CODES: dict[ComparisonResult, int] = {
    "regression": 1,
    "improvement": 0,
    "no-difference": 0,
    "too-few-rounds": 2,
    "nothing-to-compare": 2,
}
_COUNTED = {"docs": rates.audited, "first-try": rates.first_tries}  # the attempts that make up each rate
_STOPPED_EARLY = (
    "`pass_rate` stopped these rounds by their results. The p allows for that, at some cost in power. To measure how "
    "large a difference is, run both sides for a fixed number of rounds."
)


class _Ruling(NamedTuple):
    result: ComparisonResult
    cause: str
    rounds_needed: int | None = None


def compare(base: Side, new: Side, metric: Metric = "docs") -> Comparison:
    """Compare two sides. Cells whose inputs were the same on both decide nothing, and only show the noise."""
    every_pair, warnings = pair_up(base, new)
    pairs = [pair for pair in every_pair if not pair.is_identical]
    identical = [pair for pair in every_pair if pair.is_identical]
    tests = {"docs": _test(pairs, "docs"), "first-try": _test(pairs, "first-try")}
    conclusion = _conclusion(tests[metric], pairs, identical)
    if metric == "docs" and conclusion.result != "regression" and _has_fallen(tests["first-try"]):
        warnings.append("The first-try rate fell: the new side is void more often, which the docs rate does not show.")
    if any(is_stub(pair.base_cell.agent) or is_stub(pair.new_cell.agent) for pair in every_pair):
        warnings.append("Some of these rounds were run by stubs, which are scripts and not models.")
    stopped_early = any(map(_has_stopped_early, pairs))
    if stopped_early:
        warnings.append(_STOPPED_EARLY)
    warnings += _disagreements(tests[metric])
    base_cards = [card for pair in pairs for card in pair.base]
    new_cards = [card for pair in pairs for card in pair.new]
    return Comparison(
        base=_name(base, beside=new),
        new=_name(new, beside=base),
        result=conclusion.result,
        exit_code=_EXIT_CODES[conclusion.result],
        cause=conclusion.cause,
        metric=metric,
        p=tests[metric].p,
        cells=len(pairs),
        docs=tests["docs"],
        first_try=tests["first-try"],
        rounds_needed=conclusion.rounds_needed,
        mcnemar=_mcnemar(pairs, metric),
        scenarios=_by_scenario(pairs, metric),
        flipped=_flipped(base_cards, new_cards),
        base_effort=rates.efficiency(base_cards),
        new_effort=rates.efficiency(new_cards),
        noise=Noise(cells=len(identical), test=_test(identical, metric)) if identical else None,
        warnings=tuple(warnings),
        stopped_early=stopped_early,
        changes=changes(base, new, pairs),
        base_origin=_origin(base),
        new_origin=_origin(new),
        base_server=servers.summary(base.arm or "", base.stored.run, base.cells, base_cards),
        new_server=servers.summary(new.arm or "", new.stored.run, new.cells, new_cards),
    )


def comparisons_of(stored: StoredRun, files: RunFolder) -> list[Comparison]:
    """Compare a run with that of `--against`, or else each of its arms with the baseline."""
    base_run = files.base_run()
    if base_run is not None:
        return [compare(Side(base_run), Side(stored, files=files))]
    cells = [cell for cell in stored.run.cells if cell.docs]  # the summary itself says what the docs add
    if not stored.cards or not cells:
        return []
    arms = list(dict.fromkeys(cell.arm for cell in cells))
    ungated = {cell.arm for cell in cells if not cell.gate}
    baseline = arms[0]
    if len(ungated) == 1:
        [baseline] = ungated
    return [compare(Side(stored, baseline, files), Side(stored, arm, files)) for arm in arms if arm != baseline]


def _name(side: Side, beside: Side) -> str:
    if side.arm is None:
        return side.stored.run.id
    if side.shares_run_with(beside):
        return side.arm
    return f"{side.stored.run.id}:{side.arm}"


def _origin(side: Side) -> SideOrigin:
    run = side.stored.run
    return SideOrigin(run=run.id, created=run.created, builds=side.builds(*(cell.source for cell in side.cells)))


def _conclusion(test: RateTest, pairs: Sequence[Pair], identical: Sequence[Pair]) -> _Ruling:
    metric = test.metric
    tables = _tables(pairs, metric)
    if test.difference is None:
        return _Ruling("nothing-to-compare", _why_nothing(pairs, identical, metric))
    p = "(p < 0.001)" if test.p < 0.001 else f"(p = {test.p:.3f})"
    if _has_fallen(test):
        return _Ruling("regression", f"the {metric} rate fell {p}")
    if test.p < stats.ALPHA and test.difference > _ROUNDING:
        return _Ruling("improvement", f"the {metric} rate rose {p}")
    if stats.stratified_exact(tables) < stats.ALPHA:  # but only by the test that does not allow for early stopping
        cause = f"`pass_rate` stopped too soon to tell this difference from chance {p}; compare fixed rounds"
        return _Ruling("too-few-rounds", cause)
    if _could_be_significant([(base_total, new_total) for _, base_total, _, new_total in tables]):
        cause = f"chance alone could explain any difference in the {metric} rate {p}, which does not show it equal"
        return _Ruling("no-difference", cause)
    needed = rounds_needed(cells=sum(bool(_strata(pair, metric)) for pair in pairs))
    cause = f"no result of so few rounds could be significant; it takes at least {needed} rounds on each side"
    return _Ruling("too-few-rounds", cause, needed)


def rounds_needed(cells: int) -> int:
    """The fewest rounds on each side of each cell with which even the starkest difference can be significant."""
    return next(rounds for rounds in count(1) if _could_be_significant([(rounds, rounds)] * cells))


def _could_be_significant(sizes: Sequence[tuple[int, int]]) -> bool:
    """Whether the starkest difference that strata of these sizes can show would be."""
    return stats.stratified_exact([(base, base, 0, new) for base, new in sizes]) < stats.ALPHA


def _why_nothing(pairs: Sequence[Pair], identical: Sequence[Pair], metric: Metric) -> str:
    if pairs and metric == "docs":
        return "no cell has audited rounds on both sides"
    if pairs:
        return "no cell has rounds on both sides"
    if identical:
        return "every cell had identical inputs, so any difference is run-to-run noise"
    return "no cell has a partner on the other side"


def _has_stopped_early(pair: Pair) -> bool:
    """Whether `pass_rate` chose how many rounds either cell of a pair ran."""
    if not pair.base or not pair.new:
        return False
    return pair.base_cell.pass_rate is not None or pair.new_cell.pass_rate is not None


def _disagreements(test: RateTest) -> list[str]:
    """Say why a significant difference has an interval that holds zero. The other way round cannot happen."""
    if test.low is None or test.high is None:
        return []
    if test.p < stats.ALPHA and test.low <= 0 <= test.high:
        return ["The interval holds 0 though the difference is significant. It is approximate: the exact test decides."]
    return []


def _has_fallen(test: RateTest) -> bool:
    return test.p < stats.ALPHA and test.difference is not None and test.difference < -_ROUNDING


def _strata(pair: Pair, metric: Metric) -> list[stats.Table]:
    """Count a pair's planned rounds, and apart from them those that `extend_to` added.

    Whether rounds are added depends only on the pooled results of the planned ones, and the test conditions on
    exactly those totals. So the second look costs it nothing in exactness.
    """
    counted = _COUNTED[metric]
    tables = []
    for is_added in (False, True):
        base = rates.rate([card for card in counted(pair.base) if pair.base_cell.is_added(card.round) == is_added])
        new = rates.rate([card for card in counted(pair.new) if pair.new_cell.is_added(card.round) == is_added])
        if base.total and new.total:
            tables.append((base.passed, base.total, new.passed, new.total))
    return tables


def _tables(pairs: Sequence[Pair], metric: Metric) -> list[stats.Table]:
    return [table for pair in pairs for table in _strata(pair, metric)]


def _test(pairs: Sequence[Pair], metric: Metric) -> RateTest:
    counted = _COUNTED[metric]
    tables = _tables(pairs, metric)
    stopped_early = any(map(_has_stopped_early, pairs))
    p = stats.anytime_p(tables) if stopped_early else stats.stratified_exact(tables)
    difference, low, high = stats.difference(tables) if tables else (None, None, None)
    if stopped_early or low is None or high is None:
        low = high = None
    elif p >= stats.ALPHA:  # Newcombe's interval is bolder than the test in a small sample, so it is widened
        low, high = min(low, 0.0), max(high, 0.0)
    return RateTest(
        metric=metric,
        base=rates.rate([card for pair in pairs for card in counted(pair.base)]),
        new=rates.rate([card for pair in pairs for card in counted(pair.new)]),
        difference=difference,
        low=low,
        high=high,
        p=p,
    )


def _mcnemar(pairs: Sequence[Pair], metric: Metric) -> McNemar:
    counted = _COUNTED[metric]
    passes = []
    for pair in pairs:
        base = {card.round: card.outcome is Outcome.PASS for card in counted(pair.base)}
        new = {card.round: card.outcome is Outcome.PASS for card in counted(pair.new)}
        passes += [(base[round], new[round]) for round in base.keys() & new.keys()]
    base_alone = passes.count((True, False))
    new_alone = passes.count((False, True))
    return McNemar(pairs=len(passes), b=base_alone, c=new_alone, p=stats.mcnemar(base_alone, new_alone))


def _by_scenario(pairs: Sequence[Pair], metric: Metric) -> tuple[ScenarioTest, ...]:
    groups: dict[str, list[Pair]] = defaultdict(list)
    for pair in pairs:
        groups[pair.new_cell.scenario].append(pair)
    tests = [_test(group, metric) for group in groups.values()]
    adjusted = stats.holm([test.p for test in tests])
    return tuple(
        ScenarioTest(scenario=scenario, test=test, p_holm=p)
        for scenario, test, p in zip(groups, tests, adjusted, strict=True)
    )


def _flipped(base: Sequence[Scorecard], new: Sequence[Scorecard]) -> tuple[FlippedCheck, ...]:
    """The checks that pass at another rate on the new side, the worst fall first."""
    before, after = rates.check_rates(base), rates.check_rates(new)
    flipped = []
    for name, rate in before.items():
        if name in after and after[name].rate != rate.rate:
            flipped.append(FlippedCheck(name=name, base=rate, new=after[name]))
    flipped.sort(key=lambda check: (check.new.rate or 0) - (check.base.rate or 0))
    return tuple(flipped)
