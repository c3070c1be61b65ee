"""What the docs add: each arm that has them, against each that has none."""

from collections.abc import Iterator, Sequence
from itertools import product

from field_test.records.run import PlannedCell
from field_test.records.scorecard import Outcome, Reason, Scorecard
from field_test.records.summary import DocsEffect
from field_test.verdict import rates, stats
from field_test.verdict.stopping import CardsByCell


def effects(cells: Sequence[PlannedCell], by_cell: CardsByCell) -> tuple[DocsEffect, ...]:
    """Compare the gated arms with each arm without docs. A control has no use for docs, and is left out."""
    tasks = [cell for cell in cells if cell.expect_install]
    arms = dict.fromkeys(cell.arm for cell in rates.headline_cells(tasks) if cell.docs)
    baselines = dict.fromkeys(cell.arm for cell in tasks if not cell.docs)
    return tuple(_effect(arm, baseline, tasks, by_cell) for arm, baseline in product(arms, baselines))


def warnings(found: Sequence[DocsEffect]) -> Iterator[str]:
    for effect in found:
        if effect.baseline_does_as_well:
            yield (
                f"the baseline '{effect.baseline}' does as well without the docs as '{effect.arm}' does with them, so "
                "this gate proves little about them. Check something that only the docs can tell an agent"
            )


def _effect(arm: str, baseline: str, cells: Sequence[PlannedCell], by_cell: CardsByCell) -> DocsEffect:
    partners = {cell.arm_group: cell for cell in cells if cell.arm == baseline}
    pairs = [(partners[cell.arm_group], cell) for cell in cells if cell.arm == arm and cell.arm_group in partners]
    every_table = [_table(by_cell[without.id], by_cell[cell.id]) for without, cell in pairs]
    tables = stats.with_both_sides(every_table)
    totals = [sum(table[column] for table in tables or every_table) for column in range(4)]
    effect = DocsEffect(
        arm=arm,
        baseline=baseline,
        without_docs=rates.share(totals[0], totals[1]),
        with_docs=rates.share(totals[2], totals[3]),
        stopped_early=any(cell.pass_rate is not None for _, cell in pairs),
    )
    if not tables:
        return effect
    added, low, high = stats.difference(tables)
    does_as_well = added < 1e-9 and effect.without_docs.passed > 0
    return effect.replace(added=added, low=low, high=high, baseline_does_as_well=does_as_well)


def _table(without_docs: Sequence[Scorecard], with_docs: Sequence[Scorecard]) -> stats.Table:
    """Count the audited rounds of both sides by the same checks: not by those that the baseline is spared."""
    spared = {check.name for card in without_docs for check in card.checks if check.waived}
    base = [_did_the_work(card, spared) for card in rates.audited(without_docs)]
    new = [_did_the_work(card, spared) for card in rates.audited(with_docs)]
    return sum(base), len(base), sum(new), len(new)


def _did_the_work(card: Scorecard, spared: set[str]) -> bool:
    if card.reason is Reason.CHECKS:
        return all(check.passed or check.name in spared for check in card.checks)
    return card.outcome is Outcome.PASS
