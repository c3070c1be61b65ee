"""A cluster worker's side of `--scheduler`.

A Dask worker is full of threads, and cannot fork or adopt orphans safely. So each of its threads keeps a small gate
of its own, as a child process. That prepares once a run, with that machine's keys, registry settings and sandbox.
"""

import io
import os
import socket
import subprocess
import sys
import tarfile
import threading
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from field_test.attempt.job import Job
from field_test.errors import GateError
from field_test.records.events import Progress
from field_test.records.scorecard import AttemptKey
from field_test.runner.dask.bundle import RunBundle, unpack
from field_test.runner.executor import LocalExecutor
from field_test.runner.preflight import preflight
from field_test.runner.session import Session, SessionSpec
from field_test.runner.workers import WorkerLost
from field_test.sandbox.workspace import remove, scratch_folder

_IDLE = 1800.0  # seconds, after which a gate that has gone without a word is given up on

# An attempt's folder as a tar, or what stops the whole run, or None if the attempt was lost.
WorkerReply = bytes | GateError | None


class _ChildGate:
    """One thread's small gate, seen from the Dask worker."""

    def __init__(self, bundle: RunBundle) -> None:
        self._socket, theirs = socket.socketpair()
        with theirs:
            command = [sys.executable, "-c", f"from {__name__} import serve; serve({theirs.fileno()})"]
            self._process = subprocess.Popen(
                command, pass_fds=[theirs.fileno()], stdin=subprocess.DEVNULL, start_new_session=True
            )
        self._pipe = Connection(os.dup(self._socket.fileno()))
        self._pipe.send(bundle)

    def run(self, key: AttemptKey) -> WorkerReply:
        self._pipe.send(key)
        answer: WorkerReply = self._pipe.recv()
        return answer

    def close(self) -> None:
        with self._socket, suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(15)


_children: dict[tuple[str, int], _ChildGate] = {}  # by bundle and thread


def run_on_worker(bundle: RunBundle, key: AttemptKey) -> bytes | None:
    """The Dask task. Run one attempt, and return its folder as a tar, or None if it was lost."""
    if not _is_first_run(bundle, key):
        return None
    owner = bundle.id, threading.get_ident()
    try:
        if owner not in _children:
            _children[owner] = _ChildGate(bundle)
        answer = _children[owner].run(key)
    except (EOFError, OSError):
        _children.pop(owner, None)
        return None
    if isinstance(answer, GateError):
        raise answer
    return answer


def close(bundle_id: str) -> None:
    """End this Dask worker's small gates for one run."""
    for owner in list(_children):
        if owner[0] == bundle_id:
            _children.pop(owner).close()


def _is_first_run(bundle: RunBundle, key: AttemptKey) -> bool:
    """Claim an attempt. False if Dask has handed on a dead worker's task, which must not be launched twice."""
    from distributed import Event

    claim: Any = Event(f"{bundle.id}-{key.cell}-{key.round}-{key.attempt}")  # type: ignore[no-untyped-call]
    if claim.is_set():
        return False
    claim.set()
    return True


def serve(descriptor: int) -> None:
    """Be the small gate: answer each `AttemptKey` that comes in, until the socket closes."""
    with Connection(descriptor) as pipe, suppress(EOFError, OSError):
        bundle = pipe.recv()
        try:
            _serve(pipe, bundle)
        except GateError as error:
            while pipe.poll(_IDLE) and pipe.recv():
                pipe.send(GateError(str(error)))


def _serve(pipe: Connection, bundle: RunBundle) -> None:
    with scratch_folder() as folder:
        plan, stored_artifacts = unpack(bundle, folder / "sent")
        cells = {cell.planned.id: cell for cell in plan.cells}
        with Session.open(SessionSpec.for_plan(plan), Progress()) as session:
            prepared = preflight(session, plan.cells, stored_artifacts)
            executor = LocalExecutor(session.workers)
            while pipe.poll(_IDLE):
                key: AttemptKey = pipe.recv()
                job = prepared.job(folder / "kept", cells[key.cell], key.round, key.attempt, plan.flags.keep)
                pipe.send(_run(job, executor, pipe))


def _run(job: Job, executor: LocalExecutor, pipe: Connection) -> WorkerReply:
    executor.submit(job)
    finished = executor.finished(0.2)
    while not finished:
        if pipe.poll():  # it can only have closed: the gate has stopped, or the Dask worker has died
            raise EOFError
        finished = executor.finished(0.2)
    [(_, result)] = finished
    if isinstance(result, WorkerLost):
        return None
    if isinstance(result, BaseException):
        return GateError(str(result))
    return _take_away(job.folder)


def _take_away(folder: Path) -> bytes:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as tar:
        for path in folder.iterdir():
            tar.add(path, path.name)
    remove(folder)
    return packed.getvalue()
