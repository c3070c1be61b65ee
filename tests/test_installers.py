"""The candidate reaches each real client, and the evidence is found where that client puts it."""

import json

import pytest

from tests.support.gate import DONE_CHECK
from tests.support.packages import DOC, npm_tarball, small_wheel, wheel

pytestmark = pytest.mark.clients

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
    top = f'fixtures = ["plain", "mono"]\nagents = ["adds", "removes"]\nsetup = "{ready} && {program} install"'
    gate.npm(
        top, DONE_CHECK + agents, name=NAME, docs=["*.md"], dependencies={"helper": "1"}, peerDependencies={"peer": "1"}
    )
    run = gate.run().expect(1, None, "removed", None, "removed")
    assert (".zip/" in run.cards[0]["evidence"]["location"]) == (client == "yarn-4-pnp")
    gate.run("--fixture", "plain", agent="stub:compliant").expect(0, None)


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


def test_a_monorepo_packs_with_its_own_command_and_serves_its_siblings(gate):
    gate.add_client("pnpm-10")
    gate.write("package.json", '{"private": true}')
    gate.write("pnpm-workspace.yaml", "packages: ['packages/*']")
    gate.write("packages/core/package.json", '{"name": "core", "version": "0.3.0"}')
    gate.write(
        "packages/widget/package.json",
        '{"name": "widget", "version": "1.0.0", "dependencies": {"core": "workspace:*"}}',
    )
    gate.write("packages/widget/GUIDE.md", DOC)
    gate.sh("pnpm install")
    gate.configure(source="packages/widget").run(agent="stub:compliant").refused("package.pack")
    settings = 'pack = "pnpm pack --pack-destination {{out_dir}}"\nalso_serve = "packages/core"'
    gate.configure(package=settings, source="packages/widget").run(agent="stub:compliant").expect(0, None)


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
