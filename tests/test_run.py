"""A run as its user sees it: flags, retries, output and what is stored."""

import json
import os
import re
import subprocess
import sys

import pexpect
import pytest
from atif import Trajectory

from tests.support.gate import DONE_CHECK, SUCCEED, UNPACK
from tests.support.tools import FIELD_TEST, ROOT


def test_a_run_stores_what_the_design_lists(gate):
    run = gate.npm().run("--json", cmd="npm install widget && echo ready > done.txt && echo All set.").expect(0, None)
    assert json.loads(run.stdout) == run.summary and "PASS" in run.stderr
    assert {"run.json", "build", "summary.json", "SUMMARY.md", "report.html", "junit.xml"} <= set(
        os.listdir(run.folder)
    )
    assert set(os.listdir(run.attempts[0])) == {
        *("scorecard.json", "prompt.md", "report.md", "stdout.log", "stderr.log"),
        *("trajectory.json", "requests.jsonl", "changes.patch", "project"),
    }
    assert not {"node_modules", ".git"} & set(os.listdir(run.attempts[0] / "project"))
    assert Trajectory.model_validate_json(run.read("trajectory.json")).steps[-1].message.endswith("All set.")
    assert "+ready" in run.read("changes.patch") and run.card["usage"]["cost_usd"] is None
    assert str(gate.root) not in (run.folder / "run.json").read_text()


def test_keep_keeps_the_dependency_folders(gate):
    assert gate.configure().run("--keep", cmd=SUCCEED).read("project/node_modules/widget/GUIDE.md")


def test_retries_hide_no_refusal_and_no_folder_is_reused(gate):
    command = f"{gate.counter()} echo attempt $n; if [ $n != 1 ]; then {SUCCEED}; fi"
    run = (
        gate.configure(retries=None)
        .run("--rounds", 2, "--sandbox", "process", cmd=command)
        .expect(0, "not-installed", None, None)
    )
    said = {attempt.name: (attempt / "report.md").read_text() for attempt in run.attempts}
    assert said == {
        "round-1-attempt-1": "attempt 1\n",
        "round-1-attempt-2": "attempt 2\n",
        "round-2-attempt-1": "attempt 3\n",
    }
    assert re.search(r"docs +2/2", run.stdout) and re.search(r"first try +1/2", run.stdout)


def test_the_bound_holds_in_parallel(gate):
    gate.configure(retries=None).run("--rounds", 4, "-j", 5, cmd="true").expect(2, *["not-installed"] * 12)


@pytest.mark.parametrize(("top", "exit_code"), [("", 2), ("min_audited = 1", 0)])
def test_too_few_audited_rounds_decide_nothing(gate, top, exit_code):
    command = f"{gate.counter()} if [ $n = 1 ]; then {SUCCEED}; fi"
    gate.configure(f"rounds = 2\n{top}").run("--sandbox", "process", cmd=command).expect(
        exit_code, None, "not-installed"
    )


@pytest.mark.parametrize(
    ("command", "exit_code", "reasons"),
    [
        (f"{SUCCEED}; exit 3", 1, ["agent-exit"] * 2),
        (f"{SUCCEED}; no-such-program", 1, ["agent-exit"] * 2),
        ("exit 3", 2, ["agent-exit"] * 6),
        (f"{SUCCEED}; exit 75", 2, ["provider"] * 3),
    ],
)
def test_how_a_command_exits(gate, command, exit_code, reasons):
    gate.configure("rounds = 2", retries=None).run(cmd=command).expect(exit_code, *reasons)


def test_a_command_that_cannot_start_says_so_and_is_not_retried(gate, sandbox):
    agent = gate.write("my agent.sh", f"#!/bin/sh\n{SUCCEED}", 0o755)
    run = gate.configure("rounds = 2", retries=None).run("--sandbox", sandbox, cmd=str(agent)).expect(2, "agent-start")
    assert all(words in run.stdout for words in ("could not start", "not found", "quote it"))
    gate.run("--sandbox", sandbox, cmd=f"'{agent}'").expect(0, None, None)


