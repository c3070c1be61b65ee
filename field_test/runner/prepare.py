"""Preparing the projects that attempts are copied from. All of it runs in a worker."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from field_test import limits
from field_test.attempt.environment import Environment, RunContext, open_environment
from field_test.attempt.job import PreparedFixture
from field_test.config.hosts import advice_on
from field_test.errors import GateError
from field_test.records.secret import Secrets
from field_test.runner import secrets
from field_test.sandbox.consumption import Consumption
from field_test.sandbox.fixtures import Fixture, add_files, commit, copy_fixture
from field_test.sandbox.template import Template
from field_test.sandbox.tree import Tree
from field_test.sandbox.workspace import new_workspace
from field_test.subjects.starting import install_in, starting_version
from field_test.subjects.subject import Artifact, Subject
from field_test.text import digest, last_lines


def prepare_empty(subject: Subject, scratch: Path) -> Template:
    """Make the project that every fixture, and the trial, starts from."""
    workspace = new_workspace(scratch)
    subject.prepare(workspace)
    return Template.of(workspace.project, {"workspace": str(workspace.root)})


def prepare_fixture(
    context: RunContext, empty: Template, fixture: Fixture, offered: Artifact, others: Sequence[Artifact], results: Path
) -> tuple[PreparedFixture, Secrets]:
    """Copy a fixture, run its setup under the sandbox, install the package if it starts with that, and commit it.

    Return it with the secrets that are known now, the project's among them.
    """
    starting = starting_version(offered) if fixture.start else offered
    with open_environment(context, starting, context.file.config.env, stays=True) as environment:
        project = environment.workspace.project
        fingerprint = copy_fixture(fixture, project, [results, context.file.path])
        empty.copy_to(project, environment.variables)  # without the offer's files, which each attempt gets anew
        add_files(fixture, project)
        environment.offer.point_project()
        for command in fixture.setup:
            _set_up(environment, fixture, command)
        if fixture.start:
            installed = install_in(environment.workspace.tree, starting, partial(_set_up, environment, fixture))
            fingerprint = digest(fingerprint + installed)[:16]
    places = {"workspace": str(environment.workspace.root), **environment.offer.variables}
    distinct = {artifact.fingerprint: artifact for artifact in (offered, *others)}.values()
    with ThreadPoolExecutor(1) as pool:  # each of these reads every file, so they go on while git does
        committed = pool.submit(commit, project)
        template = Template.without_history(project, places)
        known = secrets.of_project(context.file, context.redactor.secrets, template)
        passages = frozenset(passage for artifact in distinct for passage in artifact.passages_in(Tree(project)))
        committed.result()
    _check_size(context, fixture, project)
    return PreparedFixture(template.with_history(), fingerprint, passages), known


def try_out(context: RunContext, empty: Template, artifact: Artifact, env: Mapping[str, str]) -> Artifact:
    """Have the subject try the artifact in an empty project."""
    with open_environment(context, artifact, env) as environment:
        environment.fill_from(empty)
        return environment.offer.try_out(environment)


def how_it_ended(exit_code: int | None) -> str:
    if exit_code is None:
        return "did not finish"
    return f"exited {exit_code}"


def _check_size(context: RunContext, fixture: Fixture, project: Path) -> None:
    """Refuse a fixture with which every attempt would be over its limit before the agent had done anything."""
    most = context.file.config.sandbox.max_disk
    size = Consumption(project).disk()
    if size > most:
        raise context.file.error(
            f"sandbox.max_disk is {limits.size(most)}, and the fixture '{fixture.name}' alone takes {limits.size(size)}"
        )


def _set_up(environment: Environment, fixture: Fixture, command: str) -> None:
    variables = {"project_dir": str(environment.workspace.project)}
    output = environment.set_up(command, limits.PREPARING_SECONDS, variables)
    if output.exit_code != 0:
        said = last_lines(environment.redactor.text(output.both), 15)
        refused = environment.blocked_hosts()
        if refused:
            said += f"\n{advice_on(refused, environment.context.isolation.allow_hosts)}"
        raise GateError(
            f"the setup of fixture '{fixture.name}' failed: `{command}` {how_it_ended(output.exit_code)}\n{said}"
        )
