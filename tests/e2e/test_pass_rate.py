"""`pass_rate` and `critical`, through the installed command. The agents are shell commands."""

import os
import signal

import pytest

from tests.support.gate import DONE_CHECK, SUCCEED, UNPACK, wait_for

QUICK = "pass_rate = { good = 0.9, bad = 0.3 }"  # three passes in a row pass one cell, and two failures fail it
PROCESS = ("--sandbox", "process")


def marks(result):
    return "".join("+" if step["passed"] else "-" for step in result.summary["cells"][0]["course"]["steps"])


def fails_on(gate, launch):
    """An agent that does the work, except at this launch."""
    return f"{gate.counter()} {UNPACK}; [ $n = {launch} ] || touch done.txt"


def test_a_killed_run_resumes_to_the_verdict_of_its_outcomes(gate):
    held = gate.root / "held"
    gate.configure(QUICK)
    hangs_third = f"{fails_on(gate, 2)}; if [ $n = 3 ]; then touch '{held}'; sleep 60; fi"
    process = gate.start("run", *PROCESS, "--agent-cmd", hangs_third)
    wait_for(held.exists)
    os.killpg(process.pid, signal.SIGKILL)  # its worker lives on, and is still at the attempt when the resume begins
    gate.finish(process)

    resumed = gate.run("--resume", "latest")
    assert resumed.exit_code == 0, resumed
    assert marks(resumed) == "+-++++"
    assert "4 of 5 rounds passed; 1 more to pass, or 3 to fail" in resumed.stdout
    assert "The docs work more than 30% of the time" in resumed.stdout
    assert "Checks failed: done" in resumed.stdout


@pytest.mark.slow
def test_a_run_stores_why_it_stopped_and_goes_on_under_a_higher_max_rounds(gate):
    gate.configure(f"{QUICK}\nmax_rounds = 3")
    stopped = gate.run(*PROCESS, "--max-attempts", "1", cmd=fails_on(gate, 1))
    assert stopped.summary["stops"] == ["--max-attempts 1 is reached"]

    capped = gate.run("--resume", "latest", "--max-attempts", "9")
    assert (capped.exit_code, capped.summary["stops"]) == (2, [])
    assert capped.summary["cells"][0]["course"]["stop"] == "max-rounds"

    gate.configure("pass_rate = { good = 0.9, bad = 0.2 }\nmax_rounds = 9")
    assert "its pass_rate or max_rounds changed" in gate.run("--resume", "latest").stderr

    gate.configure(f"{QUICK}\nmax_rounds = 9")
    raised = gate.run("--resume", "latest", "--max-attempts", "9")
    assert (raised.exit_code, marks(raised)) == (0, "-+++++")


@pytest.mark.slow
def test_shards_share_the_risk_and_merge_into_one_verdict(gate):
    gate.configure(f'{QUICK}\npersonas = ["standard", "hostile"]')
    shards = [gate.run("--shard", f"{index}/2", "--jobs", "3", cmd=SUCCEED) for index in (1, 2)]
    merged = gate.command("merge", *(shard.folder for shard in shards))
    assert merged.exit_code == 0, merged
    assert [cell["course"]["terms"]["gated_cells"] for cell in merged.summary["cells"]] == [2, 2]


@pytest.mark.parametrize(("critical", "exit_code"), [("false", 2), ("true", 1)])
@pytest.mark.slow
def test_rescore_replays_the_test(gate, critical, exit_code):
    gate.configure(QUICK)
    first = gate.run(*PROCESS, cmd=f"{gate.counter()} {SUCCEED}; [ $n != 2 ] || touch mess")
    assert first.exit_code == 0, first
    tidy = f'[[checks]]\nname = "tidy"\ntype = "file"\npath = "mess"\nexists = false\ncritical = {critical}\n'
    gate.configure(QUICK, DONE_CHECK + tidy)
    rescored = gate.command("rescore", "latest")
    assert (rescored.exit_code, marks(rescored)) == (exit_code, "+-+")


def test_a_critical_command_fails_the_gate_though_the_docs_never_arrived(gate):
    leak = '[[checks]]\nname = "no key"\ntype = "command"\nrun = "grep -r sk_live ."\nnegate = true\ncritical = true\n'
    result = gate.configure(QUICK, leak, retries=None).run(cmd="echo sk_live_1 > app.js")
    result.expect(1, "not-installed")
    assert "✗ no key (critical)" in result.stdout


def test_dry_run_gives_the_least_and_the_most_attempts(gate):
    result = gate.configure("pass_rate = { good = 0.9, bad = 0.6 }", retries=None).run("--dry-run", cmd="true")
    assert "1 cell, at least 3 and at most 144 attempts; 8 if all pass." in result.stdout


@pytest.mark.slow
def test_rerun_repeats_the_test_against_the_release(gate):
    first = gate.npm("pass_rate = { good = 0.9, bad = 0.04 }\nchecks = []", tables="").run(agent="stub:compliant")
    gate.upstream.publish(first.folder / first.record["builds"][0]["archive"])
    again = gate.command("rerun", "latest")
    assert (again.exit_code, marks(again)) == (0, "+")
