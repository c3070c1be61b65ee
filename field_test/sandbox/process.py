"""Running one command: bytes in, bytes out, limits that hold, and no process left behind."""

import errno
import os
import select
import signal
import subprocess
import termios
import time
import tty
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path

from psutil import Process

from field_test import limits
from field_test.errors import GateError, Interrupted
from field_test.sandbox import descendants
from field_test.sandbox.descendants import Descendants, command_line
from field_test.sandbox.limiting import Allowance, LimitWatch
from field_test.sandbox.streams import Streams

Child = subprocess.Popen[bytes]

_TICK = 0.05
_SETTLE = 0.1  # lets a child such as `tee` write its last bytes before it counts as left behind
_TOO_LONG = (
    "the command is too long for the system (Linux takes 128 KB in one argument). "
    "Give a long prompt by {{prompt_file}} or on standard input"
)
_SCREEN = (50, 500)  # rows and columns: wide, so that no line is wrapped

# Set by a worker, so that a stop signal or the death of the gate ends the command under way.
should_stop: Callable[[], bool] = lambda: False  # noqa: E731


@dataclass(frozen=True)
class Command:
    """A program to run, with all that it is given."""

    argv: Sequence[str]
    cwd: Path
    env: Mapping[str, str]
    timeout: float
    stdin: bytes | int = b""  # all of it, or a descriptor to read it from
    terminal: bool = False
    allowance: Allowance | None = None
    private_home: Path | None = None
    is_beside: bool = False  # another thread runs it, as a server for the main thread's commands
    on_tick: Callable[[], None] = lambda: None  # is called while it runs, and when it exits
    pass_fds: Sequence[int] = ()
    # From a confining shell, which writes "started" and then the command's status, and stays to be ended.
    status_fd: int | None = None
    # More descriptors to watch, each with what to do once it can be read.
    events: Mapping[int, Callable[[], None]] = field(default_factory=dict)


@dataclass(frozen=True)
class ProcessResult:
    """How a command ended."""

    exit_code: int | None  # None when the gate ended it
    timed_out: bool
    seconds: float
    ended: tuple[str, ...]  # the command lines of what was still running
    started: bool  # False when the sandbox failed before it reached the command
    over_limit: str | None = None  # why the gate ended it, as in "had 70 processes, and sandbox.max_processes is 64"


class Listener:
    """Gets a command's output as it comes."""

    def stdout(self, data: bytes) -> bytes | None:
        """Receive standard output. On a terminal, what this returns is typed back."""
        return None

    def stderr(self, data: bytes) -> None:
        """Receive standard error."""

    def tick(self) -> bool:
        """Called every few hundredths of a second. True ends the command."""
        return False

    def time_up(self) -> None:
        """Called at the time limit, before anything is ended."""


class Captured(Listener):
    """Keeps the end of each stream in memory."""

    def __init__(self) -> None:
        self._out, self._err = bytearray(), bytearray()
        self.exit_code: int | None = None
        self.over_limit: str | None = None

    def stdout(self, data: bytes) -> None:
        self._out += data
        del self._out[: -limits.LOG_TAIL]

    def stderr(self, data: bytes) -> None:
        self._err += data
        del self._err[: -limits.LOG_TAIL]

    @property
    def out(self) -> str:
        return self._out.decode("utf-8", "replace")

    @property
    def err(self) -> str:
        return self._err.decode("utf-8", "replace")

    @property
    def both(self) -> str:
        return f"{self.out}\n{self.err}"


def run_on_host(argv: Sequence[str], cwd: Path, timeout: float = 600, env: Mapping[str, str] | None = None) -> Captured:
    """Run one of the user's own tools, unconfined and with the user's own environment."""
    output = Captured()
    command = Command(argv, cwd, {**os.environ, "PWD": str(cwd), **(env or {})}, timeout)
    try:
        result = run(command, output)
    except (FileNotFoundError, PermissionError):
        raise GateError(f"{argv[0]} is needed here, but is not on PATH. Install it, or add it to PATH") from None
    if result.timed_out:
        raise GateError(f"`{' '.join(argv)}` did not finish in {timeout:.0f} s")
    output.exit_code = result.exit_code
    return output


def run(command: Command, listener: Listener) -> ProcessResult:
    """Run a command to its end or its time limit, and then end everything that it started."""
    if should_stop():
        raise Interrupted
    others = descendants.of_commands_under_way()
    watch = LimitWatch(command.allowance) if command.allowance else None
    with ExitStack() as stack:
        streams = Streams()
        start = _start_on_terminal if command.terminal else _start_with_pipes
        try:
            child = start(command, listener, streams, stack)
        except OSError as error:
            if error.errno == errno.E2BIG:
                raise OSError(errno.E2BIG, _TOO_LONG) from None
            raise
        with suppress(AttributeError, OSError):  # without pidfd, an exit is noticed at the next tick
            exit_fd = os.pidfd_open(child.pid)
            stack.callback(os.close, exit_fd)
            streams.once(exit_fd, lambda: None)
        family = stack.enter_context(Descendants(child.pid, command.private_home, others, command.is_beside))
        return _Supervisor(command, listener, child, family, streams, watch).run()


