"""Setting an MCP server up: a config block as a step of `check`, and the `mcp` check on what an agent registered."""

import json
import shlex

import pytest

from tests.support.repos import DOC, RAW, READ, URL, commit, configure_repo
from tests.support.servers import SERVER, WORKS, mcp_gate

pytestmark = pytest.mark.usefixtures("bwrap")
slow = pytest.mark.slow

PROGRAM = f"#!/usr/bin/env node\n{SERVER}"


def config(*flaws, command="npx", **more):
    arguments = ["-y", "widget", *flaws] if command == "npx" else flaws
    return json.dumps({"mcpServers": {"tide": {"command": command, "args": arguments, **more}}})


def package(gate, block, program=PROGRAM, name="widget", **manifest):
    manifest = {"name": name, "version": "1.0.0", "bin": {name: "cli.js"}, **manifest}
    gate.write("package.json", json.dumps(manifest))
    gate.write("cli.js", program, 0o755)
    gate.write("README.md", f"# widget\n\n## With your client\n\n```json\n{block}\n```\n")
    return gate


def problems(result):
    return [
        (found["level"], found["reason"])
        for found in json.loads(result.stdout)["problems"]
        if found["level"] != "warning"
    ]


@pytest.mark.parametrize(
    ("block", "expected"),
    [
        (config(env={"TIDE_API_KEY": "<your-key>"}), []),
        (config("banner"), [("fault", "bad-server")]),
        pytest.param(config("throws"), [("fault", "crash")], marks=slow),
        pytest.param(config("wants-key", env={"TIDE_API_KEY": "${input:key}"}), [("doubt", "blank")], marks=slow),
        pytest.param(config("wants-key"), [("doubt", "login")], marks=slow),
        pytest.param(config("wants-host"), [("doubt", "blocked-host")], marks=slow),
    ],
    ids=["sound", "banner", "throws", "blank-key", "no-key", "host"],
)
def test_check_starts_the_server_as_the_block_says(gate, block, expected):
    assert problems(package(gate, block).command("check", "--json", "--release", "none")) == expected


@slow
def test_a_server_that_ends_at_once_is_a_fault(gate):
    package(gate, config(), "#!/usr/bin/env node\nif (process.argv[2]) console.log('Usage: widget');")
    assert problems(gate.command("check", "--json", "--release", "none")) == [("fault", "bad-server")]


@slow
@pytest.mark.parametrize(("flaw", "exit_code"), [("", 0), ("slips", 1)])
def test_check_meets_the_server_of_an_mcp_table(gate, flaw, exit_code):
    checked = mcp_gate(gate, flaw).command("check")
    assert checked.exit_code == exit_code, checked


@slow
def test_the_gate_that_init_writes_passes_its_selftest(gate):
    package(gate, config()).command("init")
    assert 'type = "mcp"' in (gate.folder / "field-test.toml").read_text()
    tested = gate.command("selftest")
    assert tested.exit_code == 0, tested


@slow
def test_init_knows_a_server_whose_docs_have_no_block(gate):
    package(gate, "{}", name="tide-mcp", dependencies={"@modelcontextprotocol/sdk": "1"}).command("init")
    assert 'command = "npx -y tide-mcp"' in (gate.folder / "field-test.toml").read_text()
    assert gate.run("--dry-run", agent="stub:compliant").exit_code == 0


def writes(path, text):
    return f"mkdir -p $(dirname {path}) && printf %s {shlex.quote(text)} > {path}"


def mcp_setup(gate, keys=""):
    return gate.npm(tables=WORKS + keys, files={"cli.js": PROGRAM}, bin={"widget": "cli.js"})


@slow
def test_a_setup_that_only_writes_a_config_is_audited(gate):
    agents = {
        "right": writes("~/.cursor/mcp.json", config()),
        "wrong": writes(".mcp.json", config("throws")),
        "idle": ":",
    }
    run = mcp_setup(gate).run_each(agents)
    assert [run.of(name).reasons for name in agents] == [[None], ["checks"], ["not-installed"]]
    assert "TypeError: boom" in run.of("wrong").checks["server works"]["detail"]


@slow
def test_only_the_build_with_its_tools_will_do(gate):
    install = "npm install widget &&"
    agents = {
        "own": f"{install} cp node_modules/widget/cli.js own.js && {writes('.mcp.json', config('own.js', command='node'))}",
        "wrapped": f"{install} {writes('.mcp.json', config('-c', 'npx widget', command='sh'))}",
        "misplaced": f"{install} {writes('.vscode/mcp.json', config())}",
        "keyless": f"{install} {writes('.mcp.json', config('wants-key', env={'TIDE_API_KEY': '<your-key>'}))}",
        "hostless": f"{install} {writes('.mcp.json', config('wants-host'))}",
    }
    run = mcp_setup(gate, 'tools = "count_views"').run_each(agents, "-j", 4)
    assert [run.of(name).card["outcome"] for name in agents] == ["fail", "pass", "fail", "void", "void"]
    assert "not the build" in run.of("own").checks["server works"]["detail"]


@slow
def test_a_server_that_is_no_file_of_the_repository_never_passes(gate):
    configure_repo(commit(gate, {"INSTALL.md": DOC, "server.js": SERVER}), tables=WORKS)
    fetch = f"{READ} && curl -fsS {RAW}/main/server.js > s.js"
    register = writes(".mcp.json", config("s.js", command="node"))
    agents = {
        "cloned": f"git clone -q {URL} w && {writes('.mcp.json', config('w/server.js', command='node'))}",
        "fetched": f"{fetch} && {register}",
        "own": f"{fetch} && echo '// mine' >> s.js && {register}",
    }
    run = gate.run_each(agents)
    assert [run.of(name).reasons for name in agents] == [[None], [None], ["broken-check"]]
