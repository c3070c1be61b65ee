"""How often `compare` cries wolf, and how often it finds a real difference.

Simulated agents pass each round with a fixed chance. The real schedule decides where `extend_to` adds rounds, and the
real test decides each comparison. Run it with `make power`; docs/comparing.md holds its table.
"""

import random
import sys

from field_test.analysis.exact import decide
from field_test.gate import rule
from field_test.gate.schedule import Bounds, Schedule
from field_test.records.run import PlannedCell
from field_test.records.scorecard import CheckResult, Evidence, Outcome, State

SEED = 1
DESIGNS = [(1, rounds, None) for rounds in (3, 6, 10, 20, 30, 40, 60)]  # cells, rounds, extend_to
DESIGNS += [(1, 3, 6), (1, 10, 20), (4, 3, None), (4, 3, 6), (4, 6, None), (4, 10, None)]
_FACTS = {
    passed: rule.Facts(
        Evidence(arrived="on-disk", state=State.INTACT), checks=[CheckResult(name="c", passed=passed, detail="")]
    )
    for passed in (False, True)
}


def is_significant(
    chance: random.Random, rates: tuple[float, float], cells: int, rounds: int, extend_to: int | None
) -> bool:
    same = dict.fromkeys(("fixture", "persona", "agent", "source"), "")
    planned = [
        PlannedCell(
            id=f"{cell}-{arm}",
            scenario=str(cell),
            arm=str(arm),
            rounds=rounds,
            needed=rounds,
            retries=0,
            extend_to=extend_to,
            **same,
        )
        for cell in range(cells)
        for arm in (0, 1)
    ]
    schedule = Schedule(planned, (), Bounds())
    strata: dict[tuple[str, bool], list[int]] = {}
    while slot := schedule.take(0):
        arm = int(slot.cell.arm)
        card = rule.scorecard(slot.cell.id, slot.round, slot.attempt, _FACTS[chance.random() < rates[arm]])
        schedule.finish(card, 0)
        counts = strata.setdefault((slot.cell.scenario, slot.round > rounds), [0, 0, 0, 0])
        counts[2 * arm] += card.outcome is Outcome.PASS
        counts[2 * arm + 1] += 1
    return decide([(a, b, c, d) for a, b, c, d in strata.values()]).is_significant


def share(rates: tuple[float, float], design: tuple[int, int, int | None], trials: int) -> float:
    chance = random.Random(f"{SEED} {rates} {design}")
    return sum(is_significant(chance, rates, *design) for _ in range(trials)) / trials


def main(trials: int = 2000) -> int:
    print("| Cells | Rounds | `extend_to` | False alarms, both 60% | False alarms, both 90% | Power, 60% against 90% |")
    print("|---|---|---|---|---|---|")
    worst = 0.0
    for design in DESIGNS:
        found = [share(rates, design, trials) for rates in ((0.6, 0.6), (0.9, 0.9), (0.6, 0.9))]
        worst = max(worst, *found[:2])
        print(f"| {' | '.join([*(str(one or '') for one in design), *(f'{one:.1%}' for one in found)])} |", flush=True)
    return int(worst > 0.05)


if __name__ == "__main__":
    sys.exit(main())
