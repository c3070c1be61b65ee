"""Sets each cell of one side of a comparison beside its partner on the other."""

from collections.abc import Sequence
from dataclasses import dataclass

from field_test.errors import GateError
from field_test.records.run import AXES, PlannedCell
from field_test.records.scorecard import Scorecard
from field_test.records.stored import StoredRun
from field_test.text import plural, suggestion
from field_test.verdict.folder import RunFolder


class Side:
    """A run, or one arm of it."""

    def __init__(self, stored: StoredRun, arm: str | None = None, files: RunFolder | None = None) -> None:
        self.stored = stored
        self.arm = arm
        self.files = files or RunFolder(stored)

    @property
    def cells(self) -> list[PlannedCell]:
        run = self.stored.run
        if self.arm is None:
            return list(run.cells)
        arms = {cell.arm for cell in run.cells}
        if self.arm not in arms:
            raise GateError(f"run {run.id} has no arm '{self.arm}'. {suggestion(self.arm, arms)}")
        return [cell for cell in run.cells if cell.arm == self.arm]

    def builds(self, *sources: str) -> tuple[str, ...]:
        """Name the builds from these sources, each with its version."""
        run = self.stored.run
        builds = [build for first in run.builds if first.source in sources for build in first.each()]
        return tuple(dict.fromkeys(f"{build.name} {build.version}" for build in builds)) or (run.package,)

    def shares_run_with(self, other: "Side") -> bool:
        return self.stored.folder == other.stored.folder


@dataclass(frozen=True)
class Pair:
    """Two cells that are compared, each with its attempts."""

    base_cell: PlannedCell
    new_cell: PlannedCell
    base: Sequence[Scorecard]
    new: Sequence[Scorecard]

    def differs_in(self, input_name: str) -> bool:
        return self.base_cell.inputs.get(input_name) != self.new_cell.inputs.get(input_name)

    @property
    def is_identical(self) -> bool:
        """Whether both cells had the same inputs and model. With an unknown build, compare the docs that arrived."""
        if not has_same_inputs(self.base_cell, self.new_cell):
            return False
        if _known_to_differ(_models(self.base), _models(self.new)):
            return False
        if self.base_cell.inputs.get("build") == "unknown":
            return not _known_to_differ(_doc_hashes(self.base), _doc_hashes(self.new))
        return True


def has_same_inputs(first: PlannedCell, second: PlannedCell) -> bool:
    """Whether both cells have the same inputs, checks apart: an agent never sees those."""
    return {**first.inputs, "checks": ""} == {**second.inputs, "checks": ""}


def pair_up(base: Side, new: Side) -> tuple[list[Pair], list[str]]:
    """Return the pairs, and warnings of whatever was left out or is unfair."""
    base_cells, new_cells = base.cells, new.cells
    axes = _matched_axes(base_cells, new_cells)
    partners = {_key(cell, axes): cell for cell in base_cells}
    base_cards, new_cards = base.stored.by_cell(), new.stored.by_cell()
    pairs = []
    for cell in new_cells:
        partner = partners.get(_key(cell, axes))
        if partner is not None:
            pairs.append(Pair(partner, cell, base_cards[partner.id], new_cards[cell.id]))

    warnings = []
    # Two runs each chose where to extend by their own results alone, which no conditioning makes up for.
    if not base.shares_run_with(new):
        planned = [_without_added_rounds(pair) for pair in pairs]
        if planned != pairs:
            warnings.append("Rounds added by extend_to count only between the arms of one run, and are left out.")
        pairs = planned
    alone = len(new_cells) - len(pairs)
    if not new.stored.run.against:  # such a run leaves out cells on purpose
        alone += len(base_cells) - len(pairs)
    if alone:
        warnings.append(f"Left out for want of a partner on the other side: {plural(alone, 'cell')}.")
    if any(pair.differs_in("checks") for pair in pairs):
        warnings.append("The two sides were judged by different checks. Rescore one for a fair comparison.")
    return pairs, warnings


def _matched_axes(base: Sequence[PlannedCell], new: Sequence[PlannedCell]) -> list[str]:
    """The axes on which partners agree.

    An axis with one value on each side may be the very thing that is compared: two arms, two models. Two tasks
    never are.
    """
    return [axis for axis in AXES if axis == "scenario" or _varies(base, axis) or _varies(new, axis)]


def _varies(cells: Sequence[PlannedCell], axis: str) -> bool:
    return len({getattr(cell, axis) for cell in cells}) > 1


def _key(cell: PlannedCell, axes: Sequence[str]) -> tuple[str, ...]:
    return tuple(getattr(cell, axis) for axis in axes)


def _without_added_rounds(pair: Pair) -> Pair:
    base = [card for card in pair.base if not pair.base_cell.is_added(card.round)]
    new = [card for card in pair.new if not pair.new_cell.is_added(card.round)]
    return Pair(pair.base_cell, pair.new_cell, base, new)


def _models(cards: Sequence[Scorecard]) -> set[str]:
    return {card.model for card in cards if card.model}


def _doc_hashes(cards: Sequence[Scorecard]) -> set[str]:
    return {doc.sha256 for card in cards for doc in card.evidence.docs}


def _known_to_differ(base: set[str], new: set[str]) -> bool:
    if not base or not new:
        return False
    return base != new
