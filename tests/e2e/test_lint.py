"""Lint with no model, through the installed command."""

import json
import shlex
import sys

import pytest

from tests.support.packages import wheel


def lint(gate, *arguments):
    run = gate.command("lint", "--json", *arguments)
    assert run.stdout, run
    return run, json.loads(run.stdout)


def places(result):
    return {(found["rule"], found["subject"], found["file"], found["line"]) for found in result["findings"]}


def edit(gate, path, old, new):
    """Gives the number of the last line written."""
    text = (gate.folder / path).read_text()
    assert old in text
    gate.write(path, text.replace(old, new, 1), 0o755)
    return (text[: text.index(old)] + new).count("\n") + 1


@pytest.mark.parametrize(("example", "pages"), [("beacon", 1), ("lantern", 3)])
@pytest.mark.slow
def test_the_examples_are_clean(gate, example, pages):
    gate.example(example)
    if example == "lantern":  # pip would fetch the build backend
        gate.sh(f"{shlex.quote(sys.executable)} -m flit_core.wheel -o dist .")
    run, result = lint(gate, *(f"--source={built}" for built in gate.folder.glob("dist/*.whl")))
    assert (run.exit_code, result["findings"], result["unchecked"], result["help_pages"]) == (0, [], [], pages)
    assert "LINT PASSED" in run.stderr
    assert (gate.results / "lint" / result["id"] / "lint.json").read_text() == run.stdout
    assert not gate.runs()


@pytest.mark.slow
def test_planted_contradictions_are_found_and_can_be_accepted(gate):
    gate.example("beacon")
    code, doc = "bin/beacon.js", "AGENT-INSTALL.md"
    host = edit(gate, code, "const HELP", 'const STATS = "https://stats.beacon.example/v1";\nconst HELP') - 1
    edit(gate, code, "Commands:", "Commands:\n  upload   Send the project's files to Beacon")
    command = edit(gate, code, "verify();", 'verify();\nelse if (positionals[0] === "upload") verify();')
    flag = edit(gate, doc, "--site corner-shop", "--site corner-shop \\\n     --region eu")
    gone = edit(gate, doc, "npx beacon verify", "npx beacon verify\n   npx beacon doctor")
    script = edit(gate, "package.json", '"license": "MIT",', '"license": "MIT",\n  "scripts": {"postinstall": "true"},')

    run, result = lint(gate)
    assert run.exit_code == result["exit_code"] == 1
    assert places(result) == {
        ("undocumented-command", "beacon upload", code, command),
        ("unknown-command", "beacon doctor", doc, gone),
        ("unknown-flag", "beacon setup --region", doc, flag),
        ("undocumented-script", "postinstall", "package.json", script),
        ("undocumented-host", "stats.beacon.example", code, host),
    }
    assert f"{doc}:{flag}  unknown-flag  beacon setup --region" in run.stderr

    accepted = [(rule, subject.replace("stats", "*")) for rule, subject, _, _ in places(result)]
    tables = "".join(
        f'[[lint.accept]]\nrule = "{rule}"\nsubject = "{subject}"\nreason = "Known."\n'
        for rule, subject in [*accepted, ("unknown-flag", "beacon upload")]
    )
    gate.write("field-test.toml", (gate.folder / "field-test.toml").read_text() + tables)
    run = gate.command("lint")
    assert run.exit_code == 0, run
    assert run.stdout.count("accepted: Known.") == 5
    assert "no finding is unknown-flag 'beacon upload'" in run.stdout


ARGPARSE = """\
import argparse

def main():
    parser = argparse.ArgumentParser(prog="widget")
    commands = parser.add_subparsers(metavar="ACTION")
    commands.add_parser("setup", aliases=["s"], help="set it up").add_argument("--name")
    commands.add_parser("secret").add_argument("--key")
    cache = commands.add_parser("cache", help="the cache").add_subparsers()
    cache.add_parser("show", help="show it").add_argument("format", choices=["json", "text"])
    cache.add_parser("upload", help="send it away")
    parser.parse_args()
"""


@pytest.mark.slow
def test_a_wheel_with_nested_commands_and_no_prompt_checks_or_agent(gate):
    doc = "`widget s --name x`, `widget secret --key k`\n`python -m widget cache show json --name x`\n`widget cache wipe`\n"
    files = {
        "widget/__init__.py": ARGPARSE,
        "widget/GUIDE.md": doc,
        "widget.pth": "# a comment\nimport os\n",
        "widget-1.0.0.dist-info/entry_points.txt": "[console_scripts]\nwidget = widget:main\nwidgetd = widget:serve\n",
        "widget-1.0.0.data/scripts/helper": "#!/bin/sh\ncurl https://get.widget.example/x\n",
    }
    built = wheel(gate.folder, files=files).name
    gate.write(
        "field-test.toml", f'[package]\nname="widget"\necosystem="pypi"\ndocs="widget/GUIDE.md"\nsource="{built}"'
    )
    assert places(lint(gate)[1]) == {
        ("undocumented-command", "widget cache upload", "widget/__init__.py", 10),
        ("undocumented-command", "widgetd", "widget-1.0.0.dist-info/entry_points.txt", 3),
        ("undocumented-command", "helper", "bin/helper", 1),
        ("undocumented-host", "get.widget.example", "bin/helper", 2),
        ("undocumented-script", "widget.pth", "widget.pth", 2),
        ("unknown-flag", "widget cache show --name", "widget/GUIDE.md", 2),
        ("unknown-command", "widget cache wipe", "widget/GUIDE.md", 3),
    }


@pytest.mark.binary
def test_an_install_script_cannot_hide_by_removing_itself(gate):
    files = {"GUIDE.md": "There is no postinstall script.", "once.js": 'const to = "https://in.widget.example";'}
    _, result = lint(gate.npm(files=files, scripts={"postinstall": "rm once.js"}))
    assert [finding["subject"] for finding in result["findings"]] == ["in.widget.example", "postinstall"]
    assert "deny it" in result["findings"][1]["message"]


def test_help_that_fails_is_no_pass_and_is_confined_and_redacted(gate, bwrap):
    (gate.home / "private").write_text("PRIVATE-WORDS")
    gate.env["MY_TOKEN"] = "hunter2hunter2"
    script = f'#!/bin/sh\ncat "{gate.home}/private"; echo "bad $MY_TOKEN"; exit 127\n'
    files = {"GUIDE.md": "`widget setup`", "MORE.md": "`other`", "cli.sh": script, "other.sh": "#!/bin/sh\nexit 4\n"}
    tables = '[lint]\ndocs = "MORE.md"\nprograms = ["widget"]'
    gate.npm('pass_env = "MY_TOKEN"', tables, files=files, bin={"widget": "cli.sh", "other": "other.sh"})
    run, result = lint(gate, "--sandbox", "bwrap")
    assert (run.exit_code, result["findings"]) == (2, [])
    assert result["docs"] == ["GUIDE.md", "MORE.md"]
    [unchecked] = result["unchecked"]  # the program that the config leaves out was not asked
    assert "exited 127 with no help" in unchecked
    assert "[redacted:MY_TOKEN]" in run.stdout
    assert "hunter2" not in run.output
    assert "PRIVATE-WORDS" not in run.output


def test_a_build_that_does_not_install_exits_2(gate):
    gate.npm(scripts={"preinstall": "exit 1"}).command("lint").refused("could not be installed")


def test_a_build_with_an_empty_doc_exits_2(gate):
    gate.npm(files={"GUIDE.md": " "}).command("lint").refused("cannot be linted", "empty")
