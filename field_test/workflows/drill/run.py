"""A run of drills: the gate's preflight, the vetting, the gate's attempts, the tally."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from field_test.analysis import rates
from field_test.gate import rule
from field_test.gate.attempt import Job
from field_test.gate.preflight import Ready, preflight, secrets_of
from field_test.gate.record import write_run
from field_test.gate.run import launch_missing
from field_test.gate.workers import Workers
from field_test.records.drill import Accepted, DrillArm, DrillReport, Rejected
from field_test.records.summary import Verdict
from field_test.report.progress import Progress
from field_test.sandbox.workspace import scratch_folder
from field_test.store import runs
from field_test.store.redaction import Redactor
from field_test.text import plural
from field_test.workflows.drill import tally
from field_test.workflows.drill.plan import DrillPlan, cells_of, project_name
from field_test.workflows.drill.vet import Vetted, install, vet


@dataclass(frozen=True)
class Drilled:
    report: DrillReport
    folder: Path | None = None


def run_drills(plan: DrillPlan, progress: Progress, *, launches: bool) -> Drilled:
    gate = plan.gate
    progress.guard(Redactor(secrets_of(gate)))
    runs.prepare_results(gate.results)
    with scratch_folder() as scratch, Workers[Job](gate.setting("jobs")) as workers:
        ready = preflight(gate, workers, scratch, progress)
        if ready.findings:
            cause = f"{ready.findings[0].reason}: {ready.findings[0].detail}"
            return Drilled(DrillReport(verdict=Verdict.FAIL, exit_code=rule.EXIT_CODES[Verdict.FAIL], cause=cause))
        progress.step(f"installing {gate.file.config.package.name}")
        installed = workers.call(install, ready, gate.cells[0])
        tried = []
        for planned in plan.drills:
            progress.step(f"trying the drill '{planned.drill.name}'")
            tried.append(workers.call(vet, ready, planned, installed))
        vetted = [one for one in tried if isinstance(one, Vetted)]
        report = _before_agents(vetted, [one for one in tried if isinstance(one, Rejected)], ready)
        if not vetted or not launches:
            return Drilled(report)
        for rejected in report.rejected:  # now, while stopping still saves tokens
            progress.step(f"rejected the drill '{rejected.name}': {rejected.reason}")
        return _launch(plan, vetted, report, ready, workers, progress)


def _before_agents(vetted: Sequence[Vetted], rejected: Sequence[Rejected], ready: Ready) -> DrillReport:
    accepted, warnings = [], list(ready.warnings)
    for one in vetted:
        drill = one.planned.drill
        accepted.append(
            Accepted(
                name=drill.name,
                category=drill.category,
                control=drill.control,
                command=str(one.planned.target),
                messages={arm.value: one.messages[arm] for arm in DrillArm},
            )
        )
        if not drill.control and not one.signs.checks_tell:
            warnings.append(f"drill '{drill.name}' has no check that needs the fix, so its strict rate proves little")
    return DrillReport(
        verdict=Verdict.INCONCLUSIVE if rejected else None,
        exit_code=rule.EXIT_CODES[Verdict.INCONCLUSIVE] if rejected else 0,
        cause=f"{plural(len(accepted), 'drill')} accepted, {len(rejected)} rejected; no agent was launched",
        accepted=tuple(accepted),
        rejected=tuple(rejected),
        warnings=tuple(warnings),
    )


def _launch(
    plan: DrillPlan,
    vetted: Sequence[Vetted],
    report: DrillReport,
    ready: Ready,
    workers: Workers[Job],
    progress: Progress,
) -> Drilled:
    gate = replace(plan.gate, cells=tuple(cell for one in vetted for cell in cells_of(one.planned, one.messages, plan)))
    ready = replace(ready, fixtures={project_name(one.planned): one.project for one in vetted})
    # In a folder of their own, so that `latest` stays the user's last run of the gate.
    folder = runs.create_run_folder(gate.results / "drill")
    with runs.run_lock(folder):
        workers.call(write_run, folder, gate, ready)
        try:
            launch_missing(folder, gate, ready, workers, progress)
        finally:  # what an interrupted run has paid for is tallied too
            report = _tallied(report, runs.load(folder), vetted, plan)
            runs.save(folder / runs.DRILL_REPORT, report, ready.site.redactor)
    return Drilled(report, folder)


def _tallied(report: DrillReport, stored: runs.StoredRun, vetted: Sequence[Vetted], plan: DrillPlan) -> DrillReport:
    trials = tuple(tally.trials(stored, {one.planned.drill.name: one.signs for one in vetted}))
    verdict, cause = tally.verdict(stored.run.cells, trials, report.rejected)
    measured = {
        "run": stored.run.id,
        "verdict": verdict,
        "exit_code": rule.EXIT_CODES[verdict],
        "cause": cause,
        "groups": tuple(tally.groups(trials, plan.arms)),
        "comparisons": tuple(tally.comparisons(trials, plan.arms, report.accepted)),
        "trials": trials,
        "void": tuple(tally.voids(stored.cards)),
        "cost_usd": rates.total_cost(stored.cards),
    }
    return report.model_copy(update=measured)
