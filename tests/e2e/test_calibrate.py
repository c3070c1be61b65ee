"""`calibrate`: an agent that can follow no docs fails none. The agents here are shell commands."""

import json
import re
import shlex

import pytest

from tests.support.gate import DONE_CHECK, SUCCEED, UNPACK
from tests.support.tools import need

GET_PORCHLIGHT = "npm install --silent @acme/porchlight"
DO_THE_STEP = f"{GET_PORCHLIGHT} && node_modules/.bin/porchlight"


def configure(gate, when_calibrated, otherwise=UNPACK, top=""):
    need("npm")
    command = f'case "$(cat)" in *porchlight*) {when_calibrated};; *) {otherwise};; esac'
    table = f"[agent.small]\ncommand = {json.dumps(command)}\ncalibrate = true"
    return gate.configure(top, f"{DONE_CHECK}\n{table}")


def results(run):
    return [calibration["result"] for calibration in run.record["calibrations"]]


def test_an_agent_that_fails_one_obvious_step_too_is_unable_and_a_rescore_agrees(gate):
    run = configure(gate, GET_PORCHLIGHT).run(agent="small").expect(2, "checks")
    assert (run.summary["reason"], results(run)) == ("unable", ["unable"]), run
    assert not re.search(r"(?m)^FAIL", run.stdout), run
    assert "INCONCLUSIVE (exit 2)  unable" in run.stdout
    assert "<failure" not in (run.folder / "junit.xml").read_text()
    rescored = gate.command("rescore", "latest").expect(2, "checks")
    assert (rescored.folder / rescored.record["calibrations"][0]["folder"] / "run.json").is_file()


@pytest.mark.slow
def test_the_failure_of_an_agent_that_can_do_that_step_stands(gate):
    assert results(configure(gate, DO_THE_STEP).run(agent="small").expect(1, "checks")) == ["able"]


def test_an_agent_that_has_passed_in_the_run_is_not_calibrated(gate):
    configure(gate, "false", f"{gate.counter()} {UNPACK}; [ $n = 1 ] || touch done.txt", "rounds = 2")
    run = gate.run("--sandbox", "process", "--jobs", 1, agent="small").expect(1, "checks", None)
    assert results(run) == []


@pytest.mark.slow
def test_a_calibration_that_the_machinery_stopped_decides_nothing_and_is_resumed(gate):
    mended = shlex.quote(str(gate.root / "mended"))
    configure(gate, f"[ -e {mended} ] || exit 127; {DO_THE_STEP}")
    run = gate.run("--sandbox", "process", agent="small").expect(2, "checks")
    assert (run.summary["reason"], results(run)) == (None, ["unknown"])
    gate.sh(f"touch {mended}")
    assert results(gate.run("--resume", "latest").expect(1, "checks")) == ["unknown", "able"]


@pytest.mark.slow
def test_under_fail_fast_an_unable_agent_does_not_keep_another_from_its_rounds(gate):
    configure(gate, "true", top="rounds = 2")
    run = gate.run_each({"large": SUCCEED}, "--agent=small", "--fail-fast", "--jobs", 1)
    assert (run.exit_code, run.of("small").reasons, run.of("large").reasons) == (2, ["checks"], [None, None])


@pytest.mark.slow
def test_merged_shards_keep_their_calibrations(gate):
    configure(gate, "true", top='personas = ["standard", "hostile"]')
    shards = [gate.run("--shard", f"{index}/2", agent="small").folder for index in (1, 2)]
    assert gate.command("merge", *shards).expect(2, "checks", "checks").summary["reason"] == "unable"
