"""The slower cases of `field-test check`."""

import json

import pytest

from tests.support.guides import CLI, guide


@pytest.mark.parametrize("steps", [["npm install -g widget", "widget --site a"], ["npx -y widget@latest --site a"]])
def test_a_tool_that_is_installed_globally_or_only_run_needs_no_config(gate, steps):
    gate.npm(files={"README.md": guide(*steps), "cli.js": CLI}, bin="cli.js")
    (gate.folder / "field-test.toml").unlink()
    run = gate.command("check", "--source", "widget.tgz", "--json")
    assert run.exit_code == 0, run
    assert [step["text"] for step in json.loads(run.stdout)["projects"][0]["steps"]] == steps


@pytest.mark.parametrize(
    ("build", "exit_code", "reason"),
    [
        ({"scripts": {"postinstall": "exit 1"}}, 1, "uninstallable"),
        ({"files": {"GUIDE.md": "\n"}}, 1, "doc-not-shipped"),
        ({"files": {"GUIDE.md": guide("touch done.txt") + "Try `widget --fast`.", "cli.js": CLI}, "bin": "cli.js"}, 1, "unknown-flag"),
        ({"files": {"GUIDE.md": "Add a line to `index.html`.\n\n" + guide("true")}}, 2, "manual-step"),
        ({"files": {"GUIDE.md": guide("sleep 600")}}, 2, "never-ends"),
    ],
)  # fmt: skip
def test_each_way_to_fall_short_has_its_exit_code_and_reason(gate, build, exit_code, reason):
    run = gate.npm('timeout = "5s"' if reason == "never-ends" else "", **build).command("check", "--json")
    assert (run.exit_code, json.loads(run.stdout)["problems"][0]["reason"]) == (exit_code, reason), run


def test_selftest_says_that_a_solution_leaves_the_docs_untested(gate):
    tested = gate.npm('solution = ["npm install widget", "touch done.txt"]').command("selftest")
    assert "but not the docs' own commands" in tested.stdout, tested
