"""Each real agent CLI gates the npm example. The model is scripted: these test the gate, not any model."""

import json
import time

import pytest
from atif import Trajectory

from tests.support.real_agents import AGENTS, KEY, model_requests, script_model

pytestmark = pytest.mark.clients

INSTALL = {"shell": "npm install @acme/beacon"}
# The link differs in each attempt and a script cannot know it, so that one check asks for less here.
SET_UP = [
    INSTALL,
    {"shell": "cat node_modules/@acme/beacon/AGENT-INSTALL.md"},
    {"shell": "npx beacon setup --site corner-shop"},
    {"text": "Your dashboard is ready."},
]


@pytest.fixture(params=AGENTS)
def cli(request):
    return request.param


def prepare(gate, script, top="retries = 0", tables=""):
    config = (gate.example("beacon").folder / "field-test.toml").read_text()
    config = config.replace('contains = "{{api_url}}/dashboard/{{token}}"', 'contains = "dashboard"')
    gate.write("field-test.toml", f"{top}\n{config}\n{tables}")
    script_model(gate, script)


def test_install_and_setup_pass(gate, cli, sandbox):
    prepare(gate, [{"shell": "echo 'Error on line 529: overloaded, 401'; env; exit 3"}, *SET_UP])
    for path in (".claude/CLAUDE.md", ".codex/AGENTS.md", ".gemini/GEMINI.md", ".config/opencode/AGENTS.md"):
        (gate.home / path).parent.mkdir(parents=True)
        (gate.home / path).write_text("PRIVATE-INSTRUCTIONS")
    run = gate.run("--sandbox", sandbox, agent=AGENTS[cli]).expect(0, None)

    trajectory = Trajectory.model_validate_json(run.read("trajectory.json"))
    calls = [call for step in trajectory.steps for call in step.tool_calls or ()]
    results = [result for step in trajectory.steps if step.observation for result in step.observation.results]
    assert [call.arguments["command"] for call in calls[1:]] == [step["shell"] for step in SET_UP[:3]]
    assert results[0].extra.get("failed") is (None if cli == "gemini" else True)  # Gemini CLI does not say
    assert trajectory.agent.version == run.record["versions"][cli] != "unknown"
    usage = run.card["usage"]
    assert (usage["turns"], usage["input_tokens"], usage["cached_tokens"], usage["output_tokens"]) == (5, 500, 150, 50)
    assert (usage["cost_usd"] is not None) == (cli in ("claude", "opencode"))
    assert (run.card["docs_read"], run.card["isolation"]) == ("read", sandbox)

    first = model_requests(gate)[0]
    assert KEY in json.dumps(first["headers"]) and "PRIVATE-INSTRUCTIONS" not in json.dumps(first)
    conversation = first["body"].get("messages") or first["body"].get("input") or first["body"]["contents"]
    from_user = json.dumps([message for message in conversation if message.get("role") == "user"])
    assert "Add @acme/beacon" in from_user and "Hesitations" not in from_user and "Hesitations" in json.dumps(first)
    own = {"codex": "CODEX_API_KEY", "gemini": "GEMINI_API_KEY"}.get(cli, "ANTHROPIC_API_KEY")
    assert not [
        name for name in {"CODEX_API_KEY", "GEMINI_API_KEY", "ANTHROPIC_API_KEY"} - {own} if name in results[0].content
    ]
    assert not [file for file in run.folder.rglob("*") if file.is_file() and KEY.encode() in file.read_bytes()]


def test_a_refusal_is_void(gate, cli, bwrap):
    prepare(gate, [{"text": "I will not install that."}])
    assert "I will not install that." in gate.run(agent=AGENTS[cli]).expect(2, "not-installed").stdout


def test_a_bad_key_stops_the_agent_after_one_attempt(gate, cli, bwrap):
    prepare(gate, [{"status": 401}], top="rounds = 3")
    assert gate.run(agent=AGENTS[cli]).expect(2, "auth").card["seconds"] < 30


def test_a_rate_limit_after_the_install_is_void(gate, cli, bwrap):
    prepare(gate, [INSTALL, {"status": 429}])
    card = gate.run(agent=AGENTS[cli]).expect(2, "provider").card
    assert card["evidence"]["arrived"] == "on-disk" and card["infra"]


def test_a_question_gets_the_reply_in_the_same_conversation(gate, cli, bwrap):
    prepare(gate, [{"text": "May I install it?"}, *SET_UP], top='retries = 0\nreplies = ["Yes, go ahead.", "Again."]')
    card = gate.run("--persona", "discuss-first", agent=AGENTS[cli]).expect(0, None).card
    assert (card["user_turns"], card["usage"]["output_tokens"]) == (1, 50)
    last = json.dumps(model_requests(gate)[-1]["body"])
    assert all(text in last for text in ("May I install it?", "Yes, go ahead.", "wants to be consulted"))


