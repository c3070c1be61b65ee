"""Properties of the rule and the schedule. The examples are derived from a fixed seed."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from field_test.gate import rule
from field_test.gate.schedule import Bounds, Schedule
from field_test.records.run import PlannedCell
from field_test.records.scorecard import CheckResult, Evidence, Fault, Outcome, Reason, State
from field_test.records.summary import Verdict

seeded = settings(derandomize=True, max_examples=200, deadline=None, database=None)
ARRIVED = Evidence(arrived="on-disk", state=State.INTACT)
OUTLIVED = Fault(reason=Reason.PROVIDER, detail="", outlived=True)
PASSED = CheckResult(name="a", passed=True, detail="", score=1)
FAILED = CheckResult(name="b", passed=False, detail="")
BROKEN = CheckResult(name="c", passed=False, detail="", broken=True)
ENDINGS = [
    Reason.TIMEOUT,
    Reason.AGENT_EXIT,
    Reason.PROVIDER,
    Reason.REGISTRY,
    Reason.AGENT_START,
    Reason.AUTH,
    Reason.SETUP,
]


def faults(*reasons):
    return [Fault(reason=reason, detail="") for reason in reasons]


some_faults = st.lists(st.sampled_from(ENDINGS), max_size=2).map(lambda reasons: faults(*reasons))
some_checks = st.lists(st.sampled_from([PASSED, FAILED, BROKEN]), max_size=3)
no_docs = st.builds(Evidence, state=st.sampled_from(list(rule.WITHOUT_DOCS)), arrived=st.none(), docs=st.just(()))
void_facts = st.builds(rule.Facts, no_docs, some_faults, some_checks)
any_facts = st.one_of(
    void_facts, st.builds(rule.Facts, st.just(ARRIVED), some_faults, some_checks), st.just(rule.Facts(ARRIVED))
)


def cell(id="c", rounds=1, **more):
    names = dict.fromkeys(("scenario", "arm", "fixture", "persona", "agent", "source"), "x")
    return PlannedCell(**{**names, "id": id, "rounds": rounds, "needed": rounds, "retries": 2 * rounds, **more})


def play(cells, next_facts, jobs=1, pick=lambda count: 0, earlier=(), stop_after=None):
    schedule, cards, running, now = Schedule(cells, earlier, Bounds(backoff=1)), list(earlier), [], 0
    while not schedule.is_done:
        now += 100
        while len(running) < jobs and (slot := schedule.take(now)):
            running.append(slot)
        if stop_after is not None and len(cards) >= stop_after:
            return cards + [
                rule.faulted(one.cell.id, one.round, one.attempt, Reason.INTERRUPTED, "") for one in running
            ]
        slot = running.pop(pick(len(running)))
        cards.append(rule.scorecard(slot.cell.id, slot.round, slot.attempt, next_facts()))
        schedule.finish(cards[-1], now)
    return cards


def verdict(cells, cards):
    return rule.run_verdict(
        [(one, rule.cell_verdict(one, [card for card in cards if card.cell == one.id])) for one in cells], False
    )


def test_every_reason_has_a_rule():
    assert set(rule.RULES) == set(Reason)


@seeded
@given(st.data(), st.integers(1, 4), st.integers(1, 5))
def test_the_bound_always_holds_and_a_round_ends_at_its_first_audited_attempt(data, rounds, jobs):
    cells = [cell("a", rounds), cell("b", rounds, agent="other")]
    cards = play(cells, lambda: data.draw(any_facts), jobs, lambda count: data.draw(st.integers(0, count - 1)))
    assert len({card.folder for card in cards}) == len(cards)
    for one in cells:
        assert sum(card.cell == one.id for card in cards) <= 3 * rounds
    for card in cards:
        later = [
            other
            for other in cards
            if (other.cell, other.round) == (card.cell, card.round) and other.attempt > card.attempt
        ]
        assert not later or rule.is_retried(card)


@seeded
@given(st.integers(1, 6), st.integers(1, 8), st.integers(0, 18), st.randoms())
def test_refusals_make_exactly_three_attempts_a_round_across_a_resume(rounds, jobs, stop_after, random):
    cells = [cell(rounds=rounds)]
    first = play(cells, lambda: rule.Facts(Evidence()), jobs, random.randrange, stop_after=stop_after)
    cards = play(cells, lambda: rule.Facts(Evidence()), jobs, random.randrange, earlier=first)
    assert sum(card.reason is Reason.NOT_INSTALLED for card in cards) == 3 * rounds
    assert len({card.folder for card in cards}) == len(cards)


@seeded
@given(st.data(), st.integers(1, 4))
def test_void_attempts_alone_never_pass_or_fail(data, rounds):
    cells = [cell(rounds=rounds)]
    cards = play(cells, lambda: data.draw(void_facts))
    assert not any(card.audited for card in cards) and verdict(cells, cards) is Verdict.INCONCLUSIVE


@seeded
@given(st.data(), st.integers(1, 4))
def test_order_does_not_matter_and_a_pass_needs_every_round(data, rounds):
    cells = [cell("a", rounds), cell("b", rounds)]
    cards = play(cells, lambda: data.draw(any_facts))
    found = verdict(cells, cards)
    assert verdict(cells[::-1], data.draw(st.permutations(cards))) is found
    outcomes = [card.outcome for card in cards]
    assert (found is Verdict.FAIL) == (Outcome.FAIL in outcomes)
    assert (found is Verdict.PASS) == (outcomes.count(Outcome.PASS) == 2 * rounds)


@pytest.mark.parametrize(
    ("facts", "outcome", "reason"),
    [
        (rule.Facts(ARRIVED, faults(Reason.TIMEOUT, Reason.PROVIDER), [FAILED]), "void", "provider"),
        (rule.Facts(ARRIVED, faults(Reason.AGENT_EXIT, Reason.TIMEOUT), [FAILED]), "fail", "timeout"),
        (rule.Facts(Evidence(arrived="earlier"), faults(Reason.AGENT_EXIT), [FAILED]), "fail", "agent-exit"),
        (rule.Facts(Evidence(arrived="earlier"), [], [FAILED]), "fail", "removed"),
        (rule.Facts(Evidence(arrived="read"), [], [PASSED], must_remain=False), "pass", None),
        (rule.Facts(ARRIVED, [], [BROKEN, FAILED]), "fail", "checks"),
        (rule.Facts(ARRIVED, [], [BROKEN, PASSED]), "void", "broken-check"),
        (rule.Facts(ARRIVED, faults(Reason.REGISTRY), [PASSED]), "pass", None),
        (rule.Facts(ARRIVED, faults(Reason.REGISTRY), [FAILED]), "void", "registry"),
        (rule.Facts(ARRIVED, faults(Reason.AGENT_START), [PASSED]), "void", "agent-start"),
        (rule.Facts(ARRIVED, [OUTLIVED], [PASSED]), "pass", None),
        (rule.Facts(ARRIVED, [OUTLIVED], [FAILED]), "void", "provider"),
        (rule.Facts(Evidence(), [], [PASSED]), "void", "not-installed"),
        (rule.Facts(Evidence(), [], [PASSED], expect_install=False), "pass", None),
    ],
)
def test_the_reason_where_several_fit(facts, outcome, reason):
    card = rule.scorecard("c", 1, 1, facts)
    assert (card.outcome, card.reason) == (outcome, reason)


def test_a_back_off_holds_only_its_own_agent_and_doubles():
    schedule = Schedule([cell("a"), cell("b", agent="other")], (), Bounds(backoff=10))
    schedule.take(0)
    schedule.finish(rule.faulted("a", 1, 1, Reason.PROVIDER, ""), 0)
    assert (schedule.take(9).cell.id, schedule.take(9), schedule.take(10).attempt) == ("b", None, 2)
    schedule.finish(rule.faulted("a", 1, 2, Reason.PROVIDER, ""), 10)
    assert (schedule.take(29), schedule.take(30).attempt) == (None, 3)
