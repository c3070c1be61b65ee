"""Whole runs of random attempts, through the real rule, schedule, summary and JUnit. The seeds are fixed."""

from dataclasses import replace
from xml.etree import ElementTree

from hypothesis import given, settings
from hypothesis import strategies as st

from field_test.records.run import BuildFinding
from field_test.records.scorecard import WITHOUT_DOCS, Evidence, Fault, Outcome, Reason, State
from field_test.report import junit
from field_test.verdict import rule
from field_test.verdict.schedule import Bounds
from field_test.verdict.summary import summarise
from tests.support.records import (
    ARRIVED,
    BROKEN,
    FAIL,
    FAILED,
    PASS,
    PASSED,
    REFUSAL,
    SKIPPED,
    arm,
    cell,
    faults,
    play,
    stored_run,
)

# Hypothesis draws the seed alone: its own draws cost ten times what the code under test does.
seeded = settings(derandomize=True, max_examples=40, deadline=None, database=None)
randoms = st.randoms(use_true_random=True)

RECOVERED = [*faults(Reason.REGISTRY), Fault(reason=Reason.PROVIDER, detail="", outlived=True)]
INFRA = [reason for reason, entry in rule.RULES.items() if entry.infra]
FAULTS = [*RECOVERED, *faults(Reason.TIMEOUT, Reason.AGENT_EXIT, *INFRA)]
EDITED = rule.Facts(Evidence(arrived="earlier", state=State.ALTERED), checks=[FAILED])


def troubled(chance, evidence):
    checks = chance.choices([PASSED, FAILED, BROKEN, SKIPPED], k=chance.randint(0, 3))
    return rule.Facts(evidence, chance.choices(FAULTS, k=chance.randint(0, 2)), checks)


def without_docs(chance):
    return troubled(chance, Evidence(state=chance.choice(list(WITHOUT_DOCS))))


def anything(chance):
    """Mostly passes, so that a good share of the runs would be green."""
    return chance.choices([PASS, REFUSAL, without_docs(chance), troubled(chance, ARRIVED)], [14, 3, 2, 1])[0]


def some_cells(chance):
    """A gated arm, perhaps beside another, with any of the settings that bend the rule."""
    rounds = chance.randint(1, 3)
    shared = {
        "needed": chance.randint(1, rounds),
        "retries": chance.randint(0, 2 * rounds),
        "extend_to": chance.choice([None, rounds + 2]),
        "every_attempt": chance.random() < 0.2,
    }
    cells = [arm("a", rounds, **shared), arm("b", rounds, gate=chance.random() < 0.5, source="other", **shared)]
    return cells[: chance.randint(1, 2)]


def lives(chance, cells, facts_of):
    """The scorecards so far at the end of each of three lives of a run, which is stopped and resumed at random."""
    cards = []
    for stop_after in (chance.randint(0, 4), chance.randint(0, 4), None):
        bounds = Bounds(max_attempts=chance.choice([None, None, 4]), fail_fast=chance.random() < 0.2)
        cards = play(cells, facts_of, bounds, cards, chance.randint(1, 4), chance.randrange, stop_after)
        yield cards


@settings(seeded, max_examples=120)
@given(randoms)
def test_no_sequence_of_faults_and_resumes_turns_an_audited_failure_into_exit_0(chance):
    failure = chance.choice(
        [
            replace(FAIL, checks=[BROKEN, SKIPPED, FAILED]),
            replace(EDITED, faults=RECOVERED),
            rule.Facts(ARRIVED, faults(Reason.TIMEOUT), [BROKEN]),
            rule.Facts(ARRIVED, faults(Reason.AGENT_EXIT), [BROKEN]),
            rule.Facts(Evidence(arrived="earlier"), checks=[BROKEN]),
        ]
    )
    cells, failed = some_cells(chance), []

    def facts_of(slot):
        if slot.cell.gate and not failed and chance.random() < 0.5:
            failed.append(slot)
            return failure
        return anything(chance)

    for cards in lives(chance, cells, facts_of):
        if failed:
            assert summarise(stored_run(cells, cards)).exit_code == 1


@settings(seeded, max_examples=120)
@given(randoms)
def test_junit_is_red_exactly_when_the_gate_is(chance):
    cells = some_cells(chance)
    if chance.random() < 0.1:
        cells = [planned.replace(expect_install=False) for planned in cells]
    run = chance.choice(
        [
            *[{}] * 6,
            {"shard": (1, 2)},
            {"partial": "shard 2 of 2 is missing"},
            {"findings": [BuildFinding(reason="uninstallable", detail="", source=".")]},
            {"findings": [BuildFinding(reason="uninstallable", detail="", source="other")]},
        ]
    )
    for cards in lives(chance, cells, lambda slot: anything(chance)):
        stored = stored_run(cells, cards, **run)
        summary = summarise(stored)
        root = ElementTree.fromstring(junit.render(stored, summary))
        assert (root.get("failures") != "0") == (summary.exit_code == 1)
        assert (root.get("failures") == root.get("errors") == "0") == (summary.exit_code == 0)


@seeded
@given(randoms)
def test_the_bound_holds_and_a_round_goes_on_only_after_an_attempt_that_is_retried(chance):
    rounds = chance.randint(1, 4)
    cells = [cell("a", rounds), cell("b", rounds, agent="other")]

    def facts_of(slot):
        return chance.choice([REFUSAL, without_docs(chance), anything(chance)])

    cards = play(cells, facts_of, jobs=chance.randint(1, 5), pick=chance.randrange)
    attempts = {(card.cell, card.round, card.attempt): card for card in cards}
    assert len(attempts) == len(cards)
    for planned in cells:
        assert sum(card.cell == planned.id for card in cards) <= 3 * rounds
    for card in cards:
        if card.attempt > 1:
            assert rule.is_retried(attempts[card.cell, card.round, card.attempt - 1])


@seeded
@given(randoms)
def test_refusals_make_exactly_three_attempts_a_round_across_a_resume(chance):
    cells, jobs = [cell(rounds=chance.randint(1, 6))], chance.randint(1, 8)
    first = play(cells, lambda slot: REFUSAL, jobs=jobs, pick=chance.randrange, stop_after=chance.randint(0, 18))
    cards = play(cells, lambda slot: REFUSAL, jobs=jobs, pick=chance.randrange, earlier=first)
    assert sum(card.reason is Reason.NOT_INSTALLED for card in cards) == 3 * cells[0].rounds
    assert len({card.folder for card in cards}) == len(cards)


@seeded
@given(randoms)
def test_attempts_without_the_docs_never_pass_or_fail(chance):
    cells = [cell(rounds=chance.randint(1, 4))]
    cards = play(cells, lambda slot: without_docs(chance))
    assert not any(card.audited for card in cards)
    assert summarise(stored_run(cells, cards)).verdict == "inconclusive"


@seeded
@given(randoms)
def test_order_does_not_matter_and_a_pass_needs_every_round(chance):
    rounds = chance.randint(1, 4)
    cells = [cell("a", rounds), cell("b", rounds)]
    cards = play(cells, lambda slot: anything(chance))
    verdict = summarise(stored_run(cells, cards)).verdict
    assert summarise(stored_run(cells[::-1], chance.sample(cards, len(cards)))).verdict is verdict
    outcomes = [card.outcome for card in cards]
    assert (verdict == "fail") == (Outcome.FAIL in outcomes)
    assert (verdict == "pass") == (outcomes.count(Outcome.PASS) == 2 * rounds)