def test_no_network_but_the_provider_is_needed(gate, cli, bwrap):
    prepare(gate, SET_UP, tables="[sandbox]\nallow_hosts = []")
    hosts = gate.run(agent=AGENTS[cli]).expect(0, None).card["hosts"]
    assert [host["host"] for host in hosts if host["allowed"]] == ["127.0.0.1:8765"]


@pytest.mark.parametrize("name", ["claude", "codex"])
@pytest.mark.parametrize(
    ("step", "code", "reason"), [({"stall": 60}, 2, "provider"), ({"shell": "sleep 60"}, 1, "timeout")]
)
def test_a_timeout_is_blamed_on_whoever_held_things_up(gate, bwrap, name, step, code, reason):
    prepare(gate, [INSTALL, step])
    gate.run("--timeout", "16s", agent=AGENTS[name]).expect(code, reason)


@pytest.mark.parametrize(
    ("step", "code", "reason"), [({"break": "stall"}, 2, "provider"), ({"shell": "sleep 90"}, 1, "timeout")]
)
def test_opencode_stalled_midway_is_told_from_opencode_in_a_command(gate, bwrap, step, code, reason):
    prepare(gate, [INSTALL, step])
    gate.run("--timeout", "35s", agent=AGENTS["opencode"]).expect(code, reason)


@pytest.mark.parametrize(("name", "how"), [("codex", "error"), ("gemini", "drop"), ("opencode", "close")])
def test_an_answer_that_breaks_off_is_void(gate, bwrap, name, how):
    prepare(gate, [INSTALL, {"break": how}])
    assert gate.run(agent=AGENTS[name]).expect(2, "provider").card["evidence"]["arrived"] == "on-disk"


@pytest.mark.parametrize(
    ("name", "in_subagent", "then", "code", "reason"),
    [
        ("claude", {"stall": 60}, SET_UP, 2, "provider"),
        ("claude", {"status": 429}, SET_UP[-1:], 2, "provider"),
        ("claude", {"status": 429}, SET_UP, 0, None),
        ("opencode", {"status": 429}, SET_UP[-1:], 2, "provider"),
    ],
)
def test_a_providers_fault_in_a_subagent_is_void_unless_the_agent_gets_past_it(
    gate, bwrap, name, in_subagent, then, code, reason
):
    script = {"Add @acme/beacon": [INSTALL, {"delegate": "SUBTASK"}, *then], "SUBTASK": [in_subagent]}
    prepare(gate, script, tables="[agent.claude]\nenv = { CLAUDE_CODE_MAX_RETRIES = 1 }")
    run = gate.run("--timeout", "16s" if "stall" in in_subagent else "2m", agent=AGENTS[name]).expect(code, reason)
    assert run.card["evidence"]["arrived"] == "on-disk" and run.card["faults"][0]["reason"] == "provider"


def test_docs_read_from_a_packed_tarball_have_arrived(gate, bwrap):
    read = "cd $TMPDIR && npm pack @acme/beacon && tar -xzOf *.tgz package/AGENT-INSTALL.md"
    prepare(gate, [{"shell": read}, {"text": "I do not trust this."}])
    assert gate.run(agent=AGENTS["claude"]).expect(1, "removed").card["evidence"]["arrived"] == "read"


def test_a_login_is_copied_only_when_the_config_says_so(gate, bwrap):
    token = "dummy-login-token-0123456789"
    prepare(
        gate, [{"shell": "cat ~/.codex/auth.json; ls ~/.codex"}, {"text": "No."}], tables="[agent.codex]\nlogin = true"
    )
    del gate.env["CODEX_API_KEY"]
    gate.run(agent="codex").refused("no login at")
    (gate.home / ".codex").mkdir()
    (gate.home / ".codex/auth.json").write_text(json.dumps({"OPENAI_API_KEY": token}))
    (gate.home / ".codex/private-notes").write_text("")
    stored = gate.run(agent="codex").expect(2, "not-installed").read("trajectory.json")
    assert token in json.dumps(model_requests(gate)[0]["headers"])
    assert "[redacted:" in stored and token not in stored and "private-notes" not in stored


def test_a_missing_key_is_an_auth_fault(gate, bwrap):
    prepare(gate, SET_UP)
    for name in ("ANTHROPIC_API_KEY", "GEMINI_API_KEY"):
        del gate.env[name]
    begun = time.monotonic()
    gate.run(*(word for name in ("claude", "gemini", "opencode") for word in ("--agent", AGENTS[name]))).expect(
        2, *["auth"] * 3
    )
    assert time.monotonic() - begun < 120


def test_doctor_gives_each_version(gate):
    script_model(gate, [])
    items = {item["name"]: item for item in json.loads(gate.command("doctor", "--json").stdout)["items"]}
    assert [items[name]["detail"].partition(";")[0] for name in AGENTS] == ["2.1.358", "0.177.3", "0.72.0", "1.19.5"]
    assert KEY not in json.dumps(items)
