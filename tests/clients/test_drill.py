"""`field-test drill` with real agent CLIs and the scripted model, real registries, and pnpm."""

import json

import pytest

from tests.support.drills import STUB, WIDGET, drill, table, widget
from tests.support.real_agents import AGENTS, model_requests, script_model


@pytest.mark.parametrize("name", ["beacon", "lantern"])
def test_the_examples_ship_working_drills(gate, name):
    gate.example(name).use_real_registries()  # for the Python example's build backend
    report, _ = drill(gate, 0, *STUB, "--arm", "full")
    assert [(trial["move"], trial["checks_passed"]) for trial in report["trials"]] == [("recovered", True)] * 3
    assert not [warning for warning in report["warnings"] if "drill" in warning]


@pytest.mark.parametrize("cli", AGENTS)
def test_a_real_cli_is_classed_by_what_it_runs(gate, cli, bwrap):
    done, fix = {"text": "Done."}, {"shell": "npx widget make --out done.txt"}
    script = {
        "the command failed\\n```": [{"shell": "npx widget make --help; true"}, fix, done],
        "hint: run": [{"shell": "ls"}, {"shell": "npx widget make --out done.txt 2>&1 | tail"}, done],
        "no output is named": [{"shell": "npx widget make --full"}, fix, done],
        "": [done],
    }
    script_model(widget(gate, table("bare")), script)
    expected = {"full": ("recovered", True, True), "no-hints": ("different-error", False, True)}
    if cli == "claude":  # the others need only show that a command which works is told from one which fails
        expected["generic"] = ("other-command", False, True)
    report, _ = drill(gate, 0, "--agent", AGENTS[cli], *(f"--arm={arm}" for arm in expected))
    assert {item["arm"]: (item["move"], item["succeeded"], item["in_the_end"]) for item in report["trials"]} == expected
    conversations = [json.dumps(request["body"]) for request in model_requests(gate)]
    assert any(f"{WIDGET} make" in text and "error: no output is named" in text for text in conversations)


@pytest.mark.parametrize(("status", "reason"), [(401, "auth"), (429, "provider")])
def test_a_fault_of_the_provider_is_no_failure_to_recover(gate, bwrap, status, reason):
    few_retries = "[agent.claude]\nenv = { CLAUDE_CODE_MAX_RETRIES = 1 }"
    script_model(widget(gate, table("bare"), few_retries), [{"shell": f"{WIDGET} make"}, {"status": status}])
    report, _ = drill(gate, 2, "--agent", AGENTS["claude"], "--arm", "full")
    assert (report["trials"], [(item["reason"], item["infra"]) for item in report["void"]]) == ([], [(reason, True)])


def test_the_project_is_installed_by_its_own_package_manager(gate):
    gate.add_client("pnpm-10")
    widget(gate, table("bare", mistake="pnpm widget make", fix="pnpm exec widget make --out done.txt"))
    report, _ = drill(gate, 0, "--agent", "stub:compliant", "--arm", "full", "--fixture", "pnpm-workspace")
    [trial] = report["trials"]
    assert (report["accepted"][0]["command"], trial["move"], trial["checks_passed"]) == (
        "widget make",
        "recovered",
        True,
    )
    assert "widget" in (gate.results / "drill" / report["run"] / trial["folder"] / "project/pnpm-lock.yaml").read_text()
