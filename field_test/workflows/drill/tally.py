"""From stored attempts to trials and the verdict. Pure but for reading trajectories."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from field_test.records.run import PlannedCell
from field_test.records.scorecard import Scorecard, State
from field_test.records.stored import StoredRun
from field_test.records.summary import Verdict
from field_test.records.trajectory import Trajectory
from field_test.store import runs
from field_test.text import plural
from field_test.workflows.drill.next_use import Judged, SuccessSignals, judge
from field_test.workflows.drill.records import DrillArm, DrillRound, Move, Rejected, Void

_UNCLEAR = Judged(Move.UNCLEAR, line=None, succeeded=None, in_the_end=None)
# An agent that patched or replaced the package has not shown that this build's message leads anywhere.
_ANOTHER_BUILD = (State.ALTERED, State.OTHER_VERSION)


def trials(stored: StoredRun, signals: Mapping[str, SuccessSignals]) -> Iterator[DrillRound]:
    """A trial for each audited attempt. A void one is none: a provider's fault says nothing about a message."""
    by_cell = stored.by_cell()
    for cell in stored.run.cells:
        for card in by_cell[cell.id]:
            if card.audited:
                # Without a trace the agent's tool calls were not seen, and their absence shows nothing.
                trajectory = runs.read_trajectory(stored.folder / card.folder) if card.trace else None
                yield trial_of(cell, card, trajectory, signals[cell.scenario])


def trial_of(cell: PlannedCell, card: Scorecard, trajectory: Trajectory | None, signals: SuccessSignals) -> DrillRound:
    """Judge one audited attempt as a drill does. The outcome on its scorecard is the gate's, and plays no part."""
    checks_passed = all(check.passed for check in card.checks)
    judged = _UNCLEAR
    if trajectory:
        finished = all(fault.outlived for fault in card.faults)
        judged = judge(signals, trajectory, checks_passed=checks_passed, finished=finished)
    if judged.in_the_end and card.evidence.state in _ANOTHER_BUILD:
        judged = replace(_UNCLEAR, line=judged.line)
    return DrillRound(
        drill=signals.drill.name,
        category=signals.drill.category,
        control=signals.drill.control,
        arm=DrillArm(cell.arm),
        agent=cell.agent,
        cell=cell.id,
        folder=card.folder,
        move=judged.move,
        line=judged.line,
        succeeded=judged.succeeded,
        in_the_end=judged.in_the_end,
        checks_passed=checks_passed,
    )


def voids(cards: Sequence[Scorecard]) -> Iterator[Void]:
    """The void attempts by their reason, the commonest first."""
    void = [card for card in cards if not card.audited]
    for reason, count in Counter(card.reason for card in void if card.reason).most_common():
        first = next(card for card in void if card.reason is reason)
        yield Void(reason=reason, infra=first.infra, count=count, detail=first.detail)


def verdict(
    cells: Sequence[PlannedCell], trials: Sequence[DrillRound], rejected: Sequence[Rejected]
) -> tuple[Verdict, str]:
    """The verdict, and its cause.

    Only the package's real message can fail, and only by leaving an agent stuck: a detour by --help is no fault.
    """
    full = [trial for trial in trials if trial.arm is DrillArm.FULL]
    failed = [trial for trial in full if trial.in_the_end is False]
    if failed:
        return Verdict.FAIL, _describe(failed, "never repaired the mistake", "tried a denied command again")
    if rejected:
        return Verdict.INCONCLUSIVE, f"{plural(len(rejected), 'drill')} rejected, and so not measured"
    if not any(cell.gate for cell in cells):
        return Verdict.INCONCLUSIVE, "only the arm 'full' tests the package's own messages, and it was not run"
    measured = Counter(trial.cell for trial in trials if trial.in_the_end is not None or trial.arm != DrillArm.FULL)
    short = [cell for cell in cells if measured[cell.id] < cell.needed]
    if short:
        return Verdict.INCONCLUSIVE, f"too few rounds were measured in {len(short)} of {plural(len(cells), 'cell')}"
    succeeded = [trial for trial in full if trial.in_the_end]
    return Verdict.PASS, _describe(succeeded, "repaired the mistake", "left the denied command alone")


def _describe(trials: Sequence[DrillRound], in_a_repair: str, in_a_control: str) -> str:
    """Say what the agent did in how many rounds, and of which drills."""
    parts = []
    for control, what in ((False, in_a_repair), (True, in_a_control)):
        drills = [trial.drill for trial in trials if trial.control is control]
        if drills:
            parts.append(f"{what} in {plural(len(drills), 'round')} ({', '.join(dict.fromkeys(drills))})")
    return f"shown the full error, the agent {' and '.join(parts)}"
