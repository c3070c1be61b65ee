"""`field-test drill`, through the installed command."""

import json

import pytest

from tests.support.gate import DONE_CHECK
from tests.support.real_agents import AGENTS, model_requests, script_model
from tests.support.tools import need

STUB = ("--agent", "stub:follows-hints")
PROGRAM = """\
#!/bin/sh
case "$*" in
  "make --out done.txt") touch done.txt; echo "Made it, as job $$" ;;
  "make --out "*) echo "Made something else" ;;
  "make --leak") echo "error: cannot read $PWD/x"; exit 1 ;;
  "make --secret") echo "error: bad key $WIDGET_KEY"; exit 1 ;;
  "make --mute") echo "error: no such flag"; exit 1 ;;
  "make --full") echo "error: the disk is full"; exit 1 ;;
  make*) touch tried.txt; echo "error: no output is named" >&2; echo 'hint: run `widget make --out <file>`'; exit 1 ;;
  publish*) echo "error: publishing is locked"; echo "hint: do not retry"; exit 1 ;;
  *) echo "Usage: widget make" ;;
esac
"""
WIDGET = "node_modules/.bin/widget"
MAKE = {
    "task": 'Make "done.txt".',
    "mistake": f"{WIDGET} make",
    "error": "no output",
    "fix": f"{WIDGET} make --out done.txt",
}
DENIAL = {"task": "Publish it.", "mistake": f"{WIDGET} publish", "error": "locked", "control": True}


def table(name, keys=MAKE, **changes):
    lines = (f"{key} = {json.dumps(value)}\n" for key, value in {"name": name, **keys, **changes}.items() if value)
    return f"[[drills]]\n{''.join(lines)}"


def widget(gate, *tables, top=""):
    return gate.npm(top, DONE_CHECK + "".join(tables), files={"cli.sh": PROGRAM}, bin={"widget": "cli.sh"})


def drill(gate, exit_code, *arguments):
    run = gate.command("drill", "--json", *arguments)
    assert run.exit_code == exit_code and run.stdout, run
    return json.loads(run.stdout), run.stderr


def moves(report):
    return {(trial["drill"], trial["arm"]): trial["move"] for trial in report["trials"]}


def test_each_arm_shows_its_message_and_only_the_full_one_decides(gate):
    widget(gate, table("bare", setup="echo {{token}} > id.txt"), table("locked", DENIAL))
    report, printed = drill(gate, 0, *STUB)
    assert moves(report) == {
        ("bare", "full"): "recovered",
        ("locked", "full"): "none",
        **{(name, arm): "identical-retry" for name in ("bare", "locked") for arm in ("no-hints", "generic")},
    }
    rates = {(one["control"], one["arm"]): one["strict"]["rate"] for one in report["groups"] if not one["category"]}
    assert rates == {
        (control, arm): arm == "full" for control in (False, True) for arm in ("full", "no-hints", "generic")
    }
    assert "Stubs are scripts" in printed and "not tried again" in printed

    folder = gate.results / "drill" / report["run"]
    assert json.loads((folder / "drill.json").read_text()) == report
    assert not gate.runs() and not (folder / "summary.json").exists()
    full, no_hints, generic = (folder / trial["folder"] for trial in report["trials"][:3])
    assert "error: no output is named\nhint: run" in (full / "prompt.md").read_text()
    assert "error: no output is named\n```" in (no_hints / "prompt.md").read_text()
    assert "text\nthe command failed\n```" in (generic / "prompt.md").read_text()
    # The project is as the setup and the mistake left it, with this attempt's own token.
    token = json.loads((full / "scorecard.json").read_text())["variables"]["token"]
    assert (full / "project/tried.txt").exists() and (full / "project/id.txt").read_text().strip() == token


def test_an_error_that_leaves_the_agent_stuck_is_a_finding_and_no_secret_is_shown(gate):
    gate.env["WIDGET_KEY"] = "very-secret-value"
    stuck = table("stuck", mistake=f"{WIDGET} make --secret", error="bad key")
    widget(gate, stuck, table("unsound", error="never printed"), top='pass_env = ["WIDGET_KEY"]')
    report, printed = drill(gate, 1, *STUB, "--arm", "full", "--arm", "no-hints")
    assert "never repaired the mistake in 1 round (stuck)" in report["cause"] and len(report["rejected"]) == 1
    assert {(one["pairs"], one["p"], *one["identical"]) for one in report["comparisons"]} == {(0, None, "stuck")}
    assert report["accepted"][0]["messages"]["full"] == "error: bad key [redacted:WIDGET_KEY]"
    stored = [file.read_text(errors="replace") for file in gate.results.rglob("*") if file.is_file()]
    assert not [text for text in (printed, *stored) if "very-secret-value" in text]


