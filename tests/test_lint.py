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
    return {(one["rule"], one["subject"], one["file"], one["line"]) for one in result["findings"]}


def edit(gate, path, old, new):
    """Gives the number of the last line written."""
    text = (gate.folder / path).read_text()
    assert old in text
    gate.write(path, text.replace(old, new, 1), 0o755)
    return (text[: text.index(old)] + new).count("\n") + 1


def cli(gate, doc, script, tables="", files=None, **manifest):
    files = {"GUIDE.md": doc, "cli.sh": f"#!/bin/sh\n{script}\n", **(files or {})}
    return gate.npm(tables=tables, files=files, bin={"widget": "cli.sh"}, **manifest)


@pytest.mark.parametrize(("example", "pages"), [("beacon", 1), ("lantern", 3)])
def test_the_examples_are_clean(gate, example, pages):
    gate.example(example)
    if example == "lantern":  # pip would fetch the build backend
        gate.sh(f"{shlex.quote(sys.executable)} -m flit_core.wheel -o dist .")
    run, result = lint(gate, *(f"--source={built}" for built in gate.folder.glob("dist/*.whl")))
    assert (run.exit_code, result["findings"], result["unchecked"], result["help_pages"]) == (0, [], [], pages)
    assert "LINT PASSED" in run.stderr
    assert (gate.results / "lint" / result["id"] / "lint.json").read_text() == run.stdout
    assert not gate.runs()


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
    assert run.exit_code == 0 and run.stdout.count("accepted: Known.") == 5, run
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


HELP = """\
case "$*" in
'--help options') echo '  --rare  Seldom used'; exit ;;
'pick '*) echo 'usage: widget pick [-h] {red,blue}'; exit ;;
'keys --help') echo 'usage: widget keys [-h] {add,drop}'; exit ;;
'keys '*) echo "usage: widget keys $2 [-h]"; exit ;;
esac
case "$1" in
--help) printf 'Usage: widget <command>\\n\\nCommands:\\n  build   Build it\\n  run     Run a program\\n  sync    Upload all\\n  help    Help\\n  pick    Pick\\n  keys    Keys\\n\\nMore: widget --help options\\n' ;;
build|b) printf 'Usage: widget build [file]\\n  -q, --quiet  Hush\\n  -p <port>  Port\\n  --color  Colour\\n  --with <args>  More\\n' ;;
run) echo 'Usage: widget run <program> [args...]' ;;
*) echo "Unknown command $1. See --help" ;;
esac"""
NEAR_MISSES = """\
```console
$ cd app && CI=1 npx -y widget@latest b -qp8080 --no-color [--quiet] <file> | grep --count x
widget finished --fast
$ widget build --with "--retries 10" -- --anything
$ widget <command> --help
```

Install with npm's `--save-exact`. The `--legacy` flag was removed. Files stay in sync.

```js
widget.start --nonsense
```

Pass `--turbo` for speed, or run `yarn widget publish`.

## Changelog

- Added `widget old --older`.
"""


def test_only_what_the_docs_promise_is_held_against_the_help(gate):
    cli(
        gate,
        NEAR_MISSES,
        HELP,
        '[lint]\ndocs = "MORE.md"',
        {"MORE.md": "`widget run node --inspect`, `widget --rare pick red`, `widget keys add`"},
    )
    assert places(lint(gate)[1]) == {
        ("unknown-flag", "--turbo", "GUIDE.md", 14),
        ("unknown-command", "widget publish", "GUIDE.md", 14),
        ("undocumented-command", "widget sync", "help/widget.txt", 6),
        ("undocumented-command", "widget keys drop", "help/widget-keys.txt", 1),
    }


def test_an_install_script_cannot_hide_by_removing_itself(gate):
    files = {"GUIDE.md": "There is no postinstall script.", "once.js": 'const to = "https://in.widget.example";'}
    _, result = lint(gate.npm(files=files, scripts={"postinstall": "rm once.js"}))
    assert [one["subject"] for one in result["findings"]] == ["in.widget.example", "postinstall"]
    assert "deny it" in result["findings"][1]["message"]


def test_help_that_fails_is_no_pass_and_is_confined_and_redacted(gate, bwrap):
    (gate.home / "private").write_text("PRIVATE-WORDS")
    gate.env["MY_TOKEN"] = "hunter2hunter2"
    cli(gate, "`widget setup`", f'cat "{gate.home}/private"; echo "bad $MY_TOKEN"; exit 3')
    gate.write("field-test.toml", 'pass_env = "MY_TOKEN"\n' + (gate.folder / "field-test.toml").read_text())
    run, result = lint(gate, "--sandbox", "bwrap")
    assert (run.exit_code, result["findings"]) == (2, [])
    assert "exited 3 with no help" in result["unchecked"][0] and "[redacted:MY_TOKEN]" in run.stdout
    assert "hunter2" not in run.output and "PRIVATE-WORDS" not in run.output

    cli(gate, "`widget setup`", "exit 3", "[lint]\nprograms = []")
    assert gate.command("lint").exit_code == 0


def test_a_flag_is_not_called_unknown_because_its_help_crashed(gate):
    script = """[ $1 = --help ] && echo 'usage: widget <up|down>' || { echo 'Traceback (most recent call last):'; exit 1; }"""
    run, result = lint(cli(gate, "`widget up --fast`, `widget down`", script))
    assert (run.exit_code, result["findings"]) == (2, [])
    assert result["unchecked"] == ["--fast in GUIDE.md: `widget up --help` crashed"]


def test_a_build_that_cannot_be_looked_at_exits_2(gate):
    gate.npm(scripts={"preinstall": "exit 1"}).command("lint").refused("could not be installed")
    gate.npm(files={"GUIDE.md": " "}).command("lint").refused("cannot be linted", "empty")


def test_mistakes_are_refused(gate):
    gate.configure().command("lint").refused('source "any"')
    gate.command("lint", "--agent", "stub:compliant").refused("needs an agent with a model")
    gate.command("lint", "--rejudge", "latest").refused("no evidence store")
    gate.configure(tables='[[lint.accept]]\nrule = "unknown-flag"\nsubject = "x"').command("lint").refused("reason")
