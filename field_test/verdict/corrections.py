"""Corrections that agents found for themselves: a command that failed, followed by one like it that worked."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from field_test.reading.shell import Invocation
from field_test.records.stored import StoredRun
from field_test.text import words_of
from field_test.trace.actions import Action, actions_of, is_install, purpose, setbacks
from field_test.verdict.folder import RunFolder

_MOST_KEYWORDS = 3
_COMMON = re.compile(r".{0,3}|this|that|then|with|from|into|your|please|project|package|follow|following|comes")


@dataclass(frozen=True)
class Correction:
    """A change to a command, how many attempts made it, and the words of the tasks that needed it."""

    command: str
    failed: str  # empty where something was only missing
    worked: str  # empty where something was only too much
    attempts: int
    of: int
    keywords: tuple[str, ...]

    @property
    def evidence(self) -> str:
        share = f"in {self.attempts} of {self.of} attempts"
        if not self.failed:
            return f"{share} leaving out `{self.worked}` failed and `{self.worked}` worked"
        if not self.worked:
            return f"{share} `{self.failed}` failed and leaving out `{self.failed}` worked"
        return f"{share} `{self.failed}` failed and `{self.worked}` worked"

    @property
    def advice(self) -> str:
        if not self.failed:
            return f"`{self.command}` needs `{self.worked}`."
        if not self.worked:
            return f"`{self.command}` does not take `{self.failed}`."
        return f"With `{self.command}`, use `{self.worked}`, not `{self.failed}`."


class _MendedCommand(NamedTuple):
    command: str
    failed: str
    worked: str


def learn(stored: StoredRun, files: RunFolder | None = None) -> tuple[list[Correction], int]:
    """Return the corrections, the commonest first, and how many attempts had tool calls to learn from."""
    files = files or RunFolder(stored)
    scenarios = {cell.id: cell.scenario for cell in stored.run.cells}
    tasks: dict[str, set[str]] = {}  # by scenario, the words that every arm's prompt has
    counts: Counter[_MendedCommand] = Counter()
    met_in: dict[_MendedCommand, set[str]] = defaultdict(set)
    total = 0
    for card in stored.cards:
        if card.trace is None or card.infra:
            continue
        trajectory = files.trajectory(card)
        if trajectory is None:
            continue
        total += 1
        scenario = scenarios[card.cell]
        prompt = words_of(trajectory.steps[0].message)
        tasks[scenario] = tasks.get(scenario, prompt) & prompt
        for change in set(_changes(actions_of(trajectory, "/"))):
            counts[change] += 1
            met_in[change].add(scenario)
    corrections = []
    for change in sorted(counts, key=lambda change: (-counts[change], change)):
        keywords = _keywords(change, met_in[change], tasks)
        corrections.append(Correction(*change, attempts=counts[change], of=total, keywords=keywords))
    return corrections, total


def _changes(actions: Sequence[Action]) -> Iterator[_MendedCommand]:
    for failed in setbacks(actions):
        bad, good = failed.command, failed.replacement
        if good is None and bad.subcommand and bad.subcommand in failed.action.error:  # there is no such subcommand
            good = next((run for run in failed.worked_later() if run.program == bad.program), None)
        change = _change(bad, good) if good else None
        if change:
            yield change


def _change(bad: Invocation, good: Invocation) -> _MendedCommand | None:
    """Compare a failed command with the one that worked, leaving out values, which differ by task."""
    name = good.program
    if good.subcommand:
        name += f" {good.subcommand}"
    if bad.program != good.program:
        if is_install(bad) and is_install(good):
            return _MendedCommand(good.program, f"{bad.program} {bad.subcommand}", name)
        return None
    if purpose(bad) != purpose(good):
        if bad.subcommand and good.subcommand and bad.flags == good.flags:
            return _MendedCommand(good.program, bad.subcommand, good.subcommand)
        return None
    if bad.flags == good.flags:
        return None
    dropped = " ".join(sorted(bad.flags - good.flags))
    added = " ".join(sorted(good.flags - bad.flags))
    return _MendedCommand(name, dropped, added)


def _keywords(change: _MendedCommand, scenarios: set[str], tasks: Mapping[str, set[str]]) -> tuple[str, ...]:
    """Words that pick out the tasks in which a change was needed: rare elsewhere, and the command's own first."""
    own = words_of(" ".join(change))
    elsewhere: Counter[str] = Counter()
    for scenario, task in tasks.items():
        if scenario not in scenarios:
            elsewhere.update(task)
    keywords: set[str] = set()
    for scenario in scenarios:
        telling = {word for word in tasks[scenario] if word in own or not _COMMON.fullmatch(word)}
        ranks = {word: (elsewhere[word], word not in own) for word in telling or tasks[scenario]}
        best_rank = min(ranks.values(), default=None)
        best = [word for word, rank in ranks.items() if rank == best_rank]
        best.sort(key=lambda word: (-len(word), word))
        keywords.update(best[:_MOST_KEYWORDS])
    return tuple(sorted(keywords))
