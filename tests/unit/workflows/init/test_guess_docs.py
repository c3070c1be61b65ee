"""Which docs `init` gates, and what it takes from their commands."""

from pathlib import Path

import pytest

from field_test.ecosystems.protocol import Contents, Executable
from field_test.errors import GateError
from field_test.net.upstream import Release
from field_test.sandbox.tree import Tree
from field_test.text import digest
from field_test.workflows.init import guess_docs


def steps(*commands):
    return "\n".join(["# Install", "```sh", *commands, "```"])


def choose(texts):
    if not isinstance(texts, dict):
        texts = dict.fromkeys(texts, "text")
    release = Release("widget", "1.0.0", Path("widget"), {})
    warnings = []
    contents = Contents(
        release,
        dict.fromkeys([*texts, "package.json"], ""),
        {path: text.encode() for path, text in texts.items()},
        (Executable("wg", "", "", "", 1),),
    )
    return guess_docs.choose(contents, "npm", ".", warnings), warnings


def test_every_agent_doc_is_gated_with_the_install_doc_first():
    chosen, warnings = choose(
        ["README.md", "skills/a/SKILL.md", "AGENTS.md", "AGENTS_INSTALL.md", "llms.txt", "reagents.md"]
    )
    assert chosen.docs == ["AGENTS_INSTALL.md", "AGENTS.md", "llms.txt", "skills/a/SKILL.md"]
    assert warnings == []


@pytest.mark.parametrize(
    "name", ["llms-install.md", "INSTALL_FOR_AGENTS.md", "AI_SETUP.md", ".codex/INSTALL.md", "docs/agents/setup.md"]
)
def test_an_install_doc_for_agents_is_known_by_many_names(name):
    assert choose(["README.md", name, "docs/api/Agent.md"])[0].docs == [name]


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["docs/README.md", "README.md"], "README.md"),
        (["README.fr.md", "README.md"], "README.md"),
        (["README.md", "INSTALL.md"], "INSTALL.md"),
        (["README.md", "SETUP.md"], "SETUP.md"),
        ({"README.md": steps("npm i widget"), "INSTALL.md": steps("make")}, "README.md"),
        ({"README.md": "text", "node_modules/other/AGENTS.md": "text", "AGENTS.md": " \n"}, "README.md"),
        (["my_widget-1.0.0.dist-info/METADATA", "my_widget/README.md"], "my_widget-*.dist-info/METADATA"),
        ({"README.md": steps("npm i widget"), "AGENTS.md": steps("pnpm test")}, "README.md"),
    ],
)
def test_with_no_agent_doc_that_sets_it_up_the_nearest_is_gated_with_a_warning(texts, expected):
    chosen, warnings = choose(texts)
    assert chosen.docs == [expected]
    assert f"so {expected} is gated" in warnings[0]


def test_beside_other_agent_docs_only_the_install_doc_is_followed():
    chosen, _ = choose({"AGENT-INSTALL.md": steps("npx wg init"), "skills/a/SKILL.md": steps("npx wg deploy")})
    assert chosen.follow == ["AGENT-INSTALL.md"]


def test_a_build_with_no_doc_is_refused():
    with pytest.raises(GateError, match="nothing to gate"):
        choose(["CHANGELOG.md"])


@pytest.mark.parametrize(
    ("name", "text", "install"),
    [
        ("AGENTS.md", steps("npx widget init"), []),
        ("AGENTS.md", steps("wg init"), ["global"]),
        ("AGENTS.md", steps("npx -y widget@latest init"), ["run"]),
        ("README.md", steps("npx widget init"), ["run"]),
        ("README.md", steps("npm i -g widget", "npm i widget"), ["global", "project"]),
        ("README.md", steps("uv tool install widget"), ["global"]),
        ("README.md", '## MCP\n```json\n{"command": "uvx", "args": ["widget"]}\n```', ["run"]),
    ],
)
def test_the_docs_commands_say_how_it_is_installed(name, text, install):
    assert choose({name: text})[0].install == install


@pytest.mark.parametrize(
    ("written", "shipped", "left_out"),
    [
        (["AGENTS.md", "src/w/SKILL.md", "tests/CLAUDE.md", "NOTES.md"], {"w/SKILL.md": ""}, ["AGENTS.md"]),
        (["skills/a/SKILL.md", "skills/b/SKILL.md"], {"skills/a/SKILL.md": digest("text")}, ["skills/b/SKILL.md"]),
        (["docs/AGENTS.md"], {"w/AGENTS.md": digest("text")}, []),
    ],
)
def test_an_agent_doc_that_the_build_leaves_out_is_named(tmp_path, written, shipped, left_out):
    for path in written:
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text("text")
    assert guess_docs.unshipped(Tree(tmp_path), shipped) == left_out
