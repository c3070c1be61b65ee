"""Scenarios, arms, shards, and comparing them."""

import json
import re
from xml.etree import ElementTree

import pytest

from tests.support.gate import DONE_CHECK, SUCCEED, UNPACK
from tests.support.packages import DOC, npm_tarball
from tests.support.tools import ROOT

# Does as its prompt says.
OBEY = f'case "$(tail -1)" in *REFUSE*) ;; *FAIL*) {UNPACK};; *) {SUCCEED};; esac'


def arms(**prompts):
    return (
        "arms = [" + ", ".join(f'{{name = "{name}", prompt = "{prompt}"}}' for name, prompt in prompts.items()) + "]\n"
    )


def compared(gate, *arguments):
    answer = gate.command("compare", *arguments, "--json")
    document = json.loads(answer.stdout)
    assert answer.exit_code == document["exit_code"]
    return document


def test_every_combination_is_a_cell_with_a_safe_id_and_arms_are_interleaved(gate):
    top = 'rounds = 2\npersonas = ["standard", "hostile"]\nagents = ["x:a/b", "x:a-b"]\n' + arms(one="1", two="2")
    run = gate.configure(top, f"{DONE_CHECK}[agent.x]\ncommand = {json.dumps(SUCCEED)}").run().expect(0, *[None] * 16)
    cells = {cell["id"]: cell for cell in run.summary["cells"]}
    assert len(cells) == 8 and all(re.fullmatch(r"[a-z0-9_-]+", id) for id in cells)
    assert [cells[card["cell"]]["arm"] for card in sorted(run.cards, key=lambda card: card["started"])] == [
        "one",
        "two",
    ] * 8
    assert re.search(r"persona +x:a/b +x:a-b\n +standard +PASS 2/2 +PASS 2/2\n +hostile", run.stdout)


def test_an_agents_own_limit_on_jobs_holds(gate):
    alone = f"mkdir {gate.root}/lock && sleep 0.2 && rmdir {gate.root}/lock && {SUCCEED}"
    gate.configure("rounds = 3", f"{DONE_CHECK}[agent.x]\ncommand = {json.dumps(alone)}\njobs = 1")
    gate.run("-j", 3, "--sandbox", "process", agent="x").expect(0, None, None, None)


def test_rates_scores_and_pass_k_with_an_infra_attempt(gate):
    command = f"{gate.counter()} case $n in 1) exit 75;; 2|3) {SUCCEED};; *) {UNPACK};; esac"
    run = (
        gate.configure("rounds = 3", retries=1)
        .run("--sandbox", "process", cmd=command)
        .expect(1, "provider", None, None, "checks")
    )
    [cell] = run.summary["cells"]
    assert [(rate["passed"], rate["total"]) for rate in cell["rates"].values()] == [(2, 3), (1, 3)]
    assert cell["pass_k"] == pytest.approx({"1": 2 / 3, "2": 1 / 3, "3": 0})
    assert (cell["score"], cell["score_sd"], cell["efficiency"]["attempts"]) == (0.5, 0.5, 3)


def test_a_control_passes_by_leaving_the_package_out_and_cannot_pass_a_run_alone(gate):
    scenarios = 'scenarios = [{name = "task", checks = [{name = "done", type = "file", path = "done.txt"}]}, {name = "control", prompt = "REFUSE", expect_install = false}]'
    assert gate.configure(scenarios, "").run(cmd=OBEY).expect(0, None, None).summary["rates"]["docs"]["total"] == 1
    gate.run("--scenario", "control", cmd=OBEY).expect(2, None)
    assert not gate.run("--scenario", "control", cmd=SUCCEED).expect(1, "checks").checks["left-out"]["passed"]


@pytest.mark.parametrize(("command", "exit_code", "reason"), [("true", 1, "not-installed"), ("exit 75", 2, "provider")])
def test_every_attempt_fails_a_void_that_is_not_infra(gate, command, exit_code, reason):
    gate.configure('require = "every-attempt"').run(cmd=command).expect(exit_code, reason)


