"""What `field-test show` prints."""

from collections.abc import Sequence
from pathlib import Path

from field_test.records.scorecard import Scorecard
from field_test.records.summary import Summary
from field_test.report import attempts, words
from field_test.report.console import STYLES, Piece, Printer
from field_test.report.terminal import print_scorecard
from field_test.store.runs import StoredRun
from field_test.text import clip

_ROOM = 20_000


def print_runs(out: Printer, results: Path, found: Sequence[tuple[StoredRun, Summary]]) -> None:
    if not found:
        out.line(f"{words.near(results)} holds no runs.")
        return
    rows: list[list[Piece]] = [
        [
            stored.run.id,
            (summary.verdict.upper(), STYLES[summary.verdict]),
            *(f"{rate.passed}/{rate.total}" for rate in (summary.rates.docs, summary.rates.first_try)),
            str(summary.counts.void),
            words.builds(stored.run) + words.origin(stored.run),
            clip(", ".join(dict.fromkeys(cell.agent for cell in stored.run.cells)), 50),
        ]
        for stored, summary in found
    ]
    out.table(["run", "verdict", "docs", "first try", "void", "build", "agents"], rows, indent="")


def print_attempts(out: Printer, stored: StoredRun, summary: Summary) -> None:
    axes = words.varying(stored.run.cells)
    names = {cell.id: words.cell_name(cell, axes) for cell in stored.run.cells}
    out.line((f"run {stored.run.id}", "bold"), f"{words.origin(stored.run)}: {words.builds(stored.run)}")
    rows: list[list[Piece]] = [
        [
            str(number),
            names[card.cell],
            f"{card.round}.{card.attempt}",
            (words.outcome(card), STYLES[card.outcome]),
            words.checks_passed(card) if card.audited else "",
            card.docs_read,
            words.seconds(card.seconds),
        ]
        for number, card in enumerate(stored.cards, 1)
    ]
    if rows:
        out.table(["#", "cell", "round.attempt", "outcome", "checks", "docs", "time"], rows)
        out.line()
        out.table(
            ["cell", *(name.lower() for name in words.FIGURES)],
            [[names[cell.id], *words.figures(cell)] for cell in summary.cells],
        )


def print_attempt(out: Printer, stored: StoredRun, card: Scorecard) -> None:
    cell = next(cell for cell in stored.run.cells if cell.id == card.cell)
    view = attempts.view(stored.folder / card.folder, card, _ROOM)
    print_scorecard(out, words.cell_name(cell, words.varying(stored.run.cells)), card, in_full=True)
    out.line(("\nEvidence", "bold"))
    for name, text in view.facts.items():
        out.line((f"  {name:14}", "dim"), text)
    if calls := [moment for moment in view.timeline if moment.is_call]:
        out.line(("\nCommands and tools", "bold"))
    for call in calls:
        out.detail(
            [(f"  {call.step:3} ", "dim"), ("✗ ", "red") if call.failed else "  ", (f"{call.who} ", "dim")],
            call.text,
            "        ",
        )
        out.quoted(call.output if call.failed else "", "        ")
    requests = "\n".join(f"{one.method} {one.path} → {one.status} {one.body}" for one in view.requests)
    for title, text in (
        ("The agent's words", view.words),
        ("API requests", requests),
        ("Changes", view.patch),
        ("stderr", view.errors),
    ):
        if text:
            out.line((f"\n{title}", "bold"))
            out.quoted(text, "  ")
    out.line((f"\n{words.near(stored.folder / card.folder)}", "dim"))
