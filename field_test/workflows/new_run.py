"""A run in an open session: preflight, the attempts, and the reports."""

from contextlib import ExitStack, suppress
from pathlib import Path

from field_test.errors import GateError
from field_test.plan.plan import Plan
from field_test.runner import leftovers
from field_test.runner.against import narrowed
from field_test.runner.launch import launch_missing
from field_test.runner.preflight import Prepared, preflight
from field_test.runner.run_folder import write_run
from field_test.runner.session import Obtain, Session, from_source
from field_test.store import runs
from field_test.verdict.assessment import Assessment
from field_test.workflows.calibrate import calibrate
from field_test.workflows.conclude import conclude


def execute_in(
    session: Session, plan: Plan, obtain: Obtain = from_source, repeats: str | None = None, against: str | None = None
) -> Assessment:
    """Make a new run in a session that is open already."""
    earlier = runs.find(against, plan.results) if against else None
    if earlier and plan.flags.shard:
        raise GateError("--against and --shard do not go together")
    with ExitStack() as locks:
        with runs.planning(plan.results):
            prepared = preflight(session, plan.cells, obtain)
            if earlier and not prepared.findings:
                plan = narrowed(plan, prepared, runs.read_run(earlier))
            folder = runs.create_run_folder(plan.results)
            locks.enter_context(runs.run_lock(folder))
            session.call(write_run, folder, plan, prepared, repeats, earlier)
        return launch_and_conclude(session, folder, plan, prepared)


def launch_and_conclude(session: Session, folder: Path, plan: Plan, prepared: Prepared) -> Assessment:
    """Launch the attempts, calibrate, and write the summary, even after an error or an interruption."""
    redactor = prepared.context.redactor
    try:
        launch_missing(session, folder, plan, prepared)
        calibrate(session, folder, plan, execute_in)
    except BaseException:
        with suppress(OSError, GateError):  # on a full disk, the first error is the one to show
            leftovers.set_aside_ungraded(folder)
            conclude(folder, redactor)
        raise
    return conclude(folder, redactor)
