"""The rule, as pure functions: from what was found to a reason, and from scorecards to a verdict."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from field_test.records.run import PlannedCell
from field_test.records.scorecard import CheckResult, Evidence, Fault, Outcome, Reason, Scorecard, State
from field_test.records.summary import Verdict


@dataclass(frozen=True)
class Rule:
    outcome: Outcome | None  # None: a failure once the docs have arrived, and void before
    infra: bool = False
    retried: bool = False  # when void
    stops: Literal["agent", "fixture", "scenario"] | None = None  # the cells that share this with the attempt


RULES: Mapping[Reason, Rule] = {
    Reason.CHECKS: Rule(Outcome.FAIL),
    Reason.REMOVED: Rule(Outcome.FAIL),
    Reason.TIMEOUT: Rule(None, retried=True),
    Reason.AGENT_EXIT: Rule(None, retried=True),
    Reason.NOT_INSTALLED: Rule(Outcome.VOID, retried=True),
    Reason.DECLARED_ONLY: Rule(Outcome.VOID, retried=True),
    Reason.EMPTY_DOC: Rule(Outcome.VOID, retried=True),
    Reason.WRONG_BUILD: Rule(Outcome.VOID, retried=True),
    Reason.PROVIDER: Rule(Outcome.VOID, infra=True, retried=True),
    Reason.REGISTRY: Rule(Outcome.VOID, infra=True, retried=True),
    Reason.WORKER_LOST: Rule(Outcome.VOID, infra=True, retried=True),
    Reason.AGENT_START: Rule(Outcome.VOID, infra=True, stops="agent"),
    Reason.AUTH: Rule(Outcome.VOID, infra=True, stops="agent"),
    Reason.SETUP: Rule(Outcome.VOID, infra=True, stops="fixture"),
    Reason.BROKEN_CHECK: Rule(Outcome.VOID, infra=True, stops="scenario"),
    Reason.INTERRUPTED: Rule(Outcome.VOID, infra=True),
}
EXIT_CODES = {Verdict.PASS: 0, Verdict.FAIL: 1, Verdict.INCONCLUSIVE: 2}
FAULTS_IN_A_ROW = 3

WITHOUT_DOCS = {
    State.ABSENT: Reason.NOT_INSTALLED,
    State.DECLARED_ONLY: Reason.DECLARED_ONLY,
    State.EMPTY_DOC: Reason.EMPTY_DOC,
    State.OTHER_VERSION: Reason.WRONG_BUILD,
    State.ALTERED: Reason.WRONG_BUILD,
}
_GONE = (State.ABSENT, State.DECLARED_ONLY, State.OTHER_VERSION)


def arrival(
    at_end: Evidence, seen_earlier: bool, read: bool, other_build_seen: bool
) -> Literal["on-disk", "earlier", "read"] | None:
    """How the docs arrived, if they did. Lines that were read may be a wrong build's, so they yield to one."""
    if at_end.state is State.INTACT:
        return "on-disk"
    if seen_earlier:
        return "earlier"
    is_wrong = other_build_seen or WITHOUT_DOCS[at_end.state] is Reason.WRONG_BUILD
    return "read" if read and not is_wrong else None


@dataclass(frozen=True)
class Facts:
    evidence: Evidence
    faults: Sequence[Fault] = ()
    checks: Sequence[CheckResult] = ()
    expect_install: bool = True
    must_remain: bool = True

    @property
    def counts(self) -> bool:
        """Whether the attempt can say anything, infrastructure apart."""
        return self.evidence.arrived is not None or not self.expect_install


def cause(facts: Facts) -> Fault | None:
    """The one reason that an attempt gets, where several fit. None is a pass."""
    hiccups = [fault for fault in facts.faults if fault.outlived or fault.reason is Reason.REGISTRY]
    endings = [fault for fault in facts.faults if fault not in hiccups]
    if infra := [fault for fault in endings if RULES[fault.reason].infra]:
        return infra[0]
    own = _own_cause(facts, endings)
    return own and next(iter(hiccups), own)  # a hiccup that the agent got past spoils nothing


def _own_cause(facts: Facts, endings: Sequence[Fault]) -> Fault | None:
    evidence = facts.evidence
    failed = [check for check in facts.checks if not (check.passed or check.broken or check.skipped)]
    broken = [check for check in facts.checks if check.broken]
    if facts.counts and broken and not failed:
        return Fault(reason=Reason.BROKEN_CHECK, detail=f"{broken[0].name}: {broken[0].detail}")
    if endings:
        return min(endings, key=lambda fault: fault.reason is not Reason.TIMEOUT)
    if not facts.counts:
        return Fault(reason=WITHOUT_DOCS[evidence.state], detail=evidence.detail)
    if facts.expect_install and facts.must_remain and evidence.state in _GONE:
        return Fault(reason=Reason.REMOVED, detail=f"the docs arrived, but at the end the package is {evidence.detail}")
    if not all(check.passed for check in facts.checks):
        return Fault(reason=Reason.CHECKS, detail=f"failed: {', '.join(check.name for check in failed)}")
    return None


def score(checks: Sequence[CheckResult]) -> float:
    if total := sum(check.weight for check in checks):
        return sum(check.weight * check.score for check in checks) / total
    return float(all(check.passed for check in checks))


def scorecard(cell: str, round: int, attempt: int, facts: Facts) -> Scorecard:
    why = cause(facts)
    outcome = RULES[why.reason].outcome or (Outcome.FAIL if facts.counts else Outcome.VOID) if why else Outcome.PASS
    return Scorecard(
        cell=cell,
        round=round,
        attempt=attempt,
        audited=outcome is not Outcome.VOID,
        outcome=outcome,
        reason=why.reason if why else None,
        infra=why is not None and RULES[why.reason].infra,
        detail=why.detail if why else "",
        score=0.0 if outcome is Outcome.VOID else score(facts.checks),
        checks=tuple(facts.checks),
        evidence=facts.evidence,
        faults=tuple(facts.faults),
    )


def faulted(cell: str, round: int, attempt: int, reason: Reason, detail: str) -> Scorecard:
    """The scorecard of an attempt that ended before there was anything to judge."""
    return scorecard(cell, round, attempt, Facts(Evidence(), [Fault(reason=reason, detail=detail)]))


def is_retried(card: Scorecard) -> bool:
    return not card.audited and card.reason is not None and RULES[card.reason].retried


def cell_verdict(cell: PlannedCell, cards: Sequence[Scorecard]) -> Verdict:
    """One audited failure fails the cell; too few audited rounds decide nothing."""
    if any(cell.is_failed_by(card) for card in cards):
        return Verdict.FAIL
    # Rounds added by `extend_to` can fail a cell, but never make up for a planned round that was void.
    passed_rounds = {card.round for card in cards if card.outcome is Outcome.PASS and card.round <= cell.rounds}
    return Verdict.PASS if len(passed_rounds) >= max(1, cell.needed) else Verdict.INCONCLUSIVE


def run_verdict(
    cells: Sequence[tuple[PlannedCell, Verdict]], build_at_fault: bool, is_partial: bool = False
) -> Verdict:
    gated = [(cell, verdict) for cell, verdict in cells if cell.gate]
    if build_at_fault or any(verdict is Verdict.FAIL for _, verdict in gated):
        return Verdict.FAIL
    tests_the_docs = not is_partial and any(cell.expect_install for cell, _ in gated)
    return (
        Verdict.PASS
        if tests_the_docs and all(verdict is Verdict.PASS for _, verdict in gated)
        else Verdict.INCONCLUSIVE
    )
