"""`run --resume`. test_stopping.py has the ways in which a run can be cut short."""

import json
import shlex
import shutil
import signal
from pathlib import Path

import psutil
import pytest

from tests.support.gate import DONE_CHECK, INSTALL, OBEY, SUCCEED, UNPACK, Gate, arms, wait_for
from tests.support.sites import FOLLOW, READ, configure_site
from tests.support.skills import SKILL
from tests.support.tools import need


@pytest.mark.binary
def test_max_attempts_stops_launching_and_resume_can_raise_it(gate):
    stopped = gate.configure("rounds = 3").run("--max-attempts", 2, cmd=SUCCEED).expect(2, None, None)
    assert "--max-attempts 2 is reached" in stopped.stderr
    gate.run("--resume", "latest", "--max-attempts", 3).expect(0, None, None, None)


@pytest.mark.slow
def test_it_goes_on_with_the_rounds_that_extend_to_added(gate):
    gate.configure("extend_to = 2\n" + arms(a="go", b="FAIL")).run("--max-attempts", 3, cmd=OBEY)
    gate.run("--resume", "latest", "--max-attempts", 99).expect(1, None, None, "checks", "checks")


@pytest.mark.slow
def test_it_uses_the_stored_build_wherever_the_run_has_moved(gate):
    first = gate.npm("rounds = 2").run("--max-attempts", 1, cmd=f"{INSTALL} && touch done.txt").expect(2, None)
    (gate.folder / "widget.tgz").unlink()
    moved = shutil.move(first.folder, gate.root / "moved")
    assert gate.run("--resume", moved, "--max-attempts", 2).exit_code == 0
    assert json.loads((moved / "summary.json").read_text())["counts"]["passed"] == 2


@pytest.fixture(scope="module")
def half_done(new_gate):
    gate = new_gate()
    gate.configure("rounds = 2").run("--max-attempts", 1, cmd=SUCCEED)
    return gate


@pytest.mark.parametrize(
    ("change", "flags", "words"),
    [
        ({"top": 'rounds = 2\nprompt = "Other."'}, [], "prompt changed"),
        ({"top": "rounds = 2", "tables": DONE_CHECK + "negate = true"}, [], "checks changed"),
        ({"top": "rounds = 2"}, ["--rounds", 1], "--rounds cannot change"),
    ],
)
def test_a_changed_prompt_check_or_flag_is_refused(half_done, change, flags, words):
    resumed = half_done.configure(**change).run("--resume", "latest", "--max-attempts", 5, *flags)
    assert words in resumed.expect(2, None).stderr


def test_resume_keeps_a_limit_of_zero(half_done):
    half_done.configure("rounds = 2").run("--resume", "latest", "--max-attempts", 9, "--max-cost", 0).expect(2, None)


def stopped_in_a_check(gate, agent, stop, then="true", configure=Gate.configure):
    """Stop the gate in a check that has half wrecked the project. When it is run again, it does `then`."""
    marker = gate.root / "checking"
    wreck = f"rm -f done.txt; chmod 755 secret shut; touch litter {shlex.quote(str(marker))}; sleep 60"
    command = f"if test -e {shlex.quote(str(marker))}; then {then}; else {wreck}; fi"
    configure(gate, tables=f"{DONE_CHECK}[[checks]]\nname = 'slow'\ntype = 'command'\nrun = '''{command}'''\n")
    process = gate.start(
        "run", "--sandbox", "process", "--agent" if agent.startswith("stub:") else "--agent-cmd", agent
    )
    wait_for(marker.exists)
    stop(psutil.Process(process.pid))
    return gate.finish(process)


def interrupt(gate_process):
    gate_process.send_signal(signal.SIGINT)


def kill_with_its_worker(gate_process):
    processes = [gate_process, *gate_process.children()]
    for process in processes:
        process.suspend()
    for process in processes:
        process.kill()


