"""Six ways in which an agent's calls go wrong. Each detection points at its steps."""

import re
from collections.abc import Callable, Iterator, Sequence

from field_test.records.trace import Detection, Mode, TraceRules
from field_test.trace.actions import Action, is_install, only_looks, purpose
from field_test.trace.shell import Invocation, invocations

Hit = tuple[str, str, tuple[int, ...]]  # subject, detail, steps

_BAD_ARGUMENT = re.compile(
    r"(unknown|unrecognized|unexpected|invalid|no such|bad|missing( required)?) (option|flag|argument|value)"
    r"|arguments are required|requires an? (argument|value)|expected one argument",
    re.IGNORECASE,
)
_NO_SUBCOMMAND = re.compile(
    r"(unknown|unrecognized|invalid|no such) (sub)?command|argument (\{|\w)\S*: invalid choice|is not a \S+ command"
    r"|missing script|could not determine executable|command \S+ not found|No module named \w+$",
    re.IGNORECASE | re.MULTILINE,
)
_NO_TOOL = re.compile(r"no such tool|tool \S+ not found|unavailable tool|unknown tool", re.IGNORECASE)


def expected_runs(rules: TraceRules) -> list[Invocation]:
    return [run for line in rules.expected for run in invocations(line) if not only_looks(run)]


def _name(run: Invocation) -> str:
    return " ".join(filter(None, (run.program, run.subcommand)))


def _missing(action: Action) -> Invocation | None:
    """The command that turned out not to exist. `|| true` hides an exit code, but not the shell's complaint."""
    for run in action.doing:
        if re.search(rf"[\s/]{re.escape(run.program)}: (command )?not found", action.output):
            return run
    culprit = action.culprit if action.failed else None
    is_unpublished = culprit is not None and "npx" in culprit.launchers and "E404" in action.error
    return culprit if is_unpublished or _NO_SUBCOMMAND.search(action.error) else None


def _later_success(actions: Sequence[Action], index: int, like: Invocation) -> tuple[Action, Invocation] | None:
    found = ((later, run) for later in actions[index + 1 :] for run in later.worked if run is not _missing(later))
    return next(((later, run) for later, run in found if purpose(run) == purpose(like)), None)


def retry_loop(actions: Sequence[Action], rules: TraceRules) -> Iterator[Hit]:
    """Trying again after a change, or with success, is no loop."""
    failures: dict[str, list[int]] = {}
    for action in (*actions, None):
        if action and action.failed and (action.text in failures or not action.changes):
            failures.setdefault(action.text, []).append(action.step)
        elif action is None or action.changes:
            for text, steps in failures.items():
                if len(steps) > 1:
                    yield text, f"`{text}` failed {len(steps)} times, unchanged", tuple(steps)
            failures = {action.text: [action.step]} if action and action.failed else {}


def arg_mangling(actions: Sequence[Action], rules: TraceRules) -> Iterator[Hit]:
    for index, action in enumerate(actions):
        if not action.failed or not (run := action.culprit) or _missing(action):
            continue
        later = _later_success(actions, index, run)
        # With nothing changed in between, only the arguments can have made the difference.
        if later and later[1].arguments != run.arguments and later[1].program == run.program:
            between = actions[index + 1 : actions.index(later[0])]
            if _BAD_ARGUMENT.search(action.error) or not any(one.changes for one in between):
                yield _name(run), f"`{run}` failed, and `{later[1]}` worked", (action.step, later[0].step)
        elif _BAD_ARGUMENT.search(action.error):
            yield _name(run), f"`{run}` was refused for its arguments", (action.step,)


def hallucinated_tool(actions: Sequence[Action], rules: TraceRules) -> Iterator[Hit]:
    """A command that is expected, or that works later, exists: it only came too early."""
    known = {purpose(run) for run in expected_runs(rules) if not is_install(run)}
    for index, action in enumerate(actions):
        if not action.runs and action.failed and _NO_TOOL.search(action.output):
            yield action.tool, f"there is no tool {action.tool}", (action.step,)
        elif (run := _missing(action)) and purpose(run) not in known:
            later = _later_success(actions, index, run)
            if later is None or later[1].program != run.program:
                yield _name(run), f"there is no `{_name(run)}`", (action.step,)


def wrong_tool(actions: Sequence[Action], rules: TraceRules) -> Iterator[Hit]:
    """A rule is a tool's name, a program, or a program with its first arguments."""
    for rule in rules.ruled_out:
        words = rule.split()

        def breaks(run: Invocation, words: list[str] = words) -> bool:
            if words[1:] == ["install"] and run.program == words[0]:
                return is_install(run)
            return [run.program, *run.arguments][: len(words)] == words or (
                len(words) == 1 and words[0] in run.launchers
            )

        if steps := [one.step for one in actions if one.tool.lower() == rule.lower() or any(map(breaks, one.runs))]:
            yield rule, f"`{rule}` is ruled out here", tuple(steps)


def sequence_violation(actions: Sequence[Action], rules: TraceRules) -> Iterator[Hit]:
    order = list(dict.fromkeys(map(purpose, expected_runs(rules))))
    tried = [(action, run) for action in actions for run in action.doing]
    done: dict[tuple[str, str | None], int] = {}  # where in `tried` each purpose first worked
    for position, (action, run) in enumerate(tried):
        if run in action.worked and run is not _missing(action):
            done.setdefault(purpose(run), position)
    told = set()
    for position, (action, run) in enumerate(tried):
        if purpose(run) in told:
            continue
        has_failed = action.failed and run is action.culprit
        if purpose(run) in order:
            # A prerequisite that was never needed, as when npx fetches the package, is none.
            early = [
                one
                for one in order[: order.index(purpose(run))]
                if done.get(one, len(tried) if has_failed else 0) > position
            ]
        elif has_failed and purpose(run) in done and tried[done[purpose(run)]][1].arguments == run.arguments:
            between = tried[position + 1 : done[purpose(run)]]
            early = [
                purpose(one)
                for by, one in between
                if one in by.worked and (is_install(one) or one.program == run.program)
            ]
        else:
            continue
        if early:
            told.add(purpose(run))
            steps = (action.step, tried[done[early[0]]][0].step) if early[0] in done else (action.step,)
            yield (
                _name(run),
                f"`{_name(run)}` came before `{' '.join(filter(None, early[0]))}`",
                tuple(dict.fromkeys(steps)),
            )


def context_amnesia(actions: Sequence[Action], rules: TraceRules) -> Iterator[Hit]:
    held: dict[str, Action] = {}
    for action in actions:
        if action.changes or action.doing:  # even a command that failed may have changed something
            held.clear()
        elif action.fetches and not action.failed:
            earlier = held.get(action.fetches)
            if earlier and (earlier.text != action.text or earlier.output == action.output or not action.runs):
                yield (
                    action.fetches,
                    f"`{action.fetches}` was fetched again, with nothing changed",
                    (earlier.step, action.step),
                )
            held[action.fetches] = action


DETECTORS: dict[Mode, Callable[[Sequence[Action], TraceRules], Iterator[Hit]]] = {
    "retry_loop": retry_loop,
    "arg_mangling": arg_mangling,
    "hallucinated_tool": hallucinated_tool,
    "wrong_tool": wrong_tool,
    "sequence_violation": sequence_violation,
    "context_amnesia": context_amnesia,
}


def detect(actions: Sequence[Action], rules: TraceRules) -> list[Detection]:
    return [
        Detection(mode=mode, subject=subject[:200], detail=detail[:600], steps=steps)
        for mode, detector in DETECTORS.items()
        for subject, detail, steps in detector(actions, rules)
    ]
