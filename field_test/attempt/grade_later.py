"""Running the command checks of an attempt that was stopped before they were done. It runs in a worker."""

import os
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

from field_test.attempt import checkpoint
from field_test.attempt.blocked import blocked_host
from field_test.attempt.checkpoint import Checkpoint
from field_test.attempt.counter_tests import counter_tested
from field_test.attempt.environment import Environment, open_environment, path_with
from field_test.attempt.job import Job
from field_test.attempt.judge import run_command_checks, with_results
from field_test.attempt.observe import Observed, baseline_of, machine_faults
from field_test.attempt.own import is_outside_the_repo, own_package
from field_test.attempt.services import serving
from field_test.checks.check import CheckContext
from field_test.ecosystems import ECOSYSTEMS
from field_test.net.certificates import BUNDLES
from field_test.records.scorecard import Scorecard
from field_test.records.trajectory import AgentInfo, Trajectory
from field_test.sandbox import snapshot
from field_test.sandbox.template import Template, relocate
from field_test.sandbox.tree import Tree
from field_test.sandbox.workspace import Workspace, remove
from field_test.store import runs
from field_test.subjects.subject import Delivery

# The variables whose values an attempt's files hold.
PLACES = ("workspace", *(ecosystem.url_variable for ecosystem in ECOSYSTEMS.values()), "api_url")


def grade_later(job: Job, waiting: Checkpoint, left: Workspace) -> Scorecard:
    """Run the checks on a copy of the workspace that the agent `left`, and store the whole scorecard."""
    card = waiting.card
    places = {name: card.variables[name] for name in PLACES if name in card.variables}
    spared = {*card.not_kept, *_paths_along(waiting.offered, left.tree)}
    snapshot.restore(Tree((job.folder / "project").resolve()), left.tree, spared)  # undoes a half-run check
    with open_environment(
        job.context, job.artifact, job.cell.task.env, workspace=job.workspace, token=card.variables["token"]
    ) as environment:
        _take_over(left, environment, places)
        observed = _as_observed(environment, job, waiting, places)
        with serving(environment, job.cell.task):
            results = run_command_checks(job, observed)
        faults = [*machine_faults(environment, job), *blocked_host(environment, job, observed.delivery, None)]
        card = with_results(job, observed, card, results, [*card.faults, *faults])
        card = counter_tested(job, observed, card)
    runs.save(job.folder / "scorecard.json", card, job.context.redactor, durable=True)
    checkpoint.discard(job.folder)
    return card


def _paths_along(folders: Sequence[str], project: Tree) -> Iterator[str]:
    """Yield what lies in these folders of a project, and the folders on the way to them."""
    for folder in map(Path, folders):
        yield from map(str, (folder, *folder.parents))
        yield from (str(folder / path) for path, _ in project.below(str(folder)).walk())


def _take_over(left: Workspace, environment: Environment, places: Mapping[str, str]) -> None:
    """Copy what the agent left into a new workspace, which goes on trusting its own session's certificate.

    This is not `fill_from`, whose git would run outside the sandbox, in a repository that the agent has had.
    """
    workspace = environment.workspace
    bundles = {file: file.read_bytes() for file in (workspace.home / BUNDLES).glob("*")}
    for old, new in ((left.home, workspace.home), (left.temp, workspace.temp), (left.project, workspace.project)):
        remove(new)
        new.mkdir()
        if old.is_dir() and not old.is_symlink():
            template = Template.of(old, places)
            template.copy_to(new, environment.variables)
            template.copy_modes(new)
    for file, bundle in bundles.items():
        if file.is_file() and file.resolve() == file:  # through no link of the agent's
            file.write_bytes(bundle)


def _as_observed(environment: Environment, job: Job, waiting: Checkpoint, places: Mapping[str, str]) -> Observed:
    """Lay the copy out for the command checks. They read neither the agent's replies nor its requests."""

    def moved(value: str) -> str:
        return os.fsdecode(relocate(os.fsencode(value), places, environment.variables))

    env = {name: moved(value) for name, value in waiting.env.items()}
    env["PATH"] = path_with([Path(moved(folder)) for folder in waiting.bin_folders], environment.env)
    context = CheckContext(
        project=environment.workspace.tree,
        baseline=baseline_of(environment, job),
        variables={**environment.variables, "config_dir": str(job.context.file.folder)},
        requests=None,
        replies=list,
        replies_are_whole=False,
        trajectory=runs.read_trajectory(job.folder)
        or Trajectory(agent=AgentInfo(name=job.cell.agent.name, version="")),
        trace_rules=job.cell.planned.trace_rules,
        shell=partial(environment.shell, env=env),
        redactor=environment.redactor,
        home=Tree(environment.workspace.home, environment.workspace.root),
        own=own_package(job.artifact),
        is_outside_the_repo=partial(is_outside_the_repo, job, environment.workspace),
        has_tool_calls=waiting.card.trace is not None,
    )
    return Observed(Delivery(waiting.card.evidence, waiting.card.docs_read), context)
