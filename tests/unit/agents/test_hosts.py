"""A CLI that goes round the relay still reaches its provider on a closed network."""

import os

import pytest

from field_test.agents import resolve
from field_test.config.agent import AgentTable
from field_test.net.proxy import allows

BEDROCK = {"env": {"CLAUDE_CODE_USE_BEDROCK": "1"}}
VERTEX = {"env": {"CLAUDE_CODE_USE_VERTEX": "1"}}


def reaches(spec, table, host):
    agent = resolve(spec, {spec.partition(":")[0]: AgentTable.model_validate(table)})
    return allows(agent.provider_hosts(), host, 443)


@pytest.fixture(autouse=True)
def no_variables(monkeypatch):
    for name in [name for name in os.environ if not name.startswith("PYTEST")]:
        monkeypatch.delenv(name)


@pytest.mark.parametrize(
    ("spec", "table", "host"),
    [
        ("claude", BEDROCK, "bedrock-runtime.eu-west-1.amazonaws.com"),
        ("claude", {"env": {**BEDROCK["env"], "AWS_ENDPOINT_URL": "https://vpc.example"}}, "vpc.example"),
        ("claude", VERTEX, "us-east5-aiplatform.googleapis.com"),
        (
            "claude",
            {"env": {**VERTEX["env"], "ANTHROPIC_VERTEX_BASE_URL": "https://a.example"}},
            "oauth2.googleapis.com",
        ),
        ("claude", {"login": True, "env": {"ANTHROPIC_BASE_URL": "https://a.example"}}, "platform.claude.com"),
        ("gemini", {"env": {"GOOGLE_GENAI_USE_VERTEXAI": "true"}}, "aiplatform.googleapis.com"),
        ("codex", {"login": True}, "chatgpt.com"),
        ("codex", {"args": ["-c", 'model_providers.own.base_url="https://own.example/v1"']}, "own.example"),
        ("opencode:amazon-bedrock/m", {}, "bedrock-runtime.us-east-1.amazonaws.com"),
        ("opencode:groq/m", {}, "api.groq.com"),
        ("opencode:openai/m", {"login": True}, "chatgpt.com"),
    ],
)
def test_the_provider_is_allowed(spec, table, host):
    assert reaches(spec, table, host)


@pytest.mark.parametrize(
    ("table", "host"), [(BEDROCK, "s3.us-east-1.amazonaws.com"), (VERTEX, "storage.googleapis.com")]
)
def test_the_rest_of_its_cloud_is_not(table, host):
    assert not reaches("claude", table, host)
