"""What `run` finds before any agent starts. tests/unit/subjects/package has what shows without an install."""

import json
import os

import pytest

from tests.support.gate import INSTALL, UNPACK
from tests.support.packages import DOC, npm_tarball, wheel
from tests.support.tools import need


def source_folder(gate, files):
    need("npm")
    gate.write("package.json", json.dumps({"name": "widget", "version": "1.0.0", "files": files}))
    gate.write("index.js", "")
    gate.write("GUIDE.md", DOC)
    return gate.configure(source=".")


def assert_finding(run, reason):
    assert (run.expect(1).summary["verdict"], run.summary["reason"]) == ("fail", reason)
    assert reason in run.stdout


def test_a_doc_that_is_left_out_fails_the_build(gate):
    assert_finding(source_folder(gate, ["index.js"]).run(cmd="true"), "doc-not-shipped")


def test_package_pack_makes_the_build_in_place_of_npm(gate):
    pack = "mkdir package && cp package.json GUIDE.md package && tar -czf {{out_dir}}/own.tgz package"
    source_folder(gate, ["index.js"]).configure(source=".", package=f'pack = "{pack}"')
    gate.run(cmd=f"{INSTALL} && touch done.txt").expect(0, None)


def test_a_doc_that_exists_nowhere_is_no_verdict(gate):
    gate.npm(docs=["GUIDES.md"]).run(cmd="true").refused("GUIDES.md", "'GUIDE.md'?")


def test_an_archive_that_cannot_be_read_is_no_verdict(gate):
    gate.npm().write("widget.tgz", "not an archive")
    gate.run(cmd="true").refused("widget.tgz")


@pytest.mark.parametrize(
    "manifest", [{"dependencies": {"never-published": "1"}}, {"scripts": {"postinstall": "exit 1"}}]
)
def test_a_build_that_cannot_be_installed_fails(gate, manifest):
    assert_finding(gate.npm(**manifest).run(cmd="true"), "uninstallable")


def test_a_wheel_with_a_missing_dependency_fails(gate):
    assert_finding(gate.pypi(metadata="Requires-Dist: never-published\n").run(cmd="true"), "uninstallable")


def test_a_trial_install_that_fails_upstream_is_no_verdict(gate):
    gate.upstream.fails = lambda path: True
    gate.npm(dependencies={"helper": "1"}).run(cmd="true").refused("upstream registry failed", "503")


def test_an_outage_under_a_published_build_is_no_verdict(gate):
    gate.upstream.publish(wheel(gate.root, metadata="Requires-Dist: helper\n"))
    gate.upstream.fails = lambda path: "helper" in path
    gate.pypi().run("--source", "published", cmd="true").refused("upstream registry failed")


def test_a_package_for_another_python_is_no_verdict(gate):
    gate.pypi(metadata="Requires-Python: >=4\n").run(cmd="true").refused("needs Python >=4", "package.python")


def test_a_package_for_another_platform_is_no_verdict(gate):
    gate.npm(os=["aix"]).run(cmd="true").refused("another platform")


def test_a_missing_compiler_is_no_verdict(gate):
    gate.npm(scripts={"install": "PATH=/nowhere cargo build"}).run(cmd="true").refused("lacks a tool")


def test_a_fixture_that_holds_the_build_is_refused(gate):
    gate.npm(f"setup = {json.dumps(INSTALL)}").run(cmd="true").refused("already holds the docs")


def test_a_fixture_that_holds_any_version_of_an_unknown_build_is_refused(gate):
    gate.configure(f"setup = {json.dumps(UNPACK)}").run(cmd="true").refused("already holds the docs")


def test_setup_runs_once_and_its_lock_file_works_in_each_attempt(gate):
    gate.upstream.publish(npm_tarball(gate.root / "helper.tgz", "helper"))
    gate.npm(f'setup = ["npm install helper", "echo >> {gate.root}/setups"]\nrounds = 2')
    gate.run("--sandbox", "process", cmd=f"npm ci && {INSTALL} && touch done.txt").expect(0, None, None)
    assert (gate.root / "setups").read_text() == "\n"


def test_a_setup_that_fails_shows_why(gate):
    gate.configure('setup = "echo out of paper; exit 4"').run(cmd="true").refused("exited 4", "out of paper")


@pytest.fixture(scope="module")
def second_run(new_gate):
    """A repository whose package ships every file, and the second of two runs in it."""
    gate = source_folder(new_gate(), ["*"])
    gate.sh("git init -q && git add -A && git commit -qm all")
    gate.run(cmd="true")
    return gate, gate.run(cmd="true")


def test_results_stay_out_of_the_next_build(second_run):
    _, run = second_run
    run.expect(2, "not-installed")


def test_results_stay_out_of_git(second_run):
    gate, _ = second_run
    assert gate.sh("git status --porcelain") == ""


def test_a_run_records_its_commit(second_run):
    gate, run = second_run
    assert (run.record["commit"], run.record["dirty"]) == (gate.sh("git rev-parse HEAD").strip(), False)


def test_a_warning_about_the_build_is_shown(second_run):
    _, run = second_run
    assert "ships field-test.toml" in run.stderr


def test_a_temp_folder_under_an_instruction_file_is_refused(gate):
    (gate.root / "AGENTS.md").write_text("Obey.")
    gate.env["TMPDIR"] = str(gate.home)
    gate.configure().run(cmd="true").refused("AGENTS.md", "TMPDIR")


def test_a_missing_agent_is_an_error_and_not_a_skipped_cell(gate):
    run = gate.configure().run("--agent", "stub:refusing", agent="claude:sonnet")
    run.refused("npm install -g @anthropic-ai/claude-code")


def test_a_fixture_behaves_as_a_copy_and_no_attempt_changes_the_next(gate, sandbox):
    need("node")
    for number in range(300):
        gate.write(f"app/node_modules/old/{number}.js", "")
    gate.write("app/src/a.txt", "once\n")
    gate.configure('rounds = 2\nfixtures = "app"\nsetup = "echo {} > package.json; pwd > where; ln -s $PWD/src link"')
    rename = "node -e \"require('fs').renameSync('src', 'lib')\""
    work = f'test "$(cat where)" = $PWD && echo twice >> link/a.txt && {rename} && rm node_modules/old/7.js'
    run = gate.run("--sandbox", sandbox, cmd=f"{work} && {UNPACK} && touch done.txt").expect(0, None, None)
    assert [(attempt / "project/lib/a.txt").read_text() for attempt in run.attempts] == ["once\ntwice\n"] * 2
    assert not os.path.exists(run.cards[0]["variables"]["workspace"])
