"""Green must mean that the docs work. Stubs play the agent."""

import json

import pytest

from tests.support.gate import DONE_CHECK, INSTALL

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


def test_a_solution_passes_a_docs_check(gate):
    solution = f"solution = {json.dumps([INSTALL, 'touch done.txt'])}"
    gate.npm(solution, DONE_CHECK + DOCS_CHECK).run(agent="stub:compliant").expect(0, None)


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


def behind_a_pipe(gate, code, step="node node_modules/widget/setup.js", typed=None, before=""):
    """Run a stub that hides the exit code of the docs' one step, and all that it prints."""
    guide = f"# Setup\n\nWidget needs one step.\nIt takes a moment.\n\n{before}```sh\n{step}\n```\n"
    solution = [INSTALL, "cat node_modules/widget/GUIDE.md", "touch done.txt", f"{typed or step} 2>&1 | tail -n 0"]
    gate.npm(f"solution = {json.dumps(solution)}", DONE_CHECK + DOCS_CHECK, files={"GUIDE.md": guide, "setup.js": code})
    return gate.run(agent="stub:compliant")


@pytest.mark.slow
def test_a_crash_that_the_agent_hides_is_found_in_a_fresh_project_with_its_values(gate):
    step = "node node_modules/widget/setup.js --site"
    run = behind_a_pipe(gate, "null[process.argv[3]]", f"{step} <site>", f"{step} shop").expect(1, "checks")
    assert "reading 'shop'" in run.checks["docs work"]["detail"]
    gate.command("rescore", "latest").expect(1, "checks")


@pytest.mark.slow
def test_a_hidden_command_that_works_passes_whatever_it_prints(gate):
    behind_a_pipe(gate, 'console.log("Error: none")').expect(0, None)


@pytest.mark.slow
def test_a_hidden_failure_with_no_evidence_is_neither_a_pass_nor_a_fault(gate):
    behind_a_pipe(gate, 'console.log("Bitte anmelden"); process.exit(1)').expect(2, "broken-check")


@pytest.mark.slow
def test_a_hidden_command_that_needs_a_readers_edit_is_tried_in_the_agents_project(gate):
    edit = "Create the file `done.txt` by hand, and then run:\n\n"
    behind_a_pipe(gate, 'process.exit(+!require("fs").existsSync("done.txt"))', before=edit).expect(0, None)


SETUP = "node node_modules/widget/setup.js"
BY_HAND = "Create the file `done.txt` by hand."
WANTS_A_KEY = "process.env.WIDGET_KEY.trim()"


def stub_follows(gate, code, after="", tables=DONE_CHECK):
    """Have the stub follow docs whose first step runs this code, which never does the work."""
    guide = f"# Setup\n\n```sh\n{SETUP}\n```\n\n{after}\n"
    return gate.npm(tables=tables, files={"GUIDE.md": guide, "setup.js": code}).run(agent="stub:compliant")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("code", "after", "words"),
    [
        (WANTS_A_KEY, "", "it wants WIDGET_KEY"),
        ("", "```sh\nexport WIDGET_KEY=<your-api-key>\n```", "it has the blank"),
        ("", BY_HAND, "only a reader"),
        ("", "Save your key as `key.json` in this folder. Then:\n\n```sh\nnode key.json\n```", "it needs"),
    ],
    ids=["a key", "a blank", "an edit", "a file"],
)
def test_docs_are_not_failed_for_what_a_reader_has_and_the_stub_has_not(gate, code, after, words):
    assert words in stub_follows(gate, code, after).expect(2, "stub-stuck").stdout
    gate.command("rescore", "latest").expect(2, "stub-stuck")


@pytest.mark.slow
@pytest.mark.parametrize("code", ["", "process.exit(1)", "nothing.tables"], ids=["idle", "unexplained", "a crash"])
def test_a_stub_that_lacks_nothing_fails_docs_that_do_not_do_the_work(gate, code):
    stub_follows(gate, code).expect(1, "checks")


@pytest.mark.slow
def test_a_script_that_exits_0_after_a_failed_copy_does_not_pass_the_check(gate):
    code = 'require("child_process").spawnSync("cp", ["bin/wigdet", "."], {stdio: "inherit"})'
    run = stub_follows(gate, code, tables=DOCS_CHECK).expect(2, "broken-check")
    assert "bin/wigdet" in run.checks["docs work"]["detail"]


@pytest.mark.slow
def test_an_edit_that_the_stub_left_out_does_not_excuse_what_the_docs_did(gate):
    no_key = '[[checks]]\nname = "no key"\ntype = "file"\npath = "key.txt"\nnegate = true\n'
    stub_follows(gate, 'require("fs").writeFileSync("key.txt", "k")', BY_HAND, DONE_CHECK + no_key).expect(1, "checks")
