"""What is found before any agent starts."""

import json
import os
import tarfile

import pytest

from tests.support.gate import UNPACK
from tests.support.packages import DOC, npm_tarball, wheel
from tests.support.tools import need


def source_folder(gate, files, doc=DOC, **manifest):
    need("npm")
    gate.write("package.json", json.dumps({"name": "widget", "version": "1.0.0", "files": files, **manifest}))
    gate.write("index.js", "")
    gate.write("GUIDE.md", doc)
    return gate.configure(source=".")


def assert_finding(run, reason):
    assert (run.expect(1).summary["verdict"], run.summary["reason"]) == ("fail", reason)
    assert reason in run.stdout


@pytest.mark.parametrize(("files", "doc"), [(["index.js"], DOC), (["GUIDE.md"], "")])
def test_a_doc_that_is_left_out_or_empty_fails_the_build(gate, files, doc):
    assert_finding(source_folder(gate, files, doc).run(cmd="true"), "doc-not-shipped")


def test_a_doc_that_exists_nowhere_is_a_mistake_in_the_config(gate):
    source_folder(gate, ["GUIDE.md"]).configure(source=".", docs=["GUIDES.md"]).run(cmd="true").refused(
        "GUIDES.md", "'GUIDE.md'?"
    )


def test_a_wheel_is_built_afresh_and_leaves_the_source_alone(gate):
    gate.use_real_registries()
    project = '[build-system]\nrequires = ["setuptools"]\n[project]\nname = "widget"\nversion = "1"\n[tool.setuptools]\npackages = ["widget"]'
    gate.write("pyproject.toml", project)
    for path in ("widget/__init__.py", "widget/GUIDE.md", "build/lib/widget/GUIDE.md"):
        gate.write(path, "# left by an earlier build")
    assert_finding(gate.configure(source=".", ecosystem="pypi").run(cmd="true"), "doc-not-shipped")
    assert not list(gate.folder.glob("*.egg-info"))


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


def test_a_package_for_another_python_or_platform_is_no_verdict(gate):
    gate.pypi(metadata="Requires-Python: >=4\n").run(cmd="true").refused("needs Python >=4", "package.python")
    gate.npm(os=["aix"]).run(cmd="true").refused("another platform")


def test_a_fixture_that_holds_the_docs_is_refused(gate):
    gate.npm('setup = "npm install widget"').run(cmd="true").refused("already holds the docs")
    gate.configure(f"setup = {json.dumps(UNPACK)}").run(cmd="true").refused("already holds the docs")


def test_a_fixture_with_an_older_release_is_an_upgrade(gate):
    gate.upstream.publish(npm_tarball(gate.root / "old.tgz", version="0.9.0"))
    tested = gate.npm('setup = "npm install widget@0.9.0"').command("selftest")
    assert tested.exit_code == 0 and tested.reasons.count("wrong-build") == 3, tested


def test_setup_runs_once_and_its_lock_file_works_in_each_attempt(gate):
    gate.upstream.publish(npm_tarball(gate.root / "helper.tgz", "helper"))
    gate.npm(f'setup = ["npm install helper", "echo >> {gate.root}/setups"]\nrounds = 2')
    gate.run("--sandbox", "process", cmd="npm ci && npm install widget && touch done.txt").expect(0, None, None)
    assert (gate.root / "setups").read_text() == "\n"


def test_a_setup_that_fails_shows_why(gate):
    gate.configure('setup = "echo out of paper; exit 4"').run(cmd="true").refused("exited 4", "out of paper")


def test_results_stay_out_of_git_and_the_next_build(gate):
    source_folder(gate, ["*"]).sh("git init -q && git add -A && git commit -qm all")
    for _ in range(2):
        run = gate.run(agent="stub:refusing").expect(2, "not-installed")
    assert gate.sh("git status --porcelain") == ""
    assert (run.record["commit"], run.record["dirty"]) == (gate.sh("git rev-parse HEAD").strip(), False)
    assert "ships field-test.toml" in run.stderr


def test_a_build_that_holds_results_is_refused(gate):
    gate.npm(files={"results/r/c/round-1-attempt-1/scorecard.json": "{}"}).run(cmd="true").refused("holds the results")


def test_a_source_of_another_package_is_refused(gate):
    gate.npm().configure(source="widget.tgz", name="gadget").run(cmd="true").refused("'gadget'", "'widget'")


@pytest.mark.parametrize(
    ("name", "attributes", "message"),
    [
        ("package/../../escaped", {}, "outside its folder"),
        ("/etc/escaped", {}, "outside its folder"),
        ("package/link", {"type": tarfile.SYMTYPE, "linkname": "../../secret"}, "outside its folder"),
        ("package/huge", {"size": 2**32}, "limit"),
    ],
)
def test_a_bad_archive_is_refused(gate, name, attributes, message):
    gate.npm()
    entry = tarfile.TarInfo(name)
    for key, value in attributes.items():
        setattr(entry, key, value)
    gate.write("widget.tgz", entry.tobuf() + bytes(1024))
    gate.run(cmd="true").refused("widget.tgz", message)


def test_a_temp_folder_under_an_instruction_file_is_refused(gate):
    (gate.root / "AGENTS.md").write_text("Obey.")
    gate.env["TMPDIR"] = str(gate.home)
    gate.configure().run(cmd="true").refused("AGENTS.md", "TMPDIR")


def test_a_missing_agent_is_an_error_and_not_a_skipped_cell(gate):
    gate.configure().run("--agent", "stub:refusing", agent="claude:sonnet").refused(
        "npm install -g @anthropic-ai/claude-code"
    )


def test_an_outage_under_a_published_build_is_no_verdict(gate):
    gate.upstream.publish(wheel(gate.root, metadata="Requires-Dist: helper\n"))
    gate.upstream.fails = lambda path: "helper" in path
    gate.pypi().run("--source", "published", cmd="true").refused("upstream registry failed")


def test_a_missing_compiler_is_no_verdict(gate):
    gate.npm(scripts={"install": "PATH=/nowhere cargo build"}).run(cmd="true").refused("lacks a tool")


def test_a_docs_path_from_the_repository_is_a_mistake_in_the_config(gate):
    gate.configure(source=wheel(gate.folder).name, ecosystem="pypi", docs=["src/widget/GUIDE.md"])
    gate.run(cmd="true").refused("relative to site-packages", "'widget/GUIDE.md'")


def test_a_large_fixture_behaves_as_a_copy_and_no_attempt_changes_the_next(gate, sandbox):
    """As root it is an overlay."""
    for number in range(3000):
        gate.write(f"app/node_modules/old/{number}.js", "")
    gate.write("app/src/a.txt", "once\n")
    gate.npm('rounds = 2\nfixtures = "app"\nsetup = "echo {} > package.json; pwd > where; ln -s $PWD/src link"')
    rename = "node -e \"require('fs').renameSync('src', 'lib')\""
    work = f'test "$(cat where)" = $PWD && echo twice >> link/a.txt && {rename} && rm node_modules/old/7.js'
    run = gate.run("--sandbox", sandbox, cmd=f"{work} && npm install widget && touch done.txt").expect(0, None, None)
    assert [(attempt / "project/lib/a.txt").read_text() for attempt in run.attempts] == ["once\ntwice\n"] * 2
    assert not os.path.exists(run.cards[0]["variables"]["workspace"])
