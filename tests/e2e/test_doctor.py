"""`field-test doctor`."""

import re

import pytest


@pytest.mark.binary
def test_with_no_config_nothing_is_a_problem(gate):
    gate.command("doctor").expect(0)


def test_a_missing_agent_is_a_problem_that_comes_with_its_fix(gate):
    examined = gate.configure('agents = "codex"').command("doctor").expect(2)
    assert re.search(r"✗ codex +not found +fix: npm install -g @openai/codex", examined.stdout)
