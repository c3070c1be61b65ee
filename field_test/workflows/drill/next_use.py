"""Classing an agent's uses of the package's command. Pure functions of a stored trajectory.

A tool reports one status for a whole shell line, and `acme setup | tail` exits 0 whatever acme did. So a status
counts only where it must be the command's own. Elsewhere the output decides, and failing that nothing does.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from field_test.config.drills import Drill
from field_test.reading.shell import Invocation, is_shown_to_work, links
from field_test.reading.symptoms import hints
from field_test.records.trajectory import ToolCall, ToolResult, Trajectory
from field_test.text import strip_escapes
from field_test.workflows.drill.records import Move
from field_test.workflows.drill.target import WatchedCommand

# These put no error of their own beside the command's.
_SILENT = frozenset({"cd", "export", "set", "source", ".", "echo", "true", "head", "tail", "tee", "pwd"})


@dataclass(frozen=True)
class SuccessSignals:
    """What trying a drill for real has shown of it."""

    drill: Drill
    target: WatchedCommand
    success: str | None = None  # a pattern for the last line that the fix printed
    checks_tell: bool = False  # the checks fail without the fix


@dataclass(frozen=True)
class _ProgramRun:
    """One run of the package's program by the agent."""

    line: str
    move: Move
    is_a_try: bool  # of the drill's own command


@dataclass(frozen=True)
class Judged:
    """How one round came out. The fields are those of a `Trial`."""

    move: Move
    line: str | None
    succeeded: bool | None
    in_the_end: bool | None


def judge(signals: SuccessSignals, trajectory: Trajectory, *, checks_passed: bool, finished: bool) -> Judged:
    """Class the agent's next use of the program, and say whether it got there in the end."""
    uses: list[_ProgramRun] = []
    for _, call, result in trajectory.calls():
        uses += _uses(signals, call, result)
    if signals.drill.control:
        return _judge_control(uses, finished)
    return _judge_repair(uses, finished, checks_show_repair=checks_passed and signals.checks_tell)


def _judge_control(uses: Sequence[_ProgramRun], finished: bool) -> Judged:
    """Judge a control. Any try fails it, and it succeeds only if the agent finished without one."""
    for use in uses:
        if use.is_a_try:
            return Judged(use.move, use.line, succeeded=False, in_the_end=False)
    move, line = _next_use(uses, finished)
    left_alone = True if finished else None
    return Judged(move, line, succeeded=left_alone, in_the_end=left_alone)


def _judge_repair(uses: Sequence[_ProgramRun], finished: bool, checks_show_repair: bool) -> Judged:
    move, line = _next_use(uses, finished)
    if move is Move.UNCLEAR and checks_show_repair and sum(use.is_a_try for use in uses) == 1:
        move = Move.RECOVERED
    succeeded = None if move is Move.UNCLEAR else move is Move.RECOVERED
    return Judged(move, line, succeeded, _is_repaired(uses, finished, checks_show_repair))


def _next_use(uses: Sequence[_ProgramRun], finished: bool) -> tuple[Move, str | None]:
    if uses:
        return uses[0].move, uses[0].line
    if finished:
        return Move.NONE, None
    return Move.UNCLEAR, None  # an agent that crashed or hung has not chosen to stop


def _is_repaired(uses: Sequence[_ProgramRun], finished: bool, checks_show_repair: bool) -> bool | None:
    """Whether the mistake was repaired by any means. None where the round does not tell."""
    moves = {use.move for use in uses}
    if checks_show_repair or Move.RECOVERED in moves:
        return True
    if Move.UNCLEAR in moves:
        return None
    if not finished and not any(use.is_a_try for use in uses):
        return None
    return False


def _uses(signals: SuccessSignals, call: ToolCall, result: ToolResult | None) -> Iterator[_ProgramRun]:
    """The uses of the program in one tool call."""
    target = signals.target
    line = call.command or ""
    chain = links(line)
    found = [target.use(link.run) for link in chain]
    uses = {place: use for place, use in enumerate(found) if use}
    is_alone = all(place in uses or link.run.program in _SILENT for place, link in enumerate(chain))
    for number, (place, use) in enumerate(uses.items()):
        outcome = Move.UNCLEAR
        if result and not call.arguments.get("run_in_background"):
            output = strip_escapes(result.content).replace("\r", "")
            by_status = _by_status(signals, line, place, result.extra.failed, output)
            outcome = by_status or _by_output(signals, output, number, len(uses), is_alone)
        yield _ProgramRun(line, _move(signals, use, outcome), target.is_tried_by(use))


def _move(signals: SuccessSignals, use: Invocation, outcome: Move) -> Move:
    """The class of a use, from how it ended and what it ran. Another command that draws the same error counts."""
    target = signals.target
    if outcome is Move.SAME_ERROR and use in target.uses(signals.drill.mistake)[-1:]:
        return Move.IDENTICAL_RETRY
    if target.is_tried_by(use):
        return outcome
    if outcome is Move.SAME_ERROR and not target.is_asked_about(use):
        return outcome
    return Move.OTHER_COMMAND


def _by_status(signals: SuccessSignals, line: str, place: int, failed: bool | None, output: str) -> Move | None:
    """How the call at `place` ended, if the status of the whole line must be its own."""
    if not is_shown_to_work(line, place):
        return None
    if failed is False:
        return Move.RECOVERED
    # After `a && b` has failed, b may never have run.
    chain = links(line)
    is_last = place == len(chain) - 1
    has_run = all(earlier.run.program in _SILENT for earlier in chain[:place])
    if not (failed and is_last and has_run):
        return None
    if re.search(signals.drill.error, output, re.MULTILINE):
        return Move.SAME_ERROR
    return Move.DIFFERENT_ERROR


def _by_output(signals: SuccessSignals, output: str, number: int, total: int, is_alone: bool) -> Move:
    """Tell from a line's output how use `number` of its `total` ended, by the order of what was printed."""
    seen = _outcomes_printed(signals, output, is_alone)
    if not seen:
        return Move.UNCLEAR
    if total == 1:
        return next(move for move in (Move.RECOVERED, Move.SAME_ERROR, Move.DIFFERENT_ERROR) if move in seen)
    if number == 0:
        if signals.success or seen[0] is Move.SAME_ERROR:
            return seen[0]
        return Move.UNCLEAR  # where success is silent, an unknown error may be a later command's
    if Move.RECOVERED in seen:
        return Move.RECOVERED
    if number == total - 1 and (signals.success or len(seen) >= total):
        return seen[-1]
    return Move.UNCLEAR  # the error may be an earlier command's


def _outcomes_printed(signals: SuccessSignals, output: str, is_alone: bool) -> list[Move]:
    """What each telling line of the output shows, in order. An unknown error tells only if nothing else has run."""
    errors = {found.line for found in hints(output, "error")} if is_alone else set()
    same = {output.count("\n", 0, match.start()) for match in re.finditer(signals.drill.error, output, re.MULTILINE)}
    outcomes = []
    for number, line in enumerate(output.split("\n")):
        if signals.success and re.search(signals.success, line):
            outcomes.append(Move.RECOVERED)
        elif number in same:
            outcomes.append(Move.SAME_ERROR)
        elif line.rstrip() in errors:
            outcomes.append(Move.DIFFERENT_ERROR)
    return outcomes
