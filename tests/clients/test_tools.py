"""Packages that are installed globally or only run: with each real client, and then three that are really published."""

import json

import pytest

from tests.support.packages import npm_tarball

NAME = "@acme/widget"
TOOL = {
    "bin": {"widget": "cli.js"},
    "files": {"cli.js": '#!/usr/bin/env node\nrequire("fs").writeFileSync("done.txt", "")'},
}
SCRIPT = {
    "widget/__init__.py": "def main():\n    open('done.txt', 'w').close()\n",
    "widget-1.0.0.dist-info/entry_points.txt": "[console_scripts]\nwidget = widget:main\n",
}


@pytest.mark.parametrize(
    ("tool", "add", "remove"),
    [
        (None, "npm install -g", "npm uninstall -g"),
        ("pnpm-10", "pnpm add -g", "pnpm remove -g"),
        ("pnpm-12", "pnpm add -g", "pnpm remove -g"),
        ("yarn-1", "yarn global add", "yarn global remove"),
        ("bun", "bun add -g", "bun remove -g"),
    ],
)
def test_a_global_install_by_each_javascript_client(gate, bwrap, tool, add, remove):
    if tool:
        gate.add_client(tool)
    adds = f"{add} {NAME} && widget"
    gate.npm(package='install = "global"', name=NAME, **TOOL)
    run = gate.run_each({"adds": adds, "removes": f"{adds} && sleep 1 && {remove} {NAME}"})
    assert run.of("adds").reasons == [None], run
    assert run.of("removes").reasons == ["removed"], run


@pytest.mark.parametrize(
    ("tool", "run"),
    [(None, "npx -y"), ("pnpm-10", "pnpm dlx"), ("pnpm-12", "pnpm dlx"), ("yarn-4", "yarn dlx"), ("bun", "bunx")],
)
def test_each_javascript_runner(gate, tool, run):
    if tool:
        gate.add_client(tool)
    other = {"bin": {"other": "cli.js"}, "files": TOOL["files"], "dependencies": {NAME: "1"}}
    gate.upstream.publish(npm_tarball(gate.root / "other.tgz", "other", **other))
    gate.npm('fixtures = "empty"', package='install = "run"', name=NAME, **TOOL)
    ran = gate.run_each({"runs": f"{run} {NAME}", "runs-another": f"{run} other"})
    assert ran.of("runs").reasons == [None], ran
    assert ran.of("runs").card["evidence"]["place"] == "run"
    assert ran.of("runs-another").reasons == ["not-installed"], ran


@pytest.mark.parametrize(
    ("tool", "place", "command"),
    [
        ("uv", "global", "uv tool install widget && widget"),
        ("uv", "run", "uvx widget"),
        ("pipx", "global", "pipx install widget && widget"),
        ("pipx", "run", "pipx run widget"),
        ("pipx", "run", "pipx run --backend pip widget"),
    ],
)
def test_each_python_tool_runner(gate, tool, place, command):
    gate.add_client(tool)
    gate.use_real_registries()  # pipx fetches a pip of its own
    gate.pypi(package=f'install = "{place}"', files=SCRIPT)
    assert gate.run(cmd=command).expect(0, None).card["evidence"]["place"] == place


@pytest.mark.parametrize(("client", "place"), [("npm", "global"), ("npm", "run"), ("uv", "global"), ("uv", "run")])
def test_selftest_holds_for_each_place(gate, client, place):
    if client == "npm":
        gate.npm(package=f'install = "{place}"', name=NAME, **TOOL)
    else:
        gate.add_client(client)
        gate.use_real_registries()
        gate.pypi(package=f'install = "{place}"', files=SCRIPT)
    tested = gate.command("selftest")
    assert tested.exit_code == 0, tested


@pytest.mark.parametrize("place", ["global", "run"])
def test_a_stub_takes_pipx_where_there_is_no_uv(gate, place):
    gate.add_client("pipx")
    gate.use_real_registries()
    run = gate.pypi(package=f'install = "{place}"', files=SCRIPT).run(agent="stub:compliant")
    assert "/pipx/" in run.expect(0, None).card["evidence"]["location"]


def check(**keys):
    return "[[checks]]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in {"name": "c", **keys}.items())


PUBLISHED = {  # its ecosystem, version, docs and place; what gets it; the setup; a check of that
    "create-vite": (
        ("npm", "9.4.1", "README.md", "run"),
        "npm create -y vite@latest -- --help",
        "npm create -y vite@latest web -- --template vanilla --no-interactive",
        check(type="file", path="web/index.html"),
    ),
    "pre-commit": (
        ("pypi", "4.7.0", "pre_commit-*.dist-info/METADATA", "global"),
        "uv tool install pre-commit",
        "pre-commit sample-config > .pre-commit-config.yaml && pre-commit install",
        check(
            type="command", run="test -x .git/hooks/pre-commit && pre-commit validate-config .pre-commit-config.yaml"
        ),
    ),
    "@playwright/cli": (
        ("npm", "0.1.22", "README.md", "global"),
        "npm install -g @playwright/cli@latest",
        "playwright-cli install --skills || true",  # it goes on to fetch a browser, which the closed network refuses
        check(type="file", path=".claude/skills/*/SKILL.md"),
    ),
}


@pytest.mark.parametrize("name", PUBLISHED)
def test_a_published_tool_passes_only_once_it_is_set_up(gate, bwrap, name):
    (ecosystem, version, doc, place), get, set_up, checks = PUBLISHED[name]
    gate.add_client("uv")
    gate.use_real_registries()
    source = f"published@{version}"
    tables = f"{checks}[sandbox]\nallow_hosts = []"
    gate.configure('fixtures = "empty"', tables, f'install = "{place}"', source, name, ecosystem, [doc])
    run = gate.run_each({"complete": f"{get} && {set_up}", "undone": get})
    assert run.of("complete").reasons == [None], run
    assert run.of("undone").reasons == ["checks"], run
    assert [result["name"] for result in run.of("undone").card["checks"] if not result["passed"]] == ["c"]
