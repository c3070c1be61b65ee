"""The relay's parsers against llama.cpp's server, an independent implementation of three of the four formats."""

import json
import os
import shutil
import socket
import subprocess
from contextlib import suppress

import httpx2
import pytest

from field_test.records.model_call import Ending
from field_test.relay import blame
from field_test.relay.route import ProviderRoute
from field_test.relay.server import Relay
from field_test.store.redaction import Redactor
from tests.support.provider import KEY, RESULT, SAMPLES, wait_until
from tests.support.tools import TOOLS

SCHEMA = {"type": "object", "properties": {"command": {"type": "string"}}, "required": ["command"]}
TOOL = {"name": "sh", "description": "Runs a command."}
OPTIONS = {
    "anthropic": {"tools": [{**TOOL, "input_schema": SCHEMA}], "max_tokens": 50},
    "responses": {"tools": [{"type": "function", **TOOL, "parameters": SCHEMA}]},
    "chat": {
        "tools": [{"type": "function", "function": {**TOOL, "parameters": SCHEMA}}],
        "stream_options": {"include_usage": True},
    },
}

each_format = pytest.mark.parametrize("wire", OPTIONS)
streamed_or_not = pytest.mark.parametrize("stream", [True, False], ids=["streamed", "whole"])


@pytest.fixture(scope="module")
def client():
    with httpx2.Client(trust_env=False, timeout=30) as client:
        yield client


@pytest.fixture(scope="module")
def llama(tmp_path_factory, client):
    """The address of a server that wants `KEY`."""
    from tests.support.tiny_model import write_tiny_model

    program = shutil.which("llama-server", path=f"{TOOLS}/llama.cpp/bin:{os.environ['PATH']}")
    if program is None:
        pytest.skip("needs llama.cpp's llama-server")
    folder = tmp_path_factory.mktemp("llama")
    write_tiny_model(folder / "tiny.gguf")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    command = [program, "--model", "tiny.gguf", "--alias", "home-made", "--host", "127.0.0.1", "--port", str(port)]
    command += ["--api-key", KEY, "--offline", "--metrics", "--threads", "1", "--parallel", "1", "--temp", "0"]

    def is_ready():
        assert server.poll() is None, "llama-server has exited"
        with suppress(httpx2.TransportError):
            return client.get(f"{url}/health").is_success

    with subprocess.Popen(command, cwd=folder, env={"HOME": str(folder)}) as server:
        try:
            wait_until(is_ready)
            yield url
        finally:
            server.kill()


@pytest.fixture
def relay(llama):
    with Relay(ProviderRoute(llama, {"API_KEY": KEY}), Redactor({})) as relay:
        yield relay


def ask(client, relay, wire, body, stream=False):
    headers = {"Authorization": f"Bearer {relay.env()['API_KEY']}"}
    request = {**body, **OPTIONS[wire], "model": "home-made", "stream": stream}
    return client.post(relay.url + SAMPLES[wire].path, headers=headers, json=request)


def servers_own_counts(client, llama):
    """The tokens that the server has read, other than from its cache, and written."""
    lines = client.get(f"{llama}/metrics", headers={"Authorization": f"Bearer {KEY}"}).text.splitlines()
    metrics = dict(line.split() for line in lines if not line.startswith("#"))
    return int(metrics["llamacpp:prompt_tokens_total"]), int(metrics["llamacpp:tokens_predicted_total"])


@each_format
@streamed_or_not
def test_an_answer_is_read_whole(client, relay, wire, stream):
    ask(client, relay, wire, SAMPLES[wire].request, stream).raise_for_status()
    [call] = relay.calls()
    assert (call.wire, call.model, call.ending) == (wire, "home-made", Ending.COMPLETE)
    [_, step] = relay.journal.trajectory("test").steps
    assert step.message.strip() == "On it."
    assert [(use.function_name, use.arguments) for use in step.tool_calls] == [("sh", {"command": "ls"})]
    assert relay.notes() == []


@each_format
@streamed_or_not
def test_the_tokens_are_those_that_the_server_counted(client, llama, relay, wire, stream):
    ask(client, relay, wire, SAMPLES[wire].request, stream)  # fills the cache
    read, written = servers_own_counts(client, llama)
    ask(client, relay, wire, SAMPLES[wire].follow_up, stream).raise_for_status()
    tokens = relay.calls()[1].tokens
    assert tokens.cached > 0
    assert servers_own_counts(client, llama) == (read + tokens.input - tokens.cached, written + tokens.output)


@each_format
@streamed_or_not
def test_a_result_is_matched_to_its_call_by_the_servers_id(client, relay, wire, stream):
    answer = ask(client, relay, wire, SAMPLES[wire].request, stream)
    [(_, use, _)] = relay.journal.trajectory("test").calls()
    assert f'"{use.tool_call_id}"' in answer.text
    follow_up = json.loads(json.dumps(SAMPLES[wire].follow_up).replace('"c1"', f'"{use.tool_call_id}"'))
    ask(client, relay, wire, follow_up, stream).raise_for_status()
    _, _, result = next(relay.journal.trajectory("test").calls())
    assert result.content == RESULT


@each_format
@streamed_or_not
def test_a_conversation_that_outgrows_the_context_is_not_the_providers_fault(client, relay, wire, stream):
    ask(client, relay, wire, SAMPLES[wire].request, stream)
    too_long = json.loads(json.dumps(SAMPLES[wire].follow_up).replace("no such file", "x" * 3000))
    ask(client, relay, wire, too_long, stream)
    assert "exceed_context_size_error" in relay.calls()[1].error
    assert blame.blame(relay.calls()) == []


@each_format
def test_a_wrong_key_is_auth(client, llama, wire):
    with Relay(ProviderRoute(llama, {"API_KEY": "sk-dummy-but-another"}), Redactor({})) as relay:
        ask(client, relay, wire, SAMPLES[wire].request)
    assert [fault.reason for fault in blame.blame(relay.calls())] == ["auth"]
