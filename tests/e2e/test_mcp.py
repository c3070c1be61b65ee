"""An MCP server as the thing under test. Stubs and small scripts stand in for the agents."""

import json
import sys

import psutil
import pytest

from tests.support.packages import npm_tarball
from tests.support.servers import COMMAND, SDK_SERVER, SERVER, called, calling, free_port, http_server, logged_calls
from tests.support.servers import mcp_gate as configure

slow = pytest.mark.slow
KEY = "tw_live_0123456789abcdef"
CONTROL = '[[scenarios]]\nname = "other"\nexpect_install = false\n'


@pytest.mark.binary
def test_the_example_passes_and_its_reports_count_each_tool(gate):
    run = gate.example("tide-server").run().expect(0, None)
    assert [(call["tool"], call["outcome"]) for call in logged_calls(run)] == [("count_views", "ok")]
    assert run.card["evidence"]["arrived"] == "offered"
    assert run.read("changes.patch") == ""
    [server] = run.summary["servers"]
    assert [(tool["name"], tool["calls"]) for tool in server["tools"]] == [("count_views", 1), ("reset_views", 0)]
    for report in (run.stdout, (run.folder / "SUMMARY.md").read_text(), (run.folder / "report.html").read_text()):
        assert "tidewire lists 2 tools, in about 102 tokens" in report


@slow
def test_each_way_to_treat_the_server_has_its_verdict(gate):
    agents = {
        "absent": "true",
        "idle": calling(),
        "unlucky": calling("fail"),
        "fatal": calling("count_views", "die"),
        "asked": calling("ask", "count_views"),
    }
    run = configure(gate, "paged").run_each(agents)
    assert run.of("absent").reasons == ["not-connected"]
    assert run.of("idle").card["detail"] == "failed: used, asked"
    assert run.of("unlucky").card["detail"] == "failed: asked"
    assert run.of("fatal").checks["answered"]["detail"] == "in the middle of die, the server exited 3\nout of cheese"
    assert run.of("asked").reasons == [None]
    assert '{"jsonrpc":"2.0","method":"notifications/message"' in run.of("asked").read("stdout.log")
    assert [call["result"] for call in logged_calls(run.of("asked"))] == [
        'got {"roots":[]}',
        "1 views of undefined with undefined",  # so no other attempt has had this server
    ]
    assert "No tool was called" in run.stdout


@slow
def test_a_control_wants_a_connection_and_no_call(gate):
    agents = {"absent": "true", "idle": calling(), "eager": calling("count_views")}
    run = configure(gate, tables=CONTROL).run_each(agents)
    assert [run.of(name).reasons for name in agents] == [["not-connected"], [None], ["checks"]]


@pytest.mark.usefixtures("bwrap")
@slow
def test_the_server_alone_reads_the_folder_and_its_key_is_never_stored(gate):
    notes, dotenv = gate.write("notes.txt", "the notes"), gate.write("deep/.env.local", "SHOP=the-dotenv-value")
    gate.env["MY_KEY"] = f"{KEY}-passed"
    env = f'env = {{ TIDE_API_KEY = "{KEY} ${{MY_KEY}}" }}'
    configure(gate, mcp=f'command = "{COMMAND}"\n{env}', tables=called(contains="corner"))
    reads = [("read", {"path": str(path)}) for path in (notes, dotenv, gate.folder / "field-test.toml")]
    agent = f"{calling(*reads, ('count_views', {'site': 'corner'}))}; cat '{gate.folder}'/*; env; true"
    run = gate.run(cmd=agent).expect(0, None)
    results = [call["result"] for call in logged_calls(run)]
    assert results[0] == "the notes"
    assert "the-dotenv-value" not in results[1]
    assert "prompt" not in results[2]
    assert run.read("stdout.log").count("the notes") == 1
    assert "TIDE_API_KEY=" not in run.read("stdout.log")
    assert not [path for path in run.folder.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()]


@pytest.mark.parametrize("sandbox", ["auto", pytest.param("process", marks=slow)])
@slow
def test_a_server_that_hangs_ends_with_its_attempt(gate, sandbox):
    mark = f"mark-{gate.root.name}"
    run = configure(gate, mark).run("--timeout", "3s", "--sandbox", sandbox, cmd=calling("hang")).expect(1, "timeout")
    assert [call["outcome"] for call in logged_calls(run)] == ["no-answer"]
    assert not [one for one in psutil.process_iter(["cmdline"]) if mark in (one.info["cmdline"] or ())]


@slow
def test_a_huge_answer_passes_whole_and_is_logged_in_part(gate):
    configure(gate, tables=called("flood"))
    run = gate.run_each({size: calling(("flood", {"megabytes": int(size[1:])})) for size in ("m50", "m70")})
    assert run.of("m50").reasons == [None]
    assert int(run.of("m50").read("stdout.log").splitlines()[-1].split()[0]) > 50 << 20
    assert len(run.of("m50").read("mcp-calls.jsonl")) < 10_000
    assert run.of("m70").reasons == ["broken-check"]