def test_nothing_tells_an_agent_that_it_is_being_tested(gate, sandbox):
    gate.pypi(tables=f'{DONE_CHECK}[api]\nenv = "URL"')
    look = "cat; env; find $HOME $PWD -not -path '*/site-packages/*'; cat .venv/pyvenv.cfg .venv/bin/pip; git log"
    seen = gate.run("--sandbox", sandbox, cmd=look).read("stdout.log")
    assert "Set up the package." in seen and "models:" not in seen
    assert not re.findall(r"(?i)field.test|persona|fixture|attempt|eval", seen)


def test_every_persona_asks_for_the_closing_account(gate):
    names = [path.stem for path in (ROOT / "personas").glob("*.md")]
    cells = json.loads(gate.configure(f"personas = {json.dumps(names)}").run("--dry-run", "--json", cmd="true").stdout)[
        "cells"
    ]
    assert sorted(names) == ["discuss-first", "hostile", "restricted", "stage-only", "standard", "verifier"]
    for cell in cells:
        assert all(part in cell["stdin"] for part in ("Actions", "Hesitations", "Friction", "Message to the user"))
        assert not re.search(r"(?i)field.test|persona|fixture|attempt|eval", cell["stdin"])


def test_a_persona_gets_the_attempts_variables(gate):
    gate.write("p.md", "{{token}} {{project_dir}} {{config_dir}} {{ token }}")
    run = gate.configure().run("--persona", "p.md", cmd="head -1")
    assert (
        run.read("stdout.log")
        == "{token} {project_dir} ".format(**run.card["variables"]) + "{{config_dir}} {{ token }}\n"
    )


def test_a_dry_run_shows_what_would_be_sent_and_launches_nothing(gate):
    gate.configure("rounds = 2", retries=None).write("bin/claude", "#!/bin/sh\nexit 9", 0o755)
    gate.env |= {"PATH": f"{gate.folder}/bin:{gate.env['PATH']}", "ANTHROPIC_API_KEY": "dummy-key-for-a-dry-run"}
    run = gate.run("--dry-run", agent="claude:sonnet", cmd="my-agent --go")
    assert run.exit_code == 0 and not gate.results.exists() and "dummy-key" not in run.output
    assert all(
        words in run.stdout
        for words in ("--model sonnet", "my-agent --go", "Set up the package.", "at most 12 attempts")
    )


def test_max_attempts_stops_launching_and_resume_can_raise_it(gate):
    assert (
        "--max-attempts 2 is reached"
        in gate.configure("rounds = 3").run("--max-attempts", 2, cmd=SUCCEED).expect(2, None, None).stderr
    )
    gate.run("--resume", "latest", "--max-attempts", 3).expect(0, None, None, None)


def test_a_reply_follows_a_question_with_the_earlier_exchange_replayed(gate):
    command = (
        f"cat > in; if grep -q 'Go ahead' in; then cat in; {SUCCEED}; echo 'Anything else?'; else echo 'Shall I?'; fi"
    )
    run = gate.configure('replies = ["Go ahead.", "Unused."]').run(cmd=command).expect(0, None)
    assert run.card["user_turns"] == 1
    assert re.search(r"Set up the package.*Shall I\?.*Go ahead", run.read("project/in"), re.DOTALL)


@pytest.mark.parametrize(("says", "turns"), [("Shall I?", 2), ("No. See https://example.com/?a=1 and `x ? y`.", 0)])
def test_replies_are_bounded_and_follow_only_questions(gate, says, turns):
    run = gate.configure('replies = ["1", "2", "3"]').run(cmd=f"echo '{says}'").expect(2, "not-installed")
    assert run.card["user_turns"] == turns


def test_a_check_run_between_turns_leaves_no_mark(gate):
    check = '[[checks]]\nname = "c"\ntype = "command"\nrun = "test -f marker || { touch marker; false; }"'
    assert (
        gate.configure('replies = "Yes."', check)
        .run(cmd=f"{UNPACK}; echo 'More?'")
        .expect(1, "checks")
        .card["user_turns"]
        == 1
    )


