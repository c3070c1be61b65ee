"""Corrections that agents found for themselves: a command that failed, followed by one like it that worked."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from field_test.store import runs
from field_test.store.runs import StoredRun
from field_test.text import words_of
from field_test.trace.actions import Action, actions_of, is_install, purpose
from field_test.trace.shell import Invocation

_MOST_KEYWORDS = 3
_COMMON = re.compile(r".{0,3}|this|that|then|with|from|into|your|please|project|package|follow|following|comes")


@dataclass(frozen=True)
class Correction:
    command: str
    failed: str  # empty where something was only missing
    worked: str  # empty where something was only too much
    attempts: int
    of: int
    keywords: tuple[str, ...]

    @property
    def evidence(self) -> str:
        failed, worked = (
            f"`{text}`" if text else f"leaving out `{self.failed or self.worked}`"
            for text in (self.failed, self.worked)
        )
        return f"in {self.attempts} of {self.of} attempts {failed} failed and {worked} worked"

    @property
    def advice(self) -> str:
        if self.failed and self.worked:
            return f"With `{self.command}`, use `{self.worked}`, not `{self.failed}`."
        return f"`{self.command}` {'needs' if self.worked else 'does not take'} `{self.worked or self.failed}`."


def _change(bad: Invocation, good: Invocation) -> tuple[str, str, str] | None:
    """The command, the part that failed, and the part that worked. Values differ by task, so they teach nothing."""
    name = " ".join(filter(None, (good.program, good.subcommand)))
    if bad.program != good.program:
        is_other_manager = is_install(bad) and is_install(good)
        return (good.program, f"{bad.program} {bad.subcommand}", name) if is_other_manager else None
    if purpose(bad) != purpose(good):
        is_renamed = bad.subcommand and good.subcommand and bad.flags == good.flags
        return (good.program, bad.subcommand or "", good.subcommand or "") if is_renamed else None
    dropped, added = (" ".join(sorted(flags)) for flags in (bad.flags - good.flags, good.flags - bad.flags))
    return (name, dropped, added) if dropped or added else None


def _changes(actions: Sequence[Action]) -> Iterator[tuple[str, str, str]]:
    for index, action in enumerate(actions):
        if action.failed and (bad := action.culprit):
            later = [run for one in actions[index + 1 :] for run in one.worked]
            good = next((run for run in later if purpose(run) == purpose(bad)), None)
            # With no such success, the next command of that program, if the error said that this one does not exist.
            if good is None and bad.subcommand and bad.subcommand in action.error:
                good = next((run for run in later if run.program == bad.program), None)
            if good and (change := _change(bad, good)):
                yield change


def learn(stored: StoredRun) -> tuple[list[Correction], int]:
    """The corrections, the commonest first, and how many attempts had tool calls to learn from."""
    scenarios = {cell.id: cell.scenario for cell in stored.run.cells}
    tasks: dict[str, set[str]] = {}
    counts: Counter[tuple[str, str, str]] = Counter()
    met_in: dict[tuple[str, str, str], set[str]] = defaultdict(set)
    total = 0
    for card in stored.cards:
        if card.trace and not card.infra and (trajectory := runs.read_trajectory(stored.folder / card.folder)):
            total += 1
            scenario, task = scenarios[card.cell], words_of(trajectory.steps[0].message)
            tasks[scenario] = tasks.get(scenario, task) & task  # what every arm's prompt has
            for change in set(_changes(actions_of(trajectory, "/"))):
                counts[change] += 1
                met_in[change].add(scenario)
    ranked = sorted(counts, key=lambda change: (-counts[change], change))
    return [
        Correction(*change, counts[change], total, _keywords(change, met_in[change], tasks)) for change in ranked
    ], total


def _keywords(change: tuple[str, str, str], scenarios: set[str], tasks: Mapping[str, set[str]]) -> tuple[str, ...]:
    """Words that pick out the tasks in which it was needed, the command's own words first."""
    own = words_of(" ".join(change))
    elsewhere = Counter(word for name, task in tasks.items() if name not in scenarios for word in task)
    found: set[str] = set()
    for scenario in sorted(scenarios):
        fit = [word for word in tasks[scenario] if word in own or not _COMMON.fullmatch(word)] or list(tasks[scenario])
        rank = {word: (elsewhere[word], word not in own) for word in fit}
        best = [word for word in fit if rank[word] == min(rank.values())]
        found.update(sorted(best, key=lambda word: (-len(word), word))[:_MOST_KEYWORDS])
    return tuple(sorted(found))
