"""Which steps a job's docs give, and the line that each comes from. Nothing is run here."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from field_test.attempt.environment import Environment
from field_test.attempt.job import Job
from field_test.attempt.own import own_package
from field_test.config.package import Package
from field_test.docs import all_commands, read_doc
from field_test.reading.managers import as_an_upgrade, install_command, own_manager
from field_test.records.finding import DocLine
from field_test.steps.own import Own
from field_test.steps.plan import places_of, plan_steps
from field_test.steps.step import Reader, Step
from field_test.text import clip, decode, fill, fill_shell
from field_test.trace.doc_commands import line_of_doc

ADDED = "no step installs the package, so this was run first"


def steps_in(job: Job, environment: Environment, own: Own, up_to: tuple[str, int] | None) -> list[Step]:
    """List the docs' steps for this project. `up_to` is the doc and the line of a command to end with."""
    task = job.cell.task
    if task.is_drill and not up_to:
        return [Step("", 1, fill_shell(command, environment.variables)) for command in task.solution or ()]
    told = job.artifact.stub_task(None).loading(task.loads)
    reader = Reader(
        package=own.package,
        version=told.version,
        programs=own.programs,
        fill={blank: fill(value, environment.variables) for blank, value in task.fill.items()},
        has_file=environment.workspace.tree.is_file,
        has_tool=lambda name: shutil.which(name, path=environment.env["PATH"]) is not None,
        skill=told.skill,
        plugin=told.plugin,
        project=str(environment.workspace.project),
        is_upgrading=told.is_upgrade,
    )
    docs = {path: decode(data) for path, data in job.artifact.docs.items()}
    followed = {path: text for path, text in docs.items() if task.follow or path not in told.references}
    steps = plan_steps(followed, task.follow, reader)
    if up_to:
        steps = _up_to(steps, docs, *up_to)
    package = job.context.file.config.package
    return _with_an_install(steps, next(iter(docs), ""), package, reader) if package else steps


def own_parts(job: Job, project: Path) -> Own:
    """Collect the names, files and hosts of what is under test. Call it before any step has run."""
    told = job.artifact.stub_task(None)
    folders = (path.name for main in told.mains for path in (project / told.skill / main).parent.glob("*/"))
    site, repo = job.context.file.config.site, job.context.file.config.repo
    hosts = (*([site.address.host] if site else ()), *(repo.forge.forms if repo else ()))
    own = own_package(job.artifact)
    return replace(own, skill=told.skill, plugin=told.plugin, skill_folders=tuple(folders), hosts=hosts)


def named(job: Job, step: Step) -> str:
    """Quote a step, after its place in the docs' source."""
    line = line_of(job, step)
    where = f"{line.file}:{line.file_line} " if line else ""
    return f"{where}`{clip(step.text, 200)}`"


def line_of(job: Job, step: Step) -> DocLine | None:
    """Return the line of the docs that a step comes from. One that we added has none."""
    artifact = job.artifact
    if step.why == ADDED or step.doc not in artifact.docs:
        return None
    line = line_of_doc(step.doc, step.line, step.text.partition(" ")[0], artifact.docs, artifact.origins)
    return artifact.trace_back(line, line.text)


def _up_to(steps: Sequence[Step], docs: dict[str, str], doc: str, line: int) -> list[Step]:
    """Keep the steps before a line of a doc, and then the command there."""
    last = next((step for step in steps if (step.doc, step.line) == (doc, line)), None)
    if last is None:
        commands = all_commands(read_doc(doc, docs.get(doc, "")))
        last = next((Step(doc, line, command.text) for command in commands if command.line == line), None)
    earlier = list(takewhile(lambda step: step != last and (step.doc != doc or step.line < line), steps))
    return [*earlier, replace(last, role="run", why="")] if last else earlier


def _with_an_install(steps: list[Step], doc: str, package: Package, reader: Reader) -> list[Step]:
    """Put an install before steps that have none. `npx tide` counts as one only if `install` lists "run"."""
    places = places_of(steps, package.name)
    if "project" in places or "global" in places or (places and "run" in package.places):
        return steps
    first = next((step for step in steps if step.role == "run"), Step(doc, 1, ""))
    manager = own_manager(package.ecosystem, reader.has_file)
    wanted = as_an_upgrade(manager, package.name) if reader.is_upgrading else package.name
    command = install_command(manager, wanted, reader.has_file, is_global="project" not in package.places)
    return [Step(first.doc, first.line, command, why=ADDED), *steps]
