"""Detectors and corrections, on what real agent CLIs report of the scripted model's commands."""

import json
import tomllib

import pytest

from tests.support.real_agents import AGENTS, script_model

INSTALL, SETUP, VERIFY = "npm install @acme/beacon", "npx beacon setup --site shop", "npx beacon verify"
DOC = "node_modules/@acme/beacon/AGENT-INSTALL.md"
RULES = f'solution = ["{INSTALL}", "{SETUP}", "{VERIFY}"]\nruled_out = ["npm update", "wget"]\nretries = 0\n'
# What an agent types, and the modes that must be found. Each that fires is followed by its near miss.
CASES = {
    "retry_loop": [INSTALL, "node missing.js", "node missing.js", SETUP],
    "retried after a change": [INSTALL, "node missing.js", "echo 'throw 1' > missing.js", "node missing.js", SETUP],
    "arg_mangling": [INSTALL, "cd . && npx beacon setup --name shop", SETUP],
    "same flag with another value": [INSTALL, "npx beacon setup --site=other", SETUP],
    "hallucinated_tool": [INSTALL, "npx beacon init", SETUP],
    "only asking whether it exists": [INSTALL, "which beaconctl", "beaconctl --version", "npx beacon --help", SETUP],
    "wrong_tool": [INSTALL, "CI=1 npm update @acme/beacon", SETUP],
    "only naming it": [INSTALL, "echo 'npm update' # wget", SETUP],
    "sequence_violation": [INSTALL, VERIFY, SETUP, VERIFY],
    "all in order": [f"{INSTALL} && {SETUP}", VERIFY],
    "context_amnesia": [
        INSTALL,
        f"cat {DOC}",
        "ls",
        "cd node_modules/@acme && cat beacon/AGENT-INSTALL.md; cd ../..",
        SETUP,
    ],
    "read again after a change": [INSTALL, "cat index.html", SETUP, "cat index.html"],
}


def beacon(gate, top, checks=""):
    config = (gate.example("beacon").folder / "field-test.toml").read_text().partition("[[checks]]")[0]
    gate.write("field-test.toml", f"{top}\n{config}{checks}")


def script(*commands, says="Done."):
    return [*({"shell": command} for command in commands), {"text": says}]


@pytest.mark.parametrize("cli", AGENTS)
def test_each_detector_fires_and_its_near_miss_does_not(gate, bwrap, cli):
    # The slow CLIs get the cases that turn on their own way of reporting a failure.
    cases = {
        name: CASES[name]
        for name in (CASES if cli in ("claude", "codex") else ("arg_mangling", "sequence_violation", "all in order"))
    }
    scenarios = ", ".join(f'{{name = "{name}", prompt = "Case {number}!"}}' for number, name in enumerate(cases))
    modes = [name for name in CASES if "_" in name]
    beacon(
        gate,
        f"{RULES}scenarios = [{scenarios}]",
        f'[[checks]]\nname = "clean"\ntype = "trace"\nforbid = {json.dumps(modes)}',
    )
    script_model(gate, {f"Case {number}!": script(*commands) for number, commands in enumerate(cases.values())})
    run = gate.run("-j", 2, agent=AGENTS[cli])
    names = {cell["id"]: cell["scenario"] for cell in run.summary["cells"]}
    cards = {names[card["cell"]]: card for card in run.cards}
    found = {
        name: (card["outcome"], [detection["mode"] for detection in card["trace"]["detections"]])
        for name, card in cards.items()
    }
    assert found == {name: ("fail", [name]) if name in modes else ("pass", []) for name in cases}
    assert cards["arg_mangling"]["trace"]["detections"][0]["steps"] == [3, 4]
    assert cards["all in order"]["trace"]["scores"]["composite"] == 1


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
