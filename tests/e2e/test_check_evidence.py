"""What `check` takes for evidence, through the binary. The programs speak no English, so no word can decide."""

import json

import pytest

from tests.support.guides import guide
from tests.support.packages import npm_tarball, wheel
from tests.support.tools import need

INSTALL, UP = "npm install widget", "npx widget up"
CRASH = "undefined.tables"
QUITS = 'console.error("Das geht nicht."); process.exit(1)'
SERVES = (
    'if (process.argv[3]) console.log("Usage: widget up"); '  # or `up --help` would serve until it was ended
    'else require("http").createServer((_, reply) => reply.end()).listen(4710, "127.0.0.1")'
)


def program(up):
    """It answers --help, so that only a step can find what `up` does."""
    help_page = "Usage: widget <command>\\n\\nCommands:\\n  up  Los"
    return f'#!/usr/bin/env node\nif (process.argv[2] === "up") {{ {up}; }} else console.log("{help_page}");\n'


def checked(gate, doc, up, *flags, released=None):
    """Check a package with no config. Return the exit code, the reasons for it, and the report."""
    need("npm")
    if released is not None:
        files = {"cli.js": program(released)}
        gate.upstream.publish(npm_tarball(gate.root / "old.tgz", version="0.9.0", files=files, bin="cli.js"))
    files = {"README.md": doc, "cli.js": program(up), "GUIDE.md": None}
    npm_tarball(gate.folder / "widget.tgz", files=files, bin="cli.js")
    return report_of(gate, "--source", "widget.tgz", *flags)


def report_of(gate, *flags):
    run = gate.command("check", "--json", *flags)
    report = json.loads(run.stdout)
    reasons = [problem["reason"] for problem in report["problems"] if problem["level"] != "warning"]
    return run.exit_code, reasons, report


def test_a_step_that_works_on_the_last_release_and_not_on_the_build_is_a_fault(gate):
    *verdict, report = checked(gate, guide(INSTALL, UP), QUITS, released="")
    assert verdict == [1, ["regression"]]
    assert report["problems"][0]["message"] == "it exited 1. It works in widget 0.9.0, the last release"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flags", "released", "verdict", "release"),
    [
        ([], QUITS, [2, ["unexplained"]], "widget 0.9.0"),
        (["--release", "none"], "", [2, ["unexplained"]], "there is no release"),
        (["--follow", "README.md"], None, [1, ["step-failed"]], "there is no release"),
    ],
    ids=["not new", "no comparison", "chosen"],
)
def test_a_failure_with_no_evidence_is_a_fault_only_with_follow(gate, flags, released, verdict, release):
    *found, report = checked(gate, guide(INSTALL, UP), QUITS, *flags, released=released)
    assert found == verdict
    assert report["release"].startswith(release)


@pytest.mark.slow
@pytest.mark.parametrize(("up", "verdict"), [(CRASH, [1, ["crash"]]), (QUITS, [0, []])], ids=["crash", "no evidence"])
def test_a_command_that_a_guess_left_out_is_tried_last_and_only_evidence_counts(gate, up, verdict):
    *found, report = checked(gate, f"{guide(INSTALL)}\n# Verwendung\n\n```sh\n{UP}\n```\n", up)
    assert found == verdict
    assert report["projects"][0]["steps"][-1]["status"] == ("failed" if up == CRASH else "skipped")


@pytest.mark.slow
def test_a_server_is_known_by_its_listening_and_is_there_for_a_later_step(gate, bwrap):
    need("curl")
    *verdict, report = checked(gate, guide(INSTALL, UP, "curl -fs 127.0.0.1:4710"), SERVES)
    assert verdict == [0, []]
    assert [step["status"] for step in report["projects"][0]["steps"]] == ["passed", "served", "passed"]


@pytest.mark.slow
def test_the_config_may_name_the_release(gate):
    npm_tarball(gate.folder / "old.tgz", version="0.9.0", files={"cli.js": program("")}, bin="cli.js")
    gate.npm('release = "old.tgz"', "", files={"GUIDE.md": guide(INSTALL, UP), "cli.js": program(QUITS)}, bin="cli.js")
    assert report_of(gate)[:2] == (1, ["regression"])


@pytest.mark.slow
def test_docs_that_install_a_former_name_are_at_fault(gate):
    gate.upstream.publish(npm_tarball(gate.root / "former.tgz", "wid-get"))
    assert checked(gate, guide("npm install wid-get"), "")[:2] == (1, ["other-name"])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("code", "verdict"),
    [
        ("from widget import views", (1, ["crash"])),
        ("input('Wie hei\\xdft die Seite?\\n')", (2, ["terminal"])),
        ("import socket; socket.create_connection(('127.0.0.1', 5432))", (2, ["blocked-host"])),
    ],
)
def test_a_python_traceback_is_a_fault_unless_the_reader_has_what_it_lacked(gate, bwrap, code, verdict):
    """tests/unit/steps/test_blame.py has the causes that a traceback shows by itself."""
    doc = guide("pip install widget", 'SITE="$(python -m widget | tr -d x)"')
    built = wheel(gate.folder, files={"widget/__main__.py": code, "widget/GUIDE.md": None}, metadata=f"\n{doc}")
    assert report_of(gate, "--source", built.name)[:2] == verdict


@pytest.mark.slow
def test_an_installer_that_the_site_lacks_is_a_fault_though_it_is_only_another_way(gate):
    need("curl")
    gate.write("site/install.md", guide(INSTALL, "curl -fsSL https://widget.example/install.sh | sh"))
    gate.npm(tables='[site]\nurl = "https://widget.example"\nsource = "site"\ndocs = ["/install.md"]\n')
    assert report_of(gate)[:2] == (1, ["missing-file"])


@pytest.mark.slow
def test_a_long_step_shows_that_it_is_running(gate):
    gate.write("site/install.md", guide("sleep 7"))
    gate.write("field-test.toml", '[site]\nurl = "https://widget.example"\nsource = "site"\ndocs = ["/install.md"]\n')
    assert "sleep 7" in gate.command("check").stderr


@pytest.mark.slow
@pytest.mark.parametrize(("up", "exit_code"), [("console.log(1)", 0), (CRASH, 1)])
def test_the_stub_runs_a_tool_whose_readme_has_only_its_usage(gate, up, exit_code):
    files = {"README.md": f"# widget\n\n## Usage\n\n```sh\n{UP}\n```\n", "cli.js": program(up), "GUIDE.md": None}
    gate.npm(tables='[[checks]]\nname = "docs"\ntype = "docs"', docs=["README.md"], files=files, bin="cli.js")
    run = gate.run(agent="stub:compliant")
    assert run.exit_code == exit_code, run
    assert UP in run.read("trajectory.json")
