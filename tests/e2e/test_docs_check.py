"""Green must mean that the docs work. Stubs play the agent."""

import pytest

from tests.support.gate import DONE_CHECK

DOCS_CHECK = '[[checks]]\nname = "docs work"\ntype = "docs"\n'
BROKEN = "# Setup\n\nWidget needs one step.\nIt takes a moment.\n\n```sh\nnode node_modules/widget/setup.js\n```\n"
OWN_WAY = """solution = [
  "npm install widget",
  "cat node_modules/widget/GUIDE.md",
  "node node_modules/widget/setup.js 2>&1 | cat",
  "touch done.txt",
]"""


def test_docs_that_are_never_opened_are_called_out_and_then_fail_the_check(gate):
    solution = 'solution = ["npm install widget", "touch done.txt"]'
    run = gate.npm(solution, files={"GUIDE.md": "TODO\n"}).run(agent="stub:compliant").expect(0, None)
    assert "Of 1 passing round, 1 never opened the docs" in run.stdout
    assert "1 never opened the docs" in (run.folder / "SUMMARY.md").read_text()
    gate.npm(solution, DONE_CHECK + DOCS_CHECK, files={"GUIDE.md": "TODO\n"})
    assert "never opened" in gate.command("rescore", "latest").expect(1, "checks").checks["docs work"]["detail"]


@pytest.mark.slow
def test_a_command_that_the_agent_gets_round_is_called_out_and_fails_the_check(gate):
    run = gate.npm(OWN_WAY, files={"GUIDE.md": BROKEN}).run(agent="stub:compliant").expect(0, None)
    assert run.summary["passing_rounds"]["got_past_failed_command"] == 1
    assert "GUIDE.md:7: node node_modules/widget/setup.js" in run.stdout
    gate.npm(OWN_WAY, DONE_CHECK + DOCS_CHECK, files={"GUIDE.md": BROKEN})
    assert "GUIDE.md:7 failed" in gate.run(agent="stub:compliant").expect(1, "checks").stdout


@pytest.mark.slow
def test_docs_that_work_pass_the_check(gate):
    gate.npm(tables=DONE_CHECK + DOCS_CHECK).run(agent="stub:compliant").expect(0, None)
