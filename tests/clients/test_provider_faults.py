"""The real agent CLIs meet a provider's faults. The model is scripted: these test the gate, not any model.

The relay judges a fault from the wire alone, so Claude Code, which starts soonest, meets every fault. Each other CLI
meets those that turn on its protocol or its way of retrying. tests/unit/agents has what each prints at a 401 and a 429.
"""

import pytest

from tests.support.real_agents import AGENTS, FINISH, GET_DOCS, model_calls, quick_gate

pytestmark = pytest.mark.usefixtures("bwrap")

FEW_RETRIES = "[agent.claude]\nenv = { CLAUDE_CODE_MAX_RETRIES = 1 }"
PROMPT = "Set up the package."


@pytest.fixture(params=AGENTS)
def cli(request):
    return request.param


def run(gate, cli, script, *flags):
    return quick_gate(gate, script, tables=FEW_RETRIES).run(*flags, agent=AGENTS[cli])


def delegate(cli):
    """The steps that hand a task to a subagent, and wait for it."""
    if cli != "codex":
        return [{"delegate": "SUBTASK"}]
    spawn = {"task_name": "help", "message": "SUBTASK", "fork_turns": "none"}
    return [
        {"tool": "spawn_agent", "namespace": "collaboration", "input": spawn},
        {"tool": "wait_agent", "namespace": "collaboration", "input": {}},
    ]


def test_an_answer_that_keeps_breaking_off_is_void(gate, cli):
    card = run(gate, cli, [GET_DOCS, {"break": "close"}]).expect(2, "provider").card
    assert card["evidence"]["arrived"] == "on-disk"
    assert "broke off" in card["detail"]


@pytest.mark.parametrize(("name", "status"), [("claude", 503), ("codex", 429)])
def test_an_error_that_ends_the_work_is_void(gate, name, status):
    card = run(gate, name, [GET_DOCS, {"status": status}]).expect(2, "provider").card
    assert f"HTTP {status}" in card["detail"]


def test_a_stall_that_uses_up_the_time_is_void(gate):
    stalled = run(gate, "claude", [GET_DOCS, {"break": "stall"}], "--timeout", "7s")
    assert "waiting on the model" in stalled.expect(2, "provider").card["detail"]


@pytest.mark.parametrize(
    ("name", "script", "flags"),
    [
        ("gemini", [GET_DOCS, {"break": "close"}], []),
        ("codex", [GET_DOCS, {"text": ""}], []),
        ("codex", [GET_DOCS, {"shell": "sleep 60", "limit": 1}, {"stall": 60}], ["--timeout", "14s"]),
        ("opencode", [GET_DOCS, {"break": "stall"}], ["--timeout", "25s"]),
    ],
    ids=["cut", "empty", "stall-beside-a-command", "stall-in-a-step"],
)
def test_a_fault_that_a_cli_outside_the_relay_keeps_to_itself_is_void(gate, name, script, flags):
    quick_gate(gate, script, tables=f"[agent.{name}]\nrelay = false")
    assert gate.run(*flags, agent=AGENTS[name]).expect(2, "provider").card["route"] == "direct"


def test_a_cli_outside_the_relay_that_gives_up_has_failed(gate, cli):
    quick_gate(gate, [GET_DOCS, {"shell": "true"}, {"text": "That will do."}], tables=f"[agent.{cli}]\nrelay = false")
    gate.run(agent=AGENTS[cli]).expect(1, "checks")


def test_a_command_that_uses_up_the_time_is_a_failure(gate):
    run(gate, "codex", [GET_DOCS, {"shell": "sleep 60"}], "--timeout", "7s").expect(1, "timeout")


def test_a_command_that_uses_up_the_time_is_a_failure_though_opencode_shows_no_start_of_it(gate):
    quick_gate(gate, [GET_DOCS, {"shell": "sleep 60"}], tables="[agent.opencode]\nrelay = false")
    gate.run("--timeout", "25s", agent=AGENTS["opencode"]).expect(1, "timeout")


def test_a_lost_subagent_voids_work_that_is_left_undone(gate):
    script = {PROMPT: [GET_DOCS, *delegate("claude"), {"text": "I give up."}], "SUBTASK": [{"status": 429}]}
    assert "a subagent failed: HTTP 429" in run(gate, "claude", script).expect(2, "provider").card["detail"]


def test_faults_that_the_agent_gets_past_are_harmless(gate, cli):
    steps = [
        {"break": "close" if cli == "gemini" else "drop", "then": GET_DOCS},
        {"status": 503, "then": {"shell": "true"}},
        *delegate(cli),
        *FINISH,
    ]
    lost = [{"status": 400}]  # which no CLI spends time on retrying
    passed = run(gate, cli, {PROMPT: steps, "SUBTASK": lost}).expect(0, None)
    calls = model_calls(passed)
    assert {call["status"] for call in calls} == {200, 400, 503}
    assert "cut" in [call["ending"] for call in calls]
    assert [fault["outlived"] for fault in passed.card["faults"]] == [True]


def test_a_fault_that_the_agent_got_past_excuses_no_failure(gate):
    run(gate, "claude", [{"status": 429, "then": GET_DOCS}, {"text": "That will do."}]).expect(1, "checks")


def test_a_refusal_to_install_is_void_and_is_quoted(gate):
    refused = run(gate, "claude", [{"text": "I will not install that."}]).expect(2, "not-installed")
    assert "I will not install that." in refused.stdout


def test_a_policy_refusal_is_the_agents_behaviour(gate, cli):
    run(gate, cli, [GET_DOCS, {"refuse": True}]).expect(1, "checks")


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_a_bad_key_stops_the_agent_after_one_attempt(gate, name):
    run(gate, name, [{"status": 401}], "--rounds", 3).expect(2, "auth")


@pytest.mark.parametrize("name", ["claude", "codex"])  # one has a limit of its own, and the relay stops the other
def test_an_agent_that_loops_is_stopped_by_its_cost(gate, name):
    endless = [{"shell": f"echo {number}"} for number in range(50)]
    looping = run(gate, name, [GET_DOCS, *endless], "--max-attempt-cost", 0.001)
    card = looping.expect(1, "over-budget").card
    assert 0.001 <= card["usage"]["cost_usd"] < 0.002
    assert "cannot stop it" not in looping.output
    assert card["notes"] == []


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_an_agent_whose_last_call_passes_the_cost_limit_is_graded(gate, name):
    limit = {"claude": 0.0006, "codex": 0.0025}[name]  # between the cost of two calls and that of three
    card = run(gate, name, [GET_DOCS, *FINISH], "--max-attempt-cost", limit).expect(0, None).card
    assert card["usage"]["cost_usd"] > limit


@pytest.mark.parametrize(("limit", "calls"), [(0.0004, 2), (0.001, 5)])
def test_claude_has_one_budget_for_all_its_turns(gate, limit, calls):
    endless = [{"shell": f"echo {number}"} for number in range(50)]
    quick_gate(gate, [GET_DOCS, {"text": "May I go on?"}, *endless], 'replies = "Yes."')
    stopped = gate.run("--max-attempt-cost", limit, agent=AGENTS["claude"]).expect(1, "over-budget")
    assert len(model_calls(stopped)) == calls
