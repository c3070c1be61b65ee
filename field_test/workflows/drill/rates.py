"""The rates of each arm, and the paired tests between arms."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations, product

from field_test.verdict.rates import share
from field_test.verdict.stats import mcnemar
from field_test.workflows.drill.records import Accepted, ArmComparison, DrillArm, DrillRound, Group, Measure, Move

_MEASURES: tuple[Measure, ...] = ("succeeded", "strict")


@dataclass(frozen=True)
class _Pool:
    """Trials that may be counted together. `category` is None for all of them."""

    agent: str
    control: bool
    category: str | None
    trials: Sequence[DrillRound]


def groups(trials: Sequence[DrillRound], arms: Sequence[DrillArm]) -> Iterator[Group]:
    """The rates of each agent in each arm: over all drills, and then by category."""
    for pool, arm in product(_pools(trials), arms):
        in_arm = [trial for trial in pool.trials if trial.arm is arm]
        yield Group(
            agent=pool.agent,
            control=pool.control,
            category=pool.category,
            arm=arm,
            succeeded=share(*_counts(in_arm, "succeeded")),
            strict=share(*_counts(in_arm, "strict")),
            moves={move.value: sum(trial.move is move for trial in in_arm) for move in Move},
            unclear=sum(trial.succeeded is None for trial in in_arm),
        )


def comparisons(
    trials: Sequence[DrillRound], arms: Sequence[DrillArm], accepted: Sequence[Accepted]
) -> Iterator[ArmComparison]:
    """Test each two arms. A drill is one pair however many rounds it had, as those are no independent evidence."""
    shown = {drill.name: drill.messages for drill in accepted}
    for pool, (arm, against), measure in product(_pools(trials), combinations(arms, 2), _MEASURES):
        identical = []
        gaps = []
        for drill in dict.fromkeys(trial.drill for trial in pool.trials):
            if shown[drill][arm] == shown[drill][against]:
                identical.append(drill)
                continue
            rate = _rate(pool, drill, arm, measure)
            other_rate = _rate(pool, drill, against, measure)
            if rate is not None and other_rate is not None:
                gaps.append(rate - other_rate)
        better = sum(gap > 0 for gap in gaps)
        worse = sum(gap < 0 for gap in gaps)
        yield ArmComparison(
            agent=pool.agent,
            control=pool.control,
            category=pool.category,
            measure=measure,
            arm=arm,
            against=against,
            pairs=len(gaps),
            better=better,
            worse=worse,
            p=mcnemar(better, worse) if gaps else None,
            identical=tuple(identical),
        )


def _pools(trials: Sequence[DrillRound]) -> Iterator[_Pool]:
    """Group the rounds by agent, with controls apart: first all of a group, and then each category."""
    agents = dict.fromkeys(trial.agent for trial in trials)
    for agent, control in product(agents, (False, True)):
        own = [trial for trial in trials if (trial.agent, trial.control) == (agent, control)]
        if not own:
            continue
        yield _Pool(agent, control, None, own)
        for category in dict.fromkeys(trial.category for trial in own):
            yield _Pool(agent, control, category, [trial for trial in own if trial.category == category])


def _rate(pool: _Pool, drill: str, arm: DrillArm, measure: Measure) -> Fraction | None:
    """One drill's rate in one arm, if any of its rounds tells."""
    successes, total = _counts([trial for trial in pool.trials if (trial.drill, trial.arm) == (drill, arm)], measure)
    if not total:
        return None
    return Fraction(successes, total)


def _counts(trials: Sequence[DrillRound], measure: Measure) -> tuple[int, int]:
    """The successes, and the rounds that tell. A strict success passes the checks too."""
    telling = [trial for trial in trials if trial.succeeded is not None]
    successes = [trial for trial in telling if trial.succeeded]
    if measure == "strict":
        successes = [trial for trial in successes if trial.checks_passed]
    return len(successes), len(telling)
