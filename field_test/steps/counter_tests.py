"""A command that failed, run again with one thing changed: a terminal in place of none, nonsense in place of a word."""

import fcntl
import os
import select
import shlex
import signal
import subprocess
import termios
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Literal

from field_test.reading.crashes import crash_in, variables_behind
from field_test.reading.shell import Link, links
from field_test.reading.symptoms import refusal
from field_test.sandbox.connections import failures_so_far
from field_test.steps.shell import Shell, ShellState, StepResult, cpu_seconds
from field_test.steps.statuses import Culprit
from field_test.text import mentions, strip_escapes

OnATerminal = Literal["fails", "works", "waits", "unknown"]  # `waits` is for input

_NONSENSE = "zqxjkvw"
_MOST_WORDS = 4  # that are tried
_LEAST_SECONDS = 10.0  # for each try, or else three times as long as the step took
_HALF_A_LINE = b" \x04"  # a space that can be read at once, and that answers no question
_IDLE = 1.0  # seconds in which a program that has read its input does nothing more


@dataclass(frozen=True)
class CounterTests:
    """What trying a failed command again has shown."""

    refused: str = ""  # a flag or a command that fails just as nonsense does
    bad_value: str = ""  # a flag with its value, where the command works with nonsense as that value
    unset: str = ""  # a variable with which it gets past its crash
    on_a_terminal: OnATerminal = "unknown"
    works_again: bool = False  # with nothing changed
    connected_again: bool = False  # no connection failed the second time
    output: str = ""  # all of its own, where the line had piped or redirected that
    absent: tuple[str, ...] = ()  # those of its words that name no file


def counter_tests(line: str, result: StepResult, state: ShellState) -> CounterTests:
    """Try the command that made a line fail."""
    culprit = result.culprit
    own = [link for link in links(culprit.command) if not link.is_substituted] if culprit else []
    if culprit is None or not own or result.missing_program:
        return CounterTests()
    link = own[-1]
    state = replace(state, folder=culprit.folder or state.folder)
    seconds = max(_LEAST_SECONDS, 3 * result.seconds) if result.ending == "exited" else _LEAST_SECONDS
    found = CounterTests(absent=tuple(word for word in _operands(link) if _is_absent(word, state)))
    bare = culprit.command if "<" in culprit.command else culprit.command[slice(*link.span)]
    if result.ending == "exited" and (link.then == "&" or _hides_output(line, link)):
        culprit = replace(culprit, command=bare)
        alone = _run(culprit.fed_by + bare, state, seconds)
        found = replace(found, output=alone.output if alone.exit_code == culprit.status else "")
    refused = _refused_word(link, culprit, found.output or result.output, state, seconds)
    if refused or any(use.installs for use in link.uses):
        return replace(found, refused=refused)
    found = replace(found, unset=_unset_variable(culprit, found.output or result.output, state, seconds))
    failures = failures_so_far()
    on_a_terminal = run_on_a_terminal(culprit.fed_by + culprit.command, state, seconds)
    found = replace(found, on_a_terminal=on_a_terminal, connected_again=failures_so_far() == failures)
    if on_a_terminal == "works":
        return replace(found, works_again=_run(culprit.fed_by + culprit.command, state, seconds).worked)
    return replace(found, bad_value=_bad_value(link, culprit, state, seconds)) if on_a_terminal == "fails" else found


def was_cut_short(line: str, culprit: Culprit, shell: Shell, seconds: float) -> bool:
    """Whether a command failed before a last `| head`, and works without it. Python makes an error of a closed pipe."""
    failed = [link.words for link in links(culprit.command)]
    if not any(link.words in failed and after.run.program == "head" for link, after in pairwise(links(line)[-2:])):
        return False
    state = replace(shell.state(), folder=culprit.folder)
    return _run(culprit.fed_by + culprit.command, state, seconds).worked


def run_on_a_terminal(command: str, state: ShellState, seconds: float) -> OnATerminal:
    """Run a command on a pseudo-terminal. It waits for input if it takes half a line, and then does nothing."""
    import psutil

    screen, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (50, 200))
    os.write(screen, _HALF_A_LINE)
    child = subprocess.Popen(
        ["bash", "-c", f"cd {shlex.quote(state.folder)} && {command}"],
        env={**state.env, "TERM": "xterm"},
        preexec_fn=lambda: os.login_tty(terminal),
        close_fds=False,
    )
    try:
        bash = psutil.Process(child.pid)
        deadline = time.monotonic() + seconds
        since, work = time.monotonic(), 0.0
        while child.poll() is None and time.monotonic() < deadline:
            if select.select([screen], [], [], 0.05)[0]:
                os.read(screen, 65536)
            so_far = cpu_seconds({bash, *bash.children(recursive=True)})
            if _has_input(terminal) or so_far > work + 0.02:
                since, work = time.monotonic(), so_far
            elif time.monotonic() - since >= _IDLE:
                return "waits"
        if child.returncode is None:
            return "unknown"
        return "works" if child.returncode == 0 else "fails"
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL)
        child.wait()
        os.close(screen)
        os.close(terminal)


