"""One shell for all steps, so that each finds the folder and the variables that the last one left."""

import os
import select
import shlex
import shutil
import subprocess
import tempfile
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal, Self

from field_test.reading.shell import functions_in, links, with_scripts_inlined
from field_test.sandbox.connections import failures_so_far
from field_test.steps.statuses import END, WATCH, Culprit, Statuses, read_notes

if TYPE_CHECKING:
    from psutil import Process

StepEnding = Literal["exited", "served", "timeout", "unanswered"]

_LOOK_EVERY = 0.25  # seconds
_STEADY = 1.5  # a server has listened, with little to do, for this long. A step that opens a port to work is none
_BUSY = 0.3  # seconds of CPU in that time
_BACKGROUND_START = 10.0  # the longest wait for a command that ends in & to listen
_MOST_OUTPUT = 1_000_000
# A step may redirect any descriptor for good, so its own are set for it, and its output goes to a file, which a
# process that it leaves running cannot hold up.
_STEP = """\
_status= _jobs= _functions={functions} _notes={notes}
{{ eval {command}; }} </dev/null >{log} 2>&1 {status}>&-
_status=${{_status:-$?}} _notes=/dev/null; echo "$_status" >&{status}
"""
_LAST_JOB = "_status=0; wait $! || _status=$?; echo $_status >&{status}\n"
_VARIABLES = r"""for _name in $(compgen -v); do printf '%s=%s\0' "$_name" "${!_name-}"; done"""
_THE_SHELLS_OWN = ("_", "BASH", "COMP_", "EPOCH", "HIST", "SHELLOPTS=", "SHLVL=", "IFS=", "PS4=", "RANDOM=", "SECONDS=")


@dataclass(frozen=True)
class StepResult:
    """How a step ended. A server that was stopped has worked."""

    ending: StepEnding
    exit_code: int | None  # of its first command that failed
    output: str
    seconds: float
    culprit: Culprit | None = None  # the command that failed, or that was still running
    missing_program: str = ""  # one that the shell could not find
    failed_to_connect: bool = False
    server_problem: str = ""  # of a step that starts an MCP server, as its client names that
    server_detail: str = ""

    @property
    def worked(self) -> bool:
        return self.exit_code == 0


@dataclass(frozen=True)
class ShellState:
    """What steps have changed in a shell, so that another can go on from there."""

    folder: str = "."
    variables: Mapping[str, str] = field(default_factory=dict)

    @property
    def env(self) -> dict[str, str]:
        return {**os.environ, **self.variables}


