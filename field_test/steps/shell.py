"""One shell for all steps, so that each finds the folder and the variables that the last one left."""

import os
import re
import select
import shlex
import shutil
import subprocess
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self

if TYPE_CHECKING:
    from psutil import Process

Ending = Literal["exited", "served", "timeout"]

_LOOK_EVERY = 0.25  # seconds
_STEADY = 1.0  # a server has listened for this long. A step that opens a port and then fails is none
_BACKGROUND_START = 10.0  # the longest wait for a command that ends in & to listen
_MOST_OUTPUT = 1_000_000
BROKEN_PIPE = 141  # as `tide` may end in `tide log | head`
_GOES_ON = re.compile(r"&&|;|\n")  # after a pipeline that ended so, the rest was skipped or its failure hidden
_FILTER = re.compile(r"\b(e?grep|rg) [^\n]*[^|]\|[^|]")  # exits 1 on no match, which fails no pipeline for a reader
# The trap notes a failure in the middle of `a; b`, as `set -e` would, and leaves the shell alive.
# A plain sh has no such trap or option, and `command` keeps that from ending it.
# `yes` always ends with a broken pipe, which is no failure.
_STEP = """\
yes() {{ command yes "$@" || :; }}
command set {pipefail}o pipefail; _failed=; command trap '_failed=${{_failed:-$?}}' ERR
{{ eval {command}; }} </dev/null >{log} 2>&1 {status}>&-
_last=$?; command trap - ERR; echo "${{_failed:-$_last}}" >&{status}
"""
_LAST_JOB = "_last=0; wait $! || _last=$?; echo $_last >&{status}\n"


@dataclass(frozen=True)
class Result:
    """How a step ended. A server that was stopped has succeeded."""

    ending: Ending
    exit_code: int | None
    output: str
    seconds: float

    @property
    def worked(self) -> bool:
        return self.exit_code == 0


class Shell:
    """A bash that stays. A step that ends it, by `exit` or under `set -e`, leaves the next one a new shell."""

    def __init__(self) -> None:
        self._start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        """Let the shell go. What its steps have left in the background is for the sandbox to end."""
        assert self._bash.stdin
        self._bash.stdin.close()
        os.close(self._statuses)

    def _start(self) -> None:
        self._statuses, self._status_fd = os.pipe()
        self._bash = subprocess.Popen(
            _shell_command(),
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=[self._status_fd],
            bufsize=0,
        )
        os.close(self._status_fd)

    def run(self, command: str, *, may_serve: bool = False, seconds: float = float("inf")) -> Result:
        """Run a command to its end. With `may_serve`, stop it once it listens on a port."""
        if self._bash.poll() is not None:
            self.__exit__()
            self._start()
        begun = time.monotonic()
        # Through a file, so that a process which the command leaves running holds nothing up.
        with tempfile.NamedTemporaryFile(prefix="output-") as log:
            earlier = self._processes() if may_serve or _is_background(command) else set()
            pipefail = "+" if _FILTER.search(command) else "-"
            words = {"command": shlex.quote(command), "log": shlex.quote(log.name)}
            self._send(_STEP.format(**words, pipefail=pipefail, status=self._status_fd))
            ending, exit_code = self._wait(earlier, may_serve, begun + seconds)
            if exit_code == 0 and _is_background(command):
                ending, exit_code = self._wait_for_background(earlier, begun + seconds)
            output = Path(log.name).read_bytes()[-_MOST_OUTPUT:].decode("utf-8", "replace")
        if exit_code == BROKEN_PIPE and "|" in command and not _GOES_ON.search(command):
            exit_code = 0
        return Result(ending, exit_code, output, round(time.monotonic() - begun, 3))

    def _send(self, script: str) -> None:
        assert self._bash.stdin
        self._bash.stdin.write(script.encode("utf-8", "replace"))

    def _wait(self, earlier: "set[Process]", may_serve: bool, deadline: float) -> tuple[Ending, int | None]:
        listening_since = None
        while time.monotonic() < deadline:
            exit_code = self._status(_LOOK_EVERY)
            if exit_code is not None:
                return "exited", exit_code
            if not may_serve or not _any_listens(self._processes() - earlier):
                listening_since = None
            elif listening_since is None:
                listening_since = time.monotonic()
            elif time.monotonic() - listening_since >= _STEADY:
                self._stop(earlier)
                return "served", 0
        self._stop(earlier)
        return "timeout", None

    def _status(self, seconds: float) -> int | None:
        """Wait this long for the step's exit code."""
        if not select.select([self._statuses], [], [], seconds)[0]:
            return self._bash.poll()
        line = os.read(self._statuses, 64)
        return int(line) if line else self._bash.wait()

    def _wait_for_background(self, earlier: "set[Process]", deadline: float) -> tuple[Ending, int | None]:
        """A reader would see a server come up, or crash, before typing the next command."""
        moves_on = time.monotonic() + _BACKGROUND_START
        while time.monotonic() < moves_on:
            started = self._processes() - earlier
            if not started:
                self._send(_LAST_JOB.format(status=self._status_fd))
                return self._wait(earlier, False, deadline)
            if _any_listens(started):
                break
            time.sleep(_LOOK_EVERY)
        return "exited", 0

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
        import psutil  # slow to load, and most steps never need it

        try:
            return set(psutil.Process(self._bash.pid).children(recursive=True))
        except psutil.Error:
            return set()


def _shell_command() -> list[str]:
    bash = shutil.which("bash")
    if bash is None:
        return ["/bin/sh", "-s"]
    return [bash, "--noprofile", "--norc", "-s"]


def _is_background(command: str) -> bool:
    return command.rstrip().endswith(" &")


def _any_listens(processes: "set[Process]") -> bool:
    import psutil

    for process in processes:
        with suppress(psutil.Error):
            if any(socket.status == psutil.CONN_LISTEN for socket in process.net_connections("tcp")):
                return True
    return False
