"""`run --resume`: what a stored run still lacks, unless anything that it measures has changed."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from field_test.attempt.environment import RunContext
from field_test.config.files import DEFAULT_NAME, ConfigFile, load
from field_test.config.flags import Flags, parse_flags
from field_test.config.sandbox import ANY_HOST
from field_test.errors import GateError
from field_test.plan.inputs import SERVED, served_hash
from field_test.plan.plan import Plan, make_plan
from field_test.records.events import Progress
from field_test.records.pass_rate import PassRate
from field_test.records.run import PlannedCell, Run
from field_test.records.stored import StoredRun
from field_test.runner import leftovers, secrets
from field_test.runner.preflight import preflight
from field_test.runner.recorded_isolation import as_recorded, isolated_as
from field_test.runner.run_folder import close_unfinished, update_run
from field_test.runner.session import Session, SessionSpec
from field_test.runner.stored_builds import StoredArtifacts
from field_test.store import runs
from field_test.store.redaction import Redactor, first_redacted, restore
from field_test.verdict import rule
from field_test.verdict.assessment import Assessment
from field_test.workflows.new_run import launch_and_conclude

# The flags that a resumed run may change: they bound the work, and change nothing that is measured.
_MAY_CHANGE = ("jobs", "max_cost", "max_attempts", "fail_fast", "keep", "sandbox", "scheduler")
_CELL_SETTINGS = (
    "rounds",
    "needed",
    "retries",
    "extend_to",
    "every_attempt",
    "expect_install",
    "gate",
    "docs",
    "source",
)


def resume(reference: str, config_path: Path | None, options: Mapping[str, Any], progress: Progress) -> Assessment:
    """Launch what a stored run still lacks, unless anything that it measures has changed."""
    given = dict(options)
    folder = runs.find(reference, runs.results_folder(config_path, given.pop("results", None)))
    why_not = runs.why_not_latest(reference, folder)
    if why_not:
        raise GateError(f"nothing to resume: {why_not}. Start a new run, or name that older one")
    with runs.run_lock(folder):
        stored = runs.load(folder)
        run = stored.run
        _refuse_lost_outcomes(stored)
        leftovers.clear_after_kill(folder)
        plan = _plan_again(folder, run, config_path, given)
        _refuse_changes(run, [cell.planned for cell in plan.cells])
        plan = replace(plan, file=as_recorded(plan.file, run))
        with Session.open(SessionSpec.for_plan(plan), progress) as session:
            prepared = preflight(session, plan.cells, StoredArtifacts(folder, run))
            _refuse_changes(run, [prepared.with_inputs(cell) for cell in plan.cells])
            close_unfinished(folder, prepared.context.redactor)
            _raise_max_rounds(folder, run, plan, prepared.context.redactor)
            _record_isolation(folder, plan, prepared.context)
            leftovers.grade_ungraded(session, folder, plan, prepared)
            return launch_and_conclude(session, folder, plan, prepared)


def config_of(folder: Path, run: Run, given: Path | None) -> Path:
    """Return the config that was named, or else the one that the run was made with, or else this folder's."""
    if given and given.is_dir():
        return given / DEFAULT_NAME
    if given:
        return given
    original = Path(os.path.normpath(folder / run.config_path))
    if original.is_file():
        return original
    return Path(original.name)


def with_secrets(run: Run, stored: Mapping[str, Any], file: ConfigFile | None) -> dict[str, Any]:
    """Put back the secrets that a run did not store, from today's config or else from the environment."""
    restored: dict[str, Any] = restore(dict(stored), secrets.of_config(file).found if file else {})
    lost = first_redacted(json.dumps(restored))
    if lost:
        raise GateError(f"run {run.id} has a secret in its config, flags or prompts, which is not stored. Set {lost}")
    return restored


