"""The passing rounds that show less about the docs than they seem to."""

from dataclasses import dataclass

from field_test.records.stored import StoredRun
from field_test.report.html.selections import Selection, Selector
from field_test.verdict.doc_use import passes_of
from field_test.verdict.rates import headline_cells


@dataclass(frozen=True)
class HollowPasses:
    """The attempts behind the summary's two counts. None where a count is 0."""

    unread: Selection | None
    got_past: Selection | None


def hollow_passes(stored: StoredRun, selector: Selector) -> HollowPasses:
    counted = {cell.id for cell in headline_cells(stored.run.cells) if cell.expect_install and cell.docs}
    each = {card.folder: passes_of([card]) for card in stored.cards if card.cell in counted}

    def select(key: str, label: str, folders: list[str]) -> Selection | None:
        return selector.select(key, label, folders) if folders else None

    unread = [folder for folder, passes in each.items() if passes.never_opened_docs]
    got_past = [folder for folder, passes in each.items() if passes.got_past_failed_command]
    return HollowPasses(
        select("passed-unread", "that passed and never opened the docs", unread),
        select("passed-anyway", "that got past a failed doc command", got_past),
    )
