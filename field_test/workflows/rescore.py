"""The current checks, applied to a stored run's evidence. No agent runs, and nothing is guessed."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from field_test.config.files import ConfigFile, load
from field_test.config.flags import Flags, parse_flags
from field_test.config.skill import CLIS
from field_test.config.sources import source_of
from field_test.errors import GateError
from field_test.plan import warnings
from field_test.plan.baseline import with_baseline
from field_test.plan.inputs import check_hashes, judging_hash
from field_test.plan.task import Task, arms_of, for_task, in_fixture, make_task, scenarios_of
from field_test.records.events import Progress
from field_test.records.run import PlannedCell, Run
from field_test.records.scorecard import Scorecard
from field_test.records.stored import StoredRun
from field_test.runner.baseline import take_docs_out
from field_test.runner.recorded_isolation import with_reach_of
from field_test.runner.session import Session, SessionSpec
from field_test.runner.stored_builds import StoredArtifacts
from field_test.sandbox.fixtures import Fixture, find_fixture
from field_test.sandbox.workspace import remove
from field_test.store import runs
from field_test.store.redaction import Redactor, restore
from field_test.subjects import config_of_subjects
from field_test.text import encode
from field_test.trace.doc_commands import troubled_commands
from field_test.verdict.assessment import Assessment
from field_test.verdict.folder import RunFolder
from field_test.workflows.conclude import conclude
from field_test.workflows.rescore_attempt import CommandSetting, Lack, StoredAttempt
from field_test.workflows.resume import config_of


@dataclass(frozen=True)
class Rescored:
    """The new run, and by check what the old one lacks for judging it again."""

    concluded: Assessment
    carried: Mapping[str, str]  # unchanged checks, which keep their results
    unjudged: Mapping[str, str]  # the others, which make their attempts void


def rescore(origin: Path, config_path: Path | None, results: Path | None, progress: Progress) -> Rescored:
    """Copy the run in `origin`, and judge each of its attempts by today's checks."""
    stored = runs.load(origin)
    run = stored.run
    file = load(config_of(origin, run, config_path))
    _refuse_other_subjects(file, stored)
    flags = parse_flags({}, file.folder, restore(run.flags, {}))
    file = with_baseline(file, flags)
    tasks = {cell.id: _current_task(file, flags, cell) for cell in run.cells}
    spec = SessionSpec(
        file=with_reach_of(file, run),
        results=origin.parent,
        sandbox=flags.sandbox,
        sources=list(dict.fromkeys(task.source for task in tasks.values())),
        envs=[task.env for task in tasks.values()],
        fixtures=[Fixture(cell.fixture, file.resolve(cell.fixture), ()) for cell in run.cells],
    )
    with Session.open(spec, progress) as session:
        settings = _command_settings(session, stored, tasks) if flags.keep else {}
        redactor = session.context.redactor if settings else Redactor(spec.secrets)
        folder = runs.create_run_folder((results or origin.parent).resolve())
        try:
            lacks = _judge_all(session, stored, folder, tasks, settings, flags.keep, redactor)
            runs.save(folder / "run.json", _new_record(folder, run, file, tasks), redactor, durable=True)
        except BaseException:
            remove(folder)
            raise
    return Rescored(
        concluded=conclude(folder, redactor),
        carried={lack.check: lack.why for lack in lacks if lack.is_carried},
        unjudged={lack.check: lack.why for lack in lacks if not lack.is_carried},
    )


def _refuse_other_subjects(file: ConfigFile, stored: StoredRun) -> None:
    def refusal(key: str) -> GateError:
        return file.error(f"{key} is not what run {stored.run.id} collected its evidence for. Start a new run")

    now = file.config.subjects
    before = config_of_subjects(stored.folder, stored.run).config.subjects
    for kind in now.keys() ^ before.keys():
        raise refusal(f"having [{kind}]" if kind in now else f"lacking [{kind}]")
    for kind, table in now.items():
        for key in table.evidence_keys:
            if getattr(table, key) != getattr(before[kind], key):
                raise refusal(f"{kind}.{key}")


def _current_task(file: ConfigFile, flags: Flags, cell: PlannedCell) -> Task:
    """Return what today's config makes of a stored cell. Its agent and persona need not be there any more."""
    [scenario] = scenarios_of(file, [cell.scenario])
    [arm] = arms_of(file, [cell.arm])
    return in_fixture(file, make_task(file, flags, scenario, arm, source_exists=False), scenario, cell.fixture)


