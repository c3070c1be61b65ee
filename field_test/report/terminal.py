"""Scorecards and the summary, for a person at a terminal or reading a CI log."""

from field_test.records.comparison import Comparison
from field_test.records.scorecard import CheckResult, Reason, Scorecard
from field_test.report import answer, comparison, tables, words
from field_test.report.blocks import ReportTable, Section
from field_test.report.console import STYLES, Printer
from field_test.text import clip
from field_test.verdict.assessment import Assessment

UNCONFIRMED = "unconfirmed"  # a failure that waits on its agent's calibration
_MOST_FINDINGS = 4
_MOST_LINES = 4  # of a finding's detail
_MOST_ROWS = 30


def print_scorecard(out: Printer, name: str, card: Scorecard, *, in_full: bool = False, aside: str = "") -> None:
    """Print an attempt's outcome. Only `in_full` lists the checks that passed, or the faults of one set aside."""
    checks = f"{words.checks_passed(card)} checks  " if card.audited else ""
    where = f"round {card.round}, attempt {card.attempt}, {words.seconds(card.seconds)}"
    style = "dim" if aside else STYLES[card.outcome]
    out.line((words.outcome(card, aside), style), f"  {checks}{name}  ", (where, "dim"))
    if aside not in ("", UNCONFIRMED) and card.audited and not in_full:
        return
    if card.reason not in (None, Reason.CHECKS):
        out.detail(["    "], card.detail)
    if card.evidence.installer_error:
        out.line("    the installer said:")
        out.quoted(card.evidence.installer_error)
    for check in words.telling_checks(card):
        if in_full or not (check.passed or check.waived):
            _print_check(out, check)
    if card.ended_processes:
        out.line((f"    had to end: {clip(', '.join(card.ended_processes), 200)}", "dim"))
    blocked = [asked.host for asked in card.hosts or () if not asked.allowed]
    if blocked:
        out.line((f"    blocked hosts: {clip(', '.join(blocked), 200)}", "dim"))
    for note in card.notes:
        out.line((f"    {note}", "dim"))


def _print_check(out: Printer, check: CheckResult) -> None:
    if not check.passed:
        mark = ("    ✗ ", "red") if check.failed else ("    – ", "yellow")
        out.detail([mark, f"{check.name}{check.mark}: "], check.detail, "      ")
    elif check.name in ("installed", "loaded", "used"):  # the detail says which version and where, or how
        out.line(("    ✓ ", "green"), check.name, (f": {check.detail}", "dim"))
    else:
        out.line(("    ✓ ", "green"), check.name)


def print_summary(out: Printer, assessed: Assessment) -> None:
    """Print the end of a run. The verdict and what to do come last, where the eye lands."""
    stored, summary = assessed.stored, assessed.summary
    for table in tables.of_cells(assessed):
        print_table(out, table, _MOST_ROWS)
    for compared in assessed.comparisons:
        _print_sides(out, compared)
    print_section(out, tables.findings(assessed.diagnosis, _MOST_FINDINGS), _MOST_LINES)
    out.verdict(words.verdict(summary), summary.verdict, summary.cause)
    for note in answer.notes(assessed):
        out.note(note.label, note.text, "bold" if note.line else "")
    out.note("results", words.near(stored.folder) + words.origin(stored.run))


def print_comparison(out: Printer, compared: Comparison) -> None:
    _print_sides(out, compared)
    result, tone = comparison.RESULTS[compared.result]
    out.verdict(f"{result.upper()} (exit {compared.exit_code})", tone, compared.cause)


def _print_sides(out: Printer, compared: Comparison) -> None:
    out.line((f"\n{compared.new} against {compared.base}", "bold"))
    print_section(out, comparison.changes(compared))
    for table in comparison.tables(compared):
        print_table(out, table)
    for warning in compared.warnings:
        out.line((f"  {warning}", "dim"))


def print_section(out: Printer, section: Section, most_lines: int | None = None) -> None:
    if section.entries:
        out.line((f"\n{section.title}", "bold"))
    for entry in section.entries:
        if entry.text:
            out.detail(["  • "], f"{entry.text} ({entry.remark})" if entry.remark else entry.text)
        for line, checks in entry.lines.items():
            out.line(f"    {line.place}{checks}: ", (line.text, "bold"))
        lines = entry.body.split("\n")
        out.quoted("\n".join([*lines[:most_lines], "…"]) if most_lines and lines[most_lines:] else entry.body)
        for quote in entry.quotes:
            out.line(("    the agent said: ", "dim"), f"“{quote}”")
    if section.entries and section.note:
        out.line((f"  {section.note}", "dim"))


def print_table(out: Printer, table: ReportTable, most_rows: int | None = None) -> None:
    if not table.rows:
        return
    shown = table.rows[:most_rows]
    out.line((f"\n{table.title}".rstrip("\n"), "bold"))
    out.table(table.header, [[(text, STYLES.get(table.tones.get(text, ""), "")) for text in row] for row in shown])
    if len(shown) < len(table.rows):
        out.line((f"  and {len(table.rows) - len(shown)} more, in report.html", "dim"))
