"""The trajectory that the calls make."""

import json

import atif
import pytest

from field_test import limits
from field_test.relay.tool_output import exit_code
from tests.support.provider import KEY, RESULT, SAMPLES, sse

each_format = pytest.mark.parametrize("wire", SAMPLES)
CHAT = SAMPLES["chat"]


def says(text):
    return json.dumps({"choices": [{"message": {"content": text}}]}).encode()


def uses(*arguments):
    calls = [
        {"id": f"c{place}", "function": {"name": "sh", "arguments": json.dumps(given)}}
        for place, given in enumerate(arguments, 1)
    ]
    return json.dumps({"choices": [{"message": {"tool_calls": calls}}]}).encode()


def with_results(**results):
    messages = [{"role": "tool", "tool_call_id": name, "content": text} for name, text in results.items()]
    return {**CHAT.follow_up, "messages": [*CHAT.follow_up["messages"][:-1], *messages]}


def spoken(tape):
    return [(step.source, step.message) for step in tape.trajectory("mine").steps]


@each_format
@pytest.mark.parametrize("is_streamed", [True, False])
def test_a_tool_call_gets_its_result_from_the_next_request(tape, wire, is_streamed):
    tape.play(wire, answer=None if is_streamed else json.dumps(SAMPLES[wire].whole).encode())
    tape.play(wire, SAMPLES[wire].follow_up, b"")
    [(_, call, result)] = tape.trajectory("mine").calls()
    assert (call.command, result.content, result.extra.exit_code, result.extra.failed) == ("ls", RESULT, 2, True)
    assert spoken(tape) == [("user", "Set it up."), ("agent", "On it.")]


@each_format
def test_it_is_valid_atif_with_the_totals(tape, wire):
    tape.play(wire)
    tape.play(wire, SAMPLES[wire].follow_up)
    trajectory = atif.Trajectory.model_validate_json(tape.trajectory("mine").model_dump_json(exclude_none=True))
    totals = trajectory.final_metrics
    assert (totals.total_prompt_tokens, totals.total_cached_tokens, totals.total_completion_tokens) == (200, 80, 40)
    assert totals.total_steps == 3


def test_a_retry_repeats_nothing(tape):
    tape.play("chat", answer=sse(*CHAT.events[:2]))
    tape.play("chat")
    assert spoken(tape) == [("user", "Set it up."), ("agent", "On it.")]


def test_an_answer_that_broke_off_is_a_step_if_the_agent_acted_on_it(tape):
    tape.play("chat", answer=sse(*CHAT.events[:3]))
    tape.play("chat", CHAT.follow_up, says("Done."))
    assert [call.command for _, call, _ in tape.trajectory("mine").calls()] == ["ls"]


def test_results_are_matched_by_id_in_any_order(tape):
    tape.play("chat", answer=uses({"command": "a"}, {"command": "b"}))
    tape.play("chat", with_results(c2="B", c1="A", unknown="C"), says("Done."))
    pairs = [(call.command, result.content) for _, call, result in tape.trajectory("mine").calls()]
    assert pairs == [("a", "A"), ("b", "B")]


def test_a_conversation_that_the_provider_keeps_has_its_results_too(tape):
    sample = SAMPLES["responses"]
    tape.play("responses")
    tape.play(
        "responses", {**sample.request, "previous_response_id": "r1", "input": sample.follow_up["input"][-1:]}, b""
    )
    assert [result.content for _, _, result in tape.trajectory("mine").calls()] == [RESULT]


@each_format
def test_a_last_word_that_is_asked_for_without_tools_is_in_the_conversation(tape, wire):
    tape.play(wire)
    tape.play(wire, {**SAMPLES[wire].follow_up, "tools": []})
    assert tape.trajectory("mine").messages() == ["On it.", "On it."]
    assert RESULT in "".join(tape.shown())


def test_a_subagent_acts_but_does_not_speak_and_a_side_call_does_neither(tape):
    tape.play("chat", answer=says("Done."))
    tape.play("chat", subagent="a")
    tape.play("chat", {"messages": [{"role": "user", "content": "Give a title."}]})
    trajectory = tape.trajectory("mine")
    assert trajectory.messages() == ["Done."]
    assert len(list(trajectory.calls())) == 1


@pytest.mark.parametrize(
    ("arguments", "command"),
    [
        ({"cmd": "ls -l"}, "ls -l"),
        ({"command": ["bash", "-lc", "ls | wc"]}, "ls | wc"),
        ({"command": ["cat", "a b"]}, "cat 'a b'"),
        ({"commands": ["cd x", "ls"]}, "cd x\nls"),
        ({"path": "a"}, None),
    ],
)
def test_a_shell_line_is_where_the_checks_look_for_it(tape, arguments, command):
    tape.play("chat", answer=uses(arguments))
    [(_, call, _)] = tape.trajectory("mine").calls()
    assert call.command == command


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("Exit code 3\nno", 3),
        ("Chunk ID: a\nWall time: 1 s\nProcess exited with code 0\nOutput:\nExit code 9", 0),
        ("Output: no\nExit Code: 4\nProcess Group PGID: 7", 4),
        ('[{"outcome": {"exit_code": 0}}, {"outcome": {"exit_code": 5}}]', 5),
        ("The docs say:\nExit code 1 is a finding", None),
    ],
)
def test_an_exit_code_is_read_only_where_a_shell_tool_puts_it(text, code):
    assert exit_code(text) == code


def test_a_key_is_redacted_wherever_it_is(tape):
    tape.play("chat", answer=uses({"command": f"echo {KEY}", "env": {"A": KEY}}))
    tape.play("chat", with_results(c1=KEY), says(KEY))
    assert KEY not in tape.trajectory("mine").model_dump_json()


def test_a_huge_result_is_clipped(tape):
    tape.play("chat")
    tape.play("chat", with_results(c1="x" * 2 * limits.MESSAGE), b"")
    [(_, _, result)] = tape.trajectory("mine").calls()
    assert len(result.content) < limits.MESSAGE + 100


@each_format
@pytest.mark.parametrize("body", [[], "text", {"messages": [7], "input": [7], "contents": [7]}])
def test_a_request_of_an_unknown_shape_is_a_note_and_its_answer_still_counts(tape, wire, body):
    tape.play(wire, body)
    assert spoken(tape) == [("agent", "On it.")]
    assert tape.notes()[0].startswith("model call 1: the relay could not read the request")
