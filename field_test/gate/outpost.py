"""A cluster worker's side of `--scheduler`.

A Dask worker is full of threads and cannot fork or adopt orphans safely. So each of its threads keeps a small gate of
its own, as a child process, which prepares once a run, with that machine's keys, registry settings and sandbox.
"""

import io
import os
import pickle
import socket
import subprocess
import sys
import tarfile
import threading
from contextlib import suppress
from dataclasses import dataclass, replace
from multiprocessing.connection import Connection
from pathlib import Path

from field_test import assets
from field_test.errors import GateError
from field_test.gate.attempt import Job, run_attempt
from field_test.gate.plan import Cell, Plan
from field_test.gate.preflight import preflight
from field_test.gate.record import StoredBuilds, make_job
from field_test.gate.workers import WorkerLost, Workers
from field_test.report.progress import Progress
from field_test.sandbox.workspace import remove, scratch_folder

_IDLE = 1800.0  # seconds, after which a gate that has gone without a word is given up on
_outposts: dict[tuple[str, int], tuple[subprocess.Popen[bytes], socket.socket, Connection]] = {}


@dataclass(frozen=True)
class Parcel:
    id: str
    plan: bytes
    files: bytes  # a tar, by the files' paths on the gate's machine


@dataclass(frozen=True)
class Order:
    cell: str
    round: int
    attempt: int


def run_there(parcel: Parcel, order: Order) -> bytes | None:
    """The attempt's folder as a tar, or None if it was lost."""
    from distributed import Event

    # Dask gives a dead worker's task to another, which would be a second run that nobody knows of.
    claim = Event(f"{parcel.id}-{order.cell}-{order.round}-{order.attempt}")  # type: ignore[no-untyped-call]
    if claim.is_set():  # type: ignore[no-untyped-call]
        return None
    claim.set()  # type: ignore[no-untyped-call]
    key = parcel.id, threading.get_ident()
    try:
        if key not in _outposts:
            ours, theirs = socket.socketpair()
            with theirs:
                command = [sys.executable, "-c", f"from {__name__} import serve; serve({theirs.fileno()})"]
                child = subprocess.Popen(
                    command, pass_fds=[theirs.fileno()], stdin=subprocess.DEVNULL, start_new_session=True
                )
            _outposts[key] = child, ours, Connection(os.dup(ours.fileno()))
            _outposts[key][2].send(parcel)
        pipe = _outposts[key][2]
        pipe.send(order)
        answer: bytes | GateError | None = pipe.recv()
    except (EOFError, OSError):
        _outposts.pop(key, None)
        return None
    if isinstance(answer, GateError):
        raise answer
    return answer


def close(parcel_id: str) -> None:
    for key in [key for key in _outposts if key[0] == parcel_id]:
        child, channel, _ = _outposts.pop(key)
        with channel, suppress(OSError):
            channel.shutdown(socket.SHUT_RDWR)
        with suppress(subprocess.TimeoutExpired):
            child.wait(15)


def _moved(plan: Plan, root: Path) -> Plan:
    def here(path: Path) -> Path:
        return root / path.relative_to("/")

    def moved(cell: Cell) -> Cell:
        folder, table = here(cell.fixture.folder), cell.agent.table
        if table.command:
            table = table.model_copy(
                update={"command": table.command.replace(str(plan.file.folder), str(here(plan.file.folder)))}
            )
        fixture = replace(
            cell.fixture, folder=folder if folder.is_dir() else assets.folder("fixtures") / cell.fixture.name
        )
        return replace(cell, fixture=fixture, agent=replace(cell.agent, table=table))

    here(plan.file.folder).mkdir(parents=True, exist_ok=True)
    file = replace(plan.file, path=here(plan.file.path))
    return replace(plan, file=file, results=here(plan.results), cells=tuple(map(moved, plan.cells)))


def serve(descriptor: int) -> None:
    with Connection(descriptor) as pipe, suppress(EOFError, OSError):
        parcel: Parcel = pipe.recv()
        try:
            _serve(pipe, parcel)
        except GateError as error:
            while pipe.poll(_IDLE) and pipe.recv():
                pipe.send(GateError(str(error)))


def _serve(pipe: Connection, parcel: Parcel) -> None:
    with scratch_folder() as scratch, Workers[Job](1) as workers:
        root = scratch / "sent"
        with tarfile.open(fileobj=io.BytesIO(parcel.files)) as tar:
            tar.extractall(root, filter="tar")
        plan, run, folder = pickle.loads(parcel.plan)
        plan = _moved(plan, root)
        plan = replace(plan, flags=plan.flags.model_copy(update={"scheduler": None}))
        ready = preflight(plan, workers, scratch, Progress(), StoredBuilds(root / folder.relative_to("/"), run))
        cells = {cell.planned.id: cell for cell in plan.cells}
        while pipe.poll(_IDLE):
            order: Order = pipe.recv()
            job = make_job(scratch / "kept", plan, ready, cells[order.cell], order.round, order.attempt)
            workers.submit(job, run_attempt, job)
            while not (done := workers.finished(0.2)):
                if pipe.poll():  # it can only have closed: the gate has stopped, or the Dask worker has died
                    return
            [(_, result)] = done
            if isinstance(result, BaseException):
                pipe.send(None if isinstance(result, WorkerLost) else GateError(str(result)))
                continue
            with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w") as tar:
                for path in job.folder.iterdir():
                    tar.add(path, path.name)
            remove(job.folder)
            pipe.send(packed.getvalue())
