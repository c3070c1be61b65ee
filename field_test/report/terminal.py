"""Scorecards, progress and the summary, for a person at a terminal or reading a CI log."""

import time

from rich.console import Group
from rich.live import Live
from rich.spinner import Spinner

from field_test.analysis.assessment import Assessment
from field_test.records.finding import Diagnosis
from field_test.records.run import PlannedCell
from field_test.records.scorecard import Reason, Scorecard
from field_test.records.summary import Verdict
from field_test.report import words
from field_test.report.comparison import print_comparison
from field_test.report.console import STYLES, Printer
from field_test.report.progress import Progress
from field_test.store.redaction import Redactor
from field_test.store.runs import StoredRun
from field_test.text import clip, plural

_FEW_ROUNDS = 6  # up to here, the checks that passed are listed too
_MOST_LIVE = 8
_MOST_FINDINGS = 4


def print_scorecard(out: Printer, name: str, card: Scorecard, *, in_full: bool) -> None:
    checks = f"{words.checks_passed(card)} checks  " if card.audited else ""
    where = f"round {card.round}, attempt {card.attempt}"
    out.line(
        (words.outcome(card), STYLES[card.outcome]),
        f"  {checks}{name}  ",
        (f"{where}, {words.seconds(card.seconds)}", "dim"),
    )
    if card.reason not in (None, Reason.CHECKS):
        out.detail(["    "], card.detail)
    if card.evidence.installer_error:
        out.line("    the installer said:")
        out.quoted(card.evidence.installer_error)
    for check in card.checks if card.audited else ():
        if not check.passed:
            out.detail([("    ✗ ", "red"), f"{check.name}: "], check.detail, "      ")
        elif in_full:
            out.line(("    ✓ ", "green"), check.name, (f": {check.detail}" if check.name == "installed" else "", "dim"))
    if card.ended_processes:
        out.line((f"    had to end: {clip(', '.join(card.ended_processes), 200)}", "dim"))
    if blocked := [one.host for one in card.hosts or () if not one.allowed]:
        out.line((f"    blocked hosts: {clip(', '.join(blocked), 200)}", "dim"))
    for note in card.notes:
        out.line((f"    {note}", "dim"))


def print_summary(out: Printer, assessed: Assessment) -> None:
    stored, summary = assessed.stored, assessed.summary
    out.line()
    if assessed.diagnosis.findings:
        _print_findings(out, assessed.diagnosis)
    if len(summary.cells) > 1 and stored.cards:
        for title, agents, rows in words.grids(summary.cells):
            if title:
                out.line((title, "bold"))
            entries = [
                [
                    persona,
                    *((words.grid_entry(row[one]), STYLES[row[one].verdict]) if one in row else "" for one in agents),
                ]
                for persona, row in rows.items()
            ]
            out.table(["persona", *agents], entries)
            out.line()
    for compared in assessed.comparisons:
        print_comparison(out, compared, with_exit_code=False)
        out.line()
    out.detail(
        [(f"{summary.verdict.upper()} (exit {summary.exit_code})", STYLES[summary.verdict]), "  "], summary.cause
    )
    if summary.verdict is Verdict.INCONCLUSIVE:
        out.line("  ", (words.NOT_A_PASS, "bold"))
    for advice in summary.advice:
        out.line(("  try        ", "dim"), advice)
    if stored.cards:
        for arm in summary.arms:
            label = f"  arm {arm.name}{'' if arm.gate else ' (baseline)'}" if len(summary.arms) > 1 else ""
            out.line(("  docs       ", "dim"), words.rate(arm.rates.docs), (label, "dim"))
            out.line(("  first try  ", "dim"), words.rate(arm.rates.first_try), (label, "dim"))
        cost = "" if summary.cost_usd is None else f"; ${summary.cost_usd:.2f} reported"
        out.line(("  rounds     ", "dim"), f"{words.conclusive(summary)}; {words.counts(summary.counts)}{cost}")
    for hint in summary.hints:
        out.detail([("  hint       ", "dim")], words.hint_use(hint))
    for warning in summary.warnings:
        out.detail([("  warning    ", "yellow")], warning)
    if words.has_stubs(summary.cells) and stored.cards:
        out.line(("  note       ", "dim"), words.STUBS_ARE_SCRIPTS)
    out.line(("  results    ", "dim"), words.near(stored.folder), (words.origin(stored.run), "dim"))


