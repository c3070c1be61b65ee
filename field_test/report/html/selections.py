"""Sets of attempts that a link can filter the list down to, such as those that failed on one line of the docs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from field_test.records.scorecard import Scorecard


@dataclass(frozen=True)
class Selection:
    """Some attempts, by the numbers that `field-test show` gives them."""

    key: str  # names it in the page's address
    label: str  # completes "Only the attempts ..."
    numbers: tuple[int, ...]
    first_cell: str  # the id of the first one's cell

    @property
    def count(self) -> int:
        return len(self.numbers)


class Selector:
    """Makes the selections of one run."""

    def __init__(self, cards: Sequence[Scorecard]) -> None:
        self._numbers = {card.folder: number for number, card in enumerate(cards, 1)}

    def select(self, key: str, label: str, folders: Iterable[str]) -> Selection:
        """Select the attempts in these folders. There must be one at least."""
        in_order = sorted(set(folders), key=self._numbers.__getitem__)
        first_cell, _, _ = in_order[0].partition("/")
        return Selection(key, label, tuple(self._numbers[folder] for folder in in_order), first_cell)
