"""`--scheduler`: attempts on a Dask cluster, whose workers share no disk and no keys with this machine."""

import io
import os
import pickle
import re
import tarfile
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from field_test import assets
from field_test.errors import GateError
from field_test.gate import outpost
from field_test.gate.attempt import Job
from field_test.gate.plan import Plan
from field_test.gate.workers import WorkerLost
from field_test.records.scorecard import Scorecard
from field_test.sandbox.workspace import remove
from field_test.store import atomic, runs

_WITHOUT_WORKERS = 20.0  # seconds, which lets a restarted worker come back


def connect(address: str) -> Any:
    if not hasattr(tarfile, "data_filter"):
        raise GateError("--scheduler needs Python 3.11.4 or newer, which can unpack an archive safely")
    try:
        from distributed import Client
    except ImportError:
        raise GateError("--scheduler needs the extra 'cluster'. Install it with: pip install '.[cluster]'") from None
    try:
        return Client(address, timeout=15, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise GateError(f"cannot reach the Dask scheduler at {address}: {error}") from None


def _parcel(folder: Path, plan: Plan) -> outpost.Parcel:
    """The plan, the builds, the fixtures, and each file that a command names by {{config_dir}}."""
    file, run = plan.file, runs.read_run(folder)
    named = re.findall(
        r"""\{\{config_dir\}\}/([^\s"'\\;&|)]+)""", file.config.model_dump_json() + (plan.flags.agent_cmd or "")
    )
    graders = [path for cell in plan.cells for check in cell.task.checks for path in check.graders(file)]
    fixtures = [fixture.folder for fixture in plan.fixtures if fixture.folder.parent != assets.folder("fixtures")]
    archives = [folder / path for build in run.builds for path in (build.archive, *build.siblings)]

    def wanted(entry: tarfile.TarInfo) -> tarfile.TarInfo | None:
        path = Path("/", entry.name)
        return None if path.name in (".git", ".venv") or path == plan.results else entry

    with tarfile.open(fileobj=(files := io.BytesIO()), mode="w") as tar:
        for path in dict.fromkeys([*archives, *fixtures, *graders, *(file.folder / name for name in named)]):
            if path.exists():
                tar.add(path.resolve(), os.path.normpath(path).lstrip("/"), filter=wanted)
    return outpost.Parcel(uuid.uuid4().hex, pickle.dumps((plan, run, folder)), files.getvalue())


class Cluster:
    """Stands where the gate's own workers do, under the same schedule."""

    def __init__(self, folder: Path, plan: Plan) -> None:
        assert plan.flags.scheduler
        self._client = connect(plan.flags.scheduler)
        self._parcel = _parcel(folder, plan)
        self._futures: dict[int, tuple[Job, Any]] = {}
        self._jobs = plan.flags.jobs or (plan.file.config.jobs if "jobs" in plan.file.config.model_fields_set else None)
        self._threads, self._seen_workers = 0, time.monotonic()
        self._shipped = self._client.submit(outpost.Parcel, *vars(self._parcel).values(), pure=False)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()
        self._client.close()

    @property
    def has_room(self) -> bool:
        """One at least, so that a cluster with no workers is found out."""
        return len(self._futures) < (self._jobs or max(1, self._threads))

    def submit(self, job: Job, function: Callable[[Job], Scorecard], *arguments: object) -> None:
        remove(job.workspace.root)  # the worker makes its own
        order = outpost.Order(job.cell.planned.id, job.round, job.attempt)
        future = self._client.submit(outpost.run_there, self._shipped, order, pure=False, retries=0)
        self._futures[id(job)] = job, future

    def finished(self, timeout: float) -> list[tuple[Job, Any]]:
        time.sleep(timeout)
        self._threads = sum(self._client.nthreads().values())
        if self._threads:
            self._seen_workers = time.monotonic()
        elif time.monotonic() - self._seen_workers > _WITHOUT_WORKERS:
            raise GateError("the Dask cluster has no workers")
        done = [key for key, (_, future) in self._futures.items() if future.done()]
        return [(job, self._bring_back(job, future)) for job, future in map(self._futures.pop, done)]

    def _bring_back(self, job: Job, future: Any) -> Scorecard | BaseException:
        from distributed import KilledWorker

        try:
            packed = future.result()
        except KilledWorker:
            packed = None
        except GateError as error:
            return GateError(f"on a worker of the cluster: {error}")
        if packed is None:
            return WorkerLost("the cluster lost the worker that ran this attempt")
        with tarfile.open(fileobj=io.BytesIO(packed)) as tar:
            # The scorecard comes last here too: a folder that has one is whole.
            tar.extractall(job.folder, [one for one in tar if one.name != "scorecard.json"], filter="data")
            scorecard = tar.extractfile("scorecard.json")
            assert scorecard
            atomic.write(job.folder / "scorecard.json", scorecard.read(), durable=True)
        return runs.read(job.folder / "scorecard.json", Scorecard)

    def stop(self) -> None:
        with suppress(Exception):  # whatever has become of the cluster, the run must still be stored
            self._client.cancel([future for _, future in self._futures.values()])
            self._client.run(outpost.close, self._parcel.id)
        self._futures.clear()