def _command_settings(session: Session, stored: StoredRun, tasks: Mapping[str, Task]) -> dict[str, CommandSetting]:
    """Prepare, for each cell that has attempts and command checks, what those commands need to run again."""
    file = session.spec.file
    by_cell = stored.by_cell()
    cells = [cell for cell in stored.run.cells if by_cell[cell.id] and tasks[cell.id].runs_commands]
    if not cells:
        return {}
    session.check_tools()

    @cache
    def setting(source_text: str, fixture: Fixture, has_docs: bool) -> CommandSetting:
        source = source_of(file, [source_text], must_exist=False)
        artifact = session.obtain(source, StoredArtifacts(stored.folder, stored.run))
        if not has_docs:
            artifact = session.call(take_docs_out, artifact, session.scratch)
        prepared = session.prepare(fixture, artifact)
        return CommandSetting(session.context, artifact, prepared.template.links, prepared.fingerprint)

    settings = {}
    for cell in cells:
        fixture = for_task(file, find_fixture(file, cell.fixture), tasks[cell.id], has_docs=cell.docs)
        settings[cell.id] = setting(cell.source, fixture, cell.docs)
    return settings


def _judge_all(
    session: Session,
    stored: StoredRun,
    folder: Path,
    tasks: Mapping[str, Task],
    settings: Mapping[str, CommandSetting],
    was_kept_whole: bool,
    redactor: Redactor,
) -> list[Lack]:
    file = session.spec.file
    runs.copy_into(folder, stored)
    by_cell = stored.by_cell()
    files = RunFolder(stored)
    lacks: list[Lack] = []
    for cell in stored.run.cells:
        task = tasks[cell.id]
        unchanged = check_hashes(file, task).items() & cell.check_hashes.items()
        for card in by_cell[cell.id]:
            attempt = StoredAttempt(
                file=file,
                run_folder=folder,
                cell=cell,
                fixture=stored.run.fixtures[cell.project or cell.fixture],
                card=_with_doc_commands(card, cell, files),
                task=task,
                unchanged=frozenset(name for name, _ in unchanged),
                was_kept_whole=was_kept_whole,
                setting=settings.get(cell.id),
                redactor=redactor,
            )
            lacks += session.call(attempt.judge_again)
    return lacks


def _with_doc_commands(card: Scorecard, cell: PlannedCell, files: RunFolder) -> Scorecard:
    """Find what an older release did not look for, where the run still has the docs and the trajectory."""
    if card.doc_commands is not None or card.trace is None or not cell.docs:
        return card
    trajectory = files.trajectory(card)
    docs = {path: encode(text) for path, text in files.docs(cell.source).items()}
    if trajectory is None or not docs or not any(call.command for _, call, _ in trajectory.calls()):
        return card
    is_known = cell.agent.partition(":")[0] in CLIS
    return card.replace(doc_commands=troubled_commands(trajectory, docs, files.origins(cell.source), is_known=is_known))


def _new_record(folder: Path, run: Run, file: ConfigFile, tasks: Mapping[str, Task]) -> Run:
    """Return the old run's record, with today's checks."""
    cells = []
    for cell in run.cells:
        task = tasks[cell.id]
        inputs = {**cell.inputs, "checks": judging_hash(file, task)}
        cells.append(cell.replace(check_hashes=check_hashes(file, task), docs_checks=task.docs_checks, inputs=inputs))
    config = file.config.model_dump(mode="json", by_alias=True, exclude_none=True)
    checks_of = {scenario["name"]: scenario.get("checks") for scenario in config["scenarios"]}
    scenarios = [{**scenario, "checks": checks_of.get(scenario["name"])} for scenario in run.config["scenarios"]]
    outdated = warnings.no_checks([*run.cells, *run.other_cells])
    still_true = [warning for warning in run.warnings if warning not in outdated]
    return run.replace(
        id=folder.name,
        created=runs.now(),
        rescores=run.id,
        config_path=runs.relative(file.path, folder),
        config={**run.config, "checks": config.get("checks"), "scenarios": scenarios},
        cells=tuple(cells),
        warnings=(*still_true, *warnings.no_checks(cells)),
    )
