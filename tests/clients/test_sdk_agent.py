"""An agent of the user's own, on a provider's official SDK, against the scripted model."""

import json
import shlex
import sys

import pytest
from atif import Trajectory

from tests.support.drills import drill, moves, table, widget
from tests.support.real_agents import FINISH, GET_DOCS, KEY, model_requests, quick_gate, script_model
from tests.support.tools import ROOT

COMMAND = shlex.join([sys.executable, str(ROOT / "tests/support/sdk_agent.py")])
NO_LOOPS = '[[checks]]\nname = "no loops"\ntype = "trace"\nforbid = "retry_loop"'


def run(gate, script, *flags, tables=""):
    quick_gate(gate, script, tables=tables)
    return gate.run("--provider", "anthropic", "--sandbox", "process", *flags, cmd=COMMAND)


def test_it_has_a_trajectory_tokens_and_a_cost(gate):
    read = {"shell": "cat node_modules/widget/GUIDE.md; exit 3"}
    passed = run(gate, [GET_DOCS, read, *FINISH]).expect(0, None)

    trajectory = Trajectory.model_validate_json(passed.read("trajectory.json"))
    results = [result for step in trajectory.steps if step.observation for result in step.observation.results]
    assert [result.extra["exit_code"] for result in results] == [0, 3, 0]
    assert trajectory.steps[-1].message == "Done."
    card = passed.card
    assert (card["route"], card["model"], card["docs_read"]) == ("relay", "claude-haiku-4-5", "read")
    assert card["usage"] == {
        "turns": 4,
        "input_tokens": 400,
        "cached_tokens": 120,
        "output_tokens": 40,
        "cost_usd": pytest.approx(4 * (70 * 1.0 + 30 * 0.1 + 10 * 5.0) / 1e6),
    }
    assert KEY in json.dumps(model_requests(gate)[0]["headers"])


def test_a_rate_limit_after_the_install_is_void(gate):
    assert run(gate, [GET_DOCS, {"status": 429}]).expect(2, "provider").card["agent_exit"] == 1


def test_a_trace_check_sees_its_calls_and_rescores_alike(gate):
    failed = run(gate, [GET_DOCS, *[{"shell": "npm run nothing"}] * 4, *FINISH], tables=NO_LOOPS).expect(1, "checks")
    assert failed.card["detail"] == "failed: no loops"
    gate.configure(tables=NO_LOOPS.replace("no loops", "renamed"))
    rescored = gate.command("rescore", "latest").expect(1, "checks")
    assert rescored.checks["renamed"]["detail"] == failed.checks["no loops"]["detail"]


def test_it_can_be_drilled(gate):
    own = f"[agent.mine]\ncommand = {json.dumps(COMMAND)}\nprovider = 'anthropic'\n"
    script = [{"shell": "npx widget make --out done.txt"}, {"text": "Done."}]
    script_model(widget(gate, table("bare") + own), script)
    report, _ = drill(gate, 0, "--agent", "mine", "--arm", "full", "--sandbox", "process")
    assert list(moves(report).values()) == ["recovered"]


def test_a_drill_of_an_agent_whose_calls_cannot_be_seen_has_no_verdict(gate):
    widget(gate, table("bare") + "[agent.mine]\ncommand = 'true'\nprovider = 'anthropic'\n")
    report, _ = drill(gate, 2, "--agent", "mine", "--arm", "full")
    assert list(moves(report).values()) == ["unclear"]
