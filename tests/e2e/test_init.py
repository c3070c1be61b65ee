"""`field-test init`. tests/unit/workflows/init has how it guesses."""

import tomllib

import jsonschema
import pytest

from tests.support.packages import DOC
from tests.support.tools import SCHEMA, need


def written(gate):
    return tomllib.loads((gate.folder / "field-test.toml").read_text())


@pytest.fixture(scope="module")
def readme_only(new_gate):
    """A package whose only doc is its README, on a machine that has something called codex."""
    need("npm")
    gate = new_gate()
    gate.write("package.json", '{"name": "fresh", "version": "0.1.0"}')
    gate.write("README.md", DOC)
    gate.env["PATH"] += f":{gate.write('bin/codex', '', 0o755).parent}"
    return gate, gate.command("init")


def test_it_falls_back_on_the_readme_and_says_so(readme_only):
    gate, answer = readme_only
    assert written(gate)["package"]["docs"] == ["README.md"]
    assert "no doc for agents" in answer.stderr


def test_it_finds_the_agents(readme_only):
    gate, _ = readme_only
    assert written(gate)["agents"] == ["codex"]


def test_what_it_writes_fits_the_schema(readme_only):
    gate, _ = readme_only
    jsonschema.validate(written(gate), SCHEMA)


def test_it_overwrites_nothing(gate):
    gate.write("field-test.toml", "mine = 1")
    gate.command("init").refused("overwrites nothing")
    assert written(gate) == {"mine": 1}


def test_a_folder_with_no_package_is_refused(gate):
    gate.command("init").refused("no package.json")
