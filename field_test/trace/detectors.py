"""Six ways in which an agent's calls go wrong. Each detection points at its steps."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from field_test.reading.managers import program_name
from field_test.reading.shell import Invocation, invocations
from field_test.reading.symptoms import hint, hints
from field_test.records.trace import Detection, Mode, TraceRules
from field_test.trace.actions import Action, Purpose, is_install, only_looks, purpose


class Hit(NamedTuple):
    """What a detector found, and at which steps."""

    subject: str
    detail: str
    steps: tuple[int, ...]


class _TriedCommand(NamedTuple):
    """One command, and the call that it was part of."""

    action: Action
    run: Invocation

    @property
    def failed(self) -> bool:
        return self.action.failed and self.run is self.action.culprit


def expected_runs(rules: TraceRules) -> list[Invocation]:
    """List the commands that a scenario expects, without those that only look."""
    runs: list[Invocation] = []
    for line in rules.expected:
        runs += [run for run in invocations(line) if not only_looks(run)]
    return runs


def _name(run: Invocation) -> str:
    return " ".join(filter(None, (run.program, run.subcommand)))


def _missing(action: Action) -> Invocation | None:
    """Find the command that turned out not to exist. `|| true` hides an exit code, but not the shell's complaint."""
    not_found = {program_name(found.subject) for found in hints(action.output, "missing-program")}
    for run in action.doing:
        if run.program in not_found:
            return run
    culprit = action.culprit
    if not action.failed or culprit is None:
        return None
    is_unpublished = "npx" in culprit.launchers and "E404" in action.error
    if is_unpublished or hint(action.error, "unknown-command", "nothing-to-run"):
        return culprit
    return None


def _later_success(actions: Sequence[Action], index: int, like: Invocation) -> _TriedCommand | None:
    """Find the first command after `index` that had the same purpose, and worked."""
    for action in actions[index + 1 :]:
        for run in action.worked:
            if purpose(run) == purpose(like) and run is not _missing(action):
                return _TriedCommand(action, run)
    return None


def retry_loop(actions: Sequence[Action], rules: TraceRules) -> Iterator[Hit]:
    """Find the same call failing again. Trying again after a change, or with success, is no loop."""
    failures: dict[str, list[int]] = {}
    for action in actions:
        is_repeat = action.failed and action.text in failures
        if action.changes and not is_repeat:
            yield from _loops(failures)
            failures = {}
        if action.failed:
            failures.setdefault(action.text, []).append(action.step)
    yield from _loops(failures)


def _loops(failures: dict[str, list[int]]) -> Iterator[Hit]:
    for text, steps in failures.items():
        if len(steps) > 1:
            yield Hit(text, f"`{text}` failed {len(steps)} times, unchanged", tuple(steps))


def arg_mangling(actions: Sequence[Action], rules: TraceRules) -> Iterator[Hit]:
    """Find a real command that failed for its arguments."""
    for index, action in enumerate(actions):
        if not action.failed or _missing(action):
            continue
        run = action.culprit
        if run is None:
            continue
        was_refused = hint(action.error, "unknown-flag", "bad-argument")
        later = _later_success(actions, index, run)
        if later and later.run.program == run.program and later.run.arguments != run.arguments:
            between = actions[index + 1 : actions.index(later.action)]
            # With nothing changed in between, only the arguments can have made the difference.
            if was_refused or not any(other.changes for other in between):
                yield Hit(_name(run), f"`{run}` failed, and `{later.run}` worked", (action.step, later.action.step))
        elif was_refused:
            yield Hit(_name(run), f"`{run}` was refused for its arguments", (action.step,))


def hallucinated_tool(actions: Sequence[Action], rules: TraceRules) -> Iterator[Hit]:
    """Find a tool or command that does not exist. One that is expected, or works later, only came too early."""
    known = {purpose(run) for run in expected_runs(rules) if not is_install(run)}
    for index, action in enumerate(actions):
        if not action.runs and action.failed and hint(action.output, "unknown-tool"):
            yield Hit(action.tool, f"there is no tool {action.tool}", (action.step,))
            continue
        run = _missing(action)
        if run is None or purpose(run) in known:
            continue
        later = _later_success(actions, index, run)
        if later is None or later.run.program != run.program:
            yield Hit(_name(run), f"there is no `{_name(run)}`", (action.step,))


def wrong_tool(actions: Sequence[Action], rules: TraceRules) -> Iterator[Hit]:
    """Find what the scenario rules out. A rule is a tool's name, a program, or a program with its first arguments."""
    for rule in rules.ruled_out:
        steps = tuple(action.step for action in actions if _breaks(action, rule))
        if steps:
            yield Hit(rule, f"`{rule}` is ruled out here", steps)


