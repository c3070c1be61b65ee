"""How the docs reached the agents, counted over a run."""

from collections import defaultdict
from dataclasses import dataclass

from field_test.records.stored import StoredRun
from field_test.report import terms
from field_test.report.html.selections import Selection, Selector


@dataclass(frozen=True)
class Arrival:
    """The attempts whose docs arrived in one way."""

    how: str
    attempts: Selection


def arrivals(stored: StoredRun, selector: Selector) -> list[Arrival]:
    """Count the attempts that were meant to get the docs, the commonest way first. Each subject is counted apart."""
    expecting = {cell.id for cell in stored.run.cells if cell.expect_install}
    folders = defaultdict(list)
    for card in stored.cards:
        if card.cell not in expecting or card.infra:
            continue
        for subject, part in card.evidence.parts.items():
            folders[f"{subject}: {terms.arrival(part)}"].append(card.folder)
        if not card.evidence.parts:
            folders[terms.arrival(card.evidence)].append(card.folder)
    found = []
    for number, (how, attempts) in enumerate(folders.items(), 1):
        found.append(Arrival(how, selector.select(f"arrival-{number}", f"with docs “{how}”", attempts)))
    return sorted(found, key=lambda arrival: -arrival.attempts.count)
