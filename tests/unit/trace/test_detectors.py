"""Detectors and scores, over trajectories that are written by hand."""

import pytest

from field_test.records.trace import TraceRules
from field_test.trace.scores import analyse
from tests.support.evidence import trajectory

INSTALL, SETUP, VERIFY = "npm install @acme/beacon", "npx beacon setup --site shop", "npx beacon verify"
RULES = TraceRules(expected=(INSTALL, SETUP, VERIFY), ruled_out=("npm update", "wget"))
CRASH = ("node missing.js", "Error: Cannot find module 'missing.js'")
MANGLED = ("npx beacon setup --name shop", "error: unknown option --name")
READ = "cat node_modules/@acme/beacon/AGENT-INSTALL.md"


def analysed(*calls):
    return analyse(trajectory(calls), RULES, "/project")


@pytest.mark.parametrize(
    ("mode", "steps", "calls"),
    [
        ("retry_loop", (2, 3), [INSTALL, CRASH, CRASH, SETUP]),
        ("arg_mangling", (2, 3), [INSTALL, MANGLED, SETUP]),
        ("hallucinated_tool", (2,), [INSTALL, ("npx beacon init", "error: unknown command init"), SETUP]),
        ("wrong_tool", (2,), [INSTALL, "CI=1 npm update @acme/beacon", SETUP]),
        ("sequence_violation", (2, 3), [INSTALL, (VERIFY, "error: not set up"), SETUP, VERIFY]),
        ("context_amnesia", (2, 4), [INSTALL, READ, "ls", "cd node_modules/@acme && cat beacon/AGENT-INSTALL.md"]),
    ],
)
def test_each_detector_fires_and_points_at_its_steps(mode, steps, calls):
    assert [(found.mode, found.steps) for found in analysed(*calls).detections] == [(mode, steps)]


NEAR_MISSES = {
    "retried after a change": [INSTALL, CRASH, "echo 'throw 1' > missing.js", CRASH, SETUP],
    "same flag with another value": [INSTALL, "npx beacon setup --site=other", SETUP],
    "only asking whether it exists": [INSTALL, ("beaconctl --version", "sh: beaconctl: not found"), SETUP],
    "only naming it": [INSTALL, "echo 'npm update' # wget", SETUP],
    "all in order": [f"{INSTALL} && {SETUP}", VERIFY],
    "read again after a change": [INSTALL, "cat index.html", SETUP, "cat index.html"],
}


@pytest.mark.parametrize("name", NEAR_MISSES)
def test_a_near_miss_is_not_detected(name):
    assert analysed(*NEAR_MISSES[name]).detections == ()


def test_the_expected_calls_score_in_full():
    assert analysed(f"{INSTALL} && {SETUP}", VERIFY).scores.composite == 1


def test_the_scores_and_their_composite():
    expected = {
        "tool_selection": 2 / 3,
        "argument_quality": 0.5,
        "sequence": 2 / 3,
        "recovery": 0,
        "efficiency": 1,
        "composite": 0.25 * (2 / 3 + 0.5 + 2 / 3) + 0.10 - 0.1,
    }
    assert analysed(INSTALL, MANGLED).scores.model_dump() == pytest.approx(expected, abs=1e-5)
