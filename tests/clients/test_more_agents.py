"""Copilot CLI, Qwen Code, mini-swe-agent, and other CLIs by `acp`. The model is scripted: no real one is tested."""

import json

import pytest

from tests.support.real_agents import FINISH, GET_DOCS, KEY, model_requests, quick_gate

TABLES = """
[agent.gemini-acp]
acp = "gemini --acp --model gemini-2.5-pro"
provider = "gemini"

[agent.opencode-acp]
acp = "opencode acp"
provider = "anthropic"
"""
AGENTS = ["copilot:gpt-4o", "qwen:gpt-4o", "mini:openai/gpt-4o", "gemini-acp", "opencode-acp:claude-sonnet-4-5"]
TOLD = '[[checks]]\nname = "told"\ntype = "reply"\nmatches = "\\\\ADone"'
BY_WORDS = '[agent.mini]\nargs = ["--model-class", "litellm_textbased"]'


def commands_of(run):
    """Each command of the trajectory, with whether it failed."""
    found = []
    for step in json.loads(run.read("trajectory.json"))["steps"]:
        for call, result in zip(
            step.get("tool_calls", ()), step.get("observation", {}).get("results", ()), strict=True
        ):
            found.append((call["arguments"]["command"], result["extra"].get("failed")))
    return found


@pytest.mark.parametrize("agent", AGENTS)
def test_a_gate_passes_and_a_failed_command_is_seen(gate, bwrap, agent):
    read = "cat node_modules/widget/GUIDE.md"
    quick_gate(gate, [GET_DOCS, {"shell": read}, {"shell": "echo no; exit 3"}, *FINISH], tables=f"{TOLD}\n{TABLES}")
    gate.env["OPENAI_API_KEY"] = KEY
    run = gate.run("--sandbox", "bwrap", agent=agent).expect(0, None)
    assert commands_of(run)[1:] == [(read, False), ("echo no; exit 3", True), ("touch done.txt", False)]
    assert (run.card["route"], run.card["docs_read"], run.card["notes"]) == ("relay", "read", [])
    assert run.card["usage"]["cost_usd"] > 0
    assert KEY in json.dumps(model_requests(gate)[0]["headers"])
    assert "Hesitations" in json.dumps(model_requests(gate))


@pytest.mark.parametrize(
    ("agent", "status", "reason"),
    [
        ("copilot:gpt-4o", 429, "provider"),
        ("qwen:gpt-4o", 401, "auth"),
        ("mini:openai/gpt-4o", 401, "auth"),
        ("gemini-acp", 401, "auth"),
    ],
)
def test_a_refusal_by_the_provider_is_no_verdict(gate, bwrap, agent, status, reason):
    quick_gate(gate, [GET_DOCS, {"status": status}], 'timeout = "30 s"', TABLES)
    gate.run(agent=agent).expect(2, reason)


@pytest.mark.parametrize("agent", ["copilot:gpt-4o", "mini:openai/gpt-4o"])
def test_a_question_gets_its_reply(gate, bwrap, agent):
    script = {"Yes, go ahead.": [GET_DOCS, GET_DOCS, *FINISH], "": [{"text": "May I?"}]}
    quick_gate(gate, script, 'replies = ["Yes, go ahead."]')
    assert gate.run(agent=agent).expect(0, None).card["user_turns"] == 1


def test_copilot_is_not_unpacked_again_in_an_attempt(gate, bwrap):
    quick_gate(gate, [GET_DOCS, {"shell": "du -sm ~ | cut -f1 > megabytes"}, *FINISH])
    assert int(gate.run(agent="copilot:gpt-4o").expect(0, None).read("project/megabytes")) < 20


def test_minis_commands_are_seen_when_it_takes_them_from_words(gate, bwrap):
    commands = [GET_DOCS["shell"].replace("```", ""), "source /dev/null && false", "touch done.txt"]
    script = [{"text": f"Next:\n```bash\n{command}\n```"} for command in commands]
    quick_gate(gate, [*script, {"text": "Done."}], tables=BY_WORDS)
    run = gate.run(agent="mini:openai/tiny-local").expect(0, None)
    assert commands_of(run) == list(zip(commands, [False, True, False], strict=True))
    assert run.card["usage"]["cost_usd"] == 0


def test_mini_reaches_anthropic(gate, bwrap):
    quick_gate(gate, [GET_DOCS, *FINISH])
    gate.run(agent="mini:anthropic/claude-sonnet-4-5").expect(0, None)
