"""The built-in agents' parsers, fed what the real CLIs printed."""

import pytest
from atif import Trajectory

from field_test.agents.transcript import EXIT_GRACE
from field_test.attempt import blame
from field_test.attempt.relaying import usage_of
from field_test.records.scorecard import Usage
from tests.support.real_agents import AGENTS
from tests.support.recordings import fed, first_lines, lines, reason_at_exit, recording

NOISE = '{"type": "from-the-future"}\nnot JSON\n[1]\n{"type": null}\n'


def noisy_success(cli):
    return fed(cli, NOISE + recording(cli, "success").replace("hello", "API Error: 529") + '{"type": "cut of')


@pytest.mark.parametrize(
    ("cli", "model", "failures"),
    [
        ("claude", "claude-sonnet-5-6", [False, False, True]),
        ("codex", None, [False, False, True]),
        ("gemini", "gemini-2.5-pro", [False, None, None]),
        ("opencode", "anthropic/claude-sonnet-4-5", [False, False, True]),
    ],
)
def test_a_stream_becomes_a_valid_trajectory_whatever_else_is_in_it(cli, model, failures):
    transcript = noisy_success(cli)
    assert reason_at_exit(transcript) is None
    trajectory = Trajectory.model_validate(transcript.trajectory.model_dump(exclude_none=True))
    results = [result for step in trajectory.steps if step.observation for result in step.observation.results]
    assert [result.extra.get("failed") for result in results] == failures
    assert trajectory.steps[-1].message == "The first command worked and the second failed with exit code 3."
    assert trajectory.schema_version == "ATIF-v1.8"
    assert trajectory.agent.model_name == model


@pytest.mark.parametrize(
    ("cli", "cost"), [("claude", 0.001296), ("codex", None), ("gemini", None), ("opencode", 0.001968)]
)
def test_usage_is_read_from_the_events(cli, cost):
    usage = usage_of(noisy_success(cli))
    assert usage.replace(cost_usd=None) == Usage(turns=4, input_tokens=400, cached_tokens=160, output_tokens=80)
    assert usage.cost_usd == pytest.approx(cost)


