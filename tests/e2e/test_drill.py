"""`field-test drill`, through the installed command."""

import json

import pytest

from tests.support.drills import DENIAL, STUB, WIDGET, drill, moves, table, widget
from tests.support.tools import need


@pytest.mark.binary
def test_each_arm_shows_its_message_and_only_the_full_one_decides(gate):
    widget(gate, table("bare", setup="echo {{token}} > id.txt"), table("locked", DENIAL))
    report, printed = drill(gate, 0, *STUB)
    assert moves(report) == {
        ("bare", "full"): "recovered",
        ("locked", "full"): "none",
        **{(name, arm): "identical-retry" for name in ("bare", "locked") for arm in ("no-hints", "generic")},
    }
    rates = {
        (item["control"], item["arm"]): item["strict"]["rate"] for item in report["groups"] if not item["category"]
    }
    assert rates == {
        (control, arm): arm == "full" for control in (False, True) for arm in ("full", "no-hints", "generic")
    }
    assert "Stubs are scripts" in printed
    assert "not tried again" in printed

    folder = gate.results / "drill" / report["run"]
    assert json.loads((folder / "drill.json").read_text()) == report
    assert not gate.runs()
    assert not (folder / "summary.json").exists()
    full, no_hints, generic = (folder / trial["folder"] for trial in report["trials"][:3])
    assert "error: no output is named\nhint: run" in (full / "prompt.md").read_text()
    assert "error: no output is named\n```" in (no_hints / "prompt.md").read_text()
    assert "text\nthe command failed\n```" in (generic / "prompt.md").read_text()
    # The project is as the setup and the mistake left it, with this attempt's own token.
    token = json.loads((full / "scorecard.json").read_text())["variables"]["token"]
    assert (full / "project/tried.txt").exists()
    assert (full / "project/id.txt").read_text().strip() == token


@pytest.mark.slow
def test_an_error_that_leaves_the_agent_stuck_is_a_finding_and_no_secret_is_shown(gate):
    gate.env["WIDGET_KEY"] = "very-secret-value"
    stuck = table("stuck", mistake=f"{WIDGET} make --secret", error="bad key")
    widget(gate, stuck, table("unsound", error="never printed"), top='pass_env = ["WIDGET_KEY"]')
    report, printed = drill(gate, 1, *STUB, "--arm", "full", "--arm", "no-hints")
    assert "never repaired the mistake in 1 round (stuck)" in report["cause"]
    assert len(report["rejected"]) == 1
    assert {(item["pairs"], item["p"], *item["identical"]) for item in report["comparisons"]} == {(0, None, "stuck")}
    assert report["accepted"][0]["messages"]["full"] == "error: bad key [redacted:WIDGET_KEY]"
    stored = [file.read_text(errors="replace") for file in gate.results.rglob("*") if file.is_file()]
    assert not [text for text in (printed, *stored) if "very-secret-value" in text]


@pytest.mark.slow
def test_a_fix_may_have_the_package_write_into_its_own_folder(gate):
    widget(gate, table("generates", fix=f"{WIDGET} make --client"))
    report, _ = drill(gate, 0, "--agent", "stub:compliant", "--arm", "full")
    assert moves(report) == {("generates", "full"): "recovered"}


@pytest.mark.slow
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
    assert {item["name"]: item["reason"] for item in report["rejected"]} == {name: name.split()[0] for name in unsound}
    assert report["run"] is None
    assert "0 drills accepted, 6 rejected" in printed


@pytest.mark.slow
def test_a_dry_run_needs_no_agent_and_shows_the_messages(gate):
    need("npm")
    run = gate.example("beacon").command("drill", "--dry-run", "--drill", "wrong flag")
    assert run.exit_code == 0, run
    assert "│ hint: setup takes the site's name" in run.stdout
    assert "watches for `beacon setup`" in run.stdout
    assert not (gate.results / "drill").exists()
