"""Running one command: bytes in, bytes out, a time limit that holds, and no process left behind."""

import os
import selectors
import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from field_test import limits
from field_test.errors import GateError, Interrupted
from field_test.sandbox import descendants
from field_test.sandbox.descendants import Descendants, command_line

if TYPE_CHECKING:
    from psutil import Process

_TICK = 0.05
_SETTLE = 0.1  # lets a child such as `tee` write its last bytes before it counts as left behind

# Set by a worker, so that a stop signal or the death of the gate ends the command under way.
should_stop: Callable[[], bool] = lambda: False  # noqa: E731


@dataclass(frozen=True)
class Command:
    argv: Sequence[str]
    cwd: Path
    env: Mapping[str, str]
    timeout: float
    stdin: bytes = b""
    terminal: bool = False
    private_home: Path | None = None
    pass_fds: Sequence[int] = ()
    # From a confining shell, which writes "started" and then the command's status, and stays to be ended.
    status_fd: int | None = None
    # More descriptors to watch, each with what to do once it can be read.
    events: Mapping[int, Callable[[], None]] = field(default_factory=dict)


@dataclass(frozen=True)
class Ending:
    exit_code: int | None  # None when the gate ended it
    timed_out: bool
    seconds: float
    ended: tuple[str, ...]
    started: bool


class Listener:
    """Gets a command's output as it comes."""

    def stdout(self, data: bytes) -> bytes | None:
        """On a terminal, what this returns is typed back."""
        return None

    def stderr(self, data: bytes) -> None:
        return None

    def tick(self) -> bool:
        """Called every few hundredths of a second. True ends the command."""
        return False

    def time_up(self, youngest: float) -> None:
        """Called at the time limit, before anything is ended, with the age of the command's youngest process."""


class Captured(Listener):
    """Keeps the end of each stream in memory."""

    def __init__(self) -> None:
        self._out, self._err = bytearray(), bytearray()
        self.exit_code: int | None = None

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


class Child(Protocol):
    pid: int

    def poll(self) -> int | None: ...


def run_on_host(argv: Sequence[str], cwd: Path, timeout: float = 600, env: Mapping[str, str] | None = None) -> Captured:
    """One of the user's own tools, with the user's own environment."""
    output = Captured()
    try:
        ending = run(Command(argv, cwd, {**os.environ, "PWD": str(cwd), **(env or {})}, timeout), output)
    except (FileNotFoundError, PermissionError):
        raise GateError(f"{argv[0]} is needed here, but is not on PATH. Install it, or add it to PATH") from None
    if ending.timed_out:
        raise GateError(f"`{' '.join(argv)}` did not finish in {timeout:.0f} s")
    output.exit_code = ending.exit_code
    return output


def run(command: Command, listener: Listener) -> Ending:
    if should_stop():
        raise Interrupted
    with ExitStack() as stack:
        return _Pump(command, listener, stack).run()


