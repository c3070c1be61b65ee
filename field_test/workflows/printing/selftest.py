"""A self-test on the terminal."""

from field_test.report import terminal, words
from field_test.report.console import Piece, Printer
from field_test.workflows.selftest import Selftest, StepSource

_TESTED: dict[StepSource, Piece] = {
    "docs": "the gate, and the docs' own steps, which stub:compliant followed",
    "solution": ("the gate and `solution`, but not the docs' own commands. `field-test check` runs those", "yellow"),
    "install": ("the gate, but no step of the docs beyond an install. `field-test check` says what it finds", "yellow"),
}


def print_selftest(out: Printer, tested: Selftest) -> None:
    """Print how each stub came out. Where the build failed before any stub ran, print that verdict instead."""
    if tested.concluded.summary.reason:
        terminal.print_summary(out, tested.concluded)
        return
    stored = tested.concluded.stored
    axes = [axis for axis in words.varying(stored.run.cells) if axis != "agent"]
    _print_table(out, tested, axes)
    _print_surprises(out, tested, axes)
    _print_ending(out, tested)
    for followed in tested.followed:
        out.line(("  tested   ", "dim"), _TESTED[followed])
    out.line(("  results  ", "dim"), words.near(stored.folder))


def _print_table(out: Printer, tested: Selftest, axes: list[str]) -> None:
    rows: list[list[Piece]] = []
    for row in tested.rows:
        mark = ("✓", "green") if row.behaved else ("✗", "red")
        place = [getattr(row.cell, axis) for axis in axes]
        rows.append([mark, row.cell.agent, *place, row.expected, row.actual])
    out.line()
    out.table(["", "stub", *axes, "expected", "actual"], rows)
    for stub, why in tested.not_applicable.items():
        out.line((f"  –  {stub} does not apply {why}", "dim"))


def _print_surprises(out: Printer, tested: Selftest, axes: list[str]) -> None:
    for row in tested.rows:
        if row.behaved:
            continue
        out.line()
        out.line((f"{row.cell.agent}: ", "bold"), row.hint)
        if row.card:
            terminal.print_scorecard(out, words.cell_name(row.cell, axes), row.card)


def _print_ending(out: Printer, tested: Selftest) -> None:
    out.line()
    if tested.never_failed:
        out.line(("No stub made these checks fail, so they are unproven: ", "yellow"), ", ".join(tested.never_failed))
    total = len(tested.rows)
    misbehaved = sum(not row.behaved for row in tested.rows)
    if misbehaved:
        title = f"SELFTEST FAILED (exit {tested.exit_code})"
        out.line((title, "bold red"), f"  {misbehaved} of {total} did not behave as expected")
    else:
        out.line(("SELFTEST PASSED", "bold green"), f"  all {total} behaved as expected. {words.STUBS_ARE_SCRIPTS}")
