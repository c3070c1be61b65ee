"""Where attempts run: on this machine's workers, or on a cluster."""

import pickle
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any, Protocol

from field_test.attempt.job import Job
from field_test.attempt.run import remove_workspace, run_attempt
from field_test.records.scorecard import Scorecard
from field_test.runner.workers import Worker, Workers

# A job with its scorecard, or with what kept it from getting one.
FinishedJob = tuple[Job, Scorecard | BaseException]


class Executor(Protocol):
    """Runs several attempts at once. When one is finished, it is stored in its job's folder."""

    @property
    def has_room(self) -> bool: ...

    def submit(self, job: Job) -> None: ...

    def finished(self, timeout: float) -> list[FinishedJob]: ...

    def close(self) -> None:
        """End the attempts that are still under way."""


class _Shared:
    """A frozen part of many jobs. The gate pickles it once, and a worker unpickles it once, to the value itself."""

    def __init__(self, value: object) -> None:
        self._value = value  # kept, so that nothing else gets its id
        self._data = pickle.dumps(value)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (self._data,)


@lru_cache(maxsize=8)
def _unpickled(data: bytes) -> object:
    return pickle.loads(data)


class LocalExecutor:
    """Runs each attempt in one of the session's workers."""

    def __init__(self, workers: Workers) -> None:
        self._workers = workers
        self._jobs: dict[Worker, Job] = {}
        self._shared: dict[int, _Shared] = {}  # by the id of the value

    @property
    def has_room(self) -> bool:
        return self._workers.has_room

    def submit(self, job: Job) -> None:
        sent = replace(
            job,
            context=self._share(job.context),
            cell=self._share(job.cell),
            fixture=self._share(job.fixture),
            artifact=self._share(job.artifact),
        )
        worker = self._workers.submit(partial(run_attempt, sent), tidy_up=partial(remove_workspace, sent))
        self._jobs[worker] = job

    def finished(self, timeout: float) -> list[FinishedJob]:
        return [(self._jobs.pop(worker), result) for worker, result in self._workers.finished(timeout).items()]

    def close(self) -> None:
        self._workers.stop()

    def _share(self, value: object) -> Any:
        if id(value) not in self._shared:
            self._shared[id(value)] = _Shared(value)
        return self._shared[id(value)]
