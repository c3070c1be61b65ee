"""`field-test show`, which needs only a run's record and its scorecards."""

import json
import re

import pytest

from tests.support.gate import SUCCEED


@pytest.fixture(scope="module")
def stored(new_gate):
    """A gate, its run with the reports deleted, and the summary that it had."""
    gate = new_gate()
    run = gate.configure().run(cmd=f"{SUCCEED}; echo Hello.")
    summary = run.summary
    for name in ("summary.json", "SUMMARY.md", "report.html", "junit.xml"):
        (run.folder / name).unlink()
    return gate, run, summary


def test_alone_it_lists_the_runs(stored):
    gate, run, _ = stored
    assert re.search(rf"{run.folder.name} +PASS +1/1", gate.command("show").stdout)


def test_json_gives_the_summary(stored):
    gate, run, summary = stored
    assert json.loads(gate.command("show", run.folder.name, "--json").stdout) == summary


def test_an_attempt_is_shown_with_the_agents_words(stored):
    gate, run, _ = stored
    assert "│ Hello." in gate.command("show", run.attempts[0]).stdout


def test_an_attempt_that_does_not_exist_is_named(stored):
    gate, _, _ = stored
    assert "no attempt '9'" in gate.command("show", "latest", "9").stderr
