"""What a failed probe amounts to."""

import pytest

from field_test.probes.outcome import WORKED, Target, failed, not_run
from field_test.probes.rule import ProbeFailure, weight_of

USED, UNUSED = (Target("README.md", 1, "", is_used=is_used) for is_used in (True, False))
SAMPLE = failed("left-out", "sample-fails", "")
CRASH = failed("doubt", "crash", "")
LACKS_A_FILE = failed("fault", "missing-file", "")
SERVES = not_run("", "keeps-running")

CASES = {
    "it works on the release": (ProbeFailure(USED, SAMPLE, WORKED), "fault"),
    "it fails on both": (ProbeFailure(USED, SAMPLE, SAMPLE), "left-out"),
    "there is no release": (ProbeFailure(USED, SAMPLE), "left-out"),
    "the release was not tried": (ProbeFailure(USED, CRASH, not_run("")), "doubt"),
    "a crash where the release serves": (ProbeFailure(USED, CRASH, SERVES), "fault"),
    "an explained crash where it serves": (ProbeFailure(USED, failed("left-out", "crash", ""), SERVES), "left-out"),
    "an old fault that the docs meet": (ProbeFailure(USED, LACKS_A_FILE, LACKS_A_FILE, others_work=True), "fault"),
    "an old fault that no doc meets": (ProbeFailure(UNUSED, LACKS_A_FILE, LACKS_A_FILE, others_work=True), "warning"),
    "an old fault in the only entry": (ProbeFailure(UNUSED, LACKS_A_FILE, LACKS_A_FILE), "fault"),
    "the build newly wants another Node": (ProbeFailure(USED, SAMPLE, WORKED, wants_another_runtime=True), "doubt"),
    "another Node would not bring a file": (ProbeFailure(USED, LACKS_A_FILE, wants_another_runtime=True), "fault"),
}


@pytest.mark.parametrize(("failure", "weight"), CASES.values(), ids=CASES)
def test_a_failure_is_weighed_beside_the_release(failure, weight):
    assert weight_of(failure) == weight
