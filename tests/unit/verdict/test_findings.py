"""Findings and corrections, from trajectories made in memory."""

import pytest

from field_test.records.scorecard import Evidence
from field_test.records.trace import TraceReport
from field_test.records.trajectory import TrajectoryStep
from field_test.verdict.corrections import learn
from field_test.verdict.findings import hesitations
from field_test.verdict.rule import RULES, Facts
from tests.support.evidence import trajectory
from tests.support.records import (
    ARRIVED,
    BROKEN,
    FAIL,
    FAILED,
    OUTAGE,
    PASS,
    REFUSAL,
    SKIPPED,
    Files,
    arm,
    assess,
    card,
    cell,
    scripted,
    stored_run,
)

TRACED = TraceReport(detections=(), scores=None)
DOCS = {"GUIDE.md": "# Setup\n\nnpx widget setup \\\n  --name <your-site>\n"}
BLUNDER = ("npx widget setup --name shop", "error: unknown option --name")


def findings(stored, **files):
    return assess(stored, **files).diagnosis.findings


@pytest.mark.parametrize("reason", [reason for reason, rule in RULES.items() if not rule.infra])
def test_every_reason_that_is_not_infra_has_a_finding(reason):
    assert len(findings(stored_run([cell()], [card(FAIL, reason=reason)]))) == 1


def test_unsuccessful_attempts_are_placed_and_merged():
    cards = [card(REFUSAL), card(REFUSAL, round=2)]
    cards += [card(FAIL, round=3, docs_read="unread"), card(FAIL, round=4, docs_read="read")]
    assert {finding.signature: finding.places for finding in findings(stored_run([cell(rounds=4)], cards))} == {
        "void: not-installed": {"never-arrived": 2},
        "unread": {"unread": 1},
        "checks: done": {"unread": 1, "read": 1},
    }


def test_an_outage_and_a_baselines_failure_are_nothing_to_fix():
    assert findings(scripted((arm("new"), OUTAGE, PASS), (arm("old", gate=False), FAIL))) == ()


def test_a_check_that_judged_nothing_is_not_among_those_that_failed():
    [finding] = findings(scripted((cell(), Facts(ARRIVED, checks=[BROKEN, SKIPPED, FAILED]))))
    assert finding.title == "Checks failed: done"


def test_declining_after_reading_is_told_apart_from_uninstalling():
    stored = scripted((cell(rounds=2), Facts(Evidence(arrived="read")), Facts(Evidence(arrived="earlier"))))
    assert [finding.title for finding in findings(stored)] == [
        "The agent read the docs and did not install the package",
        "The agent had the docs and did not keep the package",
    ]


@pytest.mark.parametrize(
    ("reply", "quotes"),
    [
        ("## Actions\nNone.\n**Hesitations**: It wants my token.\n### Friction\nNone.", ["It wants my token."]),
        ("I looked. I will not run this. Bye.", ["I will not run this."]),
        ("All done.", []),
    ],
)
def test_hesitations_are_quoted(reply, quotes):
    assert hesitations(trajectory(reply=reply)) == quotes


def test_a_failed_command_is_traced_to_its_line_of_the_docs():
    stored = stored_run([cell()], [card(FAIL, trace=TRACED)])
    line = findings(stored, trajectories={1: trajectory([BLUNDER])}, doc_texts=DOCS)[0].doc_line
    assert (line.path, line.line) == ("GUIDE.md", 3)


def test_a_documented_command_that_works_later_was_only_run_too_early():
    stored = stored_run([cell()], [card(FAIL, trace=TRACED)])
    found = findings(stored, trajectories={1: trajectory([BLUNDER, BLUNDER[0]])}, doc_texts=DOCS)
    assert [finding.doc_line for finding in found] == [None, None]


@pytest.mark.parametrize(
    ("failed", "worked", "advice"),
    [
        ("widget setup --name a", "widget setup --site a", "With `widget setup`, use `--site`, not `--name`."),
        ("widget setup", "widget setup --yes", "`widget setup` needs `--yes`."),
        ("widget setup --force", "widget setup", "`widget setup` does not take `--force`."),
        ("widget init", "widget setup", "With `widget`, use `setup`, not `init`."),
        ("yarn add widget", "npm install widget", "With `npm`, use `npm install`, not `yarn add`."),
    ],
)
def test_a_correction_is_learned_from_a_failure_and_the_success_after_it(failed, worked, advice):
    steps = trajectory([(failed, f"error: {failed}"), worked])
    steps.steps.insert(0, TrajectoryStep(step_id=0, source="user", message="Get a counter."))
    [correction], attempts = learn(stored_run([cell()], [card(PASS, trace=TRACED)]), Files({1: steps}))
    assert correction.advice == advice
    assert correction.keywords == ("counter",)
    assert attempts == 1
