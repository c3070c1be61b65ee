"""Joining the shards of a run into one run with one verdict."""

from collections.abc import Sequence
from pathlib import Path

from field_test.errors import GateError
from field_test.records.run import BuildFinding, PlannedCell, Run, StoredBuild, StoredFixture
from field_test.records.stored import StoredRun
from field_test.store import runs
from field_test.store.redaction import Redactor
from field_test.verdict.assessment import Assessment
from field_test.workflows.conclude import conclude

_KNOWN_ONCE_PREPARED = ("build", "fixture", "agent_version")


def merge(folders: Sequence[Path], results: Path) -> Assessment:
    """Copy the shards into a new run. Of a build or a fixture that several have, the first one's copy stays."""
    shards = [runs.load(folder) for folder in folders]
    records = [shard.run for shard in shards]
    _refuse_other_plans(records)
    _refuse_other_inputs(records)
    folder = runs.create_run_folder(results)
    for shard in reversed(shards):
        runs.copy_into(folder, shard)
    already_redacted = Redactor({})
    runs.save(folder / "run.json", _merged_record(shards, folder), already_redacted, durable=True)
    return conclude(folder, already_redacted)


def _numbers(run: Run) -> tuple[int, int]:
    if run.shard is None:
        raise GateError(f"run {run.id} is not a shard: it was made without --shard")
    return run.shard


def _whole_plan(run: Run) -> dict[str, PlannedCell]:
    """Return all the cells, as every shard planned them."""
    cells = {}
    for cell in sorted((*run.cells, *run.other_cells), key=lambda cell: cell.id):
        inputs = {name: value for name, value in cell.inputs.items() if name not in _KNOWN_ONCE_PREPARED}
        cells[cell.id] = cell.replace(inputs=inputs)
    return cells


def _refuse_other_plans(records: Sequence[Run]) -> None:
    first = records[0]
    seen: set[int] = set()
    for run in records:
        index, count = _numbers(run)
        if count != _numbers(first)[1] or index in seen:
            raise GateError(f"run {run.id} is shard {index}/{count}, which does not go with the others")
        if _whole_plan(run) != _whole_plan(first):
            raise GateError(f"runs {first.id} and {run.id} were made with different configs or flags")
        seen.add(index)


def _refuse_other_inputs(records: Sequence[Run]) -> None:
    """Raise if two shards made different builds of one source, or different projects of one fixture."""
    first_seen: dict[tuple[str, str], tuple[str, str]] = {}
    for run in records:
        if run.findings:  # it stopped before everything was prepared
            continue
        for cell in run.cells:
            for kind, name in (("build", cell.source), ("fixture", cell.fixture)):
                other, fingerprint = first_seen.setdefault((kind, name), (run.id, cell.inputs[kind]))
                if fingerprint != cell.inputs[kind]:
                    raise GateError(f"runs {other} and {run.id} tested different {kind}s from '{name}'")


def _merged_record(shards: Sequence[StoredRun], folder: Path) -> Run:
    first = shards[0].run
    cells = _whole_plan(first)
    builds: dict[str, StoredBuild] = {}
    findings: dict[str, BuildFinding] = {}
    fixtures: dict[str, StoredFixture] = {}
    versions: dict[str, str] = {}
    warnings: list[str] = []
    for shard in reversed(shards):
        run = shard.run
        cells |= {cell.id: cell for cell in run.cells}
        builds |= {build.source: build for build in run.builds}
        findings |= {finding.source: finding for finding in run.findings}
        fixtures |= run.fixtures
        versions |= run.versions
        warnings += run.warnings
    return first.replace(
        id=folder.name,
        created=runs.now(),
        config_path=runs.relative(shards[0].folder / first.config_path, folder),
        flags={name: value for name, value in first.flags.items() if name != "shard"},
        cells=tuple(cells.values()),
        other_cells=(),
        shard=None,
        stops=tuple(dict.fromkeys(stop for shard in shards for stop in shard.run.stops)),
        calibrations=tuple(calibration for shard in shards for calibration in shard.run.calibrations),
        merges=tuple(shard.run.id for shard in shards),
        partial=_what_is_missing([shard.run for shard in shards]),
        builds=tuple(builds.values()),
        fixtures=fixtures,
        findings=tuple(findings.values()),
        versions=versions,
        warnings=tuple(dict.fromkeys(warnings)),
    )


def _what_is_missing(records: Sequence[Run]) -> str | None:
    _, count = _numbers(records[0])
    present = {_numbers(run)[0] for run in records}
    missing = [str(index) for index in range(1, count + 1) if index not in present]
    if not missing:
        return None
    return f"shard {', '.join(missing)} of {count} is missing"
