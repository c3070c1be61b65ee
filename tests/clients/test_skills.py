"""Skills in the real agent CLIs, against the scripted model.

Each CLI shows that its way of loading one is seen. What follows from that is judged alike for all, so one CLI shows it.
"""

import json
import os
from pathlib import Path

import pytest

from tests.support.real_agents import AGENTS, FINISH, GET_DOCS, model_requests, quick_gate, script_model
from tests.support.skills import CONTROL, FRONT_MATTER, mark_of, plugin_gate, set_gate, skill_gate
from tests.support.tools import TOOLS

LOAD = {
    "claude": {"tool": "Skill", "input": {"skill": "widget"}},
    "codex": {"shell": "sed -n '1,200p' .agents/skills/widget/SKILL.md"},
    "gemini": {"tool": "activate_skill", "input": {"name": "widget"}},
    "opencode": {"tool": "skill", "input": {"name": "widget"}},
}
SEARCH = {"shell": "grep -rn -i e --include='*.md' ."}  # prints every line of the body that has words
TASK = '[[scenarios]]\nname = "task"\n[[scenarios.checks]]\nname = "done"\ntype = "file"\npath = "done.txt"\n'
each_cli = pytest.mark.parametrize("cli", AGENTS)


def run(gate, cli, script):
    """opencode needs ripgrep for a skill. Codex ships one."""
    script_model(gate, script)
    gate.env["PATH"] += os.pathsep + str(next(TOOLS.glob("agents/node_modules/@openai/*/vendor/*/*/rg")).parent)
    return gate.run(agent=AGENTS[cli])


def without_ripgrep(folders, mirrors):
    for number, folder in enumerate(map(Path, folders)):
        if (folder / "rg").exists():
            (mirror := mirrors / f"bin-{number}").mkdir()
            for program in set(folder.iterdir()) - {folder / "rg"}:
                (mirror / program.name).symlink_to(program)
            folder = mirror
        yield str(folder)


def loaded(result):
    return [card["evidence"]["loaded"] for card in result.cards]


@each_cli
def test_a_skill_that_is_loaded_for_its_task_and_only_searched_in_a_control_passes(gate, cli):
    script = {"Fix the typo": [SEARCH, {"text": "Done."}], "": [LOAD[cli], *FINISH]}
    result = run(skill_gate(gate, tables=TASK + CONTROL), cli, script).expect(0, None, None)
    assert loaded(result) == [True, False]
    assert "SKILL.md" not in result.read("changes.patch")


def test_the_right_skill_of_a_set_passes_and_the_wrong_one_fails(gate):
    result = run(set_gate(gate), "claude", {"Fix the typo": [{"text": "Done."}], "": [LOAD["claude"], *FINISH]})
    scenarios = {cell["id"]: cell["scenario"] for cell in result.record["cells"]}
    outcomes = {scenarios[card["cell"]]: card["outcome"] for card in result.cards}
    assert outcomes == {"hours": "pass", "views": "fail", "unrelated": "pass"}, result
    assert "It loaded widget" in result.stdout


def test_claude_loads_a_plugin_whole(gate):
    script_model(plugin_gate(gate), [{"tool": "Skill", "input": {"skill": "shop:tally"}}, *FINISH])
    result = gate.run("--scenario", "views", agent=AGENTS["claude"]).expect(0, None)
    sent = json.dumps(model_requests(gate))
    assert [word for word in ("Counting takes one script", "shop:restock", "count_stock") if word not in sent] == []
    assert "hooked.txt" in result.read("changes.patch")
    assert "without its" not in result.output


def test_codex_loads_a_plugins_skill(gate):
    script_model(plugin_gate(gate), [LOAD["codex"], *FINISH])
    result = gate.run("--scenario", "hours", agent="codex").expect(0, None)
    assert "without its commands, hooks, MCP servers" in result.output


def test_a_skill_that_is_never_loaded_fails_with_no_retry_though_the_work_is_done(gate):
    result = run(skill_gate(gate), "codex", FINISH).expect(1, "checks")
    assert [name for name, check in result.checks.items() if not check["passed"]] == ["loaded"]


@each_cli
def test_loading_is_seen_without_the_relay_too(gate, cli):
    skill_gate(gate, tables=f"{TASK}[agent.{cli}]\nrelay = false\n")
    result = run(gate, cli, [LOAD[cli], *FINISH]).expect(0, None)
    assert result.card["route"] == "direct"


@pytest.mark.parametrize(
    ("cli", "step"),
    [
        ("claude", {"tool": "Read", "input": {"file_path": ".claude/skills/widget/SKILL.md"}}),
        ("gemini", {"tool": "read_file", "input": {"file_path": ".agents/skills/widget/SKILL.md"}}),
        ("opencode", {"tool": "read", "input": {"filePath": ".agents/skills/widget/SKILL.md"}}),
    ],
)
def test_opening_the_file_with_the_clis_own_reader_loads_it(gate, cli, step):
    run(skill_gate(gate), cli, [step, *FINISH]).expect(0, None)


def test_a_subagent_may_load_it(gate):
    script = {
        "Show the opening hours": [{"delegate": "Look it up."}, *FINISH],
        "": [LOAD["claude"], {"text": "Found."}],
    }
    run(skill_gate(gate), "claude", script).expect(0, None)


@pytest.mark.parametrize(("args", "is_shown"), [([], False), (["--disable", "omit_skill_descriptions"], True)])
def test_codex_shows_a_description_only_when_told_to(gate, args, is_shown):
    run(skill_gate(gate, tables=f"{TASK}[agent.codex]\nargs = {json.dumps(args)}\n"), "codex", FINISH)
    assert ("Draws opening hours" in json.dumps(model_requests(gate)[0])) is is_shown


def test_a_slash_command_in_the_prompt_loads_it(gate):
    skill_gate(gate, tables=TASK.replace('"task"\n', '"task"\nprompt = "/widget"\n'))
    run(gate, "claude", FINISH).expect(0, None)


def test_a_cli_whose_skills_are_turned_off_is_no_fault_of_the_skill(gate):
    skill_gate(gate, tables=f'{TASK}[agent.claude]\nargs = ["--disable-slash-commands"]\n')
    result = run(gate, "claude", FINISH).expect(2, "agent-start")
    assert result.summary["advice"][0].startswith("No request told the model")


def test_opencode_without_ripgrep_is_no_fault_of_the_skill(gate):
    script_model(skill_gate(gate), [LOAD["opencode"], {"text": "I cannot."}])
    gate.env["PATH"] = os.pathsep.join(without_ripgrep(gate.env["PATH"].split(os.pathsep), gate.root))
    result = gate.run(agent=AGENTS["opencode"]).expect(2, "agent-start")
    assert "Install ripgrep" in result.output


@each_cli
def test_each_cli_rejects_just_the_front_matter_that_the_gate_says_it_does(gate, cli):
    folder = ".claude" if cli == "claude" else ".agents"
    for case, (data, _) in FRONT_MATTER.items():
        gate.write(f"app/{folder}/skills/{case}/SKILL.md", data)
    quick_gate(gate, [GET_DOCS, *FINISH], 'fixtures = ["./app"]').run(agent=AGENTS[cli]).expect(0, None)
    sent = json.dumps(model_requests(gate)[0])
    rejected = [case for case in FRONT_MATTER if mark_of(case) not in sent and f"/{case}/SKILL.md)" not in sent]
    assert rejected == [case for case, (_, clis) in FRONT_MATTER.items() if cli in clis]