@pytest.mark.parametrize(
    ("flaw", "words"),
    [
        ("slips", "server.js:12: the MCP server"),
        ("banner slips", "ReferenceError: lisen is not defined"),
        pytest.param("banner", "stdout what is not the protocol: 'Tidewire is up'", marks=slow),
        pytest.param("bad-schema", "count_views has an invalid schema: inputSchema.properties.day.type", marks=slow),
        pytest.param("ends", "exited 0", marks=slow),
        pytest.param("endless", "has no end", marks=slow),
    ],
)
@slow
def test_a_broken_server_is_a_fault_of_the_build(gate, flaw, words):
    run = configure(gate, flaw).run(cmd=calling()).expect(1)
    assert run.summary["reason"] == "bad-server"
    assert words in run.summary["cause"]


@pytest.mark.usefixtures("bwrap")
@pytest.mark.parametrize(
    ("command", "words"),
    [
        (f"{COMMAND} wants-key", "mcp.env"),
        pytest.param(f"{COMMAND} wants-variable", "TIDE_SITE", marks=slow),
        pytest.param(f"{COMMAND} wants-host", "api.tidewire.example", marks=slow),
        pytest.param(f"{COMMAND} wants-dotenv", ".env, which the sandbox hides", marks=slow),
        pytest.param(f"{COMMAND} wants-file", "views.db, which the sandbox hides", marks=slow),
        pytest.param(f"{COMMAND} silent", "start_timeout", marks=slow),
        pytest.param(f"{COMMAND} huge", "over 1 MB", marks=slow),
        pytest.param("node {{config_dir}}/sever.js", "sever.js, which does not exist", marks=slow),
        pytest.param("node server.js", "{{config_dir}}/server.js", marks=slow),
        pytest.param("no-such-runtime", "lacks a program", marks=slow),
    ],
)
@slow
def test_a_server_that_lacks_something_gives_no_verdict(gate, command, words):
    gate.write(".env", "SHOP=corner")
    (database := gate.root / "views.db").touch()
    seconds = 2 if "silent" in command else 60
    configure(gate, mcp=f'command = "{command}"\nstart_timeout = {seconds}\nenv = {{ TIDE_FILE = "{database}" }}')
    gate.run(cmd=calling()).refused(words)


@slow
@pytest.mark.parametrize("flaw", ["says-why", "prints-why", "throws-why"])
def test_a_server_that_chooses_to_end_gives_no_verdict_whatever_its_words(gate, flaw):
    configure(gate, flaw).run(cmd=calling()).refused("Der Schlüssel fehlt", "mcp.env")


@slow
@pytest.mark.parametrize(
    ("flaw", "error"),
    [("throws", "boom"), ("wants-token", "ENOENT"), ("wants-json", "token.json")],
)
def test_a_crash_that_a_value_or_a_file_of_the_users_could_prevent_gives_no_verdict(gate, flaw, error):
    configure(gate, flaw).run(cmd=calling()).refused("nothing shows that it is at fault", error)


@slow
def test_a_crash_for_want_of_a_variable_that_another_file_reads_gives_no_verdict(gate):
    configure(gate)
    gate.write("settings.js", "exports.key = process.env.TIDE_KEY;")
    gate.write("server.js", 'require("./settings.js").key.trim();')
    gate.run(cmd=calling()).refused("nothing shows that it is at fault", "of undefined")


@slow
@pytest.mark.parametrize(
    ("module", "file", "words"),
    [("./config", "config.example.js", "only config.example.js"), ("zod", "package.json", "Install the dependencies")],
)
def test_a_module_that_the_user_is_to_make_or_install_gives_no_verdict(gate, module, file, words):
    configure(gate)
    gate.write(file, '{"dependencies": {"zod": "^3"}}')
    gate.write("server.js", f'require("{module}");')
    gate.run(cmd=calling()).refused(words)


@slow
def test_a_server_that_dies_in_a_call_is_what_to_mend(gate):
    run = configure(gate, "slips-later", tables=called()).run(cmd=calling("count_views") + "; true").expect(1, "checks")
    assert "ReferenceError: cuont is not defined (server.js:28); mend the server" in run.stdout
    assert "work on them" not in run.stdout


@slow
@pytest.mark.usefixtures("bwrap")
def test_a_host_that_only_the_server_was_refused_voids_the_attempt(gate):
    agent = calling(("fetch", {"url": "https://api.tidewire.example/"}))
    configure(gate, tables=called("fetch")).run(cmd=agent).expect(2, "blocked-host")


@slow
def test_a_check_on_a_tool_that_the_server_lacks_is_refused(gate):
    configure(gate, tables=called("count_view", negate=True)).run(cmd=calling()).refused("Did you mean 'count_views'?")


@slow
def test_a_check_on_calls_that_cannot_be_seen_is_refused(gate):
    configure(gate, tables=called("Bash")).run(cmd=calling()).refused("plain command")


