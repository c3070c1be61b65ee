"""How closely an agent's calls followed those that its scenario expects. Advisory: no verdict rests on these."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from statistics import fmean

from field_test.reading.managers import name_in
from field_test.reading.shell import Invocation
from field_test.records.trace import Detection, TraceReport, TraceRules, TraceScores
from field_test.records.trajectory import Trajectory
from field_test.trace.actions import Action, Purpose, actions_of, purpose, setbacks
from field_test.trace.detectors import detect, expected_runs

WEIGHTS = {"tool_selection": 0.25, "argument_quality": 0.25, "sequence": 0.25, "recovery": 0.15, "efficiency": 0.10}
MODE_PENALTY = 0.1


def analyse(trajectory: Trajectory, rules: TraceRules, project: str) -> TraceReport:
    """Detect failure modes, and score the calls if the scenario expects any."""
    actions = actions_of(trajectory, project)
    detections = tuple(detect(actions, rules))
    expected = expected_runs(rules)
    if not expected:
        return TraceReport(detections=detections, scores=None)
    return TraceReport(detections=detections, scores=_scores(actions, expected, detections))


def _scores(actions: Sequence[Action], expected: Sequence[Invocation], detections: Sequence[Detection]) -> TraceScores:
    tried = [run for action in actions for run in action.doing]
    wanted = _first_of_each_purpose(expected)
    matched = _first_of_each_purpose([run for run in tried if purpose(run) in wanted])
    strays = {found.subject for found in detections if found.mode in ("wrong_tool", "hallucinated_tool")}
    parts = {
        "tool_selection": len(matched) / (len(wanted) + len(strays)),
        "argument_quality": _argument_quality(matched, wanted),
        "sequence": _in_order(list(wanted), list(matched)) / len(wanted),
        "recovery": _recovery(actions, did_anything_expected=bool(matched)),
        "efficiency": min(1.0, len(expected) / len(tried)) if matched else 0.0,
    }
    weighted = sum(WEIGHTS[name] * value for name, value in parts.items())
    penalty = MODE_PENALTY * len({found.mode for found in detections})
    return TraceScores(**parts, composite=round(max(0.0, weighted - penalty), 6))


def _first_of_each_purpose(runs: Sequence[Invocation]) -> dict[Purpose, Invocation]:
    firsts: dict[Purpose, Invocation] = {}
    for run in runs:
        firsts.setdefault(purpose(run), run)
    return firsts


def _argument_quality(matched: dict[Purpose, Invocation], wanted: dict[Purpose, Invocation]) -> float:
    """Measure how alike the arguments of each first try and of its expected command are."""
    if not matched:
        return 0.0
    return fmean(_likeness(_shape(run), _shape(wanted[key])) for key, run in matched.items())


def _likeness(left: set[str], right: set[str]) -> float:
    if not left and not right:
        return 1.0
    return len(left & right) / len(left | right)


def _shape(run: Invocation) -> set[str]:
    """Collect a command's flags and plain arguments. A flag's value, a site's name say, is the agent's to choose."""
    if run.use and run.use.installs:
        return set(map(name_in, run.use.words))
    words = set(run.flags)
    previous = ""
    for word in run.arguments:
        is_value = previous.startswith("-") and "=" not in previous
        if not word.startswith("-") and not is_value:
            words.add(word)
        previous = word
    return words - {run.subcommand or ""}


def _in_order(wanted: list[Purpose], done: list[Purpose]) -> int:
    """Count the purposes that came in the expected order."""
    blocks = SequenceMatcher(None, wanted, done, autojunk=False).get_matching_blocks()
    return sum(block.size for block in blocks)


def _recovery(actions: Sequence[Action], *, did_anything_expected: bool) -> float:
    """Measure the share of failed commands that were made good. An agent that did nothing has recovered nothing."""
    recovered = [
        bool(failed.replacement) or any(run.program == failed.command.program for run in failed.worked_later())
        for failed in setbacks(actions)
    ]
    return fmean(recovered) if recovered else float(did_anything_expected)
