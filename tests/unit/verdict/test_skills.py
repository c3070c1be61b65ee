"""Which void attempts on a skill get advice about seeing whether it was loaded."""

import pytest

from field_test.records.scorecard import Evidence, Fault, Reason
from field_test.verdict.rule import Facts
from field_test.verdict.skills import is_unseen
from tests.support.records import BROKEN, card, faults

OFFERED = Evidence(arrived="offered", detail="a subagent may have loaded it")
NOT_OFFERED = Evidence(detail="no answer", lacking=Fault(reason=Reason.AGENT_START, detail="no answer"))


@pytest.mark.parametrize(
    ("facts", "expected"),
    [
        (Facts(OFFERED, checks=[BROKEN.replace(name="loaded")]), True),
        (Facts(OFFERED, faults(Reason.AGENT_START)), True),
        (Facts(NOT_OFFERED), True),
        (Facts(NOT_OFFERED, faults(Reason.AGENT_START)), False),
        (Facts(NOT_OFFERED, faults(Reason.AUTH)), False),
        (Facts(OFFERED, faults(Reason.PROVIDER)), False),
        (Facts(OFFERED.replace(loaded=True), checks=[BROKEN]), False),
        (Facts(Evidence(), faults(Reason.AGENT_START)), False),
    ],
)
def test_an_attempt_is_unseen_only_if_nothing_else_made_it_void(facts, expected):
    assert is_unseen(card(facts)) is expected