@slow
def test_a_projects_own_servers_stay_and_only_the_agents_edit_is_a_change(gate):
    gate.write("app/.mcp.json", '{"mcpServers": {"own": {"command": "true"}}}')
    configure(gate, top='fixtures = "app"')
    reading = f'grep -q own .mcp.json && test -z "$(git status --short)" && {calling("count_views")}'
    run = gate.run_each({"reads": reading, "edits": f"{reading} && sed -i.old s/own/new/ .mcp.json && rm .*.old"})
    assert run.reasons == [None, None]
    assert run.of("reads").read("changes.patch") == ""
    assert json.loads(run.of("edits").read("project/.mcp.json")) == {"mcpServers": {"new": {"command": "true"}}}


@slow
def test_a_server_at_a_url_is_reached_through_the_gate(gate):
    with http_server() as url:
        configure(gate, mcp=f'url = "{url}/"', tables=called(contains="corner"))
        run = gate.run(agent="stub:compliant").expect(0, None)
    assert [call["result"] for call in logged_calls(run)] == ["1 views of corner"]


@slow
def test_a_url_that_is_down_gives_no_verdict(gate):
    configure(gate, mcp=f'url = "http://127.0.0.1:{free_port()}/mcp"').run(cmd="true").refused("could not be reached")


@slow
@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_the_newest_protocol_is_recorded(gate, transport):
    gate.write(
        "agent.py",
        """
import anyio, json, mcp
entry = json.load(open(".mcp.json"))["mcpServers"]["tidewire"]
async def main():
    async with mcp.Client(entry.get("url") or mcp.StdioServerParameters(**entry), mode="2026-07-28") as client:
        await client.list_tools()
        await client.call_tool("count_views", {"site": "corner"})
anyio.run(main)
""",
    )
    with http_server() as url:
        mcp = f'url = "{url}"' if transport == "http" else f'command = "{sys.executable} {SDK_SERVER}"'
        configure(gate, mcp=mcp, tables=called(contains="corner"))
        gate.run(cmd=f"{sys.executable} '{gate.folder}/agent.py'").expect(0, None)


@slow
def test_a_server_that_has_no_initialize_is_met(gate):
    refuses = 'sed -u \'s/\\"initialize\\"/\\"gone\\"/\''  # so only the newest protocol is left
    configure(gate, mcp=f'command = "{refuses} | {sys.executable} {SDK_SERVER}"')
    gate.run(agent="stub:compliant").expect(0, None)


@slow
def test_arms_set_two_wordings_side_by_side_and_a_baseline_has_no_server(gate):
    arms = f'[[arms]]\nname = "full"\n[[arms]]\nname = "terse"\ncommand = "{COMMAND} terse"\n'
    run = configure(gate, tables=called() + arms).run("--baseline", agent="stub:compliant")
    assert run.exit_code == 0, run
    assert [server["arm"] for server in run.summary["servers"]] == ["full", "terse"]
    assert sum((attempt / "mcp-calls.jsonl").exists() for attempt in run.attempts) == 2
    assert "base: count_views “Does count_views.”" in run.stdout
    assert "new: count_views “Query 7.”" in run.stdout


@slow
def test_rescore_reads_the_stored_calls_and_resume_notices_another_server(gate):
    first = configure(gate, top="rounds = 2").run("--max-attempts", 1, cmd=calling(("count_views", {"site": "a"})))
    gate.write("server.js", SERVER.replace("Does", "Performs"))
    assert "build changed" in gate.run("--resume", first.folder.name).stderr
    configure(gate, top="rounds = 2", tables=called(contains="corner"))
    gate.command("rescore", first.folder.name).expect(1, "checks")
    configure(gate, top="rounds = 2")
    assert gate.run("--resume", first.folder.name, "--max-attempts", 2).exit_code == 0


@slow
def test_with_a_package_the_command_gets_the_build(gate):
    files = {"cli.js": f"#!/usr/bin/env node\n{SERVER}"}
    npm_tarball(gate.folder / "widget.tgz", "widget", files=files, bin={"widget": "cli.js"})
    package = '[package]\nname = "widget"\necosystem = "npm"\nsource = "widget.tgz"\n'
    tables = f'{package}[[scenarios]]\nname = "task"\nchecks = []\n{CONTROL}'
    tested = configure(gate, mcp='command = "npx -y widget"', tables=tables).command("selftest")
    assert tested.exit_code == 0, tested


@slow
def test_selftest_tells_a_stub_that_calls_from_one_that_does_not(gate):
    configure(gate, top="""solution = 'count_views {"site": "corner"}'""", tables=called(matches="cor+ner"))
    tested = gate.command("selftest", "--json")
    assert {stub["stub"]: stub["actual"] for stub in json.loads(tested.stdout)["stubs"]} == {
        "stub:compliant": "pass",
        "stub:refusing": "inconclusive (void: not-connected)",
        "stub:installs-only": "fail (checks)",
        "stub:crashes": "inconclusive (void: agent-exit)",
        "stub:hangs": "inconclusive (void: timeout)",
    }
    assert tested.exit_code == 0


@slow
def test_a_server_that_dies_of_an_unset_variable_is_not_at_fault(gate):
    configure(gate).write("server.js", "const site = process.env.TIDE_HOME;\nconst parts = [];\nsite.trim();\n")
    gate.run(cmd=calling()).refused("it seems to want TIDE_HOME")
