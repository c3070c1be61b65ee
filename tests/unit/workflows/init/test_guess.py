"""What `init` guesses from a folder and from a build."""

import pytest

from field_test.errors import GateError
from field_test.sandbox.tree import Tree
from field_test.workflows.init import guess
from field_test.workflows.init.template import agents_on_path


def folder(root, files):
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)
    return Tree(root)


@pytest.fixture
def put_on_path(tmp_path_factory, monkeypatch):
    """PATH holds only the programs given to this. None of them is run."""
    programs = tmp_path_factory.mktemp("bin")
    monkeypatch.setenv("PATH", str(programs))
    return lambda name: (programs / name).touch(0o755)


@pytest.mark.parametrize(
    ("files", "chosen", "expected"),
    [
        ({"package.json": "{}"}, None, "npm"),
        ({"pyproject.toml": ""}, None, "pypi"),
        ({"setup.py": ""}, None, "pypi"),
        ({"pyproject.toml": "", "package.json": '{"private": true}'}, None, "pypi"),
        ({"pyproject.toml": "", "package.json": "{}"}, "NPM", "npm"),
        ({"pyproject.toml": "", "package.json": "{}"}, "PyPI", "pypi"),
    ],
)
def test_the_ecosystem_is_the_folders_unless_one_is_chosen(tmp_path, files, chosen, expected):
    assert guess.ecosystem(folder(tmp_path, files), None, chosen) == expected


@pytest.mark.parametrize(
    ("files", "chosen", "words"),
    [
        ({}, None, "has no package.json or pyproject.toml"),
        ({"pyproject.toml": "", "package.json": "{}"}, None, "Choose with --ecosystem"),
        ({"package.json": "{}"}, "cargo", "npm or pypi, not 'cargo'"),
    ],
)
def test_an_ecosystem_that_cannot_be_told_is_refused(tmp_path, files, chosen, words):
    with pytest.raises(GateError, match=words):
        guess.ecosystem(folder(tmp_path, files), None, chosen)


WORKSPACE = {
    "package.json": '{"private": true, "workspaces": ["packages/*"]}',
    "packages/cli/package.json": '{"name": "cli"}',
    "packages/site/package.json": '{"name": "site", "private": true}',
}


def test_the_root_of_a_workspace_is_refused_with_its_published_packages(tmp_path):
    with pytest.raises(GateError, match=r"--source packages/cli\. It has packages/cli$"):
        guess.refuse_a_workspace(folder(tmp_path, WORKSPACE), "npm", tmp_path)


def test_the_agents_are_those_on_path(put_on_path):
    put_on_path("codex")
    put_on_path("claude")
    assert agents_on_path() == ["claude:sonnet", "codex"]
