"""How closely an agent's calls followed those that its scenario expects. Advisory: no verdict rests on these."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from statistics import fmean

from field_test.records.trace import Detection, TraceReport, TraceRules, TraceScores
from field_test.records.trajectory import Trajectory
from field_test.trace.actions import Action, actions_of, is_install, purpose
from field_test.trace.detectors import detect, expected_runs
from field_test.trace.shell import Invocation

WEIGHTS = {"tool_selection": 0.25, "argument_quality": 0.25, "sequence": 0.25, "recovery": 0.15, "efficiency": 0.10}
MODE_PENALTY = 0.1


def analyse(trajectory: Trajectory, rules: TraceRules, project: str) -> TraceReport:
    actions = actions_of(trajectory, project)
    detections, expected = detect(actions, rules), expected_runs(rules)
    return TraceReport(
        detections=tuple(detections), scores=_scores(actions, expected, detections) if expected else None
    )


def _shape(run: Invocation) -> set[str]:
    """Flags and plain arguments. A flag's value, a site's name say, is the agent's to choose."""
    if is_install(run):
        return {
            re.sub(r"(?<=.)(@|==).*", "", word)
            for word in run.arguments
            if word not in ("pip", "install", "i", "add") and word[:1] != "-"
        }
    pairs = zip(("", *run.arguments), run.arguments, strict=False)
    plain = {
        word for before, word in pairs if not word.startswith("-") and (not before.startswith("-") or "=" in before)
    }
    return (plain | run.flags) - {run.subcommand or ""}


def _scores(actions: Sequence[Action], expected: Sequence[Invocation], detections: Sequence[Detection]) -> TraceScores:
    tried = [run for action in actions for run in action.doing]
    wanted = {purpose(run): run for run in reversed(expected)}
    order = list(dict.fromkeys(map(purpose, expected)))
    firsts: dict[tuple[str, str | None], Invocation] = {}
    for run in tried:
        if purpose(run) in wanted:
            firsts.setdefault(purpose(run), run)

    def likeness(one: set[str], other: set[str]) -> float:
        return len(one & other) / len(one | other) if one | other else 1.0

    def is_made_good(index: int, run: Invocation) -> bool:
        later = (one for action in actions[index + 1 :] for one in action.worked)
        return any(one.program == run.program or purpose(one) == purpose(run) for one in later)

    strays = {one.subject for one in detections if one.mode in ("wrong_tool", "hallucinated_tool")}
    failures = [(index, action.culprit) for index, action in enumerate(actions) if action.failed and action.culprit]
    in_order = sum(
        block.size for block in SequenceMatcher(None, order, list(firsts), autojunk=False).get_matching_blocks()
    )
    parts = {
        "tool_selection": len(firsts) / (len(order) + len(strays)),
        "argument_quality": fmean([likeness(_shape(run), _shape(wanted[key])) for key, run in firsts.items()] or [0.0]),
        "sequence": in_order / len(order),
        "recovery": fmean([is_made_good(index, run) for index, run in failures] or [float(bool(firsts))]),
        "efficiency": min(1.0, len(expected) / len(tried)) if firsts else 0.0,
    }
    composite = sum(WEIGHTS[name] * value for name, value in parts.items()) - MODE_PENALTY * len(
        {one.mode for one in detections}
    )
    return TraceScores(**parts, composite=round(max(0.0, composite), 6))
