"""Where attempts run: on this machine's workers, or on a cluster."""

from functools import partial
from typing import Protocol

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


class LocalExecutor:
    """Runs each attempt in one of the session's workers."""

    def __init__(self, workers: Workers) -> None:
        self._workers = workers
        self._jobs: dict[Worker, Job] = {}

    @property
    def has_room(self) -> bool:
        return self._workers.has_room

    def submit(self, job: Job) -> None:
        worker = self._workers.submit(partial(run_attempt, job), tidy_up=partial(remove_workspace, job))
        self._jobs[worker] = job

    def finished(self, timeout: float) -> list[FinishedJob]:
        return [(self._jobs.pop(worker), result) for worker, result in self._workers.finished(timeout).items()]

    def close(self) -> None:
        self._workers.stop()
