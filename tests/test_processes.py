"""No process outlives its attempt, no output is too much, and no finished attempt is lost."""

import json
import os
import random
import shutil
import signal
import time
from pathlib import Path

import psutil
import pytest

from tests.support.gate import DONE_CHECK, SUCCEED, sleepers, wait_for
from tests.support.tools import need


def strays(nap):
    return (
        f"sleep {nap} & (setsid sleep {nap} &); (setsid env -i sleep {nap} &); (trap '' TERM; exec sleep {nap}) & "
        "sleep 0.2"
    )


def test_every_descendant_is_gone_before_the_checks_run(gate, sandbox, nap, linux):
    writer = "(setsid sh -c 'trap \"\" TERM; while :; do date +%N > beat; done' &)"
    check = '[[checks]]\nname = "still"\ntype = "command"\nrun = "cp beat old; sleep 0.2; cmp beat old"'
    run = (
        gate.configure(tables=check)
        .run("--sandbox", sandbox, cmd=f"{SUCCEED}; {writer}; {strays(nap)}")
        .expect(0, None)
    )
    assert run.card["ended_processes"].count(f"sleep {nap}") == 4 and not sleepers(nap)


def test_a_child_that_holds_stdout_delays_nothing(gate, sandbox, nap):
    assert (
        gate.configure().run("--sandbox", sandbox, cmd=f"{SUCCEED}; sleep {nap} &").expect(0, None).card["seconds"] < 3
    )


def test_a_timeout_holds_and_keeps_the_output_so_far(gate, sandbox, nap, linux):
    command = f"{SUCCEED}; echo so far; trap 'echo told to stop' TERM; {strays(nap)}; while :; do sleep 0.1; done"
    run = gate.configure().run("--timeout", "1s", "--sandbox", sandbox, cmd=command).expect(1, "timeout")
    assert run.card["seconds"] < 4 and run.read("stdout.log") == "so far\ntold to stop\n" and not sleepers(nap)


def test_a_flood_is_capped_on_disk_searched_whole_and_costs_little_memory(gate):
    gate.env["LANG"] = "C"
    gate.write("big.md", "é" * 500_000)
    flood = "head -c 150000000 /dev/zero | tr '\\0' x"
    checks = '[[checks]]\nname = "a"\ntype = "reply"\ncontains = "middle"\n[[checks]]\nname = "b"\ntype = "reply"\ncontains = "y"\nnegate = true'
    gate.npm('prompt_file = "big.md"', checks)
    process = gate.start(
        "run",
        "--agent-cmd",
        f"npm install -s widget; echo first; {flood}; printf 'middle\\377\\376'; {flood}; echo last",
    )
    peak, watched = 0, psutil.Process(process.pid)
    while process.poll() is None:
        try:
            peak = max(peak, *(one.memory_info().rss for one in (watched, *watched.children())))
        except psutil.Error:
            continue
        time.sleep(0.02)
    run = gate.finish(process).expect(0, None)
    log = run.read("stdout.log")
    assert log.startswith("first") and log.endswith("last\n") and "[log truncated" in log and len(log) < 11_000_000
    assert peak < 100_000_000 and "head and tail" in run.card["notes"][0]


def test_a_large_prompt_reaches_an_agent_that_writes_before_it_reads(gate):
    gate.write("big.md", "x" * 1_000_000)
    run = gate.configure('prompt_file = "big.md"').run(
        cmd="head -c 1000000 /dev/zero >&2; tail -1 | wc -c; printf '\\377'"
    )
    assert (run.attempts[0] / "stdout.log").read_bytes().split() == [b"1000001", b"\xff"]


def start_second_round_hanging(gate, nap, sandbox="process"):
    (flags := gate.root / "flags").mkdir()
    gate.configure("rounds = 2", f'{DONE_CHECK}[sandbox]\nwrite = "{flags}"')
    command = f"{SUCCEED}; if ! mkdir {flags}/1 && mkdir {flags}/2; then echo so far; {strays(nap)}; wait; fi"
    process = gate.start("run", "--sandbox", sandbox, "--agent-cmd", command)
    wait_for(lambda: len(sleepers(nap)) == 4)
    return process