def _start_on_terminal(command: Command, listener: Listener, streams: Streams, stack: ExitStack) -> Child:
    screen, terminal = os.openpty()
    stack.callback(os.close, screen)
    try:
        termios.tcsetwinsize(terminal, _SCREEN)
        modes = termios.tcgetattr(terminal)
        modes[tty.LFLAG] &= ~termios.ECHO  # or typed text would be taken for the agent's
        termios.tcsetattr(terminal, termios.TCSANOW, modes)
        child = subprocess.Popen(
            command.argv,
            cwd=command.cwd,
            env={**command.env, "TERM": "xterm-256color"},
            pass_fds=command.pass_fds,
            preexec_fn=lambda: os.login_tty(terminal),
        )
    finally:
        os.close(terminal)
    streams.read(screen, lambda data: _type(screen, listener.stdout(data) or b""))
    return child


def _type(screen: int, keys: bytes) -> None:
    """Send keys to a terminal. It gives up on a child that has taken none for a second."""
    with suppress(OSError):
        while keys and select.select([], [screen], [], 1)[1]:
            keys = keys[os.write(screen, keys[:1024]) :]


def _start_with_pipes(command: Command, listener: Listener, streams: Streams, stack: ExitStack) -> Child:
    child = subprocess.Popen(
        command.argv,
        cwd=command.cwd,
        env=command.env,
        stdin=subprocess.PIPE if isinstance(command.stdin, bytes) else command.stdin,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        bufsize=0,
        pass_fds=command.pass_fds,
        start_new_session=True,
    )
    assert child.stdout and child.stderr
    if child.stdin and isinstance(command.stdin, bytes):
        streams.write(stack.enter_context(child.stdin), command.stdin)
    streams.read(stack.enter_context(child.stdout).fileno(), listener.stdout)
    streams.read(stack.enter_context(child.stderr).fileno(), listener.stderr)
    return child


class _Supervisor:
    """Watches one started command: moves its output, keeps its limits, and ends its descendants."""

    def __init__(
        self,
        command: Command,
        listener: Listener,
        child: Child,
        family: Descendants,
        streams: Streams,
        watch: LimitWatch | None,
    ) -> None:
        self._command = command
        self._listener = listener
        self._child = child
        self._streams = streams
        self._begun = time.monotonic()
        self._family = family
        self._is_confined = command.status_fd is not None
        self._status = b""
        self._watch = watch
        self._over_limit: str | None = None
        if watch:
            watch.follow(child.pid if self._is_confined else None, self._family.alive)
        if command.status_fd is not None:
            streams.read(command.status_fd, self._add_status)
        for descriptor, action in command.events.items():
            streams.once(descriptor, action)

    def run(self) -> ProcessResult:
        try:
            code, timed_out = self._wait()
            seconds = time.monotonic() - self._begun
            ended = self._end_at_once() if self._over_limit else self._end_politely(has_exited=code is not None)
        finally:
            self._child.poll()
            descendants.kill_all(self._family.alive)
            self._child.poll()
            self._family.reap()
        self._streams.drain(0.5)
        started = bool(self._status) or not self._is_confined
        return ProcessResult(None if self._over_limit else code, timed_out, seconds, ended, started, self._over_limit)

    def _add_status(self, data: bytes) -> None:
        self._status = (self._status + data)[:64]

    def _exit_code(self) -> int | None:
        """Return the command's status as a shell gives it, or None while it runs."""
        lines = self._status.split(b"\n")
        if len(lines) > 2 and lines[1].isdigit():
            return int(lines[1])
        code = self._child.poll()
        if code is not None and code < 0:
            return 128 - code
        return code

    def _wait(self) -> tuple[int | None, bool]:
        """Move output until the command exits or must be ended. Return its status, and whether time ran out."""
        next_tick = self._begun + _TICK
        while True:
            code = self._exit_code()
            if code is not None:
                self._command.on_tick()
                self._over_limit = self._watch.excess_at_exit() if self._watch else None
                return code, False
            now = time.monotonic()
            if now >= self._begun + self._command.timeout:
                self._listener.time_up()
                return None, True
            if now >= next_tick:
                next_tick = now + _TICK
                if should_stop():
                    raise Interrupted
                self._command.on_tick()
                self._over_limit = self._watch.excess() if self._watch else None
                if self._over_limit or self._listener.tick():
                    return None, False
                self._family.reap()
                if not self._is_confined:  # a sandbox's processes end with it
                    self._family.remember()
            self._streams.move(_TICK)

    def _end_at_once(self) -> tuple[str, ...]:
        """Kill the command's whole group in one call, and with it any sandbox. A fork bomb outruns a list."""
        with suppress(OSError):
            os.killpg(self._child.pid, signal.SIGKILL)
        return ()

    def _end_politely(self, has_exited: bool) -> tuple[str, ...]:
        """Send TERM to whatever is still running, move its output for a while, and return the command lines."""
        running = self._running_after(_SETTLE if has_exited else 0)
        if running:
            descendants.send(running, signal.SIGTERM)
            self._running_after(descendants.GRACE)
        return tuple(sorted(running.values()))

    def _running_after(self, seconds: float) -> dict[Process, str]:
        """Wait up to this long for the descendants to exit, and return those that have not."""
        deadline = time.monotonic() + seconds
        while True:
            self._child.poll()
            running = {}
            for process in self._family.alive():
                line = command_line(process)
                if line and not self._is_confinement(line):
                    running[process] = " ".join(line)
            if not running or time.monotonic() >= deadline:
                return running
            self._streams.move_for(0.02)

    def _is_confinement(self, line: Sequence[str]) -> bool:
        """Whether this is one of the sandbox's own processes, which must outlive the rest for TERM to reach it."""
        if not self._is_confined:
            return False
        if line[0] == self._command.argv[0]:
            return True
        return any(f"/fd/{self._command.pass_fds[0]}" in word for word in line)