def _print_findings(out: Printer, diagnosis: Diagnosis) -> None:
    out.line(("What to fix  ", "bold"), words.placements(diagnosis))
    for finding in diagnosis.findings[:_MOST_FINDINGS]:
        out.detail(["  • "], f"{finding.title} ({words.share(finding, diagnosis)})")
        if line := finding.doc_line:
            out.line(f"    {line.path}:{line.line}: ", (line.text, "bold"))
        out.quoted(finding.detail)
        for quote in finding.quotes[:2]:
            out.line(("    the agent said: ", "dim"), f"“{quote}”")
    if len(diagnosis.findings) > _MOST_FINDINGS:
        out.line((f"  and {len(diagnosis.findings) - _MOST_FINDINGS} more, in report.html", "dim"))
    out.line()


class TerminalProgress(Progress):
    """Live on a terminal, plain lines elsewhere. It draws only when called: the gate keeps no threads."""

    def __init__(self, out: Printer, err: Printer, *, scorecards: bool, steps: bool) -> None:
        self._out, self._err, self._scorecards, self._steps = out, err, scorecards, steps
        self._live: Live | None = None
        self._running: dict[tuple[str, int], tuple[str, float]] = {}
        self._spinner = Spinner("dots")
        self._axes: list[str] = []
        self._rounds = self._audited = 0
        self._drawn = 0.0

    def guard(self, redactor: Redactor) -> None:
        self._out.redactor = self._err.redactor = redactor

    def step(self, message: str) -> None:
        if self._steps:
            self._err.line((message, "dim"))

    def begin(self, stored: StoredRun) -> None:
        run = stored.run
        self._axes, self._rounds = words.varying(run.cells), sum(cell.rounds for cell in run.cells)
        self._audited = sum(card.audited for card in stored.cards)
        for warning in run.warnings:
            self._err.line(("warning: ", "yellow"), warning)
        size = f"{plural(len(run.cells), 'cell')}, {plural(self._rounds, 'round')}"
        self.step(f"run {run.id}: {words.builds(run)}; {size}; sandbox {run.isolation}")
        if self._err.console.is_terminal and not self._err.console.is_dumb_terminal:
            self._live = Live(
                console=self._err.console,
                auto_refresh=False,
                transient=True,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            self._live.start()

    def launched(self, cell: PlannedCell, round: int, attempt: int) -> None:
        label = f"{words.cell_name(cell, self._axes)}  round {round}, attempt {attempt}"
        self._running[cell.id, round] = label, time.monotonic()
        if self._live is None and self._scorecards and self._rounds <= 100:
            self.step(f"started {label}")

    def tick(self) -> None:
        now = time.monotonic()
        if self._live is None or now - self._drawn < 0.09:
            return
        self._drawn = now
        self._spinner.update(
            text=f"{self._audited}/{self._rounds} rounds audited" + ("" if self._running else ", backing off")
        )
        lines = [
            self._err.text(f"  {label}  ", (f"{now - since:.0f} s", "dim")) for label, since in self._running.values()
        ]
        for line in lines:
            line.truncate(self._err.console.width - 1, overflow="ellipsis")
        self._live.update(Group(self._spinner, *lines[:_MOST_LIVE]), refresh=True)

    def finished(self, cell: PlannedCell, card: Scorecard) -> None:
        del self._running[cell.id, card.round]
        self._audited += card.audited
        if self._scorecards:
            if self._live:  # out of the way of what goes to the other stream
                self._live.update("", refresh=True)
            print_scorecard(self._out, words.cell_name(cell, self._axes), card, in_full=self._rounds <= _FEW_ROUNDS)

    def stopped(self, stored: StoredRun) -> None:
        self.end()
        self._err.line(f"The run was cut short, so it has no verdict. Kept: {plural(len(stored.cards), 'attempt')}.")
        self._err.line(f"To go on: field-test run --resume {words.near(stored.folder)}")

    def end(self) -> None:
        if self._live:
            self._live.stop()
            self._live = None