def test_a_baseline_is_reported_and_left_out_of_the_verdict(gate):
    run = gate.configure('arms = [{name = "new"}, {name = "old", prompt_append = "FAIL", gate = false}]').run(
        "--fail-fast", cmd=OBEY
    )
    assert "arm old (baseline)" in run.expect(0, None, "checks").stdout
    assert ElementTree.parse(run.folder / "junit.xml").getroot().get("failures") == "0"
    gate.run("--arm", "old", cmd=SUCCEED).expect(2, None)


def test_fail_fast_stops_once_the_verdict_is_settled(gate):
    gate.configure("rounds = 5").run("--fail-fast", cmd=UNPACK).expect(1, "checks")


def test_an_arm_pins_a_clean_export_of_a_commit_and_a_faulty_baseline_stops_nothing(gate):
    gate.write("package.json", '{"name": "widget", "version": "1.0.0", "files": ["*.md"]}')
    gate.write("GUIDE.md", "")
    gate.sh("git init -q && git add -A && git commit -qm empty && git tag empty")
    gate.write("GUIDE.md", DOC)
    gate.sh("git commit -qam good")
    gate.write("GUIDE.md", DOC.replace("done.txt", "other.txt"))
    pins = 'arms = [{name = "a", source = "git:HEAD"}, {name = "b", gate = false}, {name = "c", source = "git:empty", gate = false}]'
    run = gate.configure(pins, source=".").run(agent="stub:compliant").expect(0, None, "checks")
    assert "'git:empty' was not run: doc-not-shipped" in run.stdout


def test_one_wrong_command_in_the_docs_is_a_regression(gate):
    config = (gate.example("beacon").folder / "field-test.toml").read_text()
    gate.sh(
        "mkdir next && cp -r bin package.json next/ && sed 's/--site/--site-id/' AGENT-INSTALL.md > next/AGENT-INSTALL.md"
    )
    gate.write(
        "field-test.toml", f'arms = [{{name = "old", gate = false}}, {{name = "new", source = "next"}}]\n{config}'
    )
    run = gate.run("--rounds", 4, "-j", 2, agent="stub:compliant")
    assert "AGENT-INSTALL.md:8: npx beacon setup --site-id corner-shop" in run.stdout
    found = compared(gate, "old", "new")
    assert (found["result"], found["exit_code"], found["p"]) == ("regression", 1, pytest.approx(2 / 70))
    assert found["mcnemar"] == {"pairs": 4, "b": 4, "c": 0, "p": 0.125} and "hook wired" in [
        one["name"] for one in found["flipped"]
    ]
    assert compared(gate, "latest:new", "latest:old")["result"] == "improvement"
    assert "REGRESSION (exit 1)" in gate.command("compare", "old", "new", "--html", "plot.html").stdout
    assert (
        "<circle" in (gate.folder / "plot.html").read_text() and "<circle" in (run.folder / "report.html").read_text()
    )
    assert "| `docs (decides)` | 4/4" in gate.command("compare", "old", "new", "--markdown").stdout


def test_compare_says_when_it_cannot_tell(gate):
    first = gate.configure("rounds = 3\n" + arms(a="go", b="FAIL", same="go", shy="REFUSE")).run("-j", 2, cmd=OBEY)
    few = compared(gate, "a", "b")
    assert (few["result"], few["exit_code"], few["rounds_needed"]) == ("too-few-rounds", 2, 4)
    same = compared(gate, "a", "same")
    assert (same["result"], same["exit_code"], same["noise"]["cells"]) == ("nothing-to-compare", 2, 1)
    assert compared(gate, "a", "shy")["result"] == "nothing-to-compare"
    second = gate.configure("rounds = 6\n" + arms(a="go on", shy="REFUSE")).run("-j", 2, cmd=OBEY)
    assert compared(gate, "a", "shy", "--first-try")["result"] == "regression"
    runs = compared(gate, first.folder, second.folder.name)
    assert (runs["result"], runs["exit_code"], runs["cells"], runs["noise"]["cells"]) == ("no-difference", 0, 1, 1)
    assert "neither a run" in gate.command("compare", "a", "nope").stderr