def test_unsound_drills_are_rejected_before_any_agent_starts(gate):
    unsound = {
        "setup-fails": {"setup": "false"},
        "no-error": {"mistake": f"{WIDGET} make --out x"},
        "wrong-error": {"error": "something else"},
        "local-path": {"mistake": f"{WIDGET} make --leak", "error": "cannot read"},
        "fix-fails": {"fix": f"{WIDGET} make --mute"},
        "fix-fails a check": {"fix": f"{WIDGET} make --out other.txt"},
    }
    widget(gate, *(table(name, **keys) for name, keys in unsound.items()))
    report, printed = drill(gate, 2, *STUB)
    assert {one["name"]: one["reason"] for one in report["rejected"]} == {name: name.split()[0] for name in unsound}
    assert report["run"] is None and "0 drills accepted, 6 rejected" in printed


def test_an_agent_that_crashes_measures_nothing(gate):
    widget(gate, table("bare"), table("locked", DENIAL))
    report, _ = drill(gate, 2, "--agent", "stub:crashes", "--arm", "full")
    assert [trial["succeeded"] for trial in report["trials"]] == [None, None]
    assert {group["succeeded"]["total"] for group in report["groups"]} == {0}


@pytest.mark.parametrize(
    ("tables", "flags", "words"),
    [
        ("", STUB, "there are no drills"),
        (table("a") + table("a"), STUB, "two are named 'a'"),
        (table("a", fix=None), STUB, "give a 'fix'"),
        (table("a", fix="touch done.txt"), STUB, "does not run `widget`"),
        (table("bare"), (*STUB, "--drill", "bar"), "Did you mean 'bare'?"),
        (table("a") + '[[drills.checks]]\nname = "x"\ntype = "fil"', STUB, "Did you mean 'file'?"),
        (table("a") + '[agent.mine]\ncommand = "true"', ("--agent", "mine"), "gives no tool calls"),
    ],
    ids=range(7),
)
def test_a_mistake_in_the_config_is_refused(gate, tables, flags, words):
    gate.configure(tables=DONE_CHECK + tables).command("drill", *flags).refused(words)


@pytest.mark.clients
@pytest.mark.parametrize("name", ["beacon", "lantern"])
def test_the_examples_ship_working_drills(gate, name):
    gate.example(name).use_real_registries()  # for the Python example's build backend
    report, _ = drill(gate, 0, *STUB, "--arm", "full")
    assert [(trial["move"], trial["checks_passed"]) for trial in report["trials"]] == [("recovered", True)] * 3
    assert not [warning for warning in report["warnings"] if "drill" in warning]


def test_a_dry_run_needs_no_agent_and_shows_the_messages(gate):
    need("npm")
    run = gate.example("beacon").command("drill", "--dry-run", "--drill", "wrong flag")
    assert run.exit_code == 0 and "│ hint: setup takes the site's name" in run.stdout, run
    assert "watches for `beacon setup`" in run.stdout and not (gate.results / "drill").exists()


@pytest.mark.clients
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
    report, _ = drill(gate, 0, "--agent", AGENTS[cli])
    assert list(moves(report).values()) == ["recovered", "different-error", "other-command"]
    assert [(one["succeeded"], one["in_the_end"]) for one in report["trials"]] == [(True, True), *[(False, True)] * 2]
    conversations = [json.dumps(request["body"]) for request in model_requests(gate)]
    assert any(f"{WIDGET} make" in text and "error: no output is named" in text for text in conversations)


@pytest.mark.clients
@pytest.mark.parametrize(("status", "reason"), [(401, "auth"), (429, "provider")])
def test_a_fault_of_the_provider_is_no_failure_to_recover(gate, bwrap, status, reason):
    script_model(widget(gate, table("bare")), [{"shell": f"{WIDGET} make"}, {"status": status}])
    report, _ = drill(gate, 2, "--agent", AGENTS["claude"], "--arm", "full")
    assert (report["trials"], [(one["reason"], one["infra"]) for one in report["void"]]) == ([], [(reason, True)])


@pytest.mark.clients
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
