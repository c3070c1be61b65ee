"""The candidate reaches each real client, and the evidence is found where that client puts it."""

import json
import sys
from datetime import UTC, datetime

import psutil
import pytest

from field_test.ecosystems import ecosystem
from field_test.net import upstream
from tests.support.gate import DONE_CHECK, wait_for
from tests.support.packages import DOC, npm_tarball, small_wheel, wheel
from tests.support.upstream import Upstream

NAME = "@acme/widget"
YARN_4 = "touch yarn.lock"
CLIENTS = {  # its folder among the tools, what readies a project for it, and its program
    "npm": (None, "true", "npm"),
    "pnpm-10": ("pnpm-10", "true", "pnpm"),
    "pnpm-12": ("pnpm-12", "true", "pnpm"),
    "yarn-1": ("yarn-1", "true", "yarn"),
    "yarn-4-pnp": ("yarn-4", YARN_4, "yarn"),
    "yarn-4-modules": ("yarn-4", f"{YARN_4} && echo 'nodeLinker: node-modules' > .yarnrc.yml", "yarn"),
    "bun": ("bun", "true", "bun"),
}


@pytest.mark.parametrize("client", CLIENTS)
def test_javascript_clients_in_plain_projects_and_workspaces(gate, client):
    tool, ready, program = CLIENTS[client]
    if tool:
        gate.add_client(tool)
    gate.upstream.publish(npm_tarball(gate.root / "published.tgz", NAME, files={"index.js": "// published"}))
    for name in ("helper", "already-there", "peer"):
        gate.upstream.publish(npm_tarball(gate.root / "other.tgz", name))
    member = {"name": "web", "version": "1.0.0", "dependencies": {"already-there": "1.0.0", "peer": "1.0.0"}}
    gate.write("plain/package.json", json.dumps(member))
    gate.write("plain/.npmrc", f"@acme:registry={gate.upstream.url}/\n")
    gate.write("mono/package.json", '{"name": "root", "private": true, "workspaces": ["apps/*"]}')
    gate.write("mono/pnpm-workspace.yaml", "packages: ['apps/*']")
    gate.write("mono/apps/web/package.json", json.dumps(member))
    add = f"touch done.txt; cd apps/web 2>/dev/null; {program} add {NAME}"
    agents = (
        f'[agent.adds]\ncommand = "{add}"\n[agent.removes]\ncommand = "{add} && sleep 1 && {program} remove {NAME}"'
    )
    top = f'fixtures = ["plain", "mono"]\nsetup = "{ready} && {program} install"'
    gate.npm(
        top, DONE_CHECK + agents, name=NAME, docs=["*.md"], dependencies={"helper": "1"}, peerDependencies={"peer": "1"}
    )
    run = gate.run(agent="adds").expect(0, None, None)
    assert (".zip/" in run.cards[0]["evidence"]["location"]) == (client == "yarn-4-pnp")
    gate.run("--fixture", "plain", "--agent", "removes", agent="stub:compliant").expect(1, "removed", None)


def test_an_install_into_a_parent_is_not_the_projects(gate):
    gate.npm().run("--sandbox", "process", cmd="rm package.json; echo {} > ../package.json; npm install widget").expect(
        2, "not-installed"
    )


@pytest.mark.parametrize(
    ("tool", "fixture", "setup", "command"),
    [
        (None, "python-app", "true", "pip install my.WIDGET"),
        (
            None,
            "python-app",
            "true",
            "python -m venv --without-pip env && pip --python env/bin/python install my-widget",
        ),
        ("uv", "python-app", "true", "uv pip install my_widget"),
        ("uv", "uv-app", "true", "uv add My_Widget"),
        ("uv", "mono", "uv lock", "uv add --package web my-widget && uv sync --all-packages"),
        ("poetry", "poetry-app", "poetry source add gate $PIP_INDEX_URL", "poetry add my-widget"),
        ("poetry", "poetry-app", "true", "poetry add my-widget"),
        ("uv", "mono", "true", "mkdir -p a/b && cd a/b && uv venv && VIRTUAL_ENV=.venv uv pip install my-widget"),
    ],
)
def test_python_clients_and_any_spelling_of_a_name(gate, tool, fixture, setup, command):
    if tool:
        gate.add_client(tool)
    gate.upstream.publish(wheel(gate.root / "published", "my_widget", "9.0.0"))
    gate.upstream.publish(small_wheel(gate.root, "helper"))
    project = '[project]\nname = "{}"\nversion = "1"\nrequires-python = ">=3.11"\ndependencies = []\n'
    gate.write("mono/pyproject.toml", project.format("root") + '[tool.uv.workspace]\nmembers = ["apps/*"]')
    gate.write("mono/apps/web/pyproject.toml", project.format("web"))
    gate.write("poetry-app/pyproject.toml", project.format("app") + "[tool.poetry]\npackage-mode = false")
    check = """[[checks]]\nname = "c"\ntype = "command"\nrun = "python -c 'import widget, helper'"\n"""
    declares = f"must_declare = {json.dumps(' add ' in command)}"
    gate.pypi(
        f'fixtures = "{fixture}"\nsetup = "{setup}"',
        check,
        declares,
        name="My.Widget",
        metadata="Requires-Dist: helper\n",
    )
    gate.run(cmd=command).expect(0, None)


