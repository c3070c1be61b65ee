"""Did a change help? One exact test decides, and the rest describes."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from field_test import stats
from field_test.analysis import exact, rates
from field_test.errors import GateError
from field_test.records.comparison import (
    Comparison,
    FlippedCheck,
    McNemar,
    Metric,
    Noise,
    RateTest,
    Result,
    ScenarioTest,
)
from field_test.records.run import AXES, PlannedCell
from field_test.records.scorecard import Outcome, Scorecard
from field_test.store import runs
from field_test.store.runs import StoredRun
from field_test.text import plural, suggestion

_EXIT_CODES: dict[Result, int] = {
    "regression": 1,
    "improvement": 0,
    "no-difference": 0,
    "too-few-rounds": 2,
    "nothing-to-compare": 2,
}
_COUNTED = {"docs": rates.audited, "first-try": rates.first_tries}


@dataclass(frozen=True)
class Side:
    stored: StoredRun
    arm: str | None = None

    @property
    def cells(self) -> list[PlannedCell]:
        cells = self.stored.run.cells
        arms = list(dict.fromkeys(cell.arm for cell in cells))
        if self.arm not in (None, *arms):
            raise GateError(f"run {self.stored.run.id} has no arm '{self.arm}'. {suggestion(self.arm or '', arms)}")
        return [cell for cell in cells if self.arm in (None, cell.arm)]


@dataclass(frozen=True)
class _Pair:
    base_cell: PlannedCell
    new_cell: PlannedCell
    base: Sequence[Scorecard]
    new: Sequence[Scorecard]

    @property
    def is_identical(self) -> bool:
        """In what went in. Of an unknown build, the docs that turned up are all there is to go by."""

        def met(cards: Sequence[Scorecard]) -> list[set[object]]:
            is_unknown = self.base_cell.inputs.get("build") == "unknown"
            return [
                {card.model for card in cards if card.model},
                {doc.sha256 for card in cards for doc in card.evidence.docs if is_unknown},
            ]

        differs = any(one and other and one != other for one, other in zip(met(self.base), met(self.new), strict=True))
        return has_same_inputs(self.base_cell, self.new_cell) and not differs

    def stages(self, metric: Metric) -> list[tuple[list[Scorecard], list[Scorecard]]]:
        """Rounds added by `extend_to` are a stratum of their own.

        Whether they are run depends only on the pooled results of the planned rounds, and the test conditions on
        exactly those totals. So the second look costs it nothing in exactness.
        """

        def stage(cell: PlannedCell, cards: Sequence[Scorecard], is_added: bool) -> list[Scorecard]:
            return [card for card in _COUNTED[metric](cards) if (card.round > cell.rounds) == is_added]

        both = [
            (stage(self.base_cell, self.base, added), stage(self.new_cell, self.new, added)) for added in (False, True)
        ]
        return [(base, new) for base, new in both if base and new]


def has_same_inputs(one: PlannedCell, other: PlannedCell) -> bool:
    """The checks are not among them: they change how an attempt is judged, and not what the agent meets."""
    return {**one.inputs, "checks": ""} == {**other.inputs, "checks": ""}


def _pairs(base: Side, new: Side, warnings: list[str]) -> list[_Pair]:
    base_cells, new_cells = base.cells, new.cells
    # An axis with one value on each side may be the very thing that is compared: two arms, two models.
    axes = [
        axis for axis in AXES if any(len({getattr(c, axis) for c in cells}) > 1 for cells in (base_cells, new_cells))
    ]
    axes += ["scenario"]  # two tasks never are
    partners = {tuple(getattr(cell, axis) for axis in axes): cell for cell in base_cells}
    base_cards, new_cards = base.stored.by_cell(), new.stored.by_cell()
    # Two runs each chose where to extend by their own results alone, which no conditioning makes up for.
    planned_only = base.stored.folder != new.stored.folder
    pairs = []
    for cell in new_cells:
        if partner := partners.get(tuple(getattr(cell, axis) for axis in axes)):
            sides = ((partner, base_cards), (cell, new_cards))
            kept = [
                [card for card in cards[one.id] if not planned_only or card.round <= one.rounds] for one, cards in sides
            ]
            if len(kept[0]) + len(kept[1]) < len(base_cards[partner.id]) + len(new_cards[cell.id]):
                warnings.append("Rounds added by extend_to count only between the arms of one run, and are left out.")
            pairs.append(_Pair(partner, cell, *kept))
    if alone := len(new_cells) - len(pairs) + (0 if new.stored.run.against else len(base_cells) - len(pairs)):
        warnings.append(f"Left out for want of a partner on the other side: {plural(alone, 'cell')}.")
    if any(pair.base_cell.inputs.get("checks") != pair.new_cell.inputs.get("checks") for pair in pairs):
        warnings.append("The two sides were judged by different checks. Rescore one for a fair comparison.")
    return pairs


def _tables(pairs: Sequence[_Pair], metric: Metric) -> list[stats.Table]:
    stages = [stage for pair in pairs for stage in pair.stages(metric)]
    return [(rates.rate(base).passed, len(base), rates.rate(new).passed, len(new)) for base, new in stages]


def _test(pairs: Sequence[_Pair], metric: Metric) -> RateTest:
    tables = _tables(pairs, metric)
    difference, low, high = stats.difference(tables) if tables else (None, None, None)
    return RateTest(
        metric=metric,
        base=rates.rate([card for pair in pairs for card in _COUNTED[metric](pair.base)]),
        new=rates.rate([card for pair in pairs for card in _COUNTED[metric](pair.new)]),
        difference=difference,
        low=low,
        high=high,
        p=stats.stratified_exact(tables),
    )


def _mcnemar(pairs: Sequence[_Pair], metric: Metric) -> McNemar:
    outcomes = []
    for pair in pairs:
        base, new = (
            {card.round: card.outcome is Outcome.PASS for card in _COUNTED[metric](side)}
            for side in (pair.base, pair.new)
        )
        outcomes += [(base[round], new[round]) for round in base.keys() & new.keys()]
    b, c = outcomes.count((True, False)), outcomes.count((False, True))
    return McNemar(pairs=len(outcomes), b=b, c=c, p=stats.mcnemar(b, c))


def _by_scenario(pairs: Sequence[_Pair], metric: Metric) -> tuple[ScenarioTest, ...]:
    groups: dict[str, list[_Pair]] = defaultdict(list)
    for pair in pairs:
        groups[pair.new_cell.scenario].append(pair)
    tests = {scenario: _test(group, metric) for scenario, group in groups.items()}
    adjusted = stats.holm([test.p for test in tests.values()])
    return tuple(
        ScenarioTest(scenario=name, test=test, p_holm=p)
        for (name, test), p in zip(tests.items(), adjusted, strict=True)
    )


def _flipped(base: Sequence[Scorecard], new: Sequence[Scorecard]) -> tuple[FlippedCheck, ...]:
    results: dict[str, tuple[list[bool], list[bool]]] = defaultdict(lambda: ([], []))
    for side, cards in enumerate((base, new)):
        for check in (check for card in rates.audited(cards) for check in card.checks if not check.broken):
            results[check.name][side].append(check.passed)
    found = [
        FlippedCheck(name=name, base=rates.share(sum(before), len(before)), new=rates.share(sum(after), len(after)))
        for name, (before, after) in results.items()
        if before and after and sum(before) * len(after) != sum(after) * len(before)
    ]
    return tuple(sorted(found, key=lambda one: (one.new.rate or 0) - (one.base.rate or 0)))


def _conclusion(pairs: Sequence[_Pair], identical: int, metric: Metric) -> tuple[Result, str, int | None]:
    tables, name = _tables(pairs, metric), f"the {metric} rate"
    if not tables:
        why = "no cell has a partner on the other side"
        if pairs:
            why = f"no cell has {'audited ' if metric == 'docs' else ''}rounds on both sides"
        elif identical:
            why = "every cell had identical inputs, so any difference is run-to-run noise"
        return "nothing-to-compare", why, None
    decision = exact.decide(tables)
    if decision.is_significant and decision.direction:
        is_worse = decision.direction < 0
        return (
            "regression" if is_worse else "improvement",
            f"{name} {'fell' if is_worse else 'rose'} (p = {decision.p:.3g})",
            None,
        )
    if decision.is_reachable:
        return (
            "no-difference",
            f"{name} did not change significantly (p = {decision.p:.3g}), which does not show it equal",
            None,
        )
    needed = exact.rounds_needed(sum(bool(pair.stages(metric)) for pair in pairs))
    return (
        "too-few-rounds",
        f"no result of so few rounds could be significant; it takes at least {needed} rounds on each side",
        needed,
    )


def compare(base: Side, new: Side, metric: Metric = "docs") -> Comparison:
    is_one_run = base.stored.folder == new.stored.folder
    warnings: list[str] = []
    every_pair = _pairs(base, new, warnings)
    pairs = [pair for pair in every_pair if not pair.is_identical]
    identical = [pair for pair in every_pair if pair.is_identical]
    result, cause, needed = _conclusion(pairs, len(identical), metric)
    docs, first_try = _test(pairs, "docs"), _test(pairs, "first-try")
    if metric == "docs" and first_try.p < exact.ALPHA and (first_try.difference or 0) < 0 and result != "regression":
        warnings.append("The first-try rate fell: the new side is void more often, which the docs rate does not show.")
    if any(cell.agent.startswith("stub:") for pair in every_pair for cell in (pair.base_cell, pair.new_cell)):
        warnings.append("Some of these rounds were run by stubs, which are scripts and not models.")
    base_cards, new_cards = (
        [card for pair in pairs for card in pair.base],
        [card for pair in pairs for card in pair.new],
    )
    base_name, new_name = (
        side.arm if is_one_run and side.arm else ":".join(filter(None, (side.stored.run.id, side.arm)))
        for side in (base, new)
    )
    return Comparison(
        base=base_name,
        new=new_name,
        result=result,
        exit_code=_EXIT_CODES[result],
        cause=cause,
        metric=metric,
        p=(docs if metric == "docs" else first_try).p,
        cells=len(pairs),
        docs=docs,
        first_try=first_try,
        rounds_needed=needed,
        mcnemar=_mcnemar(pairs, metric),
        scenarios=_by_scenario(pairs, metric),
        flipped=_flipped(base_cards, new_cards),
        base_effort=rates.efficiency(base_cards),
        new_effort=rates.efficiency(new_cards),
        noise=Noise(cells=len(identical), test=_test(identical, metric)) if identical else None,
        warnings=tuple(dict.fromkeys(warnings)),
    )


def comparisons_of(stored: StoredRun) -> list[Comparison]:
    """What a run's own reports show: it against the run that it was run against, or each arm against the baseline."""
    if stored.run.against:
        with suppress(GateError):  # that run may have been moved or cleaned away since
            return [compare(Side(runs.load(stored.folder / stored.run.against)), Side(stored))]
    arms = {cell.arm: cell.gate for cell in stored.run.cells}
    ungated = [arm for arm, is_gated in arms.items() if not is_gated]
    base = ungated[0] if len(ungated) == 1 else next(iter(arms), None)
    return [compare(Side(stored, base), Side(stored, arm)) for arm in arms if arm != base and stored.cards]