class _Pump:
    def __init__(self, command: Command, listener: Listener, stack: ExitStack) -> None:
        self.command, self.listener = command, listener
        self.selector = stack.enter_context(selectors.PollSelector())
        self.begun = time.monotonic()
        self.unsent = memoryview(command.stdin)
        self.status = b""
        self.child = self._spawn(stack)
        self.family = Descendants(self.child.pid, command.private_home)
        if command.status_fd is not None:
            self._watch(command.status_fd, self._add_status)
        for descriptor, action in command.events.items():
            self._once(descriptor, action)
        with suppress(AttributeError, OSError):  # elsewhere, an exit is noticed at the next tick
            exit_fd = os.pidfd_open(self.child.pid)
            stack.callback(os.close, exit_fd)
            self._once(exit_fd, lambda: None)

    def _spawn(self, stack: ExitStack) -> Child:
        command = self.command
        if command.terminal:
            from field_test.sandbox.terminal import Terminal

            terminal = stack.enter_context(Terminal(command.argv, command.cwd, command.env, command.pass_fds))
            self._watch(terminal.descriptor, lambda data: terminal.type(self.listener.stdout(data) or b""))
            return terminal
        child = subprocess.Popen(
            command.argv,
            cwd=command.cwd,
            env=command.env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            bufsize=0,
            pass_fds=command.pass_fds,
            start_new_session=True,
        )
        stdin, stdout, stderr = child.stdin, child.stdout, child.stderr
        assert stdin and stdout and stderr
        for pipe in (stdin, stdout, stderr):
            stack.enter_context(pipe)
        self._watch(stdout.fileno(), self.listener.stdout)
        self._watch(stderr.fileno(), self.listener.stderr)

        def feed() -> None:
            try:
                self.unsent = self.unsent[os.write(stdin.fileno(), self.unsent[:65536]) :]
            except BlockingIOError:
                return
            except BrokenPipeError:  # an agent need not read its prompt
                self.unsent = self.unsent[:0]
            if not self.unsent:
                self.selector.unregister(stdin)
                stdin.close()

        os.set_blocking(stdin.fileno(), False)
        self.selector.register(stdin, selectors.EVENT_WRITE, feed)
        return child

    def _watch(self, descriptor: int, receive: Callable[[bytes], object]) -> None:
        def read() -> None:
            try:
                data = os.read(descriptor, 1 << 18)
            except BlockingIOError:
                return
            except OSError:  # how a terminal says that it has closed
                data = b""
            if data:
                receive(data)
            else:
                self.selector.unregister(descriptor)

        os.set_blocking(descriptor, False)
        self.selector.register(descriptor, selectors.EVENT_READ, read)

    def _once(self, descriptor: int, action: Callable[[], None]) -> None:
        def fire() -> None:
            self.selector.unregister(descriptor)
            action()

        self.selector.register(descriptor, selectors.EVENT_READ, fire)

    def _add_status(self, data: bytes) -> None:
        self.status = (self.status + data)[:64]

    def _move(self, wait: float) -> bool:
        ready = self.selector.select(wait)
        for key, _ in ready:
            key.data()
        return bool(ready)

    def _exit_code(self) -> int | None:
        lines = self.status.split(b"\n")
        if len(lines) > 2 and lines[1].isdigit():
            return int(lines[1])
        code = self.child.poll()
        return 128 - code if code is not None and code < 0 else code

    def run(self) -> Ending:
        try:
            code, timed_out = self._wait()
            seconds = time.monotonic() - self.begun
            ended = self._end_politely(settle=code is not None)
        finally:
            self.child.poll()
            descendants.kill_all(self.family.alive)
            self.child.poll()
            self.family.reap()
        deadline = time.monotonic() + 0.5
        while self._move(0) and time.monotonic() < deadline:
            pass
        return Ending(code, timed_out, seconds, ended, self.command.status_fd is None or bool(self.status))

    def _wait(self) -> tuple[int | None, bool]:
        next_tick = self.begun + _TICK
        while (code := self._exit_code()) is None:
            now = time.monotonic()
            if now >= self.begun + self.command.timeout:
                self.listener.time_up(now - self.begun - self.family.age_span())
                return None, True
            if now >= next_tick:
                next_tick = now + _TICK
                if should_stop():
                    raise Interrupted
                if self.listener.tick():
                    return None, False
                self.family.reap()
                if self.command.status_fd is None:  # a sandbox's processes end with it
                    self.family.remember()
            self._move(_TICK)
        return code, False

    def _end_politely(self, settle: bool) -> tuple[str, ...]:
        """Send TERM to whatever is still running, drain its output for a while, and say what it was."""

        def wait_for_quiet(seconds: float) -> "dict[Process, list[str]]":
            deadline = time.monotonic() + seconds
            while True:
                self.child.poll()
                lines = {process: command_line(process) for process in self.family.alive()}
                running = {process: line for process, line in lines.items() if line and not self._is_confinement(line)}
                if not running or time.monotonic() >= deadline:
                    return running
                pause = time.monotonic() + 0.02
                while time.monotonic() < pause:
                    self._move(0.02)

        if not (running := wait_for_quiet(_SETTLE if settle else 0)):
            return ()
        descendants.send(running, signal.SIGTERM)
        wait_for_quiet(descendants.GRACE)
        return tuple(sorted(" ".join(line) for line in running.values()))

    def _is_confinement(self, line: Sequence[str]) -> bool:
        """The sandbox's own processes, which must outlive the rest for TERM to reach it."""
        if self.command.status_fd is None:
            return False
        return line[0] == self.command.argv[0] or any(f"/fd/{self.command.pass_fds[0]}" in word for word in line)