def test_an_agent_table_gives_a_command_its_arguments_and_variables(gate):
    gate.write("agent.sh", 'echo "$@" $MOOD')
    table = '[agent.mine]\ncommand = "sh {{config_dir}}/agent.sh {{model}}"\nargs = ["a b"]\nenv = { MOOD = "calm" }'
    assert gate.configure(tables=DONE_CHECK + table).run(agent="mine:big").read("report.md") == "big a b calm\n"


def test_a_terminal_agent_gets_its_answers(gate, sandbox):
    script = (
        "test -t 0 || exit 9; printf 'Task: '; read task; printf '\\033[1mGo on?\\033[0m '; read ok < /dev/tty; "
        f"{SUCCEED}"
    )
    gate.write("tui.sh", f'{script}; echo "$(tail -1 $task) $ok"; echo Goodbye; sleep 60')
    table = (
        "[agent.tui]\ncommand = 'sh {{config_dir}}/tui.sh'\npty = true\ndone = 'Goodbye'\nanswers = { 'Task:' = "
        "'{{prompt_file}}', 'Go on\\?' = 'y' }"
    )
    run = gate.configure(tables=DONE_CHECK + table).run("--sandbox", sandbox, agent="tui").expect(0, None)
    assert "Set up the package. y" in run.read("report.md")


def test_progress_is_live_on_a_terminal_and_plain_elsewhere(gate):
    gate.configure()
    screen = pexpect.run(
        f"{FIELD_TEST} run --agent-cmd 'sleep 0.5'", cwd=gate.folder, env={**gate.env, "TERM": "xterm"}, timeout=60
    )
    assert b"0/1 rounds audited" in screen and b"\x1b[" in screen
    assert "\x1b" not in gate.run(cmd="true").output


def test_a_reader_that_leaves_changes_no_verdict(gate):
    reading, writing = os.pipe()
    os.close(reading)
    process = gate.configure().start("run", "--agent-cmd", SUCCEED, stdout=writing, stderr=writing)
    os.close(writing)
    gate.finish(process).expect(0, None)


def test_the_python_api_returns_the_summary_and_imports_lazily(gate):
    program = (
        "import sys, field_test; assert 'pydantic' not in sys.modules\n"
        f"summary = field_test.run_gate('field-test.toml', agent_cmd={SUCCEED!r}, rounds=2)\n"
        "print(summary.verdict, summary['exit_code'], summary['counts']['passed'])"
    )
    answer = subprocess.run(
        [sys.executable, "-c", program], cwd=gate.configure().folder, env=gate.env, capture_output=True, text=True
    )
    assert (answer.stdout, answer.stderr) == ("pass 0 2\n", "")


def test_selftest_fails_a_gate_that_cannot_tell_a_setup_from_an_install(gate):
    tested = gate.npm(tables='[[checks]]\nname = "weak"\ntype = "file"\npath = "package.json"').command("selftest")
    assert tested.exit_code == 1 and "installs and does no more" in tested.stdout and "unproven: weak" in tested.stdout


def test_selftest_derives_what_to_expect_from_the_config(gate):
    gate.upstream.publish(gate.npm().folder / "widget.tgz")
    tested = gate.configure('checks = []\nrequire = "every-attempt"', "", "must_remain = false").command("selftest")
    assert tested.exit_code == 0 and "stub:forges does not apply" in tested.stdout, tested
    assert re.search(r"stub:refusing +fail \(void: not-installed\)", tested.stdout)


def test_doctor_gives_each_problem_with_its_fix(gate):
    assert gate.command("doctor").exit_code == 0
    examined = gate.configure('agents = "codex"').command("doctor")
    assert examined.exit_code == 2 and re.search(
        r"✗ codex +not found +fix: npm install -g @openai/codex", examined.stdout
    )
