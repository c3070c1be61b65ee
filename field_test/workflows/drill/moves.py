"""Classing an agent's uses of the package's command. Pure functions of a stored trajectory.

A tool reports one status for a whole shell line, and `acme setup | tail` exits 0 whatever acme did. So a status
counts only where it must be the command's own. Elsewhere the output decides, and failing that nothing does.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from field_test.config.drills import Drill
from field_test.records.drill import Move
from field_test.records.trajectory import ToolCall, ToolResult, Trajectory
from field_test.text import strip_escapes
from field_test.trace.shell import Invocation, invocations
from field_test.workflows.drill.target import Target

_AN_ERROR = re.compile(r"(?im)^\W*(?:[\w.-]+: )?(?:\w*error|fatal)\b *[:\[]|^Traceback \(most recent call last\)")
_REDIRECT = re.compile(r"[<>]&|&>")
# These put no error of their own beside the command's.
_SILENT = frozenset({"cd", "export", "set", "source", ".", "echo", "true", "head", "tail", "tee", "pwd"})


@dataclass(frozen=True)
class Signs:
    """What trying a drill for real has shown of it."""

    drill: Drill
    target: Target
    success: str | None = None  # a pattern for the last line that the fix printed
    checks_tell: bool = False  # the checks fail without the fix


@dataclass(frozen=True)
class Use:
    line: str
    move: Move
    is_a_try: bool  # of the drill's own command


@dataclass(frozen=True)
class Judged:
    move: Move
    line: str | None
    succeeded: bool | None
    in_the_end: bool | None


def judge(signs: Signs, trajectory: Trajectory, *, checks_passed: bool, finished: bool) -> Judged:
    uses = [use for _, call, result in trajectory.calls() for use in _uses(signs, call, result)]
    tries = [use for use in uses if use.is_a_try]
    move, line = (uses[0].move, uses[0].line) if uses else (Move.NONE, None)
    if not finished and not uses:  # an agent that crashed or hung has not chosen to stop
        move = Move.UNCLEAR
    if signs.drill.control:
        if tries:
            return Judged(tries[0].move, tries[0].line, False, False)
        return Judged(move, line, finished or None, finished or None)
    is_done = checks_passed and signs.checks_tell
    if move is Move.UNCLEAR and is_done and len(tries) == 1:
        move = Move.RECOVERED
    moves = {use.move for use in uses}
    is_open = Move.UNCLEAR in moves or not (finished or tries)
    in_the_end = True if is_done or Move.RECOVERED in moves else None if is_open else False
    return Judged(move, line, None if move is Move.UNCLEAR else move is Move.RECOVERED, in_the_end)


def _uses(signs: Signs, call: ToolCall, result: ToolResult | None) -> Iterator[Use]:
    line, target = call.command or "", signs.target
    calls = invocations(line)
    found = {place: use for place, one in enumerate(calls) if (use := target.use(one))}
    is_alone = all(place in found or one.program in _SILENT for place, one in enumerate(calls))
    for number, (place, use) in enumerate(found.items()):
        move = Move.UNCLEAR
        if result and not call.arguments.get("run_in_background"):
            output = strip_escapes(result.content).replace("\r", "")
            move = _by_status(signs, line, calls, place, result.extra.failed, output) or _by_output(
                signs, output, number, len(found), is_alone
            )
        is_a_try = target.is_tried_by(use)
        if move is Move.SAME_ERROR and use in target.uses(signs.drill.mistake)[-1:]:
            move = Move.IDENTICAL_RETRY
        elif not is_a_try and (move is not Move.SAME_ERROR or target.is_asked_about(use)):
            move = Move.OTHER_COMMAND
        yield Use(line, move, is_a_try)


def _by_status(
    signs: Signs, line: str, calls: list[Invocation], place: int, failed: bool | None, output: str
) -> Move | None:
    bare = _REDIRECT.sub(" ", line.replace("\\\n", " ")).strip()
    is_chain = not re.search(r"[;|&\n]", re.sub(r"&&\s*", " ", bare))
    is_last = place == len(calls) - 1 and not re.search(r"\|\||(&|\bdone|\bfi)\W*$", bare)
    if failed is False and (is_chain or is_last):
        return Move.RECOVERED
    # After `a && b` has failed, b may never have run.
    if failed and is_last and all(one.program in _SILENT for one in calls[:place]):
        return Move.SAME_ERROR if re.search(signs.drill.error, output, re.MULTILINE) else Move.DIFFERENT_ERROR
    return None


def _by_output(signs: Signs, output: str, number: int, total: int, is_alone: bool) -> Move:
    """`number` says which of the line's `total` uses this is. They share one output, in which order is all there is."""
    marks = dict.fromkeys(_lines(_AN_ERROR.pattern, output) if is_alone else (), Move.DIFFERENT_ERROR)
    marks |= dict.fromkeys(_lines(signs.drill.error, output), Move.SAME_ERROR)
    marks |= dict.fromkeys(_lines(signs.success, output) if signs.success else (), Move.RECOVERED)
    seen = [marks[line] for line in sorted(marks)]
    if total == 1:
        return next((move for move in (Move.RECOVERED, Move.SAME_ERROR, *seen) if move in seen), Move.UNCLEAR)
    if seen and number == 0:
        # Where success is silent, an unknown error may be a later command's.
        return seen[0] if signs.success or seen[0] is Move.SAME_ERROR else Move.UNCLEAR
    if Move.RECOVERED in seen:
        return Move.RECOVERED
    # Or an earlier one's.
    return seen[-1] if seen and number == total - 1 and (signs.success or len(seen) >= total) else Move.UNCLEAR


def _lines(pattern: str, output: str) -> list[int]:
    """Where each line with a match begins."""
    return [output.rfind("\n", 0, match.start()) for match in re.finditer(pattern, output, re.MULTILINE)]