@pytest.mark.parametrize(("signum", "exit_code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGKILL, -9)])
def test_a_stopped_gate_keeps_its_attempts_ends_its_agent_and_resumes(gate, sandbox, nap, signum, exit_code, linux):
    process = start_second_round_hanging(gate, nap, sandbox)
    os.killpg(process.pid, signum)
    stopped = gate.finish(process)
    wait_for(lambda: not sleepers(nap), 5)
    finished = (stopped.attempts[0] / "scorecard.json").read_bytes()
    assert stopped.exit_code == exit_code and "Traceback" not in stopped.stderr
    if signum != signal.SIGKILL:
        assert stopped.summary["verdict"] == "inconclusive" and "--resume" in stopped.stderr
    resumed = gate.run("--resume", "latest").expect(0, None, "interrupted", None)
    assert (resumed.attempts[0] / "scorecard.json").read_bytes() == finished
    assert (resumed.attempts[1] / "stdout.log").read_text() == "so far\n" and resumed.summary["rates"]["first_try"][
        "rate"
    ] == 1


def test_when_the_workers_die_too_bwrap_ends_the_agent_and_resume_ends_the_rest(gate, sandbox, nap, linux):
    process = start_second_round_hanging(gate, nap, sandbox)
    time.sleep(1.5)
    family = [psutil.Process(process.pid), *psutil.Process(process.pid).children()]
    scratch = Path(sleepers(nap)[0].cwd()).parents[1]
    for signum in (signal.SIGSTOP, signal.SIGKILL):
        for member in family:
            member.send_signal(signum)
    gate.finish(process)
    wait_for(lambda: len(sleepers(nap)) == (4 if sandbox == "process" else 0), 5)
    gate.run("--resume", "latest").expect(0, None, "interrupted", None)
    assert not sleepers(nap) and not scratch.exists()


def test_a_lost_worker_is_no_verdict(gate, nap, linux):
    process = start_second_round_hanging(gate, nap)
    time.sleep(1.5)
    psutil.Process(process.pid).children()[0].kill()
    gate.finish(process).expect(2, None, "worker-lost")
    assert not sleepers(nap)


def test_two_resumes_cannot_both_proceed(gate, nap, linux):
    process = start_second_round_hanging(gate, nap)
    second = gate.run("--resume", "latest")
    process.terminate()
    gate.finish(process)
    assert second.exit_code == 2 and "in use" in second.stderr and len(second.attempts) == 2


def test_two_runs_at_once_do_not_collide(gate):
    processes = [gate.configure("rounds = 2").start("run", "--agent-cmd", SUCCEED) for _ in range(2)]
    assert [gate.finish(process).exit_code for process in processes] == [0, 0]
    assert [len(list(folder.glob("*/round-*/scorecard.json"))) for folder in gate.runs()] == [2, 2]


@pytest.mark.parametrize(("seed", "work", "exit_code", "count"), [(1, "true", 2, 12), (2, SUCCEED, 0, 4)])
def test_kills_at_random_moments_resume_to_the_same_verdict(gate, seed, work, exit_code, count):
    chance, whole = random.Random(seed), {}
    gate.configure("rounds = 4", retries=None)
    arguments = ["run", "-j", 2, "--agent-cmd", f"sleep 0.1; {work}"]
    for _ in range(5):
        process = gate.start(*arguments)
        for line in process.stderr:
            if line.startswith("run "):
                break
        time.sleep(chance.uniform(0, 0.25))
        process.send_signal(chance.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGTERM, signal.SIGINT]))
        folder = gate.finish(process).folder
        whole |= {path: path.read_bytes() for path in folder.glob("*/round-*/scorecard.json") if path not in whole}
        arguments = ["run", "--resume", folder]
    run = gate.command(*arguments)
    assert run.exit_code == exit_code and sum(reason != "interrupted" for reason in run.reasons) == count, run
    assert "interrupted" in run.reasons and all(path.read_bytes() == content for path, content in whole.items())


def test_resume_uses_the_stored_build_wherever_the_run_has_moved(gate):
    first = gate.npm("rounds = 2").run("--max-attempts", 1, agent="stub:compliant").expect(2, None)
    (gate.folder / "widget.tgz").unlink()
    moved = shutil.move(first.folder, gate.root / "moved")
    assert gate.run("--resume", moved, "--max-attempts", 2).exit_code == 0
    assert json.loads((moved / "summary.json").read_text())["counts"]["passed"] == 2


def test_resume_refuses_a_changed_prompt_checks_or_flags(gate):
    gate.configure("rounds = 2").run("--max-attempts", 1, cmd=SUCCEED)
    for change, flags, words in [
        ({"top": 'rounds = 2\nprompt = "Other."'}, [], "prompt changed"),
        ({"top": "rounds = 2", "tables": DONE_CHECK + "negate = true"}, [], "checks changed"),
        ({"top": "rounds = 2"}, ["--rounds", 1], "--rounds cannot change"),
    ]:
        assert (
            words
            in gate.configure(**change).run("--resume", "latest", "--max-attempts", 5, *flags).expect(2, None).stderr
        )


@pytest.fixture
def small_disk(gate, linux):
    """Runs a script where `disk` is a file system of 2 MB, in a mount namespace of its own."""
    need("unshare")
    (disk := gate.root / "disk").mkdir()

    def run(script, *arguments):
        user = [] if os.geteuid() == 0 else ["--map-root-user"]
        gate.prefix = [
            "unshare",
            "--mount",
            *user,
            "sh",
            "-c",
            f"mount -t tmpfs -o size=2m none {disk} && {script}",
            "sh",
        ]
        return gate.command(*arguments)

    return disk, run


def test_a_full_results_disk_loses_no_finished_attempt(gate, small_disk):
    disk, run = small_disk
    command = f"{gate.counter()} {SUCCEED}; [ $n != 2 ] || head -c 3000000 /dev/zero"
    script = f'"$@"; code=$?; cp -r {disk} "{gate.results}"; exit $code'
    gate.configure("rounds = 2")
    full = run(script, "run", "--results", disk, "--sandbox", "process", "--agent-cmd", command)
    assert full.exit_code == 2 and "No space left" in full.stderr and "Traceback" not in full.stderr, full
    gate.prefix = []
    gate.run("--resume", "latest").expect(0, None, "interrupted", None)


def test_a_full_temp_disk_is_not_the_packages_failure(gate, small_disk):
    disk, run = small_disk
    gate.configure().env["TMPDIR"] = str(disk)
    run('"$@"', "run", "--agent-cmd", f"{SUCCEED}; rm done.txt; cat /dev/zero > $TMPDIR/fill").expect(2, "setup")
