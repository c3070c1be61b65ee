"""The built-in agents' parsers, fed what the real CLIs printed, by a script that takes the CLI's place on PATH."""

import json
import shlex
from pathlib import Path

import pytest
from atif import Trajectory

from tests.support.gate import SUCCEED
from tests.support.real_agents import AGENTS

RECORDINGS = Path(__file__).with_name("recordings")


def replay(gate, cli, case, *flags, edit=lambda text: text, then="exit 0"):
    for stream, ending in (("out", "stdout.jsonl"), ("err", "stderr.txt")):
        file = RECORDINGS / cli / f"{case}.{ending}"
        text = file.read_text() if file.exists() else ""
        gate.write(f"bin/{stream}", edit(text) if stream == "out" else text)
    script = f'#!/bin/sh\n[ "$1" != --version ] || exec echo 1.2.3\n{SUCCEED}\ncd "$(dirname "$0")"; cat out; cat err >&2; {then}'
    gate.write(f"bin/{cli}", script, 0o755)
    gate.env["PATH"] = f"{gate.folder}/bin:{gate.env['PATH']}"
    return gate.configure().run("--sandbox", "process", *flags, agent=AGENTS[cli])


def first_lines(count):
    return lambda text: "".join(text.splitlines(keepends=True)[:count])


@pytest.mark.parametrize(
    ("cli", "model", "cost", "failures"),
    [
        ("claude", "claude-sonnet-5-6", 0.001296, [False, False, True]),
        ("codex", None, None, [False, False, True]),
        ("gemini", "gemini-2.5-pro", None, [False, None, None]),
        ("opencode", "anthropic/claude-sonnet-4-5", pytest.approx(0.001968), [False, False, True]),
    ],
)
def test_a_stream_becomes_a_valid_trajectory_whatever_else_is_in_it(gate, cli, model, cost, failures):
    noise = '{"type": "from-the-future"}\nnot JSON\n[1]\n{"type": null}\n'
    run = replay(
        gate, cli, "success", edit=lambda text: noise + text.replace("hello", "API Error: 529") + '{"type": "cut of'
    )
    trajectory = Trajectory.model_validate_json(run.expect(0, None).read("trajectory.json"))
    results = [result for step in trajectory.steps if step.observation for result in step.observation.results]
    assert [result.extra.get("failed") for result in results] == failures
    assert trajectory.steps[-1].message == "The first command worked and the second failed with exit code 3."
    assert run.card["usage"] == {
        "turns": 4,
        "input_tokens": 400,
        "cached_tokens": 160,
        "output_tokens": 80,
        "cost_usd": cost,
    }
    assert (trajectory.schema_version, run.card["model"]) == ("ATIF-v1.8", model) and run.read("stdout.log").startswith(
        noise
    )


@pytest.mark.parametrize(
    ("cli", "case", "reason"),
    [
        *((cli, case, reason) for cli in AGENTS for case, reason in (("http_401", "auth"), ("http_429", "provider"))),
        *((cli, "no_key", "auth") for cli in AGENTS),
        *((cli, "refusal", None) for cli in AGENTS),
        ("claude", "max_turns", "timeout"),
        ("gemini", "max_turns", "timeout"),
        ("codex", "server_down", "provider"),
        ("codex", "unknown_model", None),
        ("codex", "file_change", None),
        ("gemini", "default_model", None),
    ],
)
def test_faults_come_from_the_events_and_not_from_the_exit_code(gate, cli, case, reason):
    exit_code = 0 if reason is None else 1 if reason == "timeout" else 2
    replay(gate, cli, case, then="exit 1" if reason is None else "exit 0").expect(exit_code, reason)


def test_a_cli_that_crashes_midway_is_void(gate):
    replay(gate, "claude", "success", edit=first_lines(4), then="kill -SEGV $$").expect(2, "provider")


def test_a_cli_that_keeps_retrying_a_bad_key_is_ended(gate):
    assert (
        replay(gate, "claude", "http_401", edit=first_lines(5), then="sleep 100").expect(2, "auth").card["seconds"] < 5
    )


