"""The real agent CLIs call an MCP server through the gate, with a scripted model. And published servers are checked."""

import json
import shlex
import sys

import pytest

from field_test.store import packed
from tests.support.real_agents import AGENTS, KEY, script_model
from tests.support.servers import SDK_SERVER, SERVER, WORKS, called, logged_calls, mcp_gate
from tests.support.tools import installed

pytestmark = pytest.mark.usefixtures("bwrap")

# What each CLI calls the tool, as a step of the script.
CALLS = {
    AGENTS["claude"]: {"tool": "mcp__tidewire__count_views"},
    "codex:gpt-5": {"tool": "count_views", "namespace": "mcp__tidewire"},
    AGENTS["gemini"]: {"tool": "mcp_tidewire_count_views"},
    AGENTS["opencode"]: {"tool": "tidewire_count_views"},
    "qwen:gpt-4o": {"tool": "mcp__tidewire__count_views"},
    "copilot:gpt-4o": {"tool": "tidewire-count_views"},
}
# In the scripted model's network: the SDK's server, and then the gate.
WITH_A_SERVER = """{server} 8766 >/dev/null 2>&1 &
until curl -s 127.0.0.1:8766 >/dev/null; do sleep 0.2; done; "$@"; status=$?; kill $!; exit $status"""


def script_the_calls(gate):
    """A request gets the call of the tool that it offers. Codex alone offers it by the bare name, so comes last."""
    steps = sorted(CALLS.values(), key=lambda step: "namespace" in step)
    script_model(gate, {step["tool"]: [{**step, "input": {"site": "corner"}}, {"text": "Done."}] for step in steps})
    gate.env["OPENAI_API_KEY"] = KEY


def assert_that_each_agent_calls_it(gate, jobs):
    """They share one run, so that they wait side by side."""
    run = gate.run("--jobs", jobs, *(f"--agent={agent}" for agent in CALLS))
    assert {agent: run.of(agent).reasons for agent in CALLS} == {agent: [None] for agent in CALLS}, run
    for agent in CALLS:
        own = run.of(agent)
        assert [call["outcome"] for call in logged_calls(own)] == ["ok"], agent
        assert "1 views of corner" in own.read("trajectory.json"), agent
        assert own.read("changes.patch") == "", agent
        assert own.card["ended_processes"] == [], agent
    return run


def test_each_agent_waits_for_a_slow_server_and_calls_it(gate):
    script_the_calls(mcp_gate(gate, "slow", called(contains="corner")))
    run = assert_that_each_agent_calls_it(gate, jobs=3)
    assert min(card["seconds"] for card in run.cards) > 12


def test_each_agent_calls_a_server_at_a_url(gate):
    script_the_calls(mcp_gate(gate, tables=called(contains="corner"), mcp='url = "http://127.0.0.1:8766/mcp"'))
    gate.prefix += ["sh", "-c", WITH_A_SERVER.format(server=shlex.join([sys.executable, str(SDK_SERVER)])), "sh"]
    assert_that_each_agent_calls_it(gate, jobs=1)


REGISTERING = {
    "claude": "claude mcp add tide -- npx -y widget",
    "claude-user": "claude mcp add --scope user tide -- npx -y widget",
    "claude-project": "claude mcp add --scope project tide -- npx -y widget",
    "codex": "codex mcp add tide -- npx -y widget",
    "gemini": "gemini mcp add tide npx widget",
    "gemini-user": "gemini mcp add --scope user tide npx widget",
    "qwen": "qwen mcp add tide npx widget",
    "copilot": "copilot mcp add tide -- npx -y widget",
    "opencode": "opencode mcp add tide -- npx -y widget",
}


def test_the_mcp_check_finds_what_a_clients_own_command_registers(gate):
    gate.npm(tables=WORKS, files={"cli.js": f"#!/usr/bin/env node\n{SERVER}"}, bin={"widget": "cli.js"})
    gate.add_client("agents")
    # The gate's own network is closed, so a client has only loopback.
    start = f"GEMINI_CLI_TRUST_WORKSPACE=true {installed('agents')}"
    agents = {f"by-{name}": f"{start}/{command}" for name, command in REGISTERING.items()}
    run = gate.run_each(agents, "--jobs", 1)
    assert {name: run.of(name).reasons for name in agents} == {name: [None] for name in agents}, run


def assert_that_check_shakes_hands(gate):
    [archive] = gate.folder.iterdir()
    sound = gate.command("check", "--json", "--source", archive.name, "--release", "none")
    assert sound.exit_code == 0, sound
    steps = json.loads(sound.stdout)["projects"][0]["steps"]
    assert [step for step in steps if step["status"] == "passed" and "MCP config" in step["why"]]
    return archive


def test_check_shakes_hands_with_a_server_published_for_python(gate):
    gate.use_real_registries()
    gate.add_client("uv")
    gate.sh(f"{sys.executable} -m pip download --no-deps mcp-server-git")
    assert_that_check_shakes_hands(gate)


def test_check_shakes_hands_with_a_server_published_for_node_and_fails_a_copy_that_throws(gate):
    gate.use_real_registries()
    gate.sh("npm pack @playwright/mcp")
    archive = assert_that_check_shakes_hands(gate)

    def with_a_throw(path, data):
        return data.replace(b"\n", b'\nthrow new Error("boom");\n', 1) if path.endswith("cli.js") else data

    packed.copy_edited(archive, gate.root / archive.name, with_a_throw)
    broken = gate.command("check", "--source", gate.root / archive.name, "--release", "none")
    assert broken.exit_code == 1, broken
