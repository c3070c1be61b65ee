"""Whether a skill's body reached the agent."""

import pytest

from field_test.agents.transcript import Transcript
from field_test.reading.front_matter import split
from field_test.records.trajectory import CallStatus, Observation, ToolCall, ToolResult
from field_test.store.redaction import Redactor
from field_test.subjects.passages import passages_of
from field_test.subjects.skill.loading import Sought, holds_in_order, loading_of, opening_of
from tests.support.skills import BODY, HEAD, SKILL

DESCRIPTION = "Draws opening hours. Use it when a page should show them."
LONG = SKILL + "".join(f"\nThis is step {number} of many." for number in range(300))


def each_line(form, text=SKILL):
    return "\n".join(form.format(number, line) for number, line in enumerate(text.splitlines(), 1))


def is_loaded(shown, skill=SKILL, told="", in_fixture=""):
    common = {line for passage in passages_of(in_fixture) for line in passage}
    return holds_in_order(shown, opening_of(split(skill.encode()), told, common))


@pytest.mark.parametrize(
    "shown",
    [SKILL, BODY, SKILL.replace("\n", "\r\n"), *map(each_line, ["{:6}\t{}", "{}→{}", "{}: {}", "{:05}| {}"])],
)
def test_the_body_counts_in_the_form_of_any_file_reader(shown):
    assert is_loaded(shown)


@pytest.mark.parametrize(
    "shown",
    [
        HEAD,
        f"- widget: {DESCRIPTION}",
        *map(each_line, ["./skills/widget/SKILL.md:{}:{}", "SKILL.md:{1}", "L{}: {}", "  Line {}: {}"]),
        "\n".join(line for line in SKILL.splitlines() if "done" in line or "widget" in line),
        "\n".join(sorted(SKILL.splitlines())),
    ],
)
def test_a_listing_or_the_hits_of_a_search_do_not(shown):
    assert not is_loaded(shown)


def test_the_first_screen_of_a_long_skill_is_enough():
    assert is_loaded("\n".join(LONG.splitlines()[:40]), LONG)


@pytest.mark.parametrize(("body", "told"), [(DESCRIPTION, ""), ("npm test", ""), ("", ""), (BODY, BODY)])
def test_a_body_with_little_of_its_own_is_known_only_with_its_front_matter(body, told):
    assert not is_loaded(f"{DESCRIPTION}\n{body}", HEAD + body, told)
    assert is_loaded(HEAD + body, HEAD + body, told)


def test_a_projects_own_copy_of_the_first_lines_shows_nothing():
    readme = "\n".join(LONG.splitlines()[4:60])
    assert not is_loaded(readme, LONG, in_fixture=readme)


def test_lines_that_claude_code_fills_in_are_not_looked_for():
    skill = f"{HEAD}Work on $ARGUMENTS now.\nStatus: !`git status`\n{BODY}"
    assert is_loaded(f"Work on it now.\nStatus: clean\n{BODY}", skill)


def loading(tool=None, arguments=None, output="", failed=False):
    transcript = Transcript("agent", Redactor({}))
    transcript.begin_turn("Use widget.")
    if tool:
        step = transcript.add_step("agent")
        step.tool_calls = [ToolCall(tool_call_id="1", function_name=tool, arguments=arguments or {})]
        result = ToolResult(source_call_id="1", content=output, extra=CallStatus(failed=failed))
        step.observation = Observation(results=[result])
    found = loading_of(Sought("widget", ["#Showing"], "Use widget."), transcript)
    transcript.close()
    return found


@pytest.mark.parametrize(
    ("tool", "arguments", "failed", "loaded"),
    [
        ("Skill", {"skill": "widget"}, False, True),
        ("activate_skill", {"name": "widget"}, False, True),
        ("read_file", {"file_path": ".agents/skills/widget/SKILL.md"}, False, True),
        ("Skill", {"skill": "widget"}, True, False),
        ("Skill", {"skill": "widget-pro"}, False, False),
        ("shell", {"command": "ls .agents/skills/widget/SKILL.md"}, False, False),
        ("task", {}, False, None),
    ],
)
def test_without_the_relay_the_tool_calls_tell(tool, arguments, failed, loaded):
    assert loading(tool, arguments, failed=failed).loaded is loaded


def test_a_refusal_by_the_cli_is_quoted():
    assert "Unknown skill" in loading("Skill", {"skill": "widget"}, "Unknown skill", failed=True).detail


def test_an_agent_whose_model_never_answered_was_offered_nothing():
    assert not loading().was_offered
