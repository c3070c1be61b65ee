"""The reason and the outcome of one attempt."""

import pytest

from field_test.records.scorecard import Evidence, Fault, Reason, State
from field_test.verdict import rule
from field_test.verdict.rule import Facts
from tests.support.records import ARRIVED, BROKEN, FAILED, PASSED, SKIPPED, card, faults

REGISTRY = faults(Reason.REGISTRY)
SUBAGENT = [Fault(reason=Reason.PROVIDER, detail="", outlived=True)]
UNINSTALLED = Evidence(arrived="earlier")
ONLY_READ = Evidence(arrived="read", detail="absent")


def seen_whole_then(state):
    return Evidence(arrived="earlier", state=state)


def judged(facts):
    return card(facts).outcome, card(facts).reason


def test_every_reason_has_a_rule():
    assert set(rule.RULES) == set(Reason)


@pytest.mark.parametrize(
    ("facts", "outcome", "reason"),
    [
        (Facts(ARRIVED, faults(Reason.TIMEOUT, Reason.PROVIDER), [FAILED]), "void", "provider"),
        (Facts(ARRIVED, faults(Reason.AGENT_EXIT, Reason.TIMEOUT), [FAILED]), "fail", "timeout"),
        (Facts(ARRIVED, faults(Reason.AGENT_START), [PASSED]), "void", "agent-start"),
        (Facts(UNINSTALLED, faults(Reason.AGENT_EXIT), [FAILED]), "fail", "agent-exit"),
        (Facts(UNINSTALLED, [], [FAILED]), "fail", "removed"),
        (Facts(ONLY_READ, [], [FAILED]), "fail", "removed"),
        (Facts(ONLY_READ, [], [PASSED], must_remain=False), "pass", None),
        (Facts(Evidence(), [], [PASSED]), "void", "not-installed"),
        (Facts(Evidence(), faults(Reason.TIMEOUT)), "void", "timeout"),
        (Facts(Evidence(), [], [PASSED], expect_install=False), "pass", None),
    ],
)
def test_the_reason_where_several_fit(facts, outcome, reason):
    assert judged(facts) == (outcome, reason)


@pytest.mark.parametrize("unjudged", [BROKEN, SKIPPED])
@pytest.mark.parametrize(
    ("evidence", "endings", "check", "expected"),
    [
        (ARRIVED, [], PASSED, ("void", "broken-check")),
        (ARRIVED, [], FAILED, ("fail", "checks")),
        (ARRIVED, [Reason.TIMEOUT], PASSED, ("fail", "timeout")),
        (ARRIVED, [Reason.AGENT_EXIT], PASSED, ("fail", "agent-exit")),
        (UNINSTALLED, [], PASSED, ("fail", "removed")),
        (Evidence(), [], PASSED, ("void", "not-installed")),
    ],
)
def test_a_check_that_judged_nothing_voids_a_pass_and_hides_no_failure(unjudged, evidence, endings, check, expected):
    assert judged(Facts(evidence, faults(*endings), [unjudged, check])) == expected


def test_a_check_that_judged_nothing_is_not_named_as_failed_nor_scored():
    scorecard = card(Facts(ARRIVED, [], [BROKEN, SKIPPED, PASSED, FAILED]))
    assert scorecard.detail == "failed: done"
    assert scorecard.score == 0.5


@pytest.mark.parametrize("recovered", [REGISTRY, SUBAGENT])
def test_a_fault_that_the_agent_got_past_spoils_no_pass(recovered):
    assert judged(Facts(ARRIVED, recovered, [PASSED])) == ("pass", None)


@pytest.mark.parametrize(
    ("facts", "reason"),
    [
        (Facts(ARRIVED, REGISTRY, [FAILED]), "registry"),
        (Facts(ARRIVED, SUBAGENT, [FAILED]), "provider"),
        (Facts(ARRIVED, REGISTRY + faults(Reason.TIMEOUT)), "registry"),
        (Facts(Evidence(), REGISTRY), "registry"),
        (Facts(ONLY_READ, SUBAGENT, [FAILED]), "provider"),
        (Facts(UNINSTALLED, REGISTRY, [FAILED]), "registry"),
        (Facts(UNINSTALLED, SUBAGENT + REGISTRY, [FAILED]), "registry"),
        (Facts(seen_whole_then(State.DECLARED_ONLY), SUBAGENT, [FAILED]), "provider"),
        (Facts(seen_whole_then(State.ALTERED), REGISTRY + faults(Reason.TIMEOUT), [FAILED]), "registry"),
        (Facts(Evidence(), REGISTRY, [FAILED], expect_install=False), "registry"),
    ],
)
def test_a_fault_that_could_have_caused_the_failure_voids_it(facts, reason):
    assert judged(facts) == ("void", reason)


@pytest.mark.parametrize(
    ("facts", "outcome", "reason"),
    [
        (Facts(seen_whole_then(State.ALTERED), REGISTRY, [FAILED]), "fail", "checks"),
        (Facts(seen_whole_then(State.ALTERED), SUBAGENT, [FAILED]), "fail", "checks"),
        (Facts(seen_whole_then(State.EMPTY_DOC), REGISTRY, [FAILED]), "fail", "checks"),
        (Facts(ARRIVED, REGISTRY + SUBAGENT, [FAILED], expect_install=False), "fail", "checks"),
        (Facts(UNINSTALLED, SUBAGENT, [FAILED]), "fail", "removed"),
        (Facts(Evidence(state=State.EMPTY_DOC), REGISTRY), "void", "empty-doc"),
    ],
)
def test_a_fault_that_could_not_have_caused_the_failure_excuses_nothing(facts, outcome, reason):
    assert judged(facts) == (outcome, reason)


def test_an_agent_that_only_read_the_docs_is_not_said_to_have_had_the_package():
    assert card(Facts(ONLY_READ)).detail.startswith("the agent read the docs and did not install the package")
