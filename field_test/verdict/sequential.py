"""A cell's attempts, read as Wald's test: where it stands, and why it has stopped."""

from collections.abc import Mapping, Sequence

from field_test.records.pass_rate import Course, CourseRound, PassRate, Stop
from field_test.records.run import PlannedCell
from field_test.records.scorecard import Outcome, Scorecard
from field_test.records.summary import Verdict
from field_test.verdict import rule
from field_test.verdict.wald import Wald

VERDICTS: Mapping[Stop, Verdict] = {
    Stop.PASS_LINE: Verdict.PASS,
    Stop.FAIL_LINE: Verdict.FAIL,
    Stop.CRITICAL: Verdict.FAIL,
    Stop.EVERY_ATTEMPT: Verdict.FAIL,
    Stop.MAX_ROUNDS: Verdict.INCONCLUSIVE,
    Stop.NO_RETRIES: Verdict.INCONCLUSIVE,
    Stop.BARRED: Verdict.INCONCLUSIVE,
    Stop.PARTNER: Verdict.INCONCLUSIVE,
    Stop.UNFINISHED: Verdict.INCONCLUSIVE,
}


class Standing:
    """Where one cell's test stands.

    Rounds are read by their numbers, and none is skipped. Failures often take longer than passes, so a test that
    read whichever had finished would see the passes first.
    """

    def __init__(self, cell: PlannedCell, terms: PassRate, cards: Sequence[Scorecard]) -> None:
        self._cell = cell
        self._terms = terms
        self._cards = cards
        self._test = Wald(terms.good, terms.bad, terms.gated_cells)
        self._results = {card.round: card.outcome is Outcome.PASS for card in cards if card.audited}
        # If even this is a fail, the fail is certain. A pass is only a hope, until no round before it is missing.
        self._best = self._test.ending(self._results, terms.max_rounds, missing_pass=True)
        # The rounds that the verdict rests on. Any beyond them were under way when it fell, and count for nothing.
        self.rounds = range(1, self._best.round + 1)
        self.first_missing = next((round for round in self.rounds if round not in self._results), None)

    @property
    def due(self) -> range:
        """The rounds to launch: first the fewest that can pass, then only those needed whichever way it ends.

        To launch all that a pass would need doubles what bad docs cost, since most of it comes after their fail.
        """
        worst = self._test.ending(self._results, self._terms.max_rounds, missing_pass=False)
        last = min(self._best.round, max(self._cell.rounds, worst.round))
        return range(1, last + 1)

    @property
    def has_failed(self) -> bool:
        return self._best.verdict is Verdict.FAIL or any(map(self._cell.is_failed_outright_by, self._cards))

    @property
    def failing(self) -> tuple[Scorecard, ...]:
        """The attempts that fail the cell: none, unless it fails."""
        outright = tuple(filter(self._cell.is_failed_outright_by, self._cards))
        if outright or self._best.verdict is not Verdict.FAIL:
            return outright
        return tuple(card for card in self._cards if card.outcome is Outcome.FAIL and card.round in self.rounds)

    def course(self) -> Course:
        steps = self._steps()
        stop = self._stop()
        passes = sum(step.passed is True for step in steps)
        failures = sum(step.passed is False for step in steps)
        passes_needed = failures_needed = None
        if VERDICTS[stop] is Verdict.INCONCLUSIVE:
            passes_needed = self._test.passes_needed(passes, failures)
            failures_needed = self._test.failures_needed(passes, failures)
        return Course(
            terms=self._terms,
            pass_line=self._test.pass_line,
            fail_line=self._test.fail_line,
            steps=steps,
            stop=stop,
            passes_needed=passes_needed,
            failures_needed=failures_needed,
        )

    def _steps(self) -> tuple[CourseRound, ...]:
        last = max((round for round in self._results if round in self.rounds), default=0)
        steps = []
        passes = failures = 0
        for round in range(1, last + 1):
            passed = self._results.get(round)
            passes += passed is True
            failures += passed is False
            steps.append(CourseRound(round=round, passed=passed, balance=self._test.balance(passes, failures)))
        return tuple(steps)

    def _stop(self) -> Stop:
        if any(card.critical_failures for card in self._cards):
            return Stop.CRITICAL
        if any(map(self._cell.is_failed_outright_by, self._cards)):
            return Stop.EVERY_ATTEMPT
        if self._best.verdict is Verdict.FAIL:
            return Stop.FAIL_LINE
        if any(map(rule.bars_a_pass, self._cards)):
            return Stop.BARRED
        if self.first_missing is None and self._best.verdict is Verdict.PASS:
            return Stop.PASS_LINE
        if self.first_missing is None:
            return Stop.MAX_ROUNDS
        if not self._cell.gate:
            return Stop.PARTNER
        asked = sum(rule.is_retried(card) for card in self._cards if card.round <= self.first_missing)
        if asked > self._cell.retries_for(len(self.rounds)):
            return Stop.NO_RETRIES
        return Stop.UNFINISHED
