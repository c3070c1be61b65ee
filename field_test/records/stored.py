"""A run as it was read from its folder."""

from dataclasses import dataclass
from pathlib import Path

from field_test.errors import GateError
from field_test.records.run import Run
from field_test.records.scorecard import Scorecard


@dataclass(frozen=True)
class StoredRun:
    """A run's run.json and scorecards. Every verdict and report is computed from these alone."""

    folder: Path
    run: Run
    cards: tuple[Scorecard, ...]

    def by_cell(self) -> dict[str, list[Scorecard]]:
        """Group the scorecards by cell id, in order of round and attempt. Every cell has an entry."""
        grouped: dict[str, list[Scorecard]] = {cell.id: [] for cell in self.run.cells}
        for card in sorted(self.cards, key=lambda card: (card.round, card.attempt)):
            grouped[card.cell].append(card)
        return grouped

    def card(self, reference: str) -> Scorecard:
        """Find one scorecard by its number, counting from 1, or by the end of its folder's path."""
        found = []
        for number, card in enumerate(self.cards, 1):
            if reference in (str(number), card.folder, card.folder.partition("/")[2]):
                found.append(card)
        if len(found) == 1:
            return found[0]
        how_many = "several attempts" if found else "no attempt"
        raise GateError(
            f"run {self.run.id} has {how_many} '{reference}'. Give a number from `field-test show {self.run.id}`"
        )
