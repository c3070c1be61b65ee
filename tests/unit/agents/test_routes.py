"""Which way each agent reaches its model, which variables it gets, and which cost limits can stop it."""

import os
from pathlib import Path

import pytest

from field_test import agents
from field_test.agents.agent import AgentRequest
from field_test.config.agent import AgentTable
from field_test.errors import GateError
from field_test.plan.warnings import unbound_cost

REQUEST = AgentRequest("A persona.", "A prompt.", Path("/home"))
ANTHROPIC = {"ANTHROPIC_API_KEY": "k"}
MINE = {"command": "mine", "provider": "openai"}


@pytest.fixture(autouse=True)
def no_variables(monkeypatch):
    for name in list(os.environ):
        monkeypatch.delenv(name)


def agent(spec, env=None, **table):
    return agents.resolve(spec, {spec.partition(":")[0]: AgentTable(env=env or {}, **table)})


@pytest.mark.parametrize(
    ("spec", "env", "table", "url"),
    [
        ("claude", ANTHROPIC, {}, "https://api.anthropic.com"),
        ("claude", {**ANTHROPIC, "ANTHROPIC_BASE_URL": "https://g.example"}, {}, "https://g.example"),
        ("claude", {}, {}, None),
        ("claude", ANTHROPIC, {"relay": False}, None),
        ("claude", ANTHROPIC, {"login": True}, None),
        ("claude", {"CLAUDE_CODE_OAUTH_TOKEN": "k"}, {}, None),
        ("claude", {**ANTHROPIC, "CLAUDE_CODE_USE_BEDROCK": "1"}, {}, None),
        ("claude", {**ANTHROPIC, "CLAUDE_CODE_USE_VERTEX": "0"}, {}, "https://api.anthropic.com"),
        ("codex", {"OPENAI_API_KEY": "k"}, {}, "https://api.openai.com/v1"),
        ("codex", {"OPENAI_API_KEY": "k"}, {"args": ["-c", "model_provider=own"]}, None),
        ("gemini", {"GEMINI_API_KEY": "k", "GOOGLE_GENAI_USE_VERTEXAI": "true"}, {}, None),
        ("opencode:anthropic/m", {**ANTHROPIC, "ANTHROPIC_BASE_URL": "https://g.example/"}, {}, "https://g.example/v1"),
        ("opencode:abliteration-ai/m", {"ABLIT_KEY": "k"}, {}, "https://api.abliteration.ai/v1"),
        ("opencode:amazon-bedrock/m", {"AWS_BEARER_TOKEN_BEDROCK": "k"}, {}, None),
        ("mine", {}, MINE, "https://api.openai.com/v1"),
        ("mine", ANTHROPIC, {"command": "mine"}, None),
        ("stub:compliant", ANTHROPIC, {}, None),
    ],
)
def test_an_agent_with_an_api_key_goes_through_the_relay(spec, env, table, url):
    route = agent(spec, env, **table).route({})
    assert (route and route.url) == url


def test_a_gateway_in_the_configs_env_is_the_upstream():
    assert agent("claude", ANTHROPIC).route({"ANTHROPIC_BASE_URL": "https://g.example"}).url == "https://g.example"


def test_the_relay_takes_the_proxy_and_the_certificates_that_the_agent_would(monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_CLIENT_CERT", "/cert.pem")
    monkeypatch.setenv("CODEX_CA_CERTIFICATE", "/ca.pem")
    claude = agent("claude", {**ANTHROPIC, "https_proxy": "http://proxy.example"}).route({})
    codex = agent("codex", {"CODEX_API_KEY": "k"}).route({})
    assert (claude.proxy, claude.client_certificate, claude.ca_files) == (
        "http://proxy.example",
        ("/cert.pem", None),
        (),
    )
    assert (codex.proxy, codex.client_certificate, codex.ca_files) == (None, None, ("/ca.pem",))


@pytest.mark.parametrize(
    ("spec", "switch", "name", "is_passed"),
    [
        ("claude", "CLAUDE_CODE_USE_BEDROCK", "AWS_SECRET_ACCESS_KEY", True),
        ("claude", "UNRELATED", "AWS_SECRET_ACCESS_KEY", False),
        ("claude", "CLAUDE_CODE_USE_VERTEX", "ANTHROPIC_VERTEX_PROJECT_ID", True),
        ("claude", "UNRELATED", "CLAUDE_CODE_CLIENT_CERT", True),
        ("codex", "UNRELATED", "CODEX_CA_CERTIFICATE", True),
        ("codex", "UNRELATED", "ANTHROPIC_API_KEY", False),
        ("gemini", "UNRELATED", "GOOGLE_CLOUD_PROJECT", True),
        ("gemini", "GOOGLE_GENAI_USE_VERTEXAI", "GOOGLE_CLOUD_LOCATION", True),
        ("opencode:azure/m", "UNRELATED", "AZURE_RESOURCE_NAME", True),
    ],
)
def test_a_cli_gets_its_own_variables_and_no_others(monkeypatch, spec, switch, name, is_passed):
    monkeypatch.setenv(switch, "1")
    monkeypatch.setenv(name, "value")
    assert (name in agent(spec).setup(REQUEST).env) is is_passed


@pytest.mark.parametrize(
    ("spec", "table", "calls"),
    [("gemini", {"relay": False}, True), ("mine", MINE, True), ("mine", {"command": "mine"}, False)],
)
def test_what_an_agent_can_show_is_known_before_launch(spec, table, calls):
    assert agent(spec, **table).gives_tool_calls is calls


@pytest.mark.parametrize(
    ("spec", "table", "unbound"),
    [
        ("claude:sonnet", {"login": True}, []),
        ("codex", {}, []),
        ("codex", {"login": True}, ["--max-cost", "--max-attempt-cost"]),
        ("gemini:gemini-2.5-pro", {}, []),
        ("gemini:own-7b", {}, ["--max-cost", "--max-attempt-cost"]),
        ("opencode:anthropic/own-7b", {}, ["--max-attempt-cost"]),
        ("mine", MINE, []),
        ("mine", {"command": "mine"}, ["--max-cost", "--max-attempt-cost"]),
    ],
)
def test_a_cost_limit_that_cannot_bind_is_a_warning(spec, table, unbound):
    warnings = " ".join(unbound_cost([agent(spec, **table)], 1.0, 1.0))
    assert [flag for flag in ("--max-cost", "--max-attempt-cost") if flag in warnings] == unbound


def test_a_built_in_agent_takes_no_provider():
    with pytest.raises(GateError, match="'provider' needs a 'command'"):
        agents.check_tables({"claude": AgentTable(provider="openai")}, "field-test.toml")
