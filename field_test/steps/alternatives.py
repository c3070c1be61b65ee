"""Docs give one command for each package manager. A reader takes one of them."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from difflib import SequenceMatcher

from field_test.reading.managers import FAMILIES, ManagerUse, name_in, own_manager
from field_test.steps.candidates import Candidate
from field_test.steps.step import Reader
from field_test.text import words_of

_ALIKE = 0.8  # so that a command with a typing mistake is still known for the twin of its neighbours
_NEARBY = 6  # commands on each side, among which such a twin is looked for


def passed_over(candidates: Sequence[Candidate], reader: Reader) -> dict[Candidate, str]:
    """Map each command to skip, such as `yarn add tide` beside `npm i tide`, to the manager that is used instead."""
    managed = [candidate for candidate in candidates if candidate.uses]
    uses = {candidate.uses[0].manager: candidate.uses[0] for candidate in managed}
    ranks = {manager: _rank(use, reader) for manager, use in uses.items()}
    offered: dict[tuple[Hashable, str], set[str]] = defaultdict(set)
    for candidate in managed:
        for group in _groups(candidate):
            offered[group, candidate.form].add(candidate.uses[0].manager)

    losers = {}
    for at, candidate in enumerate(managed):
        forms = {"order", candidate.form}  # a mention in passing stands in for no order
        rivals = {manager for group in _groups(candidate) for form in forms for manager in offered[group, form]}
        nearby = [other for other in managed[max(0, at - _NEARBY) : at + _NEARBY + 1] if other.form in forms]
        rivals |= {other.uses[0].manager for other in nearby if _are_twins(candidate.uses[0], other.uses[0])}
        best = min(rivals, key=ranks.__getitem__)
        if best != candidate.uses[0].manager:
            losers[candidate] = best
    return losers | _their_blocks(candidates, losers)


def _their_blocks(candidates: Sequence[Candidate], losers: dict[Candidate, str]) -> dict[Candidate, str]:
    """Find the other commands, such as a `cd`, of each block that is labelled for a manager not chosen."""
    blocks = defaultdict(list)
    for candidate in candidates:
        if candidate.block:
            blocks[candidate.block.line].append(candidate)
    lost: dict[Candidate, str] = {}
    for commands in blocks.values():
        managed = [command for command in commands if command.uses]
        if managed and all(command in losers and _is_labelled(command) for command in managed):
            lost |= {command: losers[managed[0]] for command in commands if not command.uses}
    return lost


def _rank(use: ManagerUse, reader: Reader) -> tuple[bool, bool, int]:
    """Return a key that sorts the project's own manager first, and then those that this machine has."""
    is_own = use.manager == own_manager(use.family, reader.has_file)
    return not is_own, not reader.has_tool(use.manager), FAMILIES[use.family].index(use.manager)


def _groups(candidate: Candidate) -> list[Hashable]:
    """Name the groups whose commands stand in for one another: those of one gist, and labelled ones of one section."""
    use = candidate.uses[0]
    groups: list[Hashable] = [(use.family, use.installs, _gist(use))]
    if _is_labelled(candidate):
        lines = tuple(heading.line for heading in candidate.headings)
        groups.append((use.family, lines))
        if lines and use.manager in candidate.headings[-1].title.lower():
            groups.append((use.family, lines[:-1], "a heading for each"))
    return groups


def _are_twins(one: ManagerUse, other: ManagerUse) -> bool:
    if (one.family, one.installs) != (other.family, other.installs) or one.manager == other.manager:
        return False
    return SequenceMatcher(None, _gist(one), _gist(other)).ratio() >= _ALIKE


def _is_labelled(candidate: Candidate) -> bool:
    """Whether its tab, its comment or the words above it name its manager."""
    manager = candidate.uses[0].manager
    return not words_of(" ".join(candidate.labels)).isdisjoint((manager, f"{manager}x"))


def _gist(use: ManagerUse) -> str:
    """Return a key for what a manager is asked to do: the packages that it installs, or the subcommand it runs."""
    names = [name_in(word) for word in use.words]
    if use.installs:
        return " ".join(sorted(names))
    return " ".join(names[1:2] or names)