def _plan_again(folder: Path, run: Run, config_path: Path | None, given: Mapping[str, Any]) -> Plan:
    """Plan a stored run from its own flags and today's config."""
    if run.rescores:
        raise GateError(f"run {run.id} is a rescoring, which launches no agent. Resume {run.rescores}")
    if run.merges:
        raise GateError(f"run {run.id} is a merge. Resume its shards, and merge them again")
    file = load(config_of(folder, run, config_path))
    stored_flags = with_secrets(run, run.flags, file)
    before = parse_flags({}, file.folder, stored_flags)
    flags = parse_flags(given, file.folder, stored_flags)
    for name in Flags.model_fields:
        if name not in _MAY_CHANGE and getattr(flags, name) != getattr(before, name):
            raise GateError(f"--resume restores the run's own flags, so --{name.replace('_', '-')} cannot change")
    plan = make_plan(file, flags, folder.parent, sources_exist=False)
    if run.against:  # it planned only some of the cells
        ids = {cell.id for cell in run.cells}
        plan = replace(plan, cells=tuple(cell for cell in plan.cells if cell.planned.id in ids))
    return plan


def _refuse_lost_outcomes(stored: StoredRun) -> None:
    """Raise if an attempt's outcome was lost. It may have failed, so only the user may have it run again."""
    for card in filter(rule.is_outcome_lost, stored.cards):
        raise GateError(
            f"cannot resume run {stored.run.id}, which is damaged: {card.detail}, and nothing says how that attempt "
            f"ended. Put the file back, or delete {stored.folder / card.folder} to run its round again"
        )


def _refuse_changes(run: Run, cells: Sequence[PlannedCell]) -> None:
    """Raise if a cell's inputs, such as its prompt or its checks, have changed since the run began."""
    before = {cell.id: cell for cell in run.cells}
    changed: set[str] = set()
    if before.keys() != {cell.id for cell in cells}:
        changed.add("cells")
    for cell in cells:
        if cell.id in before:
            changed |= _changes(before[cell.id], cell) - {SERVED}
    if any(cell.inputs.get(SERVED) not in _served_hashes(run) for cell in cells):
        changed.add("also_serve, python or allow_hosts")
    if changed:
        what = " and ".join(sorted(changed))
        raise GateError(f"cannot resume run {run.id}: its {what} changed since it began. Start a new run")


def _served_hashes(run: Run) -> list[str | None]:
    """Hash the stored config, since an older run has no such hash. An open network may be asked for by name since."""
    configs = [run.config]
    if not run.is_network_closed:
        configs.append({**run.config, "sandbox": {"allow_hosts": [ANY_HOST]}})
    return [served_hash(config).get(SERVED) for config in configs]


def _changes(old: PlannedCell, new: PlannedCell) -> set[str]:
    inputs = {name for name, value in new.inputs.items() if value != old.inputs.get(name)}
    settings = {name for name in _CELL_SETTINGS if getattr(old, name) != getattr(new, name)}
    if not _is_the_same_test(old.pass_rate, new.pass_rate):
        settings -= {"rounds", "needed", "retries"}  # which follow from it
        settings.add("pass_rate or max_rounds")
    return (inputs | settings) - {"agent_version"}


def _is_the_same_test(old: PassRate | None, new: PassRate | None) -> bool:
    """Whether `pass_rate` is unchanged. `max_rounds` may grow, as the test's risks hold however long it runs."""
    if old is None or new is None:
        return old is new
    return new.max_rounds >= old.max_rounds and new.replace(max_rounds=old.max_rounds) == old


def _record_isolation(folder: Path, plan: Plan, context: RunContext) -> None:
    """Store the isolation of the attempts to come, which --sandbox or --scheduler may have changed."""
    run = isolated_as(runs.read_run(folder), plan, context.isolation)
    changes = {name: getattr(run, name) for name in ("isolation", "network", "earlier_isolations")}
    update_run(folder, context.redactor, **changes)


def _raise_max_rounds(folder: Path, run: Run, plan: Plan, redactor: Redactor) -> None:
    """Store today's `max_rounds`, by which the resumed run is to be judged."""
    if not plan.cells:
        return
    terms = plan.cells[0].planned.pass_rate
    if terms is None or terms == run.cells[0].pass_rate:
        return
    update_run(
        folder,
        redactor,
        config={**run.config, "max_rounds": terms.max_rounds},
        cells=tuple(cell.replace(pass_rate=terms) for cell in run.cells),
        other_cells=tuple(cell.replace(pass_rate=terms) for cell in run.other_cells),
    )
