"""Telling the agent's own calls from its subagents' and from side calls."""

import pytest

from field_test.relay.conversations import subagent_of


def request(opening="Set it up.", tools=("sh", "task"), system="Be brief.", turns=0):
    messages = [{"role": "system", "content": system}, {"role": "user", "content": opening}]
    messages += [{"role": "assistant", "content": "Well?"}, {"role": "user", "content": "Go on."}] * turns
    return {"messages": messages, "tools": [{"function": {"name": name}} for name in tools]}


TITLE = request(system="Give a title.", tools=())


@pytest.mark.parametrize(
    ("requests", "roles"),
    [
        pytest.param([TITLE, request(), TITLE, request(turns=1)], "side main side main", id="titles"),
        pytest.param([request(), request("Look.", ["sh"]), request(turns=1)], "main subagent main", id="subagent"),
        pytest.param([request(), request(tools=["sh", "task", "mcp"], turns=1)], "main main", id="a tool is added"),
        pytest.param([request(), request(tools=(), turns=1)], "main side", id="a summary"),
        pytest.param([request(), request("In summary: …")], "main main", id="after a summary"),
        pytest.param([TITLE, request(tools=()), request(tools=(), turns=1)], "side main main", id="no tools at all"),
        pytest.param([request("Name it.", ["title"]), request()], "main main", id="a form comes first"),
        pytest.param(
            [request(tools=["sh"]), request(tools=["sh"], turns=1), request("Look.", ["read"])],
            "main main subagent",
            id="one tool",
        ),
        pytest.param([{"messages": 7}], "main", id="unreadable"),
    ],
)
def test_a_calls_role_comes_from_its_request(tape, requests, roles):
    for body in requests:
        tape.play("chat", body)
    assert [call.role for call in tape.calls()] == roles.split()


def test_subagents_that_inherit_everything_are_told_apart_by_name(tape):
    for name in (None, "a", "b", "a"):
        tape.play("chat", request(), subagent=name)
    expected = [("main", 1), ("subagent", 2), ("subagent", 3), ("subagent", 2)]
    assert [(call.role, call.conversation) for call in tape.calls()] == expected


@pytest.mark.parametrize(
    ("headers", "name"),
    [
        ({"X-Claude-Code-Agent-Id": "a"}, "a"),
        ({"x-openai-subagent": "collab_spawn", "thread-id": "b"}, "b"),
        ({"x-parent-session-id": "p", "x-session-id": "c"}, "c"),
        ({"thread-id": "b", "x-session-id": "c"}, None),
    ],
)
def test_a_cli_names_its_subagent_in_a_header(headers, name):
    assert subagent_of(headers.items()) == name
