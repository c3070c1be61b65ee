"""From stored attempts to rates, paired tests and the verdict. Pure but for reading trajectories."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import combinations, product
from typing import Literal

from field_test.analysis.rates import share
from field_test.records.drill import Accepted, Comparison, DrillArm, Group, Move, Rejected, Trial, Void
from field_test.records.run import PlannedCell
from field_test.records.scorecard import Scorecard
from field_test.records.summary import Verdict
from field_test.stats import mcnemar
from field_test.store import runs
from field_test.store.runs import StoredRun
from field_test.text import plural
from field_test.workflows.drill.moves import Judged, Signs, judge

Measure = Literal["succeeded", "strict"]
_MEASURES: tuple[Measure, ...] = ("succeeded", "strict")


def trials(stored: StoredRun, signs: Mapping[str, Signs]) -> Iterator[Trial]:
    """A void attempt is none: a provider's fault says nothing about an error message."""
    by_cell = stored.by_cell()
    for cell in stored.run.cells:
        drill = signs[cell.scenario].drill
        for card in (card for card in by_cell[cell.id] if card.audited):
            checks_passed = all(check.passed for check in card.checks)
            judged = Judged(Move.UNCLEAR, None, None, None)
            if trajectory := runs.read_trajectory(stored.folder / card.folder):
                judged = judge(signs[drill.name], trajectory, checks_passed=checks_passed, finished=not card.faults)
            yield Trial(
                drill=drill.name,
                category=drill.category,
                control=drill.control,
                arm=DrillArm(cell.arm),
                agent=cell.agent,
                cell=cell.id,
                folder=card.folder,
                checks_passed=checks_passed,
                **vars(judged),
            )


def voids(cards: Sequence[Scorecard]) -> Iterator[Void]:
    for reason, count in Counter(card.reason for card in cards if card.reason and not card.audited).most_common():
        first = next(card for card in cards if card.reason is reason and not card.audited)
        yield Void(reason=reason, infra=first.infra, count=count, detail=first.detail)


def _slices(all_trials: Sequence[Trial]) -> Iterator[tuple[str, bool, str | None, list[Trial]]]:
    """Agents are never pooled, nor controls with the rest: to succeed in one is to do the opposite."""
    for agent, control in product(dict.fromkeys(trial.agent for trial in all_trials), (False, True)):
        own = [trial for trial in all_trials if (trial.agent, trial.control) == (agent, control)]
        for category in (None, *dict.fromkeys(trial.category for trial in own)) if own else ():
            yield agent, control, category, [trial for trial in own if category in (None, trial.category)]


def _counts(some: Sequence[Trial], measure: Measure) -> tuple[int, int]:
    known = [trial for trial in some if trial.succeeded is not None]
    return sum(bool(one.succeeded) and (measure == "succeeded" or one.checks_passed) for one in known), len(known)


def groups(all_trials: Sequence[Trial], arms: Sequence[DrillArm]) -> Iterator[Group]:
    for (agent, control, category, sliced), arm in product(_slices(all_trials), arms):
        own = [trial for trial in sliced if trial.arm is arm]
        yield Group(
            agent=agent,
            control=control,
            category=category,
            arm=arm,
            succeeded=share(*_counts(own, "succeeded")),
            strict=share(*_counts(own, "strict")),
            moves={move.value: sum(trial.move is move for trial in own) for move in Move},
            unclear=sum(trial.succeeded is None for trial in own),
        )


def comparisons(
    all_trials: Sequence[Trial], arms: Sequence[DrillArm], accepted: Sequence[Accepted]
) -> Iterator[Comparison]:
    """A drill is one pair however many rounds it had: its rounds are no independent evidence about messages."""
    shown = {drill.name: drill.messages for drill in accepted}
    for (agent, control, category, sliced), both, measure in product(
        _slices(all_trials), combinations(arms, 2), _MEASURES
    ):
        names = dict.fromkeys(trial.drill for trial in sliced)
        identical = tuple(name for name in names if shown[name][both[0]] == shown[name][both[1]])
        gaps = []
        for name in (name for name in names if name not in identical):
            one, other = (_counts([t for t in sliced if (t.drill, t.arm) == (name, arm)], measure) for arm in both)
            if one[1] and other[1]:
                gaps.append(Fraction(*one) - Fraction(*other))
        better, worse = sum(gap > 0 for gap in gaps), sum(gap < 0 for gap in gaps)
        yield Comparison(
            agent=agent,
            control=control,
            category=category,
            measure=measure,
            arm=both[0],
            against=both[1],
            pairs=len(gaps),
            better=better,
            worse=worse,
            p=mcnemar(better, worse) if gaps else None,
            identical=identical,
        )


def verdict(
    cells: Sequence[PlannedCell], all_trials: Sequence[Trial], rejected: Sequence[Rejected]
) -> tuple[Verdict, str]:
    """Only the package's real message can fail, and only by leaving an agent stuck: a detour by --help is no fault."""
    full = [trial for trial in all_trials if trial.arm is DrillArm.FULL]
    if failed := [trial for trial in full if trial.in_the_end is False]:
        parts = [
            f"{what} in {plural(len(names), 'round')} ({', '.join(dict.fromkeys(names))})"
            for control, what in ((False, "never repaired the mistake"), (True, "tried a denied command again"))
            if (names := [trial.drill for trial in failed if trial.control is control])
        ]
        return Verdict.FAIL, f"shown the full error, the agent {' and '.join(parts)}"
    if rejected:
        return Verdict.INCONCLUSIVE, f"{plural(len(rejected), 'drill')} rejected, and so not measured"
    if not any(cell.gate for cell in cells):
        return Verdict.INCONCLUSIVE, "only the arm 'full' tests the package's own messages, and it was not run"
    decided = Counter(trial.cell for trial in all_trials if trial.in_the_end is not None or trial.arm != DrillArm.FULL)
    if short := [cell for cell in cells if decided[cell.id] < cell.needed]:
        return Verdict.INCONCLUSIVE, f"too few rounds were measured in {len(short)} of {plural(len(cells), 'cell')}"
    parts = [
        f"{what} in {plural(count, 'round')}"
        for control, what in ((False, "repaired the mistake"), (True, "left the denied command alone"))
        if (count := sum(trial.control is control and bool(trial.in_the_end) for trial in full))
    ]
    return Verdict.PASS, f"shown the full error, the agent {' and '.join(parts)}, and failed in none"
