"""Joining the shards of a run into one run with one verdict."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from field_test.analysis.assessment import Assessment
from field_test.errors import GateError
from field_test.gate.summary import conclude
from field_test.records.run import PlannedCell, Run
from field_test.store import runs
from field_test.store.redaction import Redactor
from field_test.store.runs import StoredRun

_KNOWN_ONCE_PREPARED = ("build", "fixture", "agent_version")


def _plan(run: Run) -> dict[str, PlannedCell]:
    """All the cells, as every shard planned them."""
    cells = sorted((*run.cells, *run.other_cells), key=lambda cell: cell.id)
    inputs = [{key: value for key, value in cell.inputs.items() if key not in _KNOWN_ONCE_PREPARED} for cell in cells]
    return {cell.id: cell.model_copy(update={"inputs": own}) for cell, own in zip(cells, inputs, strict=True)}


def _refuse_misfits(shards: Sequence[StoredRun]) -> None:
    first, numbers = shards[0].run, set()
    seen: dict[tuple[str, str], tuple[str, str]] = {}
    for run in (shard.run for shard in shards):
        if run.shard is None or first.shard is None:
            raise GateError(f"run {run.id} is not a shard: it was made without --shard")
        if run.shard[1] != first.shard[1] or run.shard in numbers:
            raise GateError(f"run {run.id} is shard {run.shard[0]}/{run.shard[1]}, which does not go with the others")
        if _plan(run) != _plan(first):
            raise GateError(f"runs {first.id} and {run.id} were made with different configs or flags")
        numbers.add(run.shard)
        for cell in run.cells:
            for kind, name in (("build", cell.source), ("fixture", cell.fixture)):
                other, fingerprint = seen.setdefault((kind, name), (run.id, cell.inputs[kind]))
                if fingerprint != cell.inputs[kind] and not run.findings:
                    raise GateError(f"runs {other} and {run.id} tested different {kind}s from '{name}'")


def merge(folders: Sequence[Path], results: Path) -> Assessment:
    shards = [runs.load(folder) for folder in folders]
    _refuse_misfits(shards)
    first = shards[0].run
    assert first.shard
    missing = sorted(set(range(1, first.shard[1] + 1)) - {shard.run.shard[0] for shard in shards if shard.run.shard})
    folder = runs.create_run_folder(results)
    for shard in reversed(shards):  # of a build or a fixture that several have, the first one's copy stays
        for name in ("build", *(cell.id for cell in shard.run.cells)):
            if (shard.folder / name).is_dir():
                for part in (shard.folder / name).iterdir():
                    (folder / name).mkdir(exist_ok=True)
                    if part.is_dir():
                        shutil.rmtree(folder / name / part.name, ignore_errors=True)
                        shutil.copytree(part, folder / name / part.name, symlinks=True)
                    else:
                        shutil.copyfile(part, folder / name / part.name)
    records = [shard.run for shard in reversed(shards)]
    ran = {cell.id: cell for run in records for cell in run.cells}
    merged = first.model_copy(
        update={
            "id": folder.name,
            "created": runs.now(),
            "config_path": runs.relative(shards[0].folder / first.config_path, folder),
            "flags": {key: value for key, value in first.flags.items() if key != "shard"},
            "cells": tuple(ran.get(cell.id, cell) for cell in _plan(first).values()),
            "other_cells": (),
            "shard": None,
            "merges": tuple(shard.run.id for shard in shards),
            "partial": f"shard {', '.join(map(str, missing))} of {first.shard[1]} is missing" if missing else None,
            "builds": tuple({build.source: build for run in records for build in run.builds}.values()),
            "fixtures": {name: fixture for run in records for name, fixture in run.fixtures.items()},
            "findings": tuple({finding.source: finding for run in records for finding in run.findings}.values()),
            "versions": {name: version for run in records for name, version in run.versions.items()},
            "warnings": tuple(dict.fromkeys(warning for run in records for warning in run.warnings)),
        }
    )
    runs.save(folder / "run.json", merged, Redactor({}), durable=True)
    return conclude(folder, Redactor({}))
