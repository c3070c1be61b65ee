"""What is odd about a prompt or a persona, and is sent all the same."""

import pytest

from field_test.workflows.gate import plan_from

CONFIG = """\
prompt_file = "README.md#agents"
personas = ["mine.md"]
checks = []
[package]
name = "widget"
ecosystem = "npm"
docs = ["README.md"]
source = "published"
"""


def warnings(folder, section="```\nSet it up.\n```", persona="Be brief."):
    (folder / "field-test.toml").write_text(CONFIG)
    (folder / "README.md").write_text(f"# Agents\n\n{section}\n")
    (folder / "mine.md").write_text(persona)
    found = plan_from(folder, {"agent": ["stub:compliant"]}).warnings
    return [warning for warning in found if warning.startswith(("prompt_file", "personas"))]


def test_a_shell_block_below_a_quoted_prompt_draws_a_warning(tmp_path):
    [warning] = warnings(tmp_path, "> Set widget up.\n\nOr by hand:\n\n```sh\nnpm i widget\n```")
    assert "the shell block at README.md:8, and not the block quote at line 3" in warning


@pytest.mark.parametrize(
    "section", ["> A tip.\n\n```text\nSet widget up.\n```", "```sh\nnpm i widget\n```\n\n> A tip."]
)
def test_a_quote_beside_the_prompt_draws_none(tmp_path, section):
    assert warnings(tmp_path, section) == []


def test_an_unknown_placeholder_in_a_persona_draws_a_warning(tmp_path):
    [warning] = warnings(tmp_path, persona="Work in {{project_dir}} with {{TOKEN}}.")
    assert "has {{TOKEN}}, which is not filled in" in warning