@pytest.mark.parametrize("client", ["pnpm-10", "pnpm-12", "yarn-4-pnp", "bun"])
def test_a_monorepo_is_packed_by_its_own_manager_and_must_serve_its_siblings(gate, client):
    tool, ready, program = CLIENTS[client]
    gate.add_client(tool)
    gate.write("package.json", '{"private": true, "workspaces": ["packages/*"]}')
    if program == "pnpm":
        gate.write("pnpm-workspace.yaml", "packages: ['packages/*']")
    if program == "yarn":
        gate.write(".yarnrc.yml", "enableTelemetry: false")
    gate.write("packages/core/package.json", '{"name": "core", "version": "0.3.0"}')
    script = "prepublish" if program == "yarn" else "prepublishOnly"
    widget = {
        "name": "widget",
        "version": "1.0.0",
        "dependencies": {"core": "workspace:*"},
        "scripts": {script: "cp source.txt GUIDE.md"},
    }
    gate.write("packages/widget/package.json", json.dumps(widget))
    gate.write("packages/widget/source.txt", DOC)
    gate.sh(f"{ready} && {program} install && rm -f packages/widget/GUIDE.md")
    gate.configure(source="packages/widget").run(agent="stub:compliant").refused("package.also_serve", "packages/core")
    gate.configure(package='also_serve = "packages/core"', source="packages/widget")
    gate.run(agent="stub:compliant").expect(0, None)


def test_yarn_1_builds_and_packs(gate):
    gate.add_client("yarn-1")
    gate.write("yarn.lock", "")
    gate.write("source.txt", DOC)
    gate.write(
        "package.json",
        json.dumps({"name": "widget", "version": "1.0.0", "scripts": {"prepublishOnly": "cp source.txt GUIDE.md"}}),
    )
    assert "packed with yarn" in gate.configure(source=".").run(agent="stub:compliant").expect(0, None).output


@pytest.mark.parametrize("client", ["pnpm-10", "pnpm-12"])
def test_pnpm_applies_its_publish_config(gate, client):
    gate.add_client(client)
    manifest = {"name": "widget", "version": "1.0.0"}
    gate.write("package.json", json.dumps({**manifest, "publishConfig": {"directory": "dist"}}))
    gate.write("dist/package.json", json.dumps(manifest))
    gate.write("GUIDE.md", DOC)
    run = gate.configure(source=".").run(agent="stub:compliant").expect(1)
    assert run.summary["reason"] == "doc-not-shipped"
    assert "publishConfig.directory" in run.output


@pytest.mark.parametrize("client", ["pnpm-12", "yarn-4-pnp"])
def test_a_release_of_this_minute_is_installed(gate, client):
    tool, ready, program = CLIENTS[client]
    gate.add_client(tool)
    for version in ("1.0.0", "1.1.0"):
        gate.upstream.publish(npm_tarball(gate.root / "p.tgz", version=version))
    gate.upstream.packuments["widget"]["time"]["1.1.0"] = datetime.now(UTC).isoformat()
    gate.configure(source="published").run(cmd=f"{ready} && {program} add widget && touch done.txt").expect(0, None)


