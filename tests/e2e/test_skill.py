"""Gates on a skill, with stubs. tests/clients/test_skills.py has the real CLIs."""

import pytest

from tests.support.gate import DONE_CHECK
from tests.support.skills import CONTROL, SKILL, skill_gate
from tests.support.tools import need


@pytest.mark.binary
def test_the_example_passes_its_selftest(gate):
    need("node")
    result = gate.example("tally-skill").command("selftest")
    assert result.exit_code == 0, result
    assert "unproven" not in result.output


@pytest.mark.slow
def test_init_finds_the_skill_and_check_runs_its_script(gate):
    need("node")
    (gate.example("tally-skill").folder / "field-test.toml").unlink()
    assert gate.command("init").exit_code == 0
    result = gate.command("check")
    assert result.exit_code == 0, result
    assert "skills/tally/SKILL.md:15" in result.stdout


def test_a_skill_that_is_never_loaded_fails_at_once_and_its_description_is_blamed(gate):
    skill_gate(gate, tables=f'{DONE_CHECK}[[scenarios]]\nname = "task"\n')
    result = gate.run("--agent", "stub:compliant", agent="stub:refusing").expect(1, None, "checks")
    assert result.summary["skill"]["loaded"]["rate"] == 0.5
    assert "skills/widget/SKILL.md:3: description:" in result.stdout
    assert "**Loaded:** 1/2 = 50%" in (result.folder / "SUMMARY.md").read_text()


def test_loading_it_in_a_control_is_a_false_trigger(gate):
    result = skill_gate(gate, tables=CONTROL).run(agent="stub:installs-only").expect(1, "checks")
    assert result.summary["skill"]["false_triggers"]["passed"] == 1
    assert "The skill was loaded in the control 'unrelated'" in result.stdout


def test_beside_a_package_with_docs_a_void_attempt_says_that_the_skill_was_never_loaded(gate):
    gate.write("skills/widget/SKILL.md", SKILL)
    gate.configure(tables=f'{DONE_CHECK}[skill]\nsource = "skills/widget"\n')
    result = gate.run(agent="stub:refusing").expect(2, "not-installed")
    assert result.summary["advice"][0].startswith("The skill was never loaded in 1 void attempt")


def test_a_command_that_asks_no_model_is_void(gate):
    skill_gate(gate, tables=f'{DONE_CHECK}[agent.mine]\nprovider = "anthropic"\ncommand = "touch done.txt"\n')
    gate.env |= {"ANTHROPIC_API_KEY": "dummy-key-0123456789", "ANTHROPIC_BASE_URL": gate.upstream.url}
    [advice] = gate.run(agent="mine").expect(2, "agent-start").summary["advice"]
    assert advice.startswith("The relay did not see")


def test_a_command_with_no_provider_is_refused(gate):
    skill_gate(gate).run(cmd="true").refused("whether it loads the skill", "--provider")


def test_a_fixture_that_has_a_namesake_is_refused(gate):
    skill_gate(gate, 'fixtures = ["./app"]').write("app/.claude/skills/widget/SKILL.md", SKILL)
    gate.run(agent="stub:compliant").refused(".claude/skills/widget")


@pytest.mark.slow
def test_front_matter_is_a_fault_of_the_build_only_for_the_clis_that_it_is_meant_for(gate):
    skill_gate(gate).write("skills/widget/SKILL.md", f"\ufeff{SKILL}".replace("\n", "\r\n"))
    result = gate.run(agent="stub:compliant").expect(1)
    assert result.summary["cause"].startswith("bad-front-matter: skills/widget/SKILL.md:1: the file begins with a byte")
    config = (gate.folder / "field-test.toml").read_text()
    gate.write("field-test.toml", config.replace("[skill]", '[skill]\nclis = ["claude"]'))
    assert "Rejected by: codex" in gate.run(agent="stub:compliant").expect(0, None).summary["warnings"][0]


def test_check_begins_with_the_line_of_bad_front_matter(gate):
    skill_gate(gate).write("skills/widget/SKILL.md", SKILL.replace("Draws", '"Draws"'))
    result = gate.command("check")
    assert result.exit_code == 1
    assert result.stdout.startswith("skills/widget/SKILL.md:3: the front matter is not valid YAML")


@pytest.mark.slow
def test_a_skill_alone_has_no_release_to_rerun(gate):
    skill_gate(gate).run(agent="stub:compliant")
    result = gate.command("rerun", "latest")
    assert result.exit_code == 2
    assert "no published release" in result.stderr


@pytest.mark.slow
def test_a_skill_beside_any_version_of_a_package_can_be_rerun(gate):
    gate.configure(tables=f'[skill]\nsource = "skills/widget"\n{DONE_CHECK}').write("skills/widget/SKILL.md", SKILL)
    gate.run(agent="stub:refusing")
    gate.command("rerun", "latest")
    assert len(gate.runs()) == 2


@pytest.mark.slow
@pytest.mark.parametrize(
    ("step", "exit_code"),
    [("rm -rf .cache && echo Cleaned", 2), ("find . -name '*.log' -delete", 2), ("git log --oneline", 0)],
)
def test_check_passes_only_steps_that_make_or_show_something(gate, step, exit_code):
    skill_gate(gate, "checks = []", "").write("skills/widget/SKILL.md", SKILL.replace("echo ready > done.txt", step))
    checked = gate.command("check")
    assert (checked.exit_code, "a pass would say nothing" in checked.stdout) == (exit_code, exit_code == 2), checked
