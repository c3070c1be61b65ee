"""The shell that the docs' steps share."""

import sys

import pytest

from field_test.steps.shell import Shell

LISTEN = (
    f"{sys.executable} -c 'import socket, time; s = socket.create_server((\"127.0.0.1\", 0)); time.sleep(%s); exit(3)'"
)


@pytest.fixture
def shell(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Shell() as shell:
        yield shell


def test_a_step_finds_what_the_last_one_left(shell):
    shell.run("mkdir app && cd app; SITE=shop; hello() { echo $SITE ${PWD##*/}; }")
    assert shell.run("hello").output == "shop app\n"


CRASH = "sh -c 'exit 3'"


@pytest.mark.parametrize(
    "line",
    [
        "@", "@; true", "@ | cat", "@ 2>&1 | grep -v warn | tail -n 5", "echo a | @ | cat", "@ && touch a; echo done",
        "(@; echo done)", "(true; @); true", "(@) | cat", "true; (@; true) | cat", "{ @; true; } | cat",
        'eval "$(@)"', "export X=$(@)", "X=$(@ | cat); true", "echo `@`", "cat <(@); sleep 0.2", "echo $(echo $(@))",
        "for n in 1 2; do @; true; done", "if true; then @; fi; true", "false || @; true", "@; (true)",
        "@ | while read line; do :; done", "seq 999999 | head -1 && @", "grep -q a /dev/null; @", "set -eu; @ | cat",
        'eval "$(@)"; true', "echo a | (@) | cat", "echo $(cd . && @)", "(cd . && @) | cat",
        "time @; true", "@; @ || true", "@ || true; @; true", "echo a | (@); true", 'bash -c "@; echo done"',
        'cd . && sh -c "@ | cat" > log', "echo true > lib.sh; . ./lib.sh && @",
        "up() { @; true; }; up", "up() { true; @; }; up", "up() { @ | cat; }; up", "function up { @ && true; :; }; up",
        "up() { @; true; }; up | cat", "up() { @; true; }; X=$(up)", "up() ( @; true ); up", "up() { echo $(@); }; up",
        "a() { @; true; }; up() { a; true; }; up", "up() { @; true; }; up || true; up", "up() { (@; true); :; }; up",
    ],
)  # fmt: skip
def test_a_failure_is_seen_wherever_its_command_stands(shell, line):
    result = shell.run(line.replace("@", CRASH))
    assert (result.exit_code, result.culprit.command.removesuffix(" 2>&1")) == (3, CRASH)


@pytest.mark.parametrize(
    "line",
    [
        "@ || true", "@ && echo a || echo b", "@ | cat || true", "X=$(@) || true", "if @; then :; fi", "! @",
        "while @; do :; done", "echo a | grep b | cat", "grep -q a /dev/null", "yes | head -1", "seq 999999 | head -1",
        "[ -f .env ] && cp .env old", "command -v nothing && nothing", "@ || echo $(true)", "@ || (true)", "cat",
        "(@; true) || true", "{ @; @; } || true",
        "up() { @ || true; }; up", "up() { @; true; }; up || true", "has() { @; }; if has; then :; fi", "up() { @; }",
        "up() { grep -q a /dev/null; true; }; up", "up() { [ -f a ] && return; @ || return 0; }; up; up | cat",
        "echo 'up() { false; true; }' > lib.sh; . ./lib.sh; up", "up() { seq 999999; }; up | head -1",
        "up() { :; }; up a && test $_ = a", "set -u; up() { @ || :; }; @ || up",
        "echo 'false; true' > lib.sh; . ./lib.sh", 'eval "$(echo false\\; true)"',
        "mkdir app && cd $_ && test ${PWD##*/} = app", "cat <<END\na\nEND", "true # a comment",
        "cat a || (touch a && cat a)", "set -o pipefail; seq 999999 | head -1", "sleep 9 & kill $!; wait",
        'sh -c "cd /; exit 0; @"; test $PWD != /', 'sh -c "@; true" || true', 'sh -c "$(echo false\\; true)"', "@ | (cat) || true",
    ],
)  # fmt: skip
def test_an_answer_or_a_failure_that_the_line_provides_for_is_no_failure(shell, line):
    assert shell.run(line.replace("@", CRASH)).exit_code == 0


@pytest.mark.parametrize(
    ("line", "exit_code"), [("exit 7", 7), ("if", 2), ("false || exit 1", 1), ("test -f a", 1), ("set -e; false", 1)]
)
def test_a_line_that_ends_the_shell_or_that_it_cannot_read_has_failed_and_the_next_goes_on(shell, line, exit_code):
    assert (shell.run(line).exit_code, shell.run("echo on").output) == (exit_code, "on\n")


def test_a_failure_is_seen_in_a_function_that_an_earlier_step_defined(shell):
    shell.run(f"up() {{\n  mkdir app && cd app\n  {CRASH}\n  echo done\n}}")
    culprit = shell.run("up").culprit
    assert (culprit.command, culprit.status, culprit.folder.rpartition("/")[2]) == (CRASH, 3, "app")


def test_a_function_that_returns_a_failure_is_itself_the_culprit(shell):
    culprit = shell.run("up() { [ -f a ] || return 4; }; up; true").culprit
    assert (culprit.command, culprit.status) == ("up", 4)


def test_a_program_that_is_not_found_is_named(shell):
    assert shell.run("export X=$(no-such-tool up)").missing_program == "no-such-tool"


def test_another_shell_can_go_on_from_its_state(shell):
    shell.run("mkdir app && cd app; SITE='a shop'")
    with Shell(shell.state()) as other:
        assert other.run("echo $SITE ${PWD##*/}").output == "a shop app\n"


def test_a_server_is_stopped_once_it_listens(shell):
    result = shell.run(f"cd . && {LISTEN % 60} | tee log", seconds=30)
    assert (result.ending, result.worked, result.culprit.fed_by) == ("served", True, f"{LISTEN % 60} | ")


def test_a_step_that_listens_and_then_fails_is_no_server(shell):
    assert shell.run(LISTEN % 0.3).exit_code == 3


def test_a_step_that_never_listens_runs_out_of_time(shell):
    assert shell.run("sleep 60", seconds=0.3).ending == "timeout"


@pytest.mark.parametrize("exit_code", [0, 3])
def test_a_step_in_the_background_that_soon_ends_has_its_own_exit_code(shell, exit_code):
    assert shell.run(f"sh -c 'sleep 0.1; exit {exit_code}' &").exit_code == exit_code


@pytest.mark.parametrize(
    "line", ["@ & wait", "@ & sleep 0.1 & wait; true", "@ & sleep 0.2; wait", "@ & true & sleep 0.2; wait"]
)
def test_a_wait_fails_as_its_job_did(shell, line):
    assert shell.run(line.replace("@", CRASH)).exit_code == 3


@pytest.mark.parametrize(
    "line",
    [
        "set -u; true & true & sleep 0.1; wait; wait",
        "@ & wait $! || true; true & sleep 0.1; wait",
        "true & sleep 0.1; (true & sleep 0.1; wait)",
        "sleep 9 & kill $!; true & sleep 0.1; wait",
    ],
)
def test_a_wait_works_if_no_job_is_left_that_failed(shell, line):
    assert shell.run(line.replace("@", CRASH)).worked


def test_a_step_goes_on_once_a_server_in_the_background_listens(shell):
    serve = "import socket, time; server = socket.create_server(('127.0.0.1', 0)); time.sleep(5)"
    assert shell.run(f'{sys.executable} -c "{serve}" &').worked
    assert shell.run("kill $!").worked