def test_extend_to_adds_rounds_to_both_arms_only_where_results_differ(gate):
    top = 'rounds = 2\nextend_to = 4\nscenarios = [{name = "steady", prompt = "steady"}, {name = "split"}]\narms = [{name = "a"}, {name = "b", prompt_append = "FAIL"}]'
    command = f"cat > in; if grep -q FAIL in && ! grep -q steady in; then {UNPACK}; else {SUCCEED}; fi"
    gate.configure(top).run("--max-attempts", 9, cmd=command)
    run = gate.run("--resume", "latest", "--max-attempts", 99)
    assert [cell["counts"]["attempts"] for cell in run.summary["cells"]] == [2, 2, 4, 4] and run.exit_code == 1
    found = compared(gate, "a", "b")
    assert found["p"] == pytest.approx(2 / 36) and [one["p_holm"] for one in found["scenarios"]] == pytest.approx(
        [1, 4 / 36]
    )


@pytest.mark.parametrize(("first", "exit_code", "reason"), [(UNPACK, 1, "checks"), ("true", 2, "not-installed")])
def test_extend_to_never_turns_a_gate_green(gate, first, exit_code, reason):
    command = f"{gate.counter()} if [ $n = 1 ]; then {first}; else {SUCCEED}; fi"
    gate.configure("rounds = 2\nextend_to = 4").run("--sandbox", "process", cmd=command).expect(
        exit_code, reason, None, None, None
    )


def test_against_runs_what_changed_and_a_quarter_of_the_rest_and_cannot_pass(gate):
    def scenarios(first):
        return (
            "scenarios = ["
            + ", ".join(f'{{name = "s{n}", prompt = "{first if n == 0 else n}"}}' for n in range(9))
            + "]"
        )

    base = gate.npm(scenarios("before")).run("-j", 2, agent="stub:compliant").expect(0, *[None] * 9)
    gate.configure(scenarios("after"), source="widget.tgz")
    picks = [
        gate.run("--against", base.folder.name, agent="stub:compliant").expect(2, None, None, None) for _ in range(2)
    ]
    [chosen] = {tuple(cell["scenario"] for cell in run.summary["cells"]) for run in picks}
    assert "s0" in chosen and "noise: 2 identical cells" in picks[0].stdout


def test_the_ledger_gains_a_block_on_top_and_keeps_the_rest(gate):
    first = gate.npm().run(agent="stub:compliant")
    gate.sh("git init -q")
    gate.command("report", "latest", "--record")
    before = (gate.results / "RESULTS.md").read_text()
    second = gate.run(cmd="true")
    for _ in range(2):
        gate.command("report", "latest", "--record")
    ledger = (gate.results / "RESULTS.md").read_text()
    assert re.findall(r"Run: `(.+?)`", ledger) == [second.folder.name, first.folder.name]
    assert (
        ledger.endswith(before.removeprefix("# Results\n"))
        and "(a stub, not a model)" in before
        and "Cost: unknown" in before
    )
    assert gate.sh("git status --porcelain -uall results") == "?? results/RESULTS.md\n"
    assert (ROOT / "results/RESULTS.md").read_text() == "# Results\n"


def test_shards_merge_into_one_verdict_and_a_missing_one_is_never_a_pass(gate):
    gate.configure('personas = ["standard", "hostile"]\n' + arms(a="1", b="2"))
    shards = [gate.run("--shard", f"{index}/3", cmd=SUCCEED) for index in (1, 2, 3)]
    assert [(shard.exit_code, len(shard.cards)) for shard in shards] == [(0, 2), (0, 2), (2, 0)]
    folders = [shard.folder for shard in shards]
    gate.command("merge", *folders).expect(0, *[None] * 4)
    assert "shard 3 of 3 is missing" in gate.command("merge", *folders[:2]).expect(2, *[None] * 4).stdout
    assert "does not go with" in gate.command("merge", folders[0], folders[0]).stderr
    other = gate.run("--shard", "2/3", cmd="true").folder
    assert "different configs" in gate.command("merge", folders[0], other).stderr


def test_shards_of_different_builds_are_refused(gate):
    first = gate.npm('personas = ["standard", "hostile"]').run("--shard", "1/2", cmd="true").folder
    npm_tarball(gate.folder / "widget.tgz", files={"index.js": "// other"})
    merged = gate.command("merge", first, gate.run("--shard", "2/2", cmd="true").folder)
    assert merged.exit_code == 2 and "different builds" in merged.stderr
