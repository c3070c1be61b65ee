"""Detectors and corrections, on what real agent CLIs report of the scripted model's commands."""

import json
import tomllib

import pytest

from tests.support.real_agents import AGENTS, script_model

INSTALL, SETUP, VERIFY = "npm install @acme/beacon", "npx beacon setup --site shop", "npx beacon verify"
RULES = f'solution = ["{INSTALL}", "{SETUP}", "{VERIFY}"]\nretries = 0\n'


def beacon(gate, top, checks=""):
    config = (gate.example("beacon").folder / "field-test.toml").read_text().partition("[[checks]]")[0]
    gate.write("field-test.toml", f"{top}\n{config}{checks}")


def script(*commands, says="Done."):
    return [*({"shell": command} for command in commands), {"text": says}]


@pytest.mark.parametrize("cli", AGENTS)
def test_detectors_see_the_failures_that_a_cli_reports(gate, bwrap, cli):
    """tests/unit/trace has each detector and its near miss. Each mode here needs a failure, or a failure's words."""
    modes = ["arg_mangling", "hallucinated_tool", "retry_loop"]
    beacon(gate, RULES, f'[[checks]]\nname = "clean"\ntype = "trace"\nforbid = {json.dumps(modes)}')
    blunders = ["cd . && npx beacon setup --name shop", SETUP, "npx beacon init", "node missing.js", "node missing.js"]
    script_model(gate, script(INSTALL, *blunders, VERIFY))
    detections = gate.run(agent=AGENTS[cli]).expect(1, "checks").card["trace"]["detections"]
    assert sorted((found["mode"], found["steps"]) for found in detections) == [
        ("arg_mangling", [3, 4]),
        ("hallucinated_tool", [5]),
        ("retry_loop", [6, 7]),
    ]


def test_a_correction_is_learned_added_where_it_fits_and_counted(gate, bwrap):
    top = 'retries = 0\nchecks = []\nscenarios = [{name = "a", prompt = "Run the setup of beacon."}, {name = "b", prompt = "Only install beacon."}]'
    beacon(gate, top)
    blunders = script(INSTALL, "npx beacon setup --name shop", SETUP)
    script_model(gate, {"Only install": script(INSTALL), "use `--site`": script(INSTALL, SETUP), "": blunders})
    gate.run(agent=AGENTS["claude"]).expect(0, None, None)
    assert "in 1 of 2 attempts `--name` failed and `--site` worked" in gate.command("suggest", "latest").stdout
    arms = gate.command("suggest", "latest", "--arms").stdout
    assert tomllib.loads(arms)["arms"][1]["prompt_append"][0]["keywords"] == ["setup"]
    beacon(gate, top, arms)
    run = gate.run("-j", 2, agent=AGENTS["claude"])
    assert [(hint["fired"], hint["attempts"]) for hint in run.summary["hints"]] == [(1, 2)]
    assert "fired in 1 of 2" in run.stdout
    compared = json.loads(gate.command("compare", "no-help", "targeted", "--json").stdout)
    assert (compared["base_effort"]["turns"], compared["new_effort"]["turns"], compared["noise"]["cells"]) == (4, 3, 1)
