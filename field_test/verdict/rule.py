"""The rule, as pure functions: from what was found in an attempt to its reason, its outcome and its scorecard."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from field_test.records.scorecard import CheckResult, Evidence, Fault, Outcome, Reason, Scorecard, State
from field_test.records.summary import Verdict


@dataclass(frozen=True)
class Rule:
    """How an attempt with one reason is counted, and whether it is retried."""

    outcome: Outcome | None  # None: a failure once the docs have arrived, and void before
    infra: bool = False
    retried: bool = False  # when void
    stops: Literal["agent", "fixture", "scenario"] | None = None  # the cells that share this with the attempt


RULES: Mapping[Reason, Rule] = {
    Reason.CHECKS: Rule(Outcome.FAIL),
    Reason.REMOVED: Rule(Outcome.FAIL),
    Reason.TIMEOUT: Rule(None, retried=True),
    Reason.AGENT_EXIT: Rule(None, retried=True),
    Reason.OVER_BUDGET: Rule(None, retried=True),
    Reason.OVER_LIMIT: Rule(None, retried=True),
    Reason.NOT_INSTALLED: Rule(Outcome.VOID, retried=True),
    Reason.DECLARED_ONLY: Rule(Outcome.VOID, retried=True),
    Reason.EMPTY_DOC: Rule(Outcome.VOID, retried=True),
    Reason.WRONG_BUILD: Rule(Outcome.VOID, retried=True),
    Reason.NOT_FETCHED: Rule(Outcome.VOID, retried=True),
    Reason.NOT_CONNECTED: Rule(Outcome.VOID, retried=True),
    Reason.PROVIDER: Rule(Outcome.VOID, infra=True, retried=True),
    Reason.REGISTRY: Rule(Outcome.VOID, infra=True, retried=True),
    Reason.SITE: Rule(Outcome.VOID, infra=True, retried=True),
    Reason.WORKER_LOST: Rule(Outcome.VOID, infra=True, retried=True),
    Reason.AGENT_START: Rule(Outcome.VOID, infra=True, stops="agent"),
    Reason.AUTH: Rule(Outcome.VOID, infra=True, stops="agent"),
    Reason.DENIED: Rule(Outcome.VOID, infra=True),
    Reason.BLOCKED_HOST: Rule(Outcome.VOID, infra=True),
    Reason.STUB_STUCK: Rule(Outcome.VOID, infra=True),
    Reason.SETUP: Rule(Outcome.VOID, infra=True, stops="fixture"),
    Reason.BROKEN_CHECK: Rule(Outcome.VOID, infra=True, stops="scenario"),
    Reason.INTERRUPTED: Rule(Outcome.VOID, infra=True),
    Reason.DAMAGED: Rule(Outcome.VOID, infra=True),
}
EXIT_CODES = {Verdict.PASS: 0, Verdict.FAIL: 1, Verdict.INCONCLUSIVE: 2}

_GONE = (State.ABSENT, State.DECLARED_ONLY, State.OTHER_VERSION)
_WITH_THE_PACKAGE = ("on-disk", "earlier", "read")  # docs that came another way leave a missing one to `installed`
_EDITED = (State.ALTERED, State.EMPTY_DOC)  # where the build had been seen whole


@dataclass(frozen=True)
class Facts:
    """The evidence, faults and check results by which an attempt is judged."""

    evidence: Evidence
    faults: Sequence[Fault] = ()
    checks: Sequence[CheckResult] = ()
    expect_install: bool = True
    must_remain: bool = True

    @property
    def is_auditable(self) -> bool:
        """Whether the attempt can say anything, infrastructure apart. A control needs no docs for that."""
        return self.evidence.arrived is not None or not self.expect_install


def cause(facts: Facts) -> Fault | None:
    """Choose the one reason that an attempt gets, where several fit. None is a pass."""
    recovered = [fault for fault in facts.faults if _is_recovered(fault)]
    fatal = [fault for fault in facts.faults if not _is_recovered(fault)]
    for fault in fatal:
        if RULES[fault.reason].infra:
            return fault
    own = _own_cause(facts, fatal)
    if own is None:
        return None
    for fault in recovered:
        if _could_have_caused(fault, own.reason, facts):
            return fault
    return own


def _is_recovered(fault: Fault) -> bool:
    """Whether the agent went on after this fault, which then spoils no pass."""
    return fault.outlived or fault.reason is Reason.REGISTRY


def _could_have_caused(fault: Fault, reason: Reason, facts: Facts) -> bool:
    """Whether a fault that the agent went on after may be why the attempt did not pass.

    Such a fault costs time and leaves work undone. It puts nothing on the disk, so it excuses nothing that is there.
    """
    evidence = facts.evidence
    if reason is Reason.EMPTY_DOC:
        return False
    if reason is Reason.CHECKS and not facts.expect_install:
        return evidence.is_left_out  # or else the agent added the package to a control
    if fault.reason is Reason.SETUP:  # a full disk is the exception: it cuts files short
        return True
    if reason is Reason.CHECKS:
        return evidence.state not in _EDITED
    if reason is Reason.REMOVED and evidence.arrived == "earlier" and evidence.state is State.ABSENT:
        # An agent may back out of a setup that it cannot finish. A lost subagent is no ground for that.
        return fault.reason in (Reason.REGISTRY, Reason.SITE, Reason.DENIED, Reason.BLOCKED_HOST)
    return True


def _own_cause(facts: Facts, fatal: Sequence[Fault]) -> Fault | None:
    """The reason that the attempt would get if the infrastructure had been sound.

    A check that judged nothing comes last: whatever it would have said, it could not have saved a failed attempt.
    """
    evidence = facts.evidence
    for fault in fatal:
        if fault.reason in (Reason.TIMEOUT, Reason.OVER_BUDGET, Reason.OVER_LIMIT):
            return fault
    if fatal:
        return fatal[0]
    if not facts.is_auditable:
        return evidence.why_no_docs()
    is_gone = evidence.arrived in _WITH_THE_PACKAGE and evidence.state in _GONE
    if facts.expect_install and facts.must_remain and is_gone:
        return Fault(reason=Reason.REMOVED, detail=_why_gone(evidence))
    failed = [check.name for check in facts.checks if check.failed]
    if failed:
        return Fault(reason=Reason.CHECKS, detail=f"failed: {', '.join(failed)}")
    for check in facts.checks:
        if not check.judged and not check.waived:
            return Fault(reason=check.void_as or Reason.BROKEN_CHECK, detail=f"{check.name}: {check.detail}")
    return None


def _why_gone(evidence: Evidence) -> str:
    if evidence.arrived == "read":
        return f"the agent read the docs and did not install the package: at the end it is {evidence.detail}"
    return f"the docs arrived, but at the end the package is {evidence.detail}"


def outcome_of(fault: Fault | None, auditable: bool) -> Outcome:
    """Judge an attempt by its worst fault. Some faults fail it only if the docs had arrived."""
    if fault is None:
        return Outcome.PASS
    fixed = RULES[fault.reason].outcome
    if fixed is not None:
        return fixed
    return Outcome.FAIL if auditable else Outcome.VOID


def score(checks: Sequence[CheckResult]) -> float:
    """The weighted mean score of the checks that judged the work. Where none has a weight, it is all or nothing."""
    judged = [check for check in checks if check.judged]
    if not judged and not all(check.waived for check in checks):
        return 0.0
    total = sum(check.weight for check in judged)
    if not total:
        return float(all(check.passed for check in judged))
    return sum(check.weight * check.score for check in judged) / total


def scorecard(cell: str, round: int, attempt: int, facts: Facts) -> Scorecard:
    """Judge an attempt. The caller adds what the rule has no use for, such as its time and its cost."""
    fault = cause(facts)
    outcome = outcome_of(fault, facts.is_auditable)
    audited = outcome is not Outcome.VOID
    reason, detail, infra = None, "", False
    if fault is not None:
        reason, detail, infra = fault.reason, fault.detail, RULES[fault.reason].infra
    return Scorecard(
        cell=cell,
        round=round,
        attempt=attempt,
        audited=audited,
        outcome=outcome,
        reason=reason,
        infra=infra,
        detail=detail,
        score=score(facts.checks) if audited else 0.0,
        checks=tuple(facts.checks),
        evidence=facts.evidence,
        faults=tuple(facts.faults),
    )


def judged_again(card: Scorecard, facts: Facts) -> Scorecard:
    """Return a scorecard with the judgement of new facts, and all else as it was."""
    judged = scorecard(card.cell, card.round, card.attempt, facts)
    return card.replace(**{name: getattr(judged, name) for name in judged.model_fields_set})


def void_scorecard(cell: str, round: int, attempt: int, reason: Reason, detail: str) -> Scorecard:
    """The scorecard of an attempt that ended before there was anything to judge."""
    return scorecard(cell, round, attempt, Facts(Evidence(), [Fault(reason=reason, detail=detail)]))


def bars_a_pass(card: Scorecard) -> bool:
    """Whether this attempt keeps its cell from passing, however the other rounds went: it may hide a failure."""
    was_held_back = card.reason in (Reason.DENIED, Reason.BLOCKED_HOST, Reason.STUB_STUCK)
    return was_held_back or is_outcome_lost(card) or bool(doubtful_checks(card))


def is_outcome_lost(card: Scorecard) -> bool:
    """Whether a damaged run no longer says how this attempt ended."""
    return card.damage is not None and card.damage.outcome is None


def doubtful_checks(card: Scorecard) -> list[CheckResult]:
    """The critical checks that failed where an infra fault may be why. They neither fail the gate nor let it pass."""
    return [check for check in card.checks if check.critical and check.failed and check not in card.critical_failures]


def is_retried(card: Scorecard) -> bool:
    """Whether this attempt's round gets another, while the pool of retries lasts."""
    if card.audited or card.reason is None:
        return False
    return RULES[card.reason].retried
