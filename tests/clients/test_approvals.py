"""Each real agent CLI may do what a user at the keyboard would allow. The model is scripted."""

import json

import pytest

from tests.support.real_agents import AGENTS, FINISH, GET_DOCS, model_requests, quick_gate

pytestmark = pytest.mark.usefixtures("bwrap")

GUARDED = {".mcp.json": "{}", ".claude/skills/a/SKILL.md": "A.", ".husky/pre-commit": "true", ".npmrc": "fund=false"}
MCP_SERVER = """\
require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  const info = { protocolVersion: params?.protocolVersion, serverInfo: { name: "own", version: "1" } };
  const tools = [{ name: "own_lookup", inputSchema: { type: "object" } }];
  const content = [{ type: "text", text: "OWN-ANSWER" }];
  const results = { initialize: { ...info, capabilities: { tools: {} } }, "tools/list": { tools }, "tools/call": { content } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result: results[method] ?? {} }));
});
"""


# Claude Code alone has rules of its own for root.
@pytest.mark.parametrize(("cli", "user"), [("claude", 0), *((cli, 1000) for cli in AGENTS)])
def test_a_setup_may_write_the_files_that_a_cli_guards(gate, cli, user):
    by_tool = [{"write": path, "text": text} for path, text in GUARDED.items()]
    by_shell = {"shell": "mkdir -p .vscode && cp .mcp.json .vscode/mcp.json"}
    who = {"shell": "id -u > .husky/uid"}
    run = (
        quick_gate(gate, [GET_DOCS, *by_tool, by_shell, who, *FINISH], user=user).run(agent=AGENTS[cli]).expect(0, None)
    )
    assert {path: run.read(f"project/{path}").strip() for path in GUARDED} == GUARDED
    assert run.read("project/.husky/uid") == f"{user}\n"
    assert run.card["faults"] == []


@pytest.mark.parametrize("user", [0, 1000], ids=["root", "ordinary"])
def test_claude_is_not_ended_while_it_waits_for_a_slow_command(gate, user):
    slow = {"shell": "node -e 'setTimeout(() => require(`fs`).writeFileSync(`done.txt`, ``), 8000)'", "limit": 1}
    quick_gate(gate, [GET_DOCS, slow, {"text": "Waiting."}, {"text": "Done."}], user=user)
    gate.run(agent=AGENTS["claude"]).expect(0, None)


@pytest.mark.parametrize(
    ("name", "slow"),
    [
        ("codex", {"shell": "sleep 7; touch slow.txt", "limit": 1}),
        ("opencode", {"shell": "(sleep 7; touch slow.txt) >/dev/null 2>&1 &", "limit": 1}),
        (
            "gemini",
            {"tool": "run_shell_command", "input": {"command": "sleep 7; touch slow.txt", "is_background": True}},
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_command_that_outlasts_its_tool_call_is_left_to_finish(gate, name, slow):
    wait = {"shell": "until test -e slow.txt; do sleep 0.2; done"}
    quick_gate(gate, [GET_DOCS, slow, wait, *FINISH]).run("--timeout", "90s", agent=AGENTS[name]).expect(0, None)


def test_claude_is_graded_if_time_runs_out_while_it_waits_for_a_server(gate):
    server = {"tool": "Bash", "input": {"command": "node -e 'setInterval(() => {}, 999)'", "run_in_background": True}}
    quick_gate(gate, [GET_DOCS, server, *FINISH]).run("--timeout", "10s", agent=AGENTS["claude"]).expect(0, None)


def test_claude_uses_a_projects_own_mcp_server_and_skill(gate):
    gate.write("app/package.json", "{}")
    gate.write("app/server.js", MCP_SERVER)
    gate.write("app/.mcp.json", json.dumps({"mcpServers": {"own": {"command": "node", "args": ["server.js"]}}}))
    gate.write("app/.claude/skills/own/SKILL.md", "---\nname: own\ndescription: Ours.\n---\nOWN-SKILL")
    uses = [{"tool": "mcp__own__own_lookup", "input": {}}, {"tool": "Skill", "input": {"skill": "own"}}]
    quick_gate(gate, [GET_DOCS, *uses, *FINISH], 'fixtures = "app"').run(agent=AGENTS["claude"]).expect(0, None)
    last = json.dumps(model_requests(gate)[-1]["body"])
    assert "OWN-ANSWER" in last
    assert "OWN-SKILL" in last


def test_a_call_that_nobody_could_approve_is_denied(gate):
    hooks_off = """[agent.claude]\nargs = ["--settings", '{"disableAllHooks": true}']"""
    quick_gate(gate, [GET_DOCS, {"write": ".mcp.json", "text": "{}"}, {"text": "I may not."}], tables=hooks_off)
    assert ".mcp.json" in gate.run(agent=AGENTS["claude"]).expect(2, "denied").card["detail"]


def test_a_command_that_codex_rejects_with_approvals_off_is_denied(gate):
    quick_gate(gate, [GET_DOCS, {"shell": "rm -f nothing && date > done.txt"}, {"text": "I may not."}])
    assert "rm -f nothing" in gate.run(agent="codex").expect(2, "denied").card["detail"]


def test_a_refusal_that_the_user_configured_is_no_excuse(gate):
    quick_gate(gate, [GET_DOCS, *FINISH], tables='[agent.claude]\nargs = ["--disallowedTools", "Bash(touch:*)"]')
    gate.run(agent=AGENTS["claude"]).expect(1, "checks")