def set_aside(card):
    workspace = Path(card["variables"]["workspace"])
    return workspace.parent.with_name(f"{workspace.parent.name}-{workspace.name}")


@pytest.mark.parametrize("stop", [interrupt, kill_with_its_worker])
@pytest.mark.slow
def test_a_finished_agents_work_is_graded_on_resume_as_it_was_left(gate, stop):
    agent = f"{SUCCEED}; git tag mine; echo $PWD > $TMPDIR/note; ln -s $TMPDIR/note ~/note"
    as_left = 'test -e done.txt -a ! -e litter -a -e node_modules/widget -a "$(cat ~/note)" = $PWD && git show mine'
    stopped_in_a_check(gate, agent, stop, then=as_left)
    resumed = gate.run("--resume", "latest").expect(0, None)
    assert not set_aside(resumed.card).exists()


def test_a_check_that_is_run_on_resume_finds_each_mode_as_the_agent_left_it(gate):
    modes = {"done.txt": 444, "secret": 600, "shared": 666, "shut": 700, "frozen": 555, "~/key": 400, "~/.ssh": 700}
    chmod = "; ".join(f"chmod {mode} {path}" for path, mode in modes.items())
    agent = f"{SUCCEED}; mkdir shut frozen ~/.ssh; touch secret shared frozen/file ~/key; {chmod}"
    as_left = " && ".join(f"find {path} -prune -perm {mode} | grep ." for path, mode in modes.items())
    stopped_in_a_check(gate, agent, interrupt, then=as_left)
    gate.run("--resume", "latest").expect(0, None)


@pytest.mark.slow
def test_a_check_that_is_run_on_resume_still_trusts_the_site(gate):
    need("curl")
    stopped_in_a_check(gate, FOLLOW, interrupt, then=READ, configure=configure_site)
    gate.run("--resume", "latest").expect(0, None)


@pytest.mark.slow
def test_a_check_that_is_run_on_resume_finds_what_was_written_into_a_skill(gate):
    state = ".agents/skills/widget/state"

    def configure(gate, tables):
        gate.write("skills/widget/SKILL.md", SKILL.replace("> done.txt", f"| tee done.txt {state}"))
        gate.write("field-test.toml", f'prompt = "Set up Widget."\n[skill]\nsource = "skills/widget"\n{tables}')

    stopped_in_a_check(gate, "stub:compliant", interrupt, then=f"test -e {state}", configure=configure)
    gate.run("--resume", "latest").expect(0, None)


def test_a_command_that_fails_on_resume_fails_the_attempt(gate):
    stopped_in_a_check(gate, SUCCEED, interrupt, then="false").expect(130, "interrupted")
    gate.run("--resume", "latest").expect(1, "checks")


@pytest.mark.parametrize(
    ("agent", "exit_code", "reasons"), [(UNPACK, 1, ["checks"]), (SUCCEED, 0, ["interrupted", None])]
)
@pytest.mark.slow
def test_without_the_workspace_a_known_failure_stands_and_anything_else_runs_again(gate, agent, exit_code, reasons):
    shutil.rmtree(set_aside(stopped_in_a_check(gate, agent, interrupt).card))
    assert "cannot be graded" in gate.run("--resume", "latest").expect(exit_code, *reasons).output


@pytest.mark.slow
def test_a_project_of_which_too_much_was_not_kept_is_not_graded_without_it(gate):
    agent = f"{SUCCEED}; seq 1200 | xargs -I N ln -s node_modules/widget link-N"
    stopped_in_a_check(gate, agent, interrupt, then="test $(ls -d link-* | wc -l) = 1200")
    assert "too much of its project" in gate.run("--resume", "latest").expect(0, "interrupted", None).output


def test_clean_removes_a_workspace_that_waits(gate):
    waiting = set_aside(stopped_in_a_check(gate, SUCCEED, interrupt).card)
    assert waiting.is_dir()
    gate.command("clean", "--keep", "0", "--yes")
    assert not waiting.exists()