@pytest.mark.parametrize(
    ("client", "install"),
    [("npm", "ci"), ("yarn-1", "install --frozen-lockfile"), ("bun", "install --frozen-lockfile")],
)
def test_a_lock_file_from_a_private_registry_installs_through_ours(gate, client, install):
    tool, _, program = CLIENTS[client]
    if tool:
        gate.add_client(tool)
    gate.upstream.publish(npm_tarball(gate.root / "helper.tgz", "@corp/helper"))
    gate.write("app/package.json", '{"name": "app", "dependencies": {"@corp/helper": "1.0.0"}}')
    gate.sh(
        f"cd app && YARN_CACHE_FOLDER=$HOME/yarn YARN_REGISTRY={gate.upstream.url} {program} install && rm -r node_modules"
    )
    gate.upstream.authorization = "Bearer dummy-token"
    (gate.home / ".npmrc").write_text("//${REGISTRY}/:_authToken=dummy-token ; for installs\nproxy=null\n")
    gate.env["REGISTRY"] = gate.upstream.url.removeprefix("http://")
    gate.npm(f'fixtures = "app"\nsetup = "{program} {install}"')
    gate.run(cmd=f"{program} add widget && touch done.txt").expect(0, None)


@pytest.mark.parametrize(
    ("tool", "settings", "install"),
    [
        ("uv", '[[tool.uv.index]]\nname = "corp"', "uv sync --locked"),
        ("poetry", '[tool.poetry]\npackage-mode = false\n[[tool.poetry.source]]\nname = "corp"', "poetry install"),
    ],
    ids=["uv", "poetry"],
)
def test_a_fixtures_own_index_is_relayed_and_does_not_beat_the_build(gate, tool, settings, install):
    gate.add_client(tool)
    with Upstream() as private:
        private.publish(small_wheel(gate.root, "helper"))
        private.publish(wheel(gate.root, version="9.0.0"))
        project = '[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.11"\ndependencies = ["helper"]\n'
        gate.write("app/pyproject.toml", f'{project}{settings}\nurl = "{private.url}/simple"\n')
        gate.sh(f"cd app && UV_DEFAULT_INDEX=$PIP_INDEX_URL {tool} lock")
        private.authorization = "Basic dTpkdW1teS1wYXNzd29yZA=="
        gate.env |= {"UV_INDEX_CORP_USERNAME": "u", "UV_INDEX_CORP_PASSWORD": "dummy-password"}
        gate.pypi(f'setup = "{install}"')
        gate.run("--fixture", "app", cmd=f"{tool} add widget && python -c 'import helper' && touch done.txt").expect(
            0, None
        )


def test_an_index_that_only_uv_knows_gives_the_published_build_and_its_dependencies(gate):
    with Upstream() as private:
        private.publish(small_wheel(gate.root, "helper"))
        private.publish(wheel(gate.root, metadata="Requires-Dist: helper\n"))
        gate.write("uv.toml", f'[[index]]\nurl = "{private.url}/simple"')
        gate.configure(source="published", ecosystem="pypi").run(agent="stub:compliant").expect(0, None)


def test_40_installs_by_uv_leak_no_connection(gate):
    """The wheels have no separate metadata, so uv begins each with a HEAD: 120, more than httpx pools by default."""
    gate.add_client("uv")
    names = ["first", "second", "third"]
    for name in names:
        gate.upstream.publish(small_wheel(gate.root, name))
    indexes = upstream.Upstream((gate.env["PIP_INDEX_URL"],))
    process = psutil.Process()

    def connections():
        return [found for found in process.net_connections() if found.raddr and found.raddr.port == gate.upstream.port]

    with ecosystem("pypi").registry(indexes, ()) as registry:
        install = f"uv pip install -q --no-cache --python {sys.executable} --default-index {registry.url}/simple"
        for number in range(40):
            gate.sh(f"{install} --target site-{number} {' '.join(names)}")
        wait_for(lambda: not connections(), seconds=10)
        assert registry.faults() == []
    assert len(list(gate.folder.glob("site-*/*.py"))) == 120


@pytest.mark.parametrize(
    ("fixture", "tool"),
    [("vite-app", None), ("pnpm-workspace", "pnpm-10"), ("pnpm-workspace", "pnpm-12"), ("uv-app", "uv")],
)
def test_each_built_in_fixture_takes_the_package_and_still_builds(gate, fixture, tool):
    if tool:
        gate.add_client(tool)
    gate.use_real_registries()
    is_python = fixture == "uv-app"
    check = f'{DONE_CHECK}[[checks]]\nname = "builds"\ntype = "command"\nrun = "{"make build" if is_python else "npm run build"}"'
    (gate.pypi if is_python else gate.npm)(f'fixtures = "{fixture}"', check, name="field-test-fixture-probe")
    gate.run(agent="stub:compliant").expect(0, None)
