"""Runs that earlier releases made with stubs, which every later one must open whole. Never rewrite them.

ce67645 made `format-1` and `format-1-stopped`, which got SIGINT in its second round. 245c902 made the two of
`format-1-second-release`, which --max-attempts stopped. Every secret in them is made up.
"""

import json
import shutil

import pytest

from tests.support.tools import DATA, need

FINISHED = "format-1"
STOPPED = "format-1-stopped"
PACKAGE = "format-1-second-release/package"
SITE_AND_SKILL = "format-1-second-release/site-and-skill"


def holds(later, earlier):
    """Everything that was stored is still there, whatever has been added."""
    if isinstance(earlier, dict):
        return all(key in later and holds(later[key], value) for key, value in earlier.items())
    if isinstance(earlier, list):
        return len(later) == len(earlier) and all(map(holds, later, earlier))
    return later == earlier


def bring_in(gate, name):
    """Copy a run to the gate's results, and its config and fixture to the gate's folder."""
    shutil.copytree(DATA / name, gate.folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("run"))
    gate.env["WIDGET_TOKEN"] = "made-up-token-0002"
    return shutil.copytree(DATA / name / "run", gate.results / "sample")


@pytest.mark.parametrize(("name", "attempts"), [(FINISHED, 6), (PACKAGE, 2), (SITE_AND_SKILL, 1)])
def test_its_summary_and_each_scorecard_open_unchanged(gate, name, attempts):
    sample = bring_in(gate, name)
    stored = json.loads((sample / "summary.json").read_text())
    facts = {key: value for key, value in stored.items() if key not in ("cause", "advice")}  # wording may change
    assert holds(json.loads(gate.command("show", sample, "--json").stdout), facts)
    scorecards = list(sample.glob("*/*/scorecard.json"))
    assert len(scorecards) == attempts
    for path in scorecards:
        assert holds(json.loads(gate.command("show", path.parent, "--json").stdout), json.loads(path.read_text()))


@pytest.mark.binary
def test_it_can_be_reported_compared_and_rescored(gate):
    sample = bring_in(gate, FINISHED)
    assert gate.command("report", sample).exit_code == 0
    page = (sample / "report.html").read_text()
    assert all(text in page for text in ("AGENT-INSTALL.md:8", "npx beacon verify", "POST /sites", ".beaconrc.json"))
    assert json.loads(gate.command("compare", "released", "next", "--json").stdout)["result"] == "too-few-rounds"
    assert sorted(map(str, gate.command("rescore", sample).reasons)) == ["None", "checks", *["not-installed"] * 4]


@pytest.mark.parametrize(
    ("name", "check", "reasons"),
    [
        (PACKAGE, 'type = "command"\nrun = "test ! -e done.txt"', ["checks", "checks"]),
        (SITE_AND_SKILL, 'type = "file"\npath = "read.txt"\nnegate = true\ncritical = true', ["checks"]),
    ],
)
@pytest.mark.slow
def test_a_new_check_fails_what_had_passed(gate, name, check, reasons):
    need("npm")
    sample = bring_in(gate, name)
    with (gate.folder / "field-test.toml").open("a") as config:
        config.write(f'\n[[checks]]\nname = "new"\n{check}\n')
    gate.command("rescore", sample).expect(1, *reasons)


@pytest.mark.usefixtures("bwrap")
@pytest.mark.parametrize(
    ("name", "exit_code", "reasons"),
    [
        (STOPPED, 0, [None, "interrupted", None]),
        (PACKAGE, 1, ["checks", "checks", None, None]),
        (SITE_AND_SKILL, 0, [None, None]),
    ],
)
@pytest.mark.slow
def test_it_resumes_and_keeps_what_it_had(gate, name, exit_code, reasons):
    need("npm")
    sample = bring_in(gate, name)
    stored = {path: path.read_bytes() for path in sample.glob("*/*/scorecard.json")}
    gate.run("--resume", sample, "--max-attempts", 9).expect(exit_code, *reasons)
    assert {path: path.read_bytes() for path in stored} == stored
