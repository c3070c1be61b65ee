"""A run of format 1, made with stubs, which every later release must open whole. Never rewrite it."""

import json
import shutil

import pytest

from tests.support.tools import DATA

SAMPLE = DATA / "format-1"


def holds(later, earlier):
    """Everything that was stored is still there, whatever has been added."""
    if isinstance(earlier, dict):
        return all(key in later and holds(later[key], value) for key, value in earlier.items())
    if isinstance(earlier, list):
        return len(later) == len(earlier) and all(map(holds, later, earlier))
    return later == earlier


@pytest.fixture
def sample(gate):
    shutil.copy(SAMPLE / "field-test.toml", gate.folder)
    return shutil.copytree(SAMPLE / "run", gate.results / "sample")


def test_its_summary_and_each_scorecard_open_unchanged(gate, sample):
    stored = json.loads((sample / "summary.json").read_text())
    facts = {key: value for key, value in stored.items() if key not in ("cause", "advice")}  # wording may change
    assert holds(json.loads(gate.command("show", sample, "--json").stdout), facts) and facts["counts"]["attempts"] == 6
    for path in sample.glob("*/*/scorecard.json"):
        assert holds(json.loads(gate.command("show", path.parent, "--json").stdout), json.loads(path.read_text()))


def test_it_can_be_reported_compared_and_rescored(gate, sample):
    assert gate.command("report", sample).exit_code == 0
    page = (sample / "report.html").read_text()
    assert all(
        text in page for text in ("AGENT-INSTALL.md, line 8", "npx beacon verify", "POST /sites", ".beaconrc.json")
    )
    assert json.loads(gate.command("compare", "released", "next", "--json").stdout)["result"] == "too-few-rounds"
    assert sorted(map(str, gate.command("rescore", sample).reasons)) == ["None", "checks", *["not-installed"] * 4]