def test_a_cli_that_gives_its_result_and_never_exits_is_graded(gate):
    assert "did not exit" in replay(gate, "codex", "success", then="sleep 100").expect(0, None).card["notes"][0]


@pytest.mark.parametrize(
    ("cli", "lines", "exit_code", "reason"),
    [
        ("claude", 3, 1, "timeout"),
        ("claude", 4, 2, "provider"),
        ("opencode", 5, 1, "timeout"),
        ("opencode", 4, 2, "provider"),
    ],
)
def test_a_timeout_in_a_tool_fails_and_one_on_the_model_is_void(gate, cli, lines, exit_code, reason):
    replay(gate, cli, "success", "--timeout", 1, edit=first_lines(lines), then="sleep 100").expect(exit_code, reason)


def printing(*events):
    return "; ".join(f"echo {shlex.quote(json.dumps(event))}" for event in events)


CALL = {"type": "assistant", "message": {"content": [{"type": "tool_use", "id": "x", "name": "Bash", "input": {}}]}}
RETRY = {"type": "system", "subtype": "api_retry", "error_status": 529, "error": "overloaded"}


@pytest.mark.parametrize("before", [printing(RETRY), "true"], ids=["retries", "silence"])
def test_time_lost_to_the_provider_earlier_on_is_not_the_agents(gate, before):
    then = f"{before}; sleep 1.5; {printing(CALL)}; sleep 100"
    replay(gate, "claude", "success", "--timeout", 3, edit=first_lines(4), then=then).expect(2, "provider")


def test_a_command_that_codex_left_in_the_background_excuses_no_stall(gate):
    started = {"type": "item.started", "item": {"id": "x", "type": "command_execution", "command": "npm run dev"}}
    said = {"type": "item.completed", "item": {"id": "y", "type": "agent_message", "text": "It is running."}}
    then = f"{printing(started, said)}; sleep 100"
    replay(gate, "codex", "success", "--timeout", 1, edit=first_lines(1), then=then).expect(2, "provider")


def test_what_a_cli_prints_while_it_is_ended_does_not_undo_a_timeout(gate):
    gate.write("bin/last", (RECORDINGS / "claude/success.stdout.jsonl").read_text().splitlines()[-1])
    then = "trap 'cat last; exit' TERM; sleep 100 & wait"
    run = replay(gate, "claude", "success", "--timeout", 1, edit=first_lines(3), then=then).expect(1, "timeout")
    assert '"type":"result"' in run.read("stdout.log").replace(" ", "")


def test_output_that_cannot_be_read_is_no_failure_of_the_docs(gate):
    replay(gate, "claude", "success", edit=lambda text: "All done.\n").expect(2, "agent-start")


def test_max_cost_stops_launching(gate):
    run = replay(gate, "claude", "success", "--rounds", 5, "--max-cost", 0.002).expect(2, None, None)
    assert run.summary["cost_usd"] == pytest.approx(0.002592) and "--max-cost" in run.stderr


def test_an_agent_gets_its_own_variables_and_its_tables_arguments(gate):
    gate.env |= {"CLAUDE_CODE_OAUTH_TOKEN": "dummy-oauth-token", "GEMINI_API_KEY": "dummy-other-key"}
    replay(gate, "claude", "success", then='env >&2; echo "$@" >&2')
    config = (gate.folder / "field-test.toml").read_text()
    gate.write(
        "field-test.toml", f"{config}[agent.claude]\nargs = {json.dumps(['--max-turns', '9'])}\nenv = {{ EXTRA = 1 }}"
    )
    seen = gate.run("--sandbox", "process", agent="claude:opus").read("stderr.log")
    assert "CLAUDE_CODE_OAUTH_TOKEN=[redacted:" in seen and "GEMINI" not in seen
    assert "EXTRA=1" in seen and "--model opus --max-turns 9" in seen


def test_a_stop_after_a_tool_call_is_not_the_end_of_opencodes_work(gate):
    def edit(text):
        return first_lines(4)(text).replace("tool-calls", "stop")

    replay(gate, "opencode", "success", "--timeout", 1, edit=edit, then="sleep 100").expect(2, "provider")
