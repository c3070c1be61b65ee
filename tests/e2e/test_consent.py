"""With no sandbox, nothing of the docs or the package runs unasked."""

import json
import os
import pty
import shlex

import pytest

from tests.support.packages import npm_tarball

DRILL = '[[drills]]\nname = "d"\ntask = "Do it."\nmistake = "npx widget x"\nerror = "no"\nfix = "npx widget y"\n'


def unconfined(gate, tables=""):
    """Return the file that a doc's step, or an install of the build, leaves outside the project."""
    marker = gate.root / "marker"
    touch = f"touch {shlex.quote(str(marker))}"
    doc = f"# Set up\n\n```sh\nnpm install widget\n{touch}\n```\n"
    gate.npm("checks = []", tables, files={"GUIDE.md": doc}, scripts={"postinstall": touch}).without_bwrap()
    return marker


@pytest.mark.parametrize("command", ["check", "lint", "drill --dry-run", "selftest", "run --agent stub:compliant"])
def test_with_no_terminal_it_is_refused(gate, command):
    marker = unconfined(gate, DRILL)
    gate.command(*command.split()).refused("no sandbox", "No permissions", "--sandbox process")
    assert not marker.exists()


def test_with_no_config_it_is_refused_before_the_packing_scripts(gate):
    gate.write(
        "package.json", json.dumps({"name": "widget", "version": "1.0.0", "scripts": {"prepare": "touch marker"}})
    )
    gate.without_bwrap().command("check").refused("no sandbox")
    assert not (gate.folder / "marker").exists()


@pytest.mark.parametrize(
    ("flags", "tables"),
    [(["--sandbox", "process"], ""), pytest.param([], '[sandbox]\nmode = "process"', marks=pytest.mark.slow)],
)
def test_choosing_the_process_sandbox_is_consent(gate, flags, tables):
    marker = unconfined(gate, tables)
    assert "sandbox process" in gate.command("check", *flags).stdout
    assert marker.exists()


def until_asked(gate, *arguments):
    """Start a command on a terminal. Return it, the terminal, and all that it has shown up to its question."""
    ours, theirs = pty.openpty()
    process = gate.start(*arguments, stdin=theirs, stderr=theirs)
    os.close(theirs)
    shown = b""
    while b"[y/N]" not in shown:
        shown += os.read(ours, 4096)
    return process, ours, shown


@pytest.mark.slow
@pytest.mark.parametrize("has_a_config", [True, False])
def test_on_a_terminal_nothing_is_built_from_an_archive_of_source_before_the_question(gate, has_a_config):
    marker = gate.root / "marker"
    gate.write("widget-1.0.0/backend.py", f"open({str(marker)!r}, 'w')")
    gate.write(
        "widget-1.0.0/pyproject.toml", '[build-system]\nrequires=[]\nbuild-backend="backend"\nbackend-path=["."]'
    )
    gate.sh("tar czf widget-1.0.0.tar.gz widget-1.0.0")
    if has_a_config:
        gate.configure(ecosystem="pypi")
    process, ours, _ = until_asked(gate.without_bwrap(), "check", "--source", "widget-1.0.0.tar.gz")
    os.write(ours, b"n\n")
    assert (gate.finish(process).exit_code, marker.exists()) == (2, False)
    os.close(ours)


@pytest.mark.slow
def test_on_a_terminal_no_setup_installs_a_published_release_before_the_question(gate):
    marker = gate.root / "marker"
    gate.upstream.publish(npm_tarball(gate.root / "w.tgz", scripts={"postinstall": f"touch {marker}"}))
    gate.configure('setup = ["npm install widget"]', source="published")
    process, ours, _ = until_asked(gate.without_bwrap(), "check")
    os.write(ours, b"n\n")
    assert (gate.finish(process).exit_code, marker.exists()) == (2, False)
    os.close(ours)


@pytest.mark.parametrize(("answer", "runs"), [("", False), ("Y", True)])
@pytest.mark.slow
def test_on_a_terminal_check_lists_the_steps_and_asks(gate, answer, runs):
    marker = unconfined(gate)
    process, ours, shown = until_asked(gate, "check")
    assert b"$ npm install widget" in shown
    assert b"$ touch " in shown
    assert not marker.exists()
    os.write(ours, f"{answer}\n".encode())
    result = gate.finish(process)
    os.close(ours)
    assert marker.exists() == runs
    assert ("CHECK " in result.stdout) == runs
    assert runs or result.exit_code == 2
