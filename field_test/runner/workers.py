"""Long-lived worker processes, one for each job slot. Every command that the gate runs, runs in one.

Each adopts the orphans of whatever it runs, so it can find and end them all. They are forked, which costs
a millisecond or two, from a gate that has no threads of its own.
"""

import gc
import os
import signal
import sys
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, partial
from multiprocessing.connection import Connection, Pipe, wait
from typing import Any, Generic, NoReturn, ParamSpec, Self, TypeVar

from field_test.errors import GateError, Interrupted
from field_test.sandbox import descendants, process

P = ParamSpec("P")
R = TypeVar("R")

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class WorkerLost(GateError):
    """The process that was doing the work has died."""


@dataclass(frozen=True)
class Worker:
    pid: int
    pipe: Connection
    forked: float = field(default_factory=time.monotonic)


class Pending(Generic[R]):
    """Work that a worker has begun."""

    def __init__(self, wait: Callable[[], R | BaseException], ends_within: Callable[[float], bool]) -> None:
        self._wait = cache(wait)
        self.ends_within = ends_within  # waits up to that many seconds. Ask it only before `result`

    def result(self) -> R:
        """Wait for the work, and return or raise what it did."""
        result = self._wait()
        if isinstance(result, BaseException):
            raise result
        return result


class Workers:
    """A pool that forks a worker when it first needs one."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._idle: list[Worker] = []
        self._busy: list[Worker] = []
        self._tidying: Worker | None = None  # the last that was given something to tidy up

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    @property
    def has_room(self) -> bool:
        return len(self._busy) < self._size

    def submit(self, work: Callable[[], object], tidy_up: Callable[[], None] | None = None) -> Worker:
        """Hand `work` to a free worker, and return that worker. It runs `tidy_up` after it has sent its result."""
        worker = self._take_idle() if self._idle else self._fork()
        self._busy.append(worker)
        self._tidying = worker if tidy_up else None
        with suppress(OSError):  # a dead worker shows as lost in finished()
            worker.pipe.send((work, tidy_up))
        return worker

    def finished(self, timeout: float | None) -> dict[Worker, Any]:
        """Wait for workers to finish, and return what each one's work returned or raised."""
        answered = wait([worker.pipe for worker in self._busy], timeout)
        done = [worker for worker in self._busy if worker.pipe in answered]
        return {worker: self._result_of(worker) for worker in done}

    def start(self, function: Callable[P, R], *arguments: P.args, **options: P.kwargs) -> "Pending[R]":
        """Begin one function in a worker, beside whatever else is under way. Ask for its result before any attempt."""
        worker = self.submit(partial(function, *arguments, **options))
        return Pending(partial(self._result_of, worker), worker.pipe.poll)

    def call(self, function: Callable[P, R], *arguments: P.args, **options: P.kwargs) -> R:
        """Run one function in a worker and wait for it."""
        return self.start(function, *arguments, **options).result()

    def stop(self) -> None:
        """End all workers. A busy one ends its command, and stores what it has."""
        workers = {*self._idle, *self._busy}
        for worker in workers:
            worker.pipe.close()
        for worker in workers:
            with suppress(ProcessLookupError):
                os.kill(worker.pid, signal.SIGTERM)
        for worker in workers:
            with suppress(ChildProcessError):
                os.waitpid(worker.pid, 0)
        self._idle.clear()
        self._busy.clear()

    def _take_idle(self) -> Worker:
        """Take the youngest, which has inherited the most of what the gate has loaded. One that tidies comes last."""
        youngest = max(self._idle, key=lambda worker: (worker != self._tidying, worker.forked))
        self._idle.remove(youngest)
        return youngest

    def _result_of(self, worker: Worker) -> Any:
        try:
            result = worker.pipe.recv()
            self._idle.append(worker)
        except (EOFError, OSError):
            worker.pipe.close()
            _, status = os.waitpid(worker.pid, 0)
            result = WorkerLost(f"the gate's worker process was lost (status {os.waitstatus_to_exitcode(status)})")
        self._busy.remove(worker)
        return result

    def _fork(self) -> Worker:
        ours, theirs = Pipe()
        gate_ends = [ours, *(worker.pipe for worker in (*self._busy, *self._idle))]
        gate = os.getpid()
        sys.stdout.flush()
        sys.stderr.flush()
        # Until the child has handlers of its own, a signal would make it unwind the gate's stack.
        unblocked = signal.pthread_sigmask(signal.SIG_BLOCK, _SIGNALS)
        try:
            pid = os.fork()
            if pid == 0:
                _be_a_worker(theirs, gate, gate_ends)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, unblocked)
        theirs.close()
        return Worker(pid, ours)


def _be_a_worker(pipe: Connection, gate: int, gate_ends: list[Connection]) -> NoReturn:
    """Do the work that comes down the pipe, until it closes."""
    try:
        _detach(gate, gate_ends)
        while True:
            work, tidy_up = pipe.recv()
            try:
                result = work()
            except (Exception, Interrupted) as error:
                error.add_note(traceback.format_exc())
                result = error
            pipe.send(result)
            if tidy_up:
                tidy_up()
    finally:
        os._exit(0)


def _detach(gate: int, gate_ends: list[Connection]) -> None:
    """Make a fresh fork a process of its own, which stops its work when it is signalled or when the gate dies."""
    gc.freeze()  # or the first collection would copy every page that is shared with the gate
    gc.set_threshold(10_000)  # the gate's own is for its imports, and would let a proxy's garbage pile up
    signalled: list[int] = []
    for signum in _SIGNALS:
        signal.signal(signum, lambda number, frame: signalled.append(number))
    signal.pthread_sigmask(signal.SIG_UNBLOCK, _SIGNALS)
    process.should_stop = lambda: bool(signalled) or os.getppid() != gate
    os.setsid()  # a kill of the gate's whole group leaves it alive to end its agent
    for pipe in gate_ends:
        pipe.close()
    for descriptor in (0, 1, 2):  # or whoever reads the gate's output would wait for this process too
        os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
    descendants.become_keeper()