@pytest.mark.parametrize(
    ("cli", "case", "reason"),
    [
        *((cli, "http_401", "auth") for cli in AGENTS),
        *((cli, "http_429", "provider") for cli in AGENTS),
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
def test_faults_come_from_the_events_and_not_from_the_exit_code(cli, case, reason):
    transcript = fed(cli, recording(cli, case), recording(cli, case, "stderr.txt"))
    assert reason_at_exit(transcript, 1 if reason is None else 0) == reason


def test_a_cli_that_crashes_midway_is_void():
    assert reason_at_exit(fed("claude", first_lines("claude", "success", 4)), 139) == "provider"


def test_output_that_cannot_be_read_is_no_failure_of_the_docs():
    assert reason_at_exit(fed("claude", "All done.\n")) == "agent-start"


def test_a_cli_that_is_ended_while_it_retries_a_bad_key_is_an_auth_fault():
    assert reason_at_exit(fed("claude", first_lines("claude", "http_401", 5)), None) == "auth"


def test_a_cli_that_gives_its_result_and_never_exits_is_ended_and_graded():
    transcript = fed("codex", recording("codex", "success"))
    assert not transcript.should_end()
    transcript.done_at -= EXIT_GRACE + 1
    assert transcript.should_end()
    assert reason_at_exit(transcript, None) is None


def reason_at_timeout(transcript):
    transcript.last_event -= 1
    return reason_at_exit(transcript, None, blame.at_timeout(transcript, 3))


@pytest.mark.parametrize(
    ("cli", "count", "reason"),
    [("claude", 3, "timeout"), ("claude", 4, "provider"), ("opencode", 4, "provider")],
)
def test_a_timeout_in_a_tool_fails_and_one_on_the_model_is_void(cli, count, reason):
    assert reason_at_timeout(fed(cli, first_lines(cli, "success", count))) == reason


RETRY = {"type": "system", "subtype": "api_retry", "error_status": 429, "error": "rate_limit"}


@pytest.mark.parametrize(
    ("retries", "wait", "work", "reason"),
    [
        pytest.param([RETRY], 10, 0, "provider", id="retries add up"),
        pytest.param([RETRY], 5, 0, "timeout", id="short retries"),
        pytest.param([], 30, 0, "provider", id="one long wait"),
        pytest.param([], 10, 0, "timeout", id="ordinary waits do not add up"),
        pytest.param([], 0, 30, "timeout", id="slow tools"),
    ],
)
def test_time_lost_to_the_provider_earlier_excuses_a_timeout_in_a_tool(retries, wait, work, reason):
    transcript = fed("claude", first_lines("claude", "success", 1))
    for id in "abc":
        transcript.stdout(lines(*retries).encode())
        transcript.last_event -= wait
        transcript.call(id, "Bash", {"command": "npm test"})
        transcript.last_event -= work
        transcript.result(id, "ok", failed=False)
    transcript.call("last", "Bash", {"command": "npm test"})
    assert blame.at_timeout(transcript, 100).reason == reason


def test_a_slow_start_of_the_cli_excuses_no_timeout():
    transcript = fed("claude", "")
    transcript.last_event -= 30
    transcript.stdout(first_lines("claude", "success", 3).encode())
    assert blame.at_timeout(transcript, 100).reason == "timeout"


def test_a_command_that_codex_left_in_the_background_excuses_no_stall():
    started = {"type": "item.started", "item": {"id": "x", "type": "command_execution", "command": "npm run dev"}}
    said = {"type": "item.completed", "item": {"id": "y", "type": "agent_message", "text": "It is running."}}
    assert reason_at_timeout(fed("codex", first_lines("codex", "success", 1) + lines(started, said))) == "provider"


def test_what_a_cli_prints_while_it_is_ended_does_not_undo_a_timeout():
    transcript = fed("claude", first_lines("claude", "success", 3))
    overtime = blame.at_timeout(transcript, 1)
    transcript.stdout(recording("claude", "success").splitlines(keepends=True)[-1].encode())
    assert reason_at_exit(transcript, None, overtime) == "timeout"


def test_a_stop_after_a_tool_call_is_not_the_end_of_opencodes_work():
    transcript = fed("opencode", first_lines("opencode", "success", 4).replace("tool-calls", "stop"))
    assert reason_at_timeout(transcript) == "provider"


def test_events_that_cannot_be_read_are_counted():
    changed = lines({"type": "assistant", "message": {"blocks": []}}, {"type": "from-the-future"})
    assert fed("claude", changed + "not JSON\n{cut off\n").unread_events == 2


def test_googles_limit_per_minute_is_no_fault_of_the_key():
    message = "You exceeded your current quota, please check your plan and billing details."
    stream = recording("gemini", "http_429").replace("Rate limit exceeded", message)
    assert reason_at_exit(fed("gemini", stream)) == "provider"


def test_a_policy_refusal_is_no_outage():
    refusal = {"type": "result", "is_error": True, "stop_reason": "refusal", "result": "API Error: declined"}
    assert reason_at_exit(fed("claude", first_lines("claude", "success", 4) + lines(refusal)), 1) is None


def test_a_denial_is_forgotten_once_the_same_call_succeeds():
    transcript = fed("claude", "")
    transcript.call("a", "Write", {"file_path": ".mcp.json"})
    transcript.result("a", "Not approved.", failed=True, denied=True)
    assert [fault.reason for fault in blame.outlived(transcript)] == ["denied"]
    transcript.call("b", "Write", {"file_path": ".mcp.json"})
    transcript.result("b", "Written.", failed=False)
    assert blame.outlived(transcript) == []


def test_a_subagent_that_claude_lost_is_known_without_the_relay():
    lost = {"type": "system", "subtype": "task_notification", "failure": {"message": "API Error: 429"}}
    assert [fault.reason for fault in blame.outlived(fed("claude", lines(lost)))] == ["provider"]


def test_opencode_is_ended_without_the_relay_once_its_answers_keep_breaking_off():
    tokens = {"input": 0, "output": 0, "reasoning": 0, "cache": {"read": 0, "write": 0}}
    cut_off = lines({"type": "step_start"}, {"type": "step_finish", "part": {"reason": "unknown", "tokens": tokens}})
    transcript = fed("opencode", cut_off * 5)
    assert transcript.should_end()
    transcript.stdout(lines({"type": "step_start"}).encode())
    assert reason_at_exit(transcript, None) == "provider"


def test_opencode_did_not_start_if_an_unknown_error_is_all_that_it_says():
    event = (
        '{"type": "error", "sessionID": "s", "error": {"name": "UnknownError", "data": {"message": "Unexpected"}}}\n'
    )
    assert reason_at_exit(fed("opencode", event)) == "agent-start"
