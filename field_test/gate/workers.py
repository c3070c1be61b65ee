"""Long-lived worker processes, one for each job slot.

Each adopts the orphans of whatever it runs, so it can find and end them all. They are forked, which costs
a millisecond or two, from a gate that has no threads of its own.
"""

import gc
import os
import signal
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, Pipe, wait
from typing import Any, Generic, NoReturn, ParamSpec, Self, TypeVar

from field_test.errors import GateError, Interrupted
from field_test.sandbox import descendants, process

P = ParamSpec("P")
R = TypeVar("R")
K = TypeVar("K")

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class WorkerLost(GateError):
    pass


@dataclass(frozen=True)
class _Worker:
    pid: int
    pipe: Connection


class Workers(Generic[K]):
    def __init__(self, size: int) -> None:
        self.size = size
        self._idle: list[_Worker] = []
        self._busy: dict[Connection, tuple[_Worker, K | None]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    @property
    def has_room(self) -> bool:
        return len(self._busy) < self.size

    def submit(self, key: K | None, function: Callable[..., object], *arguments: object) -> None:
        worker = self._idle.pop() if self._idle else self._fork()
        self._busy[worker.pipe] = worker, key
        with suppress(OSError):  # a dead worker shows as lost in finished()
            worker.pipe.send((function, arguments))

    def finished(self, timeout: float | None) -> list[tuple[K | None, Any]]:
        """Each key with what its function returned or raised."""
        done = []
        for pipe in wait(list(self._busy), timeout):
            assert isinstance(pipe, Connection)
            worker, key = self._busy[pipe]
            try:
                done.append((key, pipe.recv()))
                self._idle.append(worker)
            except (EOFError, OSError):
                pipe.close()
                code = os.waitstatus_to_exitcode(os.waitpid(worker.pid, 0)[1])
                done.append((key, WorkerLost(f"the gate's worker process was lost (status {code})")))
            del self._busy[pipe]
        return done

    def call(self, function: Callable[P, R], *arguments: P.args, **options: P.kwargs) -> R:
        """Run one thing and wait for it. Nothing else may be under way."""
        return self.begin(function, *arguments, **options)()

    def begin(self, function: Callable[P, R], *arguments: P.args, **options: P.kwargs) -> Callable[[], R]:
        """The same, leaving the gate free until it calls what this returns."""
        self.submit(None, _apply, function, arguments, options)

        def wait_for_it() -> R:
            [(_, result)] = self.finished(None)
            if isinstance(result, BaseException):
                raise result
            return result  # type: ignore[no-any-return]

        return wait_for_it

    def stop(self) -> None:
        """Each busy worker ends its command and stores what it has."""
        workers = {*self._idle, *(worker for worker, _ in self._busy.values())}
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

    def _fork(self) -> _Worker:
        ours, theirs = Pipe()
        gate = os.getpid()
        sys.stdout.flush()
        sys.stderr.flush()
        # Until the child has handlers of its own, a signal would make it unwind the gate's stack.
        unblocked = signal.pthread_sigmask(signal.SIG_BLOCK, _SIGNALS)
        try:
            if (pid := os.fork()) == 0:
                _serve(theirs, gate, [ours, *self._busy, *(worker.pipe for worker in self._idle)])
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, unblocked)
        theirs.close()
        return _Worker(pid, ours)


def _apply(function: Callable[..., R], arguments: tuple[Any, ...], options: dict[str, Any]) -> R:
    return function(*arguments, **options)


def _serve(pipe: Connection, gate: int, others: list[Connection]) -> NoReturn:
    try:
        gc.freeze()  # or the first collection would copy every page that is shared with the gate
        signalled: list[int] = []
        for signum in _SIGNALS:
            signal.signal(signum, lambda number, frame: signalled.append(number))
        signal.pthread_sigmask(signal.SIG_UNBLOCK, _SIGNALS)
        process.should_stop = lambda: bool(signalled) or os.getppid() != gate
        os.setsid()  # a kill of the gate's whole group leaves it alive to end its agent
        for other in others:
            other.close()
        for descriptor in (0, 1, 2):  # or whoever reads the gate's output would wait for this process too
            os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
        descendants.become_keeper()
        while True:
            function, arguments = pipe.recv()
            try:
                result = function(*arguments)
            except (Exception, Interrupted) as error:
                error.add_note(traceback.format_exc())
                result = error
            pipe.send(result)
    finally:
        os._exit(0)
