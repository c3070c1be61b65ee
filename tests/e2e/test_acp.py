"""`acp = "…"`, with a scripted agent that has no model."""

import json
import shlex

import pytest

from tests.support.gate import DONE_CHECK, SUCCEED, UNPACK
from tests.support.tools import ROOT


def run_program(gate, command, *arguments, top="", tables=DONE_CHECK, sandbox="process"):
    gate.configure(top, f"{tables}\n[agent.tiny]\nacp = {json.dumps(command)}")
    return gate.run("--sandbox", sandbox, *arguments, agent="tiny")


def run_script(gate, turns, *arguments, **options):
    gate.write("agent.py", (ROOT / "tests/support/acp_agent.py").read_text())
    return run_program(
        gate, f"python3 {{{{config_dir}}}}/agent.py {shlex.quote(json.dumps(turns))}", *arguments, **options
    )


def test_one_process_takes_every_turn_and_outlives_the_checks_between_them(gate, sandbox):
    turns = [[("run", UNPACK), ("say", "May I "), ("say", "go on?")], [("run", "touch done.txt"), ("say", "Done?")]]
    check = '[[checks]]\nname = "done"\ntype = "command"\nrun = "test -e done.txt"'
    run = run_script(gate, turns, top='replies = ["Yes.", "Again."]', tables=check, sandbox=sandbox).expect(0, None)
    trajectory = json.loads(run.read("trajectory.json"))
    calls = [call for step in trajectory["steps"] for call in step.get("tool_calls", ())]
    assert [call["arguments"]["command"] for call in calls] == [UNPACK, "touch done.txt"]
    assert trajectory["agent"]["version"] == "4.5"
    assert run.read("report.md") == "May I go on?\nDone?\n"
    assert (run.card["user_turns"], run.card["agent_exit"], run.card["notes"]) == (1, 0, [])


def test_a_completed_command_is_not_taken_to_have_worked(gate):
    run = run_script(gate, [[("run", f"{SUCCEED}; exit 3")]]).expect(0, None)
    [result] = json.loads(run.read("trajectory.json"))["steps"][1]["observation"]["results"]
    assert "failed" not in result["extra"]


@pytest.mark.slow
def test_a_turn_is_cancelled_before_its_agent_is_ended(gate):
    run = run_script(gate, [[("wait", None)]], "--timeout", "3s")
    assert run.exit_code == 2, run
    assert run.read("report.md") == "session/cancel\n"


@pytest.mark.parametrize(
    ("ending", "reason", "words"),
    [
        (("die", "out of luck"), "provider", "out of luck"),
        (("fail", {"code": -32000, "message": "Sign in first"}), "auth", "Sign in first"),
        (("fail", {"code": -32603, "message": "Too many requests"}), "provider", "Too many requests"),
        (("say", "Error: 429 Slow down"), "provider", "Slow down"),
        (("stop", "end_turn"), "provider", "no answer"),
        (("stop", "cancelled"), "provider", "cancelled"),
        (("ask", "touch done.txt"), "denied", "touch done.txt"),
    ],
)
@pytest.mark.slow
def test_an_agent_that_breaks_down_gives_no_verdict(gate, ending, reason, words):
    run = run_script(gate, [[("run", UNPACK), ending]]).expect(2, reason)
    assert words in run.card["detail"]


@pytest.mark.parametrize(
    "command", ["echo usage: tiny FILE", "echo usage: tiny FILE; cat", "echo usage: tiny FILE; sleep 30"]
)
@pytest.mark.slow
def test_a_program_that_is_no_acp_agent_did_not_start(gate, command):
    run = run_program(gate, command, "--timeout", "2s").expect(2, "agent-start")
    assert "usage: tiny FILE" in run.card["detail"]


@pytest.mark.slow
def test_words_that_come_after_the_end_of_a_turn_do_not_open_it_again(gate):
    run_script(gate, [[("run", SUCCEED), ("say", "Done."), ("later", " Bye.")]], "--timeout", "5s").expect(0, None)
