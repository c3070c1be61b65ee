"""A run as it goes: each attempt's scorecard, and each cell's way toward its verdict."""

import time

from rich.console import Group
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from field_test.records.events import Progress
from field_test.records.run import PlannedCell
from field_test.records.scorecard import Outcome, Scorecard
from field_test.records.secret import Secrets
from field_test.records.stored import StoredRun
from field_test.report import course_words, words
from field_test.report.console import Piece, Printer
from field_test.report.terminal import UNCONFIRMED, print_scorecard
from field_test.sandbox.limiting import not_enforced
from field_test.store.redaction import Redactor
from field_test.text import plural
from field_test.verdict import stopping

_MANY_ROUNDS = 100  # beyond this, a log gets no line for each launch
_FRAME = 0.09  # seconds between two drawings
_MOST_LIVE = 8


class TerminalProgress(Progress):
    """Live on a terminal, plain lines elsewhere. It draws only when called: the gate keeps no threads."""

    def __init__(self, out: Printer, err: Printer, *, scorecards: bool, steps: bool) -> None:
        self._out = out
        self._err = err
        self._scorecards = scorecards
        self._steps = steps
        self._live: Live | None = None
        self._running: dict[tuple[str, int], tuple[str, float]] = {}  # by cell and round: a label, and since when
        self._spinner = Spinner("dots")
        self._axes: list[str] = []
        self._planned = 0
        self._cards: dict[str, list[Scorecard]] = {}
        self._able: set[str] = set()  # the agents that have passed a task
        self._audited = 0
        self._drawn = 0.0

    def guard(self, secrets: Secrets) -> None:
        self._out.redactor = self._err.redactor = Redactor(secrets)

    def step(self, message: str) -> None:
        if self._steps:
            self._err.line((message, "dim"))

    def still_running(self, command: str, seconds: float) -> None:
        self._err.line((f"still running after {seconds:.0f} s: {command}", "dim"))

    def begin(self, stored: StoredRun) -> None:
        run = stored.run
        self._axes = words.varying(run.cells)
        self._planned = sum(cell.rounds for cell in run.cells)
        self._audited = sum(card.audited for card in stored.cards)
        self._cards = stored.by_cell()
        for warning in run.warnings:
            self._err.line(("warning: ", "yellow"), warning)
        size = f"{plural(len(run.cells), 'cell')}, {plural(self._planned, 'round')}"
        if any(cell.pass_rate for cell in run.cells):
            size += " if all pass"
        self.step(f"run {run.id}: {words.builds(run)}; {size}; {words.sandbox(run)}{not_enforced(run.isolation)}")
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
        if self._live is None and self._scorecards and self._planned <= _MANY_ROUNDS:
            self.step(f"started {label}")

    def tick(self) -> None:
        now = time.monotonic()
        if self._live is None or now - self._drawn < _FRAME:
            return
        self._drawn = now
        rounds = max(self._planned, self._audited + len(self._running))  # `pass_rate` and `extend_to` add some
        self._spinner.update(text=f"{self._audited}/{rounds} rounds audited{'' if self._running else ', backing off'}")
        lines = []
        for label, since in list(self._running.values())[:_MOST_LIVE]:
            lines.append(self._live_line(f"  {label}  ", (f"{now - since:.0f} s", "dim")))
        self._live.update(Group(self._spinner, *lines), refresh=True)

    def finished(self, cell: PlannedCell, card: Scorecard) -> None:
        del self._running[cell.id, card.round]
        self._audited += card.audited
        if cell.expect_install and card.outcome is Outcome.PASS:
            self._able.add(cell.agent)
        self._cards[cell.id].append(card)
        if self._scorecards:
            if self._live:  # out of the way of what goes to the other stream
                self._live.update("", refresh=True)
            print_scorecard(self._out, words.cell_name(cell, self._axes), card, aside=self._aside(cell, card))
            course = stopping.rule_for(cell).decide(cell, self._cards[cell.id]).course if cell.pass_rate else None
            if course and cell.gate and card.audited:
                self._out.line((f"    {course_words.standing(course)}", "dim"))

    def stopped(self, stored: StoredRun) -> None:
        self.end()
        self._err.line(f"The run was cut short, so it has no verdict. Kept: {plural(len(stored.cards), 'attempt')}.")
        self._err.line(f"To go on: field-test run --resume {words.near(stored.folder)}")

    def end(self) -> None:
        self._cards = {}  # the summary reads them all again, and a large run should not hold them twice
        if self._live:
            self._live.stop()
            self._live = None

    def _aside(self, cell: PlannedCell, card: Scorecard) -> str:
        """Label an attempt whose failure is not the docs', or that a calibration may yet set aside."""
        if not cell.gate:
            return "baseline"
        if cell.calibrate and card.outcome is Outcome.FAIL and cell.agent not in self._able:
            return UNCONFIRMED
        return ""

    def _live_line(self, *pieces: Piece) -> Text:
        line = self._err.text(*pieces)
        line.truncate(self._err.console.width - 1, overflow="ellipsis")
        return line
