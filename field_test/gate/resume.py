"""Going on with a stored run."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from field_test.analysis.assessment import Assessment
from field_test.config.explain import validate
from field_test.config.files import DEFAULT_NAME, load
from field_test.config.flags import Flags
from field_test.errors import GateError
from field_test.gate.attempt import Job
from field_test.gate.plan import make_plan
from field_test.gate.preflight import preflight, secrets_of
from field_test.gate.record import StoredBuilds, with_inputs
from field_test.gate.run import SCRATCH_NOTE, close_unfinished, run_attempts
from field_test.gate.workers import Workers
from field_test.records.run import PlannedCell, Run
from field_test.report.progress import Progress
from field_test.sandbox.descendants import end_leftovers
from field_test.sandbox.workspace import is_abandoned, remove, scratch_folder
from field_test.store import runs
from field_test.store.redaction import Redactor, restore

# These bound the work, and change nothing that is measured.
_MAY_CHANGE = ("jobs", "max_cost", "max_attempts", "fail_fast", "keep", "sandbox", "scheduler")
_CELL_SETTINGS = ("rounds", "needed", "retries", "extend_to", "every_attempt", "expect_install", "gate", "source")


def config_of(folder: Path, run: Run, given: Path | None) -> Path:
    """The config that was named, or else the one that the run was made with, or else this folder's."""
    if given:
        return given / DEFAULT_NAME if given.is_dir() else given
    original = Path(os.path.normpath(folder / run.config_path))
    return original if original.is_file() else Path(original.name)


def resume(reference: str, config_path: Path | None, options: Mapping[str, Any], progress: Progress) -> Assessment:
    given = {key: value for key, value in options.items() if value not in (None, False, [], ())}
    folder = runs.find(reference, runs.results_folder(config_path, given.pop("results", None)))
    with runs.run_lock(folder):
        run = runs.read_run(folder)
        _clear_leftovers(folder)
        if run.rescores:
            raise GateError(f"run {run.id} is a rescoring, which launches no agent. Resume {run.rescores}")
        if run.merges:
            raise GateError(f"run {run.id} is a merge. Resume its shards, and merge them again")
        stored = validate(Flags, restore(run.flags), origin=None)
        flags = validate(Flags, {**restore(run.flags), **given}, origin=None)
        for key in given:
            if key not in _MAY_CHANGE and getattr(flags, key) != getattr(stored, key):
                raise GateError(f"--resume restores the run's own flags, so --{key.replace('_', '-')} cannot change")
        plan = make_plan(load(config_of(folder, run, config_path)), flags, folder.parent, sources_exist=False)
        if run.against:  # it planned only some of the cells
            plan = replace(plan, cells=tuple(c for c in plan.cells if c.planned.id in {one.id for one in run.cells}))
        _refuse_changes(run, [cell.planned for cell in plan.cells])
        progress.guard(Redactor(secrets_of(plan)))
        with scratch_folder() as scratch, Workers[Job](plan.setting("jobs")) as workers:
            ready = preflight(plan, workers, scratch, progress, StoredBuilds(folder, run))
            _refuse_changes(run, [with_inputs(cell, ready) for cell in plan.cells])
            close_unfinished(folder, ready.site.redactor)
            return run_attempts(folder, plan, ready, workers, progress)


def _clear_leftovers(folder: Path) -> None:
    with suppress(OSError, ValueError):
        scratch = Path((folder / SCRATCH_NOTE).read_text())
        if re.fullmatch(r"[0-9a-f]{8}", scratch.name) and is_abandoned(scratch):
            end_leftovers(scratch)
            remove(scratch)


def _refuse_changes(run: Run, cells: list[PlannedCell]) -> None:
    """Attempts under two prompts, or judged by two sets of checks, do not add up to one verdict."""
    before, now = {cell.id: cell for cell in run.cells}, {cell.id: cell for cell in cells}
    changed = [] if before.keys() == now.keys() else ["cells"]
    for id in before.keys() & now.keys():
        old, new = before[id], now[id]
        changed += [key for key, value in new.inputs.items() if key != "agent_version" and value != old.inputs.get(key)]
        changed += [key for key in _CELL_SETTINGS if getattr(old, key) != getattr(new, key)]
    if changed:
        raise GateError(
            f"cannot resume run {run.id}: its {' and '.join(sorted(set(changed)))} changed since it began. "
            "Start a new run"
        )
