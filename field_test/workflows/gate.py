"""The way into the gate: from a config and flags to a plan, and from a plan to a run."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from field_test.config.files import load
from field_test.config.flags import parse_flags
from field_test.plan.plan import Plan, make_plan
from field_test.records.events import Progress
from field_test.records.summary import Summary
from field_test.runner.session import Obtain, Session, SessionSpec, from_source
from field_test.store import runs
from field_test.verdict.assessment import Assessment
from field_test.workflows import consent


def run_gate(config_path: Path, options: Mapping[str, Any]) -> Summary:
    """Run the gate for the Python API, printing nothing."""
    given = dict(options)
    reference = given.pop("resume", None)
    if reference:
        from field_test.workflows.resume import resume

        return resume(str(reference), config_path, given, Progress()).summary
    against = given.pop("against", None)
    return execute(plan_from(config_path, given), Progress(), against=against and str(against)).summary


def plan_from(config_path: Path, options: Mapping[str, Any]) -> Plan:
    """Read the config and plan a run. `options` are the flags of `field-test run`, and `results`."""
    file = load(config_path)
    given = dict(options)
    results = runs.results_folder(file.path, given.pop("results", None))
    return make_plan(file, parse_flags(given, file.folder), results)


def execute(
    plan: Plan, progress: Progress, obtain: Obtain = from_source, repeats: str | None = None, against: str | None = None
) -> Assessment:
    """Make a new run of a plan. `repeats` and `against` name earlier runs."""
    with Session.open(SessionSpec.for_plan(plan), progress) as session:
        session.start_asking()
        # The package clients take a fifth of a second to answer. The rest of the program is loaded in that time.
        from field_test.workflows.conclude import load_ahead
        from field_test.workflows.new_run import execute_in

        load_ahead()
        if any(cell.is_stub_following_docs for cell in plan.cells):
            consent.ask(session, "stub:compliant runs the docs' steps")
        return execute_in(session, plan, obtain, repeats, against)
