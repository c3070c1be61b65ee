"""A gate that is signalled or killed, loses a worker or fills a disk: no finished attempt is lost."""

import json
import os
import random
import re
import signal
import time
from pathlib import Path

import psutil
import pytest

from tests.support.gate import DONE_CHECK, SUCCEED, sleepers, strays, wait_for
from tests.support.tools import need


def start_second_round_hanging(gate, nap, sandbox="process"):
    flags = gate.root / "flags"
    flags.mkdir()
    gate.configure("rounds = 2", f'{DONE_CHECK}[sandbox]\nwrite = "{flags}"')
    command = f"{SUCCEED}; if ! mkdir {flags}/1 && mkdir {flags}/2; then echo so far; {strays(nap)}; wait; fi"
    process = gate.start("run", "--sandbox", sandbox, "--agent-cmd", command)
    wait_for(lambda: len(sleepers(nap)) == 4)
    return process


def wait_until_the_worker_has_noted_the_sleepers(nap):
    """Its note is the only way to find an orphan that has cleared its environment."""
    note = Path(sleepers(nap)[0].cwd()).with_name(".ids")
    wait_for(lambda: note.exists() and all(f"[{sleeper.pid}," in note.read_text() for sleeper in sleepers(nap)))


@pytest.mark.parametrize(
    ("sandbox", "signum", "exit_code"),
    [
        ("bwrap", signal.SIGINT, 130),
        ("process", signal.SIGTERM, 143),
        ("bwrap", signal.SIGKILL, -9),
        ("process", signal.SIGKILL, -9),
    ],
    indirect=["sandbox"],
)
def test_a_stopped_gate_keeps_its_attempts_ends_its_agent_and_resumes(gate, sandbox, nap, signum, exit_code, linux):
    process = start_second_round_hanging(gate, nap, sandbox)
    stopped = gate.stop(process, signum)
    wait_for(lambda: not sleepers(nap))
    finished = (stopped.attempts[0] / "scorecard.json").read_bytes()
    assert stopped.exit_code == exit_code
    assert "Traceback" not in stopped.stderr
    if signum != signal.SIGKILL:
        assert stopped.summary["verdict"] == "inconclusive"
        assert "--resume" in stopped.stderr
    resumed = gate.run("--resume", "latest").expect(0, None, "interrupted", None)
    assert (resumed.attempts[0] / "scorecard.json").read_bytes() == finished
    assert (resumed.attempts[1] / "stdout.log").read_text() == "so far\n"
    assert resumed.summary["rates"]["first_try"]["rate"] == 1


@pytest.mark.slow
def test_when_the_workers_die_too_bwrap_ends_the_agent_and_resume_ends_the_rest(gate, sandbox, nap, linux):
    process = start_second_round_hanging(gate, nap, sandbox)
    if sandbox == "process":
        wait_until_the_worker_has_noted_the_sleepers(nap)
    family = [psutil.Process(process.pid), *psutil.Process(process.pid).children()]
    scratch = Path(sleepers(nap)[0].cwd()).parents[1]
    for signum in (signal.SIGSTOP, signal.SIGKILL):
        for member in family:
            member.send_signal(signum)
    gate.finish(process)
    wait_for(lambda: len(sleepers(nap)) == {"process": 4, "bwrap": 0}[sandbox])
    gate.run("--resume", "latest").expect(0, None, "interrupted", None)
    assert not sleepers(nap)
    assert not scratch.exists()


def test_a_lost_worker_is_no_verdict(gate, nap, linux):
    process = start_second_round_hanging(gate, nap)
    wait_until_the_worker_has_noted_the_sleepers(nap)
    [worker] = set(psutil.Process(process.pid).children()) & set(sleepers(nap)[0].parents())
    worker.kill()
    gate.finish(process).expect(2, None, "worker-lost")
    assert not sleepers(nap)


@pytest.fixture
def under_way(gate, nap, linux):
    process = start_second_round_hanging(gate, nap)
    yield gate
    process.terminate()
    gate.finish(process)


def test_a_run_that_is_under_way_cannot_be_resumed(under_way):
    second = under_way.run("--resume", "latest")
    assert second.exit_code == 2
    assert "in use" in second.stderr
    assert len(second.attempts) == 2


def test_a_run_that_is_under_way_is_not_cleaned_away(under_way):
    assert "is in use and stays" in under_way.command("clean", "--keep", 0, "--yes").stdout
    assert len(under_way.runs()) == 1


def test_two_runs_at_once_do_not_collide(gate):
    gate.configure("rounds = 2")
    processes = [gate.start("run", "--agent-cmd", SUCCEED) for _ in range(2)]
    assert [gate.finish(process).exit_code for process in processes] == [0, 0]
    assert [len(list(folder.glob("*/round-*/scorecard.json"))) for folder in gate.runs()] == [2, 2]


@pytest.mark.slow
def test_kills_at_random_moments_resume_to_the_same_verdicts(gate, nap):
    chance = random.Random(1)
    hung = gate.root / "hung"  # the first attempt hangs, so at least one is interrupted
    pause = f"if mkdir {hung}; then sleep {nap}; else sleep 0.1; fi"
    agents = f'[agent.refuses]\ncommand = "{pause}"\n[agent.works]\ncommand = {json.dumps(f"{pause}; {SUCCEED}")}'
    gate.configure('rounds = 4\nagents = ["refuses", "works"]', DONE_CHECK + agents, retries=None)
    arguments = ["run", "-j", 2, "--sandbox", "process"]
    finished = {}
    for signum in (signal.SIGKILL, signal.SIGTERM, signal.SIGKILL, signal.SIGINT, signal.SIGKILL):
        process = gate.start(*arguments)
        for line in process.stderr:
            if line.startswith("run "):
                break
        wait_for(hung.exists)
        time.sleep(chance.uniform(0, 0.3))
        process.send_signal(signum)
        folder = gate.finish(process).folder
        for path in folder.glob("*/round-*/scorecard.json"):
            finished.setdefault(path, path.read_bytes())
        arguments = ["run", "--resume", folder]
    run = gate.command(*arguments)
    assert run.exit_code == 2, run
    assert {cell["agent"]: cell["verdict"] for cell in run.summary["cells"]} == {
        "refuses": "inconclusive",
        "works": "pass",
    }
    assert [reason for reason in run.of("refuses").reasons if reason != "interrupted"] == ["not-installed"] * 12
    assert [reason for reason in run.of("works").reasons if reason != "interrupted"] == [None] * 4
    assert "interrupted" in run.reasons
    assert {path: path.read_bytes() for path in finished} == finished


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
    assert full.exit_code == 2, full
    assert re.search(rf"{re.escape(str(disk))}/\S+: No space left", full.stderr), full
    assert f"--resume {disk}/" in full.stderr
    assert "Traceback" not in full.stderr
    gate.prefix = []
    gate.run("--resume", "latest").expect(0, None, "interrupted", None)


def test_a_full_temp_disk_is_not_the_packages_failure(gate, small_disk):
    disk, run = small_disk
    gate.configure().env["TMPDIR"] = str(disk)
    run('"$@"', "run", "--agent-cmd", f"{SUCCEED}; rm done.txt; head -c 4000000 /dev/zero > $TMPDIR/fill").expect(
        2, "setup"
    )
