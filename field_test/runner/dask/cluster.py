"""The gate's side of `--scheduler`: an `Executor` that sends attempts to a Dask cluster."""

import io
import tarfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from field_test.attempt.job import Job
from field_test.errors import GateError
from field_test.plan.plan import Plan
from field_test.records.scorecard import Scorecard
from field_test.runner.dask import bundle, worker
from field_test.runner.executor import FinishedJob
from field_test.runner.workers import WorkerLost
from field_test.sandbox.workspace import remove
from field_test.store import atomic, runs

_WITHOUT_WORKERS = 20.0  # seconds, which lets a restarted worker come back


class Cluster:
    """An `Executor` that runs the attempts on a Dask cluster."""

    def __init__(self, address: str, folder: Path, plan: Plan) -> None:
        self._client = _connect(address)
        packed = bundle.pack(folder, plan)
        self._bundle_id = packed.id
        self._bundle = self._client.submit(bundle.RunBundle, packed.id, packed.plan, packed.files, pure=False)
        self._jobs: dict[Any, Job] = {}  # by their futures
        self._most_jobs = None  # unless the user says, as many as the cluster has threads
        if plan.flags.jobs or "jobs" in plan.file.config.model_fields_set:
            self._most_jobs = plan.jobs
        self._threads = 0
        self._last_seen_workers = time.monotonic()

    @property
    def has_room(self) -> bool:
        """Whether another job may be sent. The first always may, so that a cluster with no workers is found out."""
        return len(self._jobs) < (self._most_jobs or max(1, self._threads))

    def submit(self, job: Job) -> None:
        remove(job.workspace.root)  # the worker makes its own
        key = job.key
        future = self._client.submit(worker.run_on_worker, self._bundle, key, pure=False, retries=0)
        self._jobs[future] = job

    def finished(self, timeout: float) -> list[FinishedJob]:
        time.sleep(timeout)
        self._count_workers()
        done: list[FinishedJob] = []
        for future in [future for future in self._jobs if future.done()]:
            job = self._jobs.pop(future)
            done.append((job, _bring_back(job, future)))
        return done

    def close(self) -> None:
        with suppress(Exception):  # whatever has become of the cluster, the run must still be stored
            self._client.cancel(list(self._jobs))
            self._client.run(worker.close, self._bundle_id)
        self._client.close()

    def _count_workers(self) -> None:
        self._threads = sum(self._client.nthreads().values())
        if self._threads:
            self._last_seen_workers = time.monotonic()
        elif time.monotonic() - self._last_seen_workers > _WITHOUT_WORKERS:
            raise GateError("the Dask cluster has no workers")


def _connect(address: str) -> Any:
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


def _bring_back(job: Job, future: Any) -> Scorecard | BaseException:
    """Unpack a finished attempt into its folder. The scorecard comes last here too."""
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
        tar.extractall(job.folder, [entry for entry in tar if entry.name != "scorecard.json"], filter="data")
        scorecard = tar.extractfile("scorecard.json")
        assert scorecard
        atomic.write(job.folder / "scorecard.json", scorecard.read(), durable=True)
    return runs.read(job.folder / "scorecard.json", Scorecard)
