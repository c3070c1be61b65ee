"""A run, from its plan to its summary."""

import time
from collections.abc import Mapping
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from field_test.analysis.assessment import Assessment
from field_test.config.files import load
from field_test.config.flags import parse_flags
from field_test.errors import GateError, Interrupted
from field_test.gate import rule
from field_test.gate.against import narrowed
from field_test.gate.attempt import Job, run_attempt
from field_test.gate.plan import Plan, make_plan
from field_test.gate.preflight import BuildGetter, Ready, is_settled, preflight, secrets_of
from field_test.gate.record import make_job, write_run
from field_test.gate.schedule import Bounds, Schedule
from field_test.gate.summary import conclude
from field_test.gate.workers import WorkerLost, Workers
from field_test.packages.build import obtain
from field_test.records.scorecard import Reason, Scorecard
from field_test.records.summary import Summary
from field_test.report.progress import Progress
from field_test.sandbox.descendants import end_leftovers
from field_test.sandbox.workspace import remove, scratch_folder
from field_test.store import atomic, runs
from field_test.store.redaction import Redactor

if TYPE_CHECKING:
    from field_test.gate.cluster import Cluster

SCRATCH_NOTE = ".scratch"  # names the temporary folder of a run under way, for clearing up after a killed gate


def plan_from(config_path: Path, options: Mapping[str, Any]) -> Plan:
    file = load(config_path)
    given = dict(options)
    results = given.pop("results", None)
    return make_plan(file, parse_flags(given, file.folder), runs.results_folder(file.path, results))


def run_quietly(config_path: str | PathLike[str], options: Mapping[str, Any]) -> Summary:
    given = dict(options)
    if reference := given.pop("resume", None):
        from field_test.gate.resume import resume

        return resume(str(reference), Path(config_path), given, Progress()).summary
    against = given.pop("against", None)
    return execute(plan_from(Path(config_path), given), Progress(), against=against and str(against)).summary


def execute(
    plan: Plan,
    progress: Progress,
    get_build: BuildGetter = obtain,
    repeats: str | None = None,
    against: str | None = None,
) -> Assessment:
    earlier = runs.find(against, plan.results) if against else None
    if earlier and plan.flags.shard:
        raise GateError("--against and --shard do not go together")
    progress.guard(Redactor(secrets_of(plan)))
    runs.prepare_results(plan.results)
    with scratch_folder() as scratch, Workers[Job](plan.setting("jobs")) as workers:
        ready = preflight(plan, workers, scratch, progress, get_build)
        if earlier and not ready.findings:
            plan = narrowed(plan, ready, runs.read_run(earlier))
        folder = runs.create_run_folder(plan.results)
        with runs.run_lock(folder):
            workers.call(write_run, folder, plan, ready, repeats, earlier)
            return run_attempts(folder, plan, ready, workers, progress)


def run_attempts(folder: Path, plan: Plan, ready: Ready, workers: Workers[Job], progress: Progress) -> Assessment:
    """However the attempts end, the summary is written."""
    try:
        launch_missing(folder, plan, ready, workers, progress)
    except BaseException:
        with suppress(OSError, GateError):  # on a full disk, the first error is the one to show
            conclude(folder, ready.site.redactor)
        raise
    return conclude(folder, ready.site.redactor)


def launch_missing(folder: Path, plan: Plan, ready: Ready, workers: Workers[Job], progress: Progress) -> None:
    """Launches whatever the run in `folder` still lacks."""
    stored = runs.load(folder)
    faulty = {finding.source for finding in ready.findings}
    cells = [] if is_settled(plan, ready.findings) else [cell for cell in stored.run.cells if cell.source not in faulty]
    bounds = Bounds(
        backoff=plan.file.config.backoff,
        agent_jobs={agent.family: agent.table.jobs for agent in plan.agents if agent.table.jobs},
        max_attempts=plan.setting("max_attempts"),
        max_cost=plan.setting("max_cost"),
        fail_fast=plan.flags.fail_fast,
    )
    schedule = Schedule(cells, stored.cards if cells else (), bounds)
    atomic.write(folder / SCRATCH_NOTE, str(ready.site.scratch))
    progress.begin(stored)
    try:
        if plan.flags.scheduler and not schedule.is_done:
            from field_test.gate.cluster import Cluster

            with Cluster(folder, plan) as cluster:
                _Launcher(folder, plan, ready, cluster, progress).drive(schedule)
        else:
            _Launcher(folder, plan, ready, workers, progress).drive(schedule)
    except BaseException:
        workers.stop()
        with suppress(OSError, GateError):
            close_unfinished(folder, ready.site.redactor)
            progress.stopped(runs.load(folder))
        raise
    finally:
        (folder / SCRATCH_NOTE).unlink(missing_ok=True)
        progress.end()
    for message in (*schedule.stops, *filter(None, [schedule.limit_reached])):
        progress.step(f"stopped launching: {message}")


def close_unfinished(folder: Path, redactor: Redactor) -> None:
    """Gives a scorecard to each attempt that was cut off before it could write its own."""
    for cell, round, attempt, path in runs.attempt_folders(folder, runs.read_run(folder)):
        if not (path / "scorecard.json").exists():
            with runs.folder_lock(path):
                if not (path / "scorecard.json").exists():
                    card = rule.faulted(
                        cell, round, attempt, Reason.INTERRUPTED, "the gate was killed during this attempt"
                    )
                    runs.save(path / "scorecard.json", card, redactor)


class _Launcher:
    def __init__(
        self, folder: Path, plan: Plan, ready: Ready, workers: "Workers[Job] | Cluster", progress: Progress
    ) -> None:
        self.folder, self.plan, self.ready, self.workers, self.progress = folder, plan, ready, workers, progress
        self.cells = {cell.planned.id: cell for cell in plan.cells}

    def drive(self, schedule: Schedule) -> None:
        cards: list[Scorecard] = []
        while cards or not schedule.is_done:
            slots = []
            while self.workers.has_room and (slot := schedule.take(time.monotonic())):
                job = make_job(self.folder, self.plan, self.ready, self.cells[slot.cell.id], slot.round, slot.attempt)
                self.workers.submit(job, run_attempt, job)
                slots.append(slot)
            # Printing waits until the workers are busy again.
            for card in cards:
                self.progress.finished(self.cells[card.cell].planned, card)
            for slot in slots:
                self.progress.launched(slot.cell, slot.round, slot.attempt)
            self.progress.tick()
            done = [] if schedule.is_done else self.workers.finished(timeout=0.1)
            cards = [self._card(job, result) for job, result in done if job]
            for card in cards:
                schedule.finish(card, time.monotonic())

    def _card(self, job: Job, result: Scorecard | BaseException) -> Scorecard:
        if isinstance(result, WorkerLost):
            end_leftovers(job.workspace.root)
            remove(job.workspace.root)
            if (job.folder / "scorecard.json").exists():
                return runs.read(job.folder / "scorecard.json", Scorecard)
            result = rule.faulted(job.cell.planned.id, job.round, job.attempt, Reason.WORKER_LOST, str(result))
            runs.save(job.folder / "scorecard.json", result, job.site.redactor)
        if isinstance(result, BaseException):
            raise result
        if result.reason is Reason.INTERRUPTED:  # the signal went to the worker alone
            raise Interrupted
        return result
