"""How often `compare` cries wolf, and how often it finds a real difference.

Simulated agents pass each round with a fixed chance. The real schedule decides where `extend_to` adds rounds, and the
real test decides each comparison. Run it with `make power`; docs/comparing.md holds part of its table.
"""

import random
import sys
from typing import NamedTuple

from field_test.records.run import PlannedCell
from field_test.records.scorecard import CheckResult, Evidence, State
from field_test.verdict import rule
from field_test.verdict.schedule import Bounds, Schedule
from field_test.verdict.stats import ALPHA, stratified_exact

SEED = 1
_ARRIVED = Evidence(arrived="on-disk", state=State.INTACT)
_FACTS = {
    passed: rule.Facts(_ARRIVED, checks=[CheckResult(name="c", passed=passed, detail="")]) for passed in (False, True)
}


class Design(NamedTuple):
    """The size of each of two arms."""

    cells: int
    rounds: int
    extend_to: int | None = None


DESIGNS = [Design(1, rounds) for rounds in (3, 6, 10, 20, 30, 40, 60)]
DESIGNS += [Design(1, 3, 6), Design(1, 10, 20), Design(4, 3), Design(4, 3, 6), Design(4, 6), Design(4, 10)]


def plan(design: Design) -> list[PlannedCell]:
    """A scenario for each cell of the design, in the arms "0" and "1"."""
    same = dict.fromkeys(("fixture", "persona", "agent", "source"), "")
    size = {"rounds": design.rounds, "needed": design.rounds, "retries": 0, "extend_to": design.extend_to}
    return [
        PlannedCell(id=f"{scenario}-{arm}", scenario=str(scenario), arm=arm, **same, **size)
        for scenario in range(design.cells)
        for arm in "01"
    ]


def is_significant(chance: random.Random, rates: tuple[float, float], cells: list[PlannedCell]) -> bool:
    """Simulate one run, in which each arm passes at its rate, and compare the arms."""
    schedule = Schedule(cells, (), Bounds())
    strata: dict[tuple[str, bool], tuple[list[bool], list[bool]]] = {}  # by scenario, and whether rounds were added
    while slot := schedule.take(0):
        arm = int(slot.cell.arm)
        passed = chance.random() < rates[arm]
        schedule.finish(rule.scorecard(slot.cell.id, slot.round, slot.attempt, _FACTS[passed]), 0)
        stratum = strata.setdefault((slot.cell.scenario, slot.round > slot.cell.rounds), ([], []))
        stratum[arm].append(passed)
    return stratified_exact([(sum(base), len(base), sum(new), len(new)) for base, new in strata.values()]) < ALPHA


def share(rates: tuple[float, float], design: Design, trials: int) -> float:
    """The share of simulated runs in which the arms differ significantly."""
    chance = random.Random(f"{SEED} {rates} {tuple(design)}")
    cells = plan(design)
    return sum(is_significant(chance, rates, cells) for _ in range(trials)) / trials


def main(trials: int = 2000) -> int:
    """Print the table. Exit 1 if any design has more false alarms than the test promises."""
    print("| Cells | Rounds | `extend_to` | False alarms, both 60% | False alarms, both 90% | Power, 60% against 90% |")
    print("|---|---|---|---|---|---|")
    worst = 0.0
    for design in DESIGNS:
        false_alarms = [share((rate, rate), design, trials) for rate in (0.6, 0.9)]
        power = share((0.6, 0.9), design, trials)
        worst = max(worst, *false_alarms)
        figures = " | ".join(f"{figure:.1%}" for figure in (*false_alarms, power))
        print(f"| {design.cells} | {design.rounds} | {design.extend_to or ''} | {figures} |", flush=True)
    return int(worst > ALPHA)


if __name__ == "__main__":
    sys.exit(main())
