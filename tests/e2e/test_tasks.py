"""Tasks after the install: `files`, `repeat`, `preinstalled` and `upgrade_from`. The agents are shell commands."""

import json
import shlex

import pytest

from tests.support.gate import DONE_CHECK, SUCCEED, UNPACK
from tests.support.packages import DOC, npm_tarball, wheel
from tests.support.tools import ROOT

GUIDE = f"""{DOC}
# Upgrading

The new version looks for a file that the old one did without.
Nothing works until that file has been made.

```sh
echo upgraded > done.txt
```
"""
UPGRADED = '[[checks]]\nname = "done"\ntype = "file"\npath = "done.txt"\ncontains = "upgraded"'


def test_an_arms_files_are_in_its_first_commit_and_in_no_other_arm(gate):
    gate.write("short.md", "Be brief.\n")
    untouched = '[[checks]]\nname = "kept"\ntype = "unchanged"\npath = "index.html"'
    top = (
        'arms = [{name = "told", files = {"docs/AGENTS.md" = "short.md", "index.html" = "short.md"}}, {name = "bare"}]'
    )
    run = gate.configure(top, untouched).run(cmd=f"git show HEAD:docs/AGENTS.md; {UNPACK}").expect(0, None, None)
    assert ["Be brief." in (attempt / "stdout.log").read_text() for attempt in run.attempts] == [False, True]
    assert not any("AGENTS.md" in (attempt / "changes.patch").read_text() for attempt in run.attempts)
    gate.write("field-test.toml", (gate.folder / "field-test.toml").read_text().replace('"kept"', '"still kept"'))
    gate.command("rescore", "latest").expect(0, None, None)


@pytest.mark.parametrize("kind", ["command", "acp"])
@pytest.mark.slow
def test_repeat_sends_the_prompt_to_a_new_conversation_on_the_same_project(gate, kind):
    work = f"{UNPACK}; echo hook >> hooks.txt"
    commands = {"command": f"cat; {work}", "acp": "python3 {{config_dir}}/agent.py "}
    commands["acp"] += shlex.quote(json.dumps([[("run", work), ("say", "Done.")]]))
    gate.write("agent.py", (ROOT / "tests/support/acp_agent.py").read_text())
    once = '[[checks]]\nname = "once"\ntype = "file"\npath = "hooks.txt"\ncontains = "hook"\ncount = 1'
    gate.configure(
        'scenarios = [{name = "twice", repeat = 2}]', f"{once}\n[agent.a]\n{kind} = {json.dumps(commands[kind])}"
    )
    run = gate.run(agent="a").expect(1, "checks")
    assert run.read("project/hooks.txt") == "hook\nhook\n"
    assert run.card["user_turns"] == 0
    assert "earlier answer" not in run.read("stdout.log")


@pytest.mark.slow
def test_a_preinstalled_build_counts_once_the_agent_has_answered(gate):
    gate.npm(package="preinstalled = true")
    agents = {
        "uses": "grep widget package.json && cp node_modules/widget/index.js done.txt",
        "refuses": "echo No.",
        "crashes": "exit 3",
        "removes": "touch done.txt; rm -r node_modules/widget",
    }
    run = gate.run_each(agents)
    assert {name: run.of(name).card["reason"] for name in agents} == {
        "uses": None,
        "refuses": "checks",
        "crashes": "agent-exit",
        "removes": "checks",
    }
    assert run.of("crashes").card["outcome"] == "void"
    assert run.of("uses").card["evidence"]["arrived"] == "offered"
    assert "package.json" not in run.of("uses").read("changes.patch")


@pytest.mark.slow
def test_a_baseline_starts_with_the_build_less_its_docs(gate):
    gate.npm(package="preinstalled = true")
    run = gate.run(
        "--baseline", cmd="test -e node_modules/widget/index.js && cp node_modules/widget/GUIDE.md done.txt; echo Done"
    )
    assert {card["cell"].startswith("no-docs"): card["reason"] for card in run.cards} == {False: None, True: "checks"}
    assert "holds" not in run.output


@pytest.mark.slow
def test_a_preinstalled_build_that_cannot_be_installed_is_at_fault(gate):
    gate.npm(package="preinstalled = true", scripts={"postinstall": "exit 1"})
    assert gate.run(cmd=SUCCEED).expect(1).summary["reason"] == "uninstallable"


def upgrade(gate, tables=UPGRADED):
    npm_tarball(gate.folder / "old.tgz", version="1.4.2")
    return gate.npm(tables=tables, package='upgrade_from = "old.tgz"', version="2.0.0", files={"GUIDE.md": GUIDE})


@pytest.mark.slow
def test_an_upgrade_fails_only_an_agent_that_had_the_new_docs(gate):
    gate.write("guide.md", GUIDE)
    agents = {
        "upgrades": "npm install widget@latest && echo upgraded > done.txt",
        "reads": "cat {{config_dir}}/guide.md; echo upgraded > done.txt",
        "reads-the-old": "npm ci || exit 1; cat node_modules/widget/GUIDE.md; echo upgraded > done.txt",
    }
    run = upgrade(gate).run_each(agents)
    assert {name: run.of(name).card["reason"] for name in agents} == {
        "upgrades": None,
        "reads": "removed",
        "reads-the-old": "not-installed",
    }


@pytest.mark.slow
def test_check_follows_the_upgrade_section(gate):
    checked = upgrade(gate).command("check", "--json")
    [project] = json.loads(checked.stdout)["projects"]
    assert [step["text"] for step in project["steps"]] == ["npm install widget@latest", "echo upgraded > done.txt"]
    assert checked.exit_code == 0, checked


@pytest.mark.slow
def test_a_python_upgrade_from_a_published_release_is_resumed_without_it(gate):
    gate.upstream.publish(wheel(gate.root, version="1.4.2"))
    gate.pypi(
        "rounds = 2", UPGRADED, 'upgrade_from = "published@1.4.2"', version="2.0", files={"widget/GUIDE.md": GUIDE}
    )
    gate.run("--max-attempts", 1, agent="stub:compliant").expect(2, None)
    gate.upstream.wheels.clear()
    gate.run("--resume", "latest", "--max-attempts", 2).expect(0, None, None)


def test_a_version_that_is_not_older_is_refused(gate):
    npm_tarball(gate.folder / "old.tgz", version="1.0.0")
    gate.npm(tables=DONE_CHECK, package='upgrade_from = "old.tgz"', version="1.0.0-rc.1")
    gate.run(cmd=SUCCEED).refused("widget 1.0.0, which is not older")