class Shell:
    """A bash that stays. A step that ends it, by `exit` or under `set -e`, leaves the next one a new shell."""

    def __init__(self, state: ShellState | None = None) -> None:
        self._first_state = state or ShellState()
        self._start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        """Let the shell go. What its steps have left in the background is for the sandbox to end."""
        assert self._bash.stdin
        self._bash.stdin.close()
        os.close(self._statuses)

    def _start(self) -> None:
        self._functions: dict[str, str] = {}  # that the steps have defined, each with its body
        self._statuses, self._status_fd = os.pipe()
        self._bash = subprocess.Popen(
            _shell_command(),
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=[self._status_fd],
            bufsize=0,
            env=self._first_state.env,
        )
        os.close(self._status_fd)
        self._send(f"cd {shlex.quote(self._first_state.folder)}; _notes=/dev/null\n{WATCH}")

    def run(self, command: str, *, may_serve: bool = True, seconds: float = float("inf")) -> StepResult:
        """Run a line to its end, or until it proves a server by listening on a port. A server is then stopped."""
        if self._bash.poll() is not None:
            self.__exit__()
            self._start()
        command = with_scripts_inlined(command)
        self._functions |= functions_in(command)
        begun = time.monotonic()
        failures = failures_so_far()
        earlier = self._processes()
        with tempfile.NamedTemporaryFile(prefix="output-") as log, tempfile.NamedTemporaryFile() as notes:
            words = {"command": f"{command}\n\n{END}", "log": log.name, "notes": notes.name}
            words["functions"] = f" {' '.join(self._functions)} "
            quoted = {name: shlex.quote(word) for name, word in words.items()}
            self._send(_STEP.format(**quoted, status=self._status_fd))
            status = self._wait(earlier, may_serve, begun + seconds)
            if status == 0 and any(link.then == "&" for link in links(command)[-1:]):
                status = self._wait_for_background(earlier, begun + seconds)
            statuses = read_notes(command, notes.read(), self._functions)
            if isinstance(status, str):
                self._stop(earlier)
            log.seek(max(0, log.seek(0, os.SEEK_END) - _MOST_OUTPUT))
            output = log.read(_MOST_OUTPUT).decode("utf-8", "replace")
        result = _result(status, statuses, output, round(time.monotonic() - begun, 3))
        return replace(result, failed_to_connect=failures_so_far() > failures)

    def state(self) -> ShellState:
        """Return the folder that the steps have left the shell in, and the variables that they have set."""
        pairs = self.run(_VARIABLES, seconds=10).output.split("\0")
        variables = dict(pair.split("=", 1) for pair in pairs if "=" in pair and not pair.startswith(_THE_SHELLS_OWN))
        changed = {name: value for name, value in variables.items() if os.environ.get(name) != value}
        return ShellState(variables.get("PWD", "."), changed)

    def _send(self, script: str) -> None:
        assert self._bash.stdin
        self._bash.stdin.write(script.encode("utf-8", "replace"))

    def _wait(self, earlier: "set[Process]", may_serve: bool, deadline: float) -> int | StepEnding:
        """Return the line's status, or why it is still running."""
        since, work = time.monotonic(), 0.0
        while time.monotonic() < deadline:
            status = self._status(_LOOK_EVERY)
            if status is not None:
                return status
            started = self._processes() - earlier
            if not may_serve or not _any_listens(started) or cpu_seconds(started) > work + _BUSY:
                since, work = time.monotonic(), cpu_seconds(started)
            elif time.monotonic() - since >= _STEADY:
                return "served"
        return "timeout"

    def _status(self, seconds: float) -> int | None:
        """Wait this long for the step's exit code."""
        if not select.select([self._statuses], [], [], seconds)[0]:
            return self._bash.poll()
        line = os.read(self._statuses, 64)
        return int(line) if line else self._bash.wait()

    def _wait_for_background(self, earlier: "set[Process]", deadline: float) -> int | StepEnding:
        """Give a background job time to listen or to end, as a reader would before typing the next command."""
        moves_on = time.monotonic() + _BACKGROUND_START
        while time.monotonic() < moves_on:
            started = self._processes() - earlier
            if not started:
                self._send(_LAST_JOB.format(status=self._status_fd))
                return self._wait(earlier, False, deadline)
            if _any_listens(started):
                break
            time.sleep(_LOOK_EVERY)
        return 0

    def _stop(self, earlier: "set[Process]") -> None:
        """End what the step has started, and whatever it goes on to start, until the shell is free again."""
        import psutil

        for end in (psutil.Process.terminate, psutil.Process.kill, psutil.Process.kill):
            for process in self._processes() - earlier:
                with suppress(psutil.Error):
                    end(process)
            if self._status(2.0) is not None:
                return
        self._bash.kill()
        self._bash.wait()

    def _processes(self) -> "set[Process]":
        import psutil

        try:
            return set(psutil.Process(self._bash.pid).children(recursive=True))
        except psutil.Error:
            return set()


def cpu_seconds(processes: "set[Process]") -> float:
    """Add up the time that these processes have worked."""
    import psutil

    total = 0.0
    for process in processes:
        with suppress(psutil.Error):
            total += sum(process.cpu_times()[:4])
    return total


def _result(status: int | StepEnding, statuses: Statuses, output: str, seconds: float) -> StepResult:
    culprit = statuses.first_failure(status if isinstance(status, int) else 0)
    if culprit:
        missing_program = statuses.missing_program if culprit.status == 127 else ""
        return StepResult("exited", culprit.status, output, seconds, culprit, missing_program)
    if isinstance(status, int):
        return StepResult("exited", 0, output, seconds)
    return StepResult(status, 0 if status == "served" else None, output, seconds, statuses.running())


def _shell_command() -> list[str]:
    bash = shutil.which("bash")
    if bash is None:
        return ["/bin/sh", "-s"]
    return [bash, "--noprofile", "--norc", "-s"]


def _any_listens(processes: "set[Process]") -> bool:
    import psutil

    for process in processes:
        with suppress(psutil.Error):
            if any(socket.status == psutil.CONN_LISTEN for socket in process.net_connections("tcp")):
                return True
    return False