def _breaks(action: Action, rule: str) -> bool:
    if action.tool.lower() == rule.lower():
        return True
    return any(_starts_with(run, rule.split()) for run in action.runs)


def _starts_with(run: Invocation, words: list[str]) -> bool:
    """Whether a command begins with these words. `npm install` stands for `npm i` and `npm add` too."""
    if words == [run.program, "install"]:
        return is_install(run)
    if len(words) == 1 and words[0] in run.launchers:
        return True
    return [run.program, *run.arguments][: len(words)] == words


def sequence_violation(actions: Sequence[Action], rules: TraceRules) -> Iterator[Hit]:
    """Find a command that came before one that it needs. Each purpose is told once."""
    order = list(dict.fromkeys(map(purpose, expected_runs(rules))))
    tries = [_TriedCommand(action, run) for action in actions for run in action.doing]
    first_success = _first_successes(tries)
    told = set()
    for position, (action, run) in enumerate(tries):
        if purpose(run) in told:
            continue
        if purpose(run) in order:
            needed = _expected_prerequisite(tries, position, order, first_success)
        else:
            needed = _apparent_prerequisite(tries, position, first_success)
        if needed is None:
            continue
        told.add(purpose(run))
        steps = [action.step]
        if needed in first_success:
            steps.append(tries[first_success[needed]].action.step)
        detail = f"`{_name(run)}` came before `{' '.join(filter(None, needed))}`"
        yield Hit(_name(run), detail, tuple(dict.fromkeys(steps)))


def _first_successes(tries: Sequence[_TriedCommand]) -> dict[Purpose, int]:
    """Map each purpose to the position at which it first worked."""
    positions: dict[Purpose, int] = {}
    for position, (action, run) in enumerate(tries):
        if run in action.worked and run is not _missing(action):
            positions.setdefault(purpose(run), position)
    return positions


def _expected_prerequisite(
    tries: Sequence[_TriedCommand], position: int, order: list[Purpose], first_success: dict[Purpose, int]
) -> Purpose | None:
    """Find what the scenario expects before this command, and had not been done."""
    current = tries[position]
    for earlier in order[: order.index(purpose(current.run))]:
        if earlier not in first_success:
            if current.failed:  # or else it was never needed, as when npx fetches the package
                return earlier
        elif first_success[earlier] > position:
            return earlier
    return None


def _apparent_prerequisite(
    tries: Sequence[_TriedCommand], position: int, first_success: dict[Purpose, int]
) -> Purpose | None:
    """Find the install, or the run of the same program, after which this failed command worked as it was."""
    current = tries[position]
    success = first_success.get(purpose(current.run))
    if not current.failed or success is None or tries[success].run.arguments != current.run.arguments:
        return None
    for action, run in tries[position + 1 : success]:
        if run in action.worked and (is_install(run) or run.program == current.run.program):
            return purpose(run)
    return None


def context_amnesia(actions: Sequence[Action], rules: TraceRules) -> Iterator[Hit]:
    """Find something that was fetched again, with nothing changed in between."""
    held: dict[str, Action] = {}
    for action in actions:
        if action.changes or action.doing:  # even a command that failed may have changed something
            held.clear()
        elif action.fetches and not action.failed:
            earlier = held.get(action.fetches)
            if earlier and not _is_polling(earlier, action):
                detail = f"`{action.fetches}` was fetched again, with nothing changed"
                yield Hit(action.fetches, detail, (earlier.step, action.step))
            held[action.fetches] = action


def _is_polling(earlier: Action, later: Action) -> bool:
    """Whether the same shell line gave a new answer."""
    return bool(later.runs) and earlier.text == later.text and earlier.output != later.output


DETECTORS: dict[Mode, Callable[[Sequence[Action], TraceRules], Iterator[Hit]]] = {
    "retry_loop": retry_loop,
    "arg_mangling": arg_mangling,
    "hallucinated_tool": hallucinated_tool,
    "wrong_tool": wrong_tool,
    "sequence_violation": sequence_violation,
    "context_amnesia": context_amnesia,
}


def detect(actions: Sequence[Action], rules: TraceRules) -> list[Detection]:
    """Run every detector."""
    detections = []
    for mode, detector in DETECTORS.items():
        for hit in detector(actions, rules):
            detections.append(Detection(mode=mode, subject=hit.subject[:200], detail=hit.detail[:600], steps=hit.steps))
    return detections
