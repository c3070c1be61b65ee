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


@pytest.mark.parametrize(
    ("command", "exit_code"),
    [("false; true", 1), ("false | cat", 1), ("false || true", 0), ("echo a | grep b | cat", 0), ("yes | head -1", 0), ("exit 7", 7), ("if", 2), ("cat", 0)],
)  # fmt: skip
def test_a_step_has_the_exit_code_of_its_first_failure_and_the_shell_goes_on(shell, command, exit_code):
    assert (shell.run(command).exit_code, shell.run("echo on").output) == (exit_code, "on\n")


@pytest.mark.parametrize(
    ("command", "exit_code"),
    [("yes | true && (exit 3)", 3), ("yes | true; false", 1), ("yes | true && true", 0), ("seq 999999 | head -1", 0), ("seq 999999 | head -1 && false", 141)],
)  # fmt: skip
def test_a_pipe_that_is_closed_early_hides_no_failure(shell, command, exit_code):
    assert shell.run(command).exit_code == exit_code


def test_a_server_is_stopped_once_it_listens(shell):
    result = shell.run(LISTEN % 60, may_serve=True, seconds=30)
    assert (result.ending, result.worked) == ("served", True)


def test_a_step_that_listens_and_then_fails_is_no_server(shell):
    assert shell.run(LISTEN % 0.3, may_serve=True).exit_code == 3


def test_a_step_that_never_listens_runs_out_of_time(shell):
    assert shell.run("sleep 60", may_serve=True, seconds=0.3).ending == "timeout"


@pytest.mark.parametrize("exit_code", [0, 3])
def test_a_step_in_the_background_that_soon_ends_has_its_own_exit_code(shell, exit_code):
    assert shell.run(f"sh -c 'sleep 0.1; exit {exit_code}' &").exit_code == exit_code


def test_a_step_goes_on_once_a_server_in_the_background_listens(shell):
    serve = "import socket, time; server = socket.create_server(('127.0.0.1', 0)); time.sleep(5)"
    assert shell.run(f'{sys.executable} -c "{serve}" &').worked
    assert shell.run("kill $!").worked
