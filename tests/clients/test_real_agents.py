"""Each real agent CLI gates the npm example. The model is scripted: these test the gate, not any model."""

import json
import time

import pytest
from atif import Trajectory

from tests.support.real_agents import (
    AGENTS,
    FINISH,
    GET_DOCS,
    KEY,
    model_calls,
    model_requests,
    quick_gate,
    script_model,
)
from tests.support.scripted_model import URL

CLOSED = "[sandbox]\nallow_hosts = []"
KEY_NAMES = {"codex": "CODEX_API_KEY", "gemini": "GEMINI_API_KEY"}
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


def test_install_and_setup_pass(gate, cli):
    """With no bwrap, where only the CLI's own settings keep it from the user's files. The other tests have bwrap."""
    prepare(gate, [{"shell": "echo 'Error on line 529: overloaded, 401'; env; exit 3"}, *SET_UP])
    for path in (".claude/CLAUDE.md", ".codex/AGENTS.md", ".gemini/GEMINI.md", ".config/opencode/AGENTS.md"):
        (gate.home / path).parent.mkdir(parents=True)
        (gate.home / path).write_text("PRIVATE-INSTRUCTIONS")
    run = gate.run("--sandbox", "process", agent=AGENTS[cli]).expect(0, None)

    trajectory = Trajectory.model_validate_json(run.read("trajectory.json"))
    calls = [call for step in trajectory.steps for call in step.tool_calls or ()]
    results = [result for step in trajectory.steps if step.observation for result in step.observation.results]
    assert [call.arguments["command"] for call in calls[1:]] == [step["shell"] for step in SET_UP[:3]]
    assert [result.extra["failed"] for result in results] == [True, False, False, False]
    assert trajectory.agent.version == run.record["versions"][cli] != "unknown"
    given = [name for name in ("ANTHROPIC_API_KEY", *KEY_NAMES.values()) if name in results[0].content]
    assert given in ([], [KEY_NAMES.get(cli, "ANTHROPIC_API_KEY")])

    card, usage = run.card, run.card["usage"]
    assert (usage["turns"], usage["input_tokens"], usage["cached_tokens"], usage["output_tokens"]) == (5, 500, 150, 50)
    assert usage["cost_usd"] > 0
    assert (card["docs_read"], card["isolation"], card["route"], card["notes"]) == ("read", "process", "relay", [])
    assert [call["complete"] for call in model_calls(run) if call["role"] == "main"] == [True] * 5

    first = model_requests(gate)[0]
    conversation = first["body"].get("messages") or first["body"].get("input") or first["body"]["contents"]
    from_user = json.dumps([message for message in conversation if message.get("role") == "user"])
    assert KEY in json.dumps(first["headers"])
    assert "PRIVATE-INSTRUCTIONS" not in json.dumps(first)
    assert "Add @acme/beacon" in from_user
    assert "Hesitations" in json.dumps(first)
    assert "Hesitations" not in from_user
    assert not [file for file in run.folder.rglob("*") if file.is_file() and KEY.encode() in file.read_bytes()]


def places_with_the_key(gate, name, tables=""):
    """Have the agent list what holds the dummy key, of its own processes, its HOME, its project and its temp folder."""
    pattern = f"{KEY[:-1]}[{KEY[-1]}]"  # which does not hold the key itself
    look = f"grep -rlas '{pattern}' /proc/[0-9]*/environ /proc/[0-9]*/cmdline ~ . $TMPDIR > found.txt; true"
    quick_gate(gate, [GET_DOCS, {"shell": look}, *FINISH], 'pass_env = ["ANTHROPIC_API_KEY", "ALIAS"]', tables)
    gate.env["ALIAS"] = KEY
    run = gate.run("--sandbox", "bwrap", agent=AGENTS[name]).expect(0, None)
    return run.card["route"], run.read("project/found.txt").split()


def test_the_key_is_in_no_variable_file_or_process_of_the_sandbox(gate, cli, bwrap):
    assert places_with_the_key(gate, cli) == ("relay", [])


def test_with_the_relay_off_the_agent_holds_the_key(gate, bwrap):
    route, places = places_with_the_key(gate, "claude", "[agent.claude]\nrelay = false")
    assert route == "direct"
    assert places


def test_docs_that_never_reached_the_model_are_unread(gate, bwrap):
    quick_gate(gate, [GET_DOCS, {"shell": "cat node_modules/widget/GUIDE.md > /dev/null"}, *FINISH])
    assert gate.run(agent=AGENTS["codex"]).expect(0, None).card["docs_read"] == "unread"


def test_gemini_reaches_vertex_directly(gate, bwrap):
    quick_gate(gate, [GET_DOCS, *FINISH])
    gate.env |= {"GOOGLE_GENAI_USE_VERTEXAI": "true", "GOOGLE_API_KEY": KEY, "GOOGLE_VERTEX_BASE_URL": URL}
    assert gate.run(agent=AGENTS["gemini"]).expect(0, None).card["route"] == "direct"
    assert "/publishers/google/" in model_requests(gate)[0]["path"]


@pytest.mark.parametrize(
    ("name", "key"), [("google/gemini-2.5-pro", "GEMINI_API_KEY"), ("openai/gpt-5.5", "OPENAI_API_KEY")]
)
def test_opencode_goes_through_the_relay_to_its_other_providers(gate, bwrap, name, key):
    quick_gate(gate, [{"status": 401}])
    gate.env |= {key: KEY, "GOOGLE_BASE_URL": f"{URL}/v1beta"}
    assert gate.run(agent=f"opencode:{name}").expect(2, "auth").card["route"] == "relay"
    assert KEY in json.dumps(model_requests(gate)[0]["headers"])


@pytest.mark.parametrize("table", ["", "[agent.codex]\nrelay = false"], ids=["relay", "direct"])
def test_codex_gets_past_a_gateway_that_forbids_websockets(gate, bwrap, table):
    quick_gate(gate, [GET_DOCS, *FINISH], tables=table)
    gate.env["OPENAI_BASE_URL"] = f"{URL}/no-websockets/v1"
    gate.run(agent="codex").expect(0, None)


def test_a_question_gets_the_reply_in_the_same_conversation(gate, cli, bwrap):
    prepare(
        gate, [{"text": "May I install it?"}, *SET_UP], 'retries = 0\nreplies = ["Yes, go ahead.", "Again."]', CLOSED
    )
    card = gate.run("--persona", "discuss-first", agent=AGENTS[cli]).expect(0, None).card
    assert (card["user_turns"], card["usage"]["output_tokens"]) == (1, 50)
    assert {host["host"] for host in card["hosts"] if host["allowed"]} <= {"models.opencode.ai:443"}
    last = json.dumps(model_requests(gate)[-1]["body"])
    assert all(text in last for text in ("May I install it?", "Yes, go ahead.", "wants to be consulted"))


@pytest.mark.parametrize("name", ["claude", "codex"])  # test_lint_agent.py begins a second one in every CLI
def test_a_repeat_begins_a_new_conversation(gate, name, bwrap):
    script = [GET_DOCS, {"shell": "echo once >> done.txt"}, {"text": "That is all."}]
    quick_gate(gate, script, 'scenarios = {name = "twice", repeat = 2}')
    run = gate.run(agent=AGENTS[name]).expect(0, None)
    assert run.read("project/done.txt") == "once\nonce\n"
    assert run.card["usage"]["output_tokens"] == 60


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
