"""Detectors, findings and corrections."""

import json
import tomllib

import pytest

from field_test.records.trace import TraceRules
from field_test.records.trajectory import Trajectory
from field_test.trace.scores import analyse
from field_test.trace.shell import invocations
from tests.support.gate import DONE_CHECK, SUCCEED, UNPACK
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


@pytest.mark.clients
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
        name: (card["outcome"], [one["mode"] for one in card["trace"]["detections"]]) for name, card in cards.items()
    }
    assert found == {name: ("fail", [name]) if name in modes else ("pass", []) for name in cases}
    assert (
        cards["arg_mangling"]["trace"]["detections"][0]["steps"] == [3, 4]
        and cards["all in order"]["trace"]["scores"]["composite"] == 1
    )


@pytest.mark.clients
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
    assert [(hint["fired"], hint["attempts"]) for hint in run.summary["hints"]] == [
        (1, 2)
    ] and "fired in 1 of 2" in run.stdout
    compared = json.loads(gate.command("compare", "no-help", "targeted", "--json").stdout)
    assert (compared["base_effort"]["turns"], compared["new_effort"]["turns"], compared["noise"]["cells"]) == (4, 3, 1)


@pytest.mark.parametrize(
    ("line", "found"),
    [
        (
            "cd 'my app' && CI=1 npx -y @acme/beacon@2 setup --site=a 2>&1 | tee log",
            ["cd 'my app'", "beacon setup --site=a", "tee log"],
        ),
        ("if ! timeout 9 python3.12 -m pip install x; then echo 'a; b'; fi # npm i", ["pip install x", "echo 'a; b'"]),
        ("cat > f <<'END'\nnpm install x\nEND\nbash -lc 'uv run --with y tool go'", ["cat", "tool go"]),
        ("echo 'unclosed", ["echo ''\"'\"'unclosed'"]),
    ],
)
def test_shell_lines_are_read_as_their_commands(line, found):
    assert list(map(str, invocations(line))) == found


def test_the_scores_and_their_composite(gate):
    beacon(gate, f'solution = ["{INSTALL}", "npx beacon setup --name shop"]\nchecks = []')
    run = gate.run(agent="stub:compliant")
    trajectory = Trajectory.model_validate_json(run.read("trajectory.json"))
    scores = analyse(trajectory, TraceRules(expected=(INSTALL, SETUP, VERIFY)), "/").scores.model_dump()
    composite = 0.25 * (2 / 3 + 0.5 + 2 / 3) + 0.10 - 0.1
    expected = {
        "tool_selection": 2 / 3,
        "argument_quality": 0.5,
        "sequence": 2 / 3,
        "recovery": 0,
        "efficiency": 1,
        "composite": composite,
    }
    assert scores == pytest.approx(expected, abs=1e-5)


def test_a_trace_check_is_refused_for_an_agent_that_gives_no_tool_calls(gate):
    gate.configure(tables='[[checks]]\nname = "t"\ntype = "trace"\nforbid = "retry_loop"').run(cmd=SUCCEED).refused(
        "reads tool calls"
    )
    gate.configure(tables='[[checks]]\nname = "t"\ntype = "trace"\nforbid = "retry-loops"').run(cmd=SUCCEED).refused(
        "'retry_loop'"
    )


def test_unsuccessful_attempts_are_placed_merged_and_quoted(gate, linux):
    account = "## Actions\\nNone.\\n**Hesitations**: It wants my token.\\n### Friction\\nNone."
    command = f"{gate.counter()} case $n in 1|2) printf '{account}';; 3) {UNPACK};; *) {UNPACK}; cat node_modules/widget/GUIDE.md;; esac"
    run = gate.configure("rounds = 4", DONE_CHECK).run("--sandbox", "process", cmd=command)
    findings = {
        one["signature"]: one for one in map(json.loads, (run.folder / "findings.jsonl").read_text().splitlines())
    }
    assert {signature: one["places"] for signature, one in findings.items()} == {
        "void: not-installed": {"never-arrived": 2},
        "unread": {"unread": 1},
        "checks: done": {"unread": 1, "read": 1},
    }
    assert findings["void: not-installed"]["quotes"] == ["It wants my token."]
    for report in (run.stdout, (run.folder / "SUMMARY.md").read_text(), (run.folder / "report.html").read_text()):
        assert report.index("What to fix") < report.index("It wants my token.") and "work on the prompt" in report
