"""When an attempt on several subjects is audited."""

import pytest

from field_test.records.scorecard import CheckResult, Evidence, Fault, Reason, State
from field_test.subjects.subject import Delivery
from field_test.subjects.together import joint_delivery
from field_test.verdict import rule

INSTALLED = Evidence(arrived="on-disk", state=State.INTACT, detail="unpacked")
ABSENT = Evidence(state=State.ABSENT, detail="absent")
OTHER_VERSION = Evidence(state=State.OTHER_VERSION, detail="version 1")
FETCHED = Evidence(arrived="fetched", detail="fetched")
UNFETCHED = Evidence(detail="no page", lacking=Fault(reason=Reason.NOT_FETCHED, detail="no page"))
OFFERED = Evidence(arrived="offered", detail="offered")


def together(with_docs, **parts):
    return joint_delivery({kind: Delivery(evidence, "unknown") for kind, evidence in parts.items()}, with_docs).evidence


@pytest.mark.parametrize(
    ("with_docs", "parts", "outcome", "reason"),
    [
        (["package", "site"], {"package": INSTALLED, "site": FETCHED}, "pass", None),
        (["package", "site"], {"package": INSTALLED, "site": UNFETCHED}, "void", "not-fetched"),
        (["package", "site"], {"package": ABSENT, "site": FETCHED}, "void", "not-installed"),
        (["package", "site"], {"package": ABSENT, "site": UNFETCHED}, "void", "not-fetched"),
        (["site"], {"package": INSTALLED, "site": UNFETCHED}, "void", "not-fetched"),
        (["site"], {"package": ABSENT, "site": FETCHED}, "fail", "checks"),
        (["site"], {"package": OTHER_VERSION, "site": FETCHED}, "void", "wrong-build"),
        (["site"], {"package": INSTALLED, "site": UNFETCHED, "skill": OFFERED}, "void", "not-fetched"),
        (["package"], {"package": ABSENT, "skill": OFFERED}, "void", "not-installed"),
        ([], {"package": INSTALLED, "skill": OFFERED}, "pass", None),
        ([], {"package": ABSENT, "skill": OFFERED}, "fail", "checks"),
        ([], {"package": OTHER_VERSION, "skill": OFFERED}, "void", "wrong-build"),
    ],
)
def test_the_docs_of_every_subject_that_lists_some_must_arrive(with_docs, parts, outcome, reason):
    installed = CheckResult(name="installed", passed=parts["package"] is INSTALLED, detail="")
    card = rule.scorecard("cell", 1, 1, rule.Facts(together(with_docs, **parts), checks=[installed]))
    assert (card.outcome, card.reason) == (outcome, reason)


def test_the_arrival_is_that_of_the_subject_with_the_docs():
    assert together(["site"], package=INSTALLED, site=FETCHED).arrived == "fetched"


def test_each_subjects_own_evidence_is_kept_for_its_checks():
    assert together(["site"], package=ABSENT, site=FETCHED).parts == {"package": ABSENT, "site": FETCHED}


def test_docs_are_unread_if_those_of_any_subject_are():
    deliveries = {"package": Delivery(INSTALLED, "unread"), "site": Delivery(FETCHED, "read")}
    assert joint_delivery(deliveries, ["package", "site"]).docs_read == "unread"