def is_refused_alike(word: str, output: str, nonsense: str, other_output: str) -> bool:
    """Whether a program complains of a word as it does of nonsense in its place.

    A flag needs only the same sentence, in any language. A plain word may be an operand, of which "no such site" is
    said alike, and a stack trace may quote any argument, so there the complaint must also be of an unknown word.
    """
    if refusal(output, word) and refusal(other_output, nonsense):
        return True
    if not word.startswith("-") or crash_in(output):
        return False
    flag = word.partition("=")[0]
    said = [line for line in _lines(other_output) if _NONSENSE in line]
    expected = [line.replace(nonsense, flag).replace(_NONSENSE, flag.lstrip("-")).rstrip(".") for line in said]
    return bool(expected) and all(any(line.startswith(start) for line in _lines(output)) for start in expected)


def _hides_output(line: str, failed: Link) -> bool:
    return any(link.words == failed.words and (link.then == "|" or link.writes) for link in links(line))


def _refused_word(link: Link, culprit: Culprit, output: str, state: ShellState, seconds: float) -> str:
    """Return the first word that fails as nonsense does. Only one that the output names is tried."""
    typed = culprit.command.split(" ")
    complaints = _without_echoes(output, link)
    named = [word for word in link.run.arguments if word in typed and _is_named(word, complaints)]
    for word in named[:_MOST_WORDS]:
        nonsense = f"--{_NONSENSE}" if word.startswith("-") else _NONSENSE
        place = len(typed) - 1 - typed[::-1].index(word)
        changed = " ".join([*typed[:place], nonsense, *typed[place + 1 :]])
        other = _run(culprit.fed_by + changed, state, seconds)
        other_complaints = _without_echoes(other.output, links(changed)[-1])
        if other.exit_code == culprit.status and is_refused_alike(word, complaints, nonsense, other_complaints):
            return word.partition("=")[0]
    return ""


def _bad_value(link: Link, culprit: Culprit, state: ShellState, seconds: float) -> str:
    """Return `--site corner-7`, if the command works with nonsense in place of `corner-7`.

    A value that names a file is not tried: that the file is there already may be all that is wrong with it.
    """
    pairs = [(flag, value) for flag, value in pairwise(link.run.arguments) if flag[:2] == "--" and value[:1].isalnum()]
    for flag, value in pairs[:_MOST_WORDS]:
        changed = culprit.command.replace(f"{flag} {value}", f"{flag} {_NONSENSE}")
        is_to_try = changed != culprit.command and _is_absent(value, state)
        if is_to_try and _run(culprit.fed_by + changed, state, seconds).worked:
            return f"{flag} {value}"
    return ""


def _unset_variable(culprit: Culprit, output: str, state: ShellState, seconds: float) -> str:
    """Return a variable that the crashing file reads, if with nonsense in it the command ends in another way."""
    crash = crash_in(output)
    if crash is None or not os.path.isfile(crash.file):
        return ""
    read = variables_behind(crash, Path(crash.file).read_text("utf-8", "replace"))
    for name in [name for name in read if name not in state.env][:_MOST_WORDS]:
        changed = replace(state, variables={**state.variables, name: f"{_NONSENSE}://{_NONSENSE}"})
        if crash_in(_run(culprit.fed_by + culprit.command, changed, seconds).output) != crash:
            return name
    return ""


def _is_named(word: str, complaints: str) -> bool:
    if word.startswith("--"):
        name = word.partition("=")[0]
        return len(name) > 2 and (mentions(complaints, name) or mentions(complaints, name[2:]))
    return bool(refusal(complaints, word)) or (word.startswith("-") and mentions(complaints, word))


def _without_echoes(output: str, link: Link) -> str:
    """Drop the lines that only repeat the command, as npm's and many a log's do."""
    arguments = link.run.arguments or ("",)
    echo = " ".join(arguments if len(arguments) > 1 else (link.run.program, *arguments))
    return "\n".join(line for line in _lines(output) if echo not in line or refusal(line, arguments[-1]))


def _lines(output: str) -> list[str]:
    return [line.strip() for line in strip_escapes(output).splitlines()]


def _run(command: str, state: ShellState, seconds: float) -> StepResult:
    with Shell(state) as shell:
        return shell.run(command, seconds=seconds)


def _operands(link: Link) -> list[str]:
    """List the words of a command that may name files. Its program does only by a path."""
    values = [word.rpartition("=")[2] for word in link.run.arguments]
    if "/" in link.spelling and not link.spelling.startswith("@"):
        values.insert(0, link.spelling)
    return [word for word in values if word and not word.startswith("-")]


def _is_absent(word: str, state: ShellState) -> bool:
    return not os.path.lexists(os.path.join(state.folder, os.path.expanduser(word)))


def _has_input(terminal: int) -> bool:
    return any(fcntl.ioctl(terminal, termios.FIONREAD, bytes(4)))
