"""Following the docs with no agent, in a fresh project: for `check`, and as a counter-test within an attempt."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path

from field_test import checks
from field_test.agents.transcript import Transcript
from field_test.attempt.doc_steps import ADDED, own_parts, steps_in
from field_test.attempt.environment import Environment, open_environment
from field_test.attempt.job import Job
from field_test.attempt.observe import Observed, baseline_of, machine_faults, observe
from field_test.attempt.services import serving
from field_test.attempt.step_runner import run_steps
from field_test.checks.check import Check, CheckContext
from field_test.plan.task import Task
from field_test.records.scorecard import CheckResult, Evidence
from field_test.sandbox.tree import Tree
from field_test.steps.blame import blame, why_not_run
from field_test.steps.own import Own
from field_test.steps.ran import Ran
from field_test.steps.records import Blame, Known, OnRelease
from field_test.steps.script import Order
from field_test.steps.shell import ShellState
from field_test.steps.step import Step
from field_test.subjects.several import part_of
from field_test.text import error_in

MOST_EXAMPLES = 20
_EXAMPLE_SECONDS = 10
_ALL_EXAMPLES_SECONDS = 60
_OUTPUT_LINES = 15


def _shipped_place(step: Step) -> str:
    return f"{step.doc}:{step.line}"


@dataclass(frozen=True)
class Failure:
    """A step that did not work or could not be run, and what the evidence shows."""

    step: Step
    blame: Blame
    output: str = ""  # its end


@dataclass(frozen=True)
class Followed:
    """All that was seen in one project."""

    steps: Sequence[Step]  # with those that are left out
    known: Known
    ran: Sequence[Ran] = ()
    examples: Sequence[Ran] = ()  # commands that a guess left out, and that were tried last
    checks: Sequence[CheckResult] = ()
    evidence: Evidence | None = None
    has_made_a_file: bool = False  # by its steps, in the project or in HOME. Not looked for where there is a package

    @property
    def package_evidence(self) -> Evidence | None:
        if self.evidence is None or not self.known.own.package:
            return None
        return self.evidence.parts.get("package", self.evidence)

    @property
    def commands(self) -> list[Step]:
        return [step for step in self.steps if step.role == "run"]

    @property
    def failure(self) -> Failure | None:
        """The first step that did not work, judged with no release to compare with."""
        for ran in self.ran:
            found = self.judged(ran)
            if found:
                return found
        for step in self.commands[len(self.ran) :][:1]:
            obstacle = why_not_run(step)
            assert obstacle
            return Failure(step, obstacle)
        return None

    def judged(
        self, ran: Ran, release: OnRelease | None = None, place_of: Callable[[Step], str] = _shipped_place
    ) -> Failure | None:
        """Judge one of its steps or examples. None if it worked."""
        manual = None if ran.worked else self.manual_before(ran.step)
        is_chosen = self.known.is_chosen and ran.step.role == "run"
        known = replace(self.known, manual=place_of(manual) if manual else None, is_chosen=is_chosen)
        found = blame(ran, known, release)
        if found is None:
            return None
        lines = [line for line in ran.output.split("\n") if "A complete log of this run" not in line]
        return Failure(ran.step, found, error_in("\n".join(lines), _OUTPUT_LINES))

    def manual_before(self, step: Step | None) -> Step | None:
        """Return the last step before this one that was left to a reader, and that was not tried as an example."""
        tried = {ran.step for ran in self.examples}
        earlier = takewhile(lambda other: other != step, self.steps)
        return next(reversed([other for other in earlier if other.role == "manual" and other not in tried]), None)


def follow_docs(
    job: Job,
    up_to: tuple[str, int] | None = None,
    *,
    run_checks: bool = False,
    try_examples: bool = False,
    running: Path | None = None,
) -> Followed:
    """Run the docs' steps in a new workspace, up to the first that fails or cannot be run.

    `up_to` is a doc and a line: the command there is run last, even if it is no step. Checks and examples are run
    only if all steps worked.
    """
    with _fresh_project(job) as project, serving(project, job.cell.task) as environment:
        own = own_parts(job, environment.workspace.project)
        steps = steps_in(job, environment, own, up_to)
        followed = Followed(steps, Known(own, is_chosen=bool(job.cell.task.follow)))
        if not followed.commands and not try_examples:
            return followed
        runnable = list(takewhile(lambda step: not why_not_run(step), followed.commands))
        began = time.time()
        ran, state, observed = _run_and_observe(environment, job, runnable, running, counter_tests=True)
        followed = replace(followed, ran=ran, has_made_a_file=not own.package and _has_news(environment, began))
        followed = _with_what_was_seen(followed, environment, job, state, observed)
        if len(ran) < len(followed.commands) or not all(one.worked for one in ran):
            return followed
        if run_checks and ran:
            followed = replace(followed, checks=_run_checks(environment, job.cell.task, observed.check_context))
            followed = _with_what_was_seen(followed, environment, job, state, observed)
        examples = _examples(steps, own) if try_examples else []
        if not examples or _has_no_host(job):
            tried = _run_examples(environment, examples, state, running, counter_tests=True)
            return replace(followed, examples=tried)
    return replace(followed, examples=replay(job, runnable, examples, running, counter_tests=True).examples)


def planned_steps(job: Job) -> tuple[list[Step], Own]:
    """Return the steps that `follow_docs` would go by, and what is under test. Nothing is run."""
    with _fresh_project(job) as environment:
        own = own_parts(job, environment.workspace.project)
        return steps_in(job, environment, own, None), own


def commands_to_run(job: Job) -> list[str]:
    """List each command that `follow_docs` may run, its examples too."""
    steps, own = planned_steps(job)
    runnable = takewhile(lambda step: not why_not_run(step), (step for step in steps if step.role == "run"))
    return [step.text for step in (*runnable, *_examples(steps, own))]


def replay(
    job: Job,
    steps: Sequence[Step],
    examples: Sequence[Step] = (),
    running: Path | None = None,
    *,
    counter_tests: bool = False,
) -> Followed:
    """Run these very steps in a new workspace: on the last release, say.

    Nobody asked for the examples to be run, so with any of them the network is closed to every host.
    """
    if examples and not _has_no_host(job):
        job = replace(job, context=replace(job.context, isolation=replace(job.context.isolation, allow_hosts=())))
    with _fresh_project(job) as project, serving(project, job.cell.task) as environment:
        known = Known(own_parts(job, environment.workspace.project))
        ran, state, observed = _run_and_observe(environment, job, steps, running, counter_tests=False)
        followed = _with_what_was_seen(Followed(steps, known, ran), environment, job, state, observed)
        if len(ran) < len(steps) or not all(one.worked for one in ran):
            return followed
        return replace(followed, examples=_run_examples(environment, examples, state, running, counter_tests))


def why_not_scripted(check: Check, task: Task) -> str | None:
    """Say why following the docs with no agent cannot be judged by this check, if it cannot."""
    needs = check.needs()
    if needs.replies or needs.tool_calls or needs.named_calls or check.is_about_docs:
        return "it needs an agent"
    if needs.model:
        return "it calls a model"
    if task.is_usage and not task.follow:
        return "the task is to use the package, and no `follow` names steps that do it"
    return None


@contextmanager
def _fresh_project(job: Job) -> Iterator[Environment]:
    with open_environment(job.context, job.artifact, job.cell.task.env) as environment:
        environment.fill_from(job.fixture.template)
        yield environment


def _run_and_observe(
    environment: Environment, job: Job, steps: Sequence[Step], running: Path | None, counter_tests: bool
) -> tuple[list[Ran], ShellState, Observed]:
    """Run the steps and observe the result. After an install that we added, the project's programs are on PATH."""
    state = ShellState()
    if steps and steps[0].why == ADDED:
        state = _with_programs_on_path(state, environment)
    order = Order([step.text for step in steps], job.cell.task.timeout, state, counter_tests=counter_tests)
    with environment.offer.watch() as observer:
        ran, state = run_steps(environment, steps, order, running)
    transcript = Transcript("check", environment.redactor)
    environment.cleanup.callback(transcript.close)
    return ran, state, observe(environment, job, observer, transcript, baseline_of(environment, job))


def _with_what_was_seen(
    followed: Followed, environment: Environment, job: Job, state: ShellState, observed: Observed
) -> Followed:
    faults = [fault.detail for fault in machine_faults(environment, job)]
    is_engine_too_old = any("EBADENGINE" in ran.result.output for ran in followed.ran)
    variables = frozenset({*environment.env, *state.variables, "PWD", "RANDOM"})
    own = replace(followed.known.own, in_a_clone=frozenset(_in_a_clone(followed.ran, environment, job)))
    known = replace(followed.known, own=own, machine_fault=next(iter(faults), None), variables=variables)
    return replace(
        followed,
        known=replace(known, is_engine_too_old=is_engine_too_old),
        evidence=observed.delivery.evidence,
    )


def _has_news(environment: Environment, since: float) -> bool:
    """Whether a file of the project or of HOME was written after a time."""
    trees = (environment.workspace.tree, Tree(environment.workspace.home))
    entries = (entry for tree in trees for _, entry in tree.walk(dependencies=True))
    files = (entry for entry in entries if not entry.is_dir(follow_symlinks=False))
    return any(file.stat(follow_symlinks=False).st_ctime > since for file in files)


def _in_a_clone(steps: Sequence[Ran], environment: Environment, job: Job) -> Iterator[str]:
    """Yield the paths that a failed step ran, lacked or died in, and that lead into a copy of the repository."""
    if job.context.file.config.repo is None:
        return
    from field_test.subjects.repo.subject import RepoArtifact

    repo, workspace = part_of(job.artifact, RepoArtifact), environment.workspace
    for ran in steps:
        folder = (ran.result.culprit and ran.result.culprit.folder) or workspace.project
        program = [ran.link.spelling] if ran.link and "/" in ran.link.spelling else []
        for path in (*program, *ran.tests.absent, *([ran.crash.file] if ran.crash else ())):
            whole = Path(folder, f"{workspace.home}{path[1:]}" if path.startswith("~/") else path)
            if repo and repo.has_a_copy_above(Path(os.path.normpath(whole)), workspace):
                yield path


def _run_checks(environment: Environment, task: Task, context: CheckContext) -> list[CheckResult]:
    """Run the checks that need no agent, and return their results in the config's order."""
    scripted = [check for check in task.checks if not why_not_scripted(check, task)]
    with environment.offer.set_aside():
        results = checks.run_all([check for check in scripted if not check.runs_code], context, None)
    results += checks.run_all([check for check in scripted if check.runs_code], context, None)
    order = [check.name for check in scripted]
    return sorted(results, key=lambda result: order.index(result.name))


def _examples(steps: Sequence[Step], own: Own) -> list[Step]:
    """Pick the commands that call what is under test and that only a guess left out, and downloads from the site."""
    taken = {step.text for step in steps if step.role == "run"}
    examples: dict[str, Step] = {}
    for step in steps:
        calls_it = step.is_guess and (step.calls_build or own.is_called_in(step.text))
        if (calls_it or own.is_fetched_in(step.text)) and step.text not in taken and not why_not_run(step):
            examples.setdefault(step.text, step)
    return list(examples.values())[:MOST_EXAMPLES]


def _has_no_host(job: Job) -> bool:
    """Whether the network is as closed as it can be here."""
    isolation = job.context.isolation
    return isolation.view is None or (isolation.is_network_closed and not isolation.allow_hosts)


def _run_examples(
    environment: Environment, examples: Sequence[Step], state: ShellState, running: Path | None, counter_tests: bool
) -> list[Ran]:
    """Run them in a project that has been judged already, so that nothing they do can count as a step's work."""
    if not examples:
        return []
    state = _with_programs_on_path(state, environment)
    order = Order([step.text for step in examples], _ALL_EXAMPLES_SECONDS, state, _EXAMPLE_SECONDS, counter_tests)
    return run_steps(environment, examples, order, running)[0]


def _with_programs_on_path(state: ShellState, environment: Environment) -> ShellState:
    path = state.variables.get("PATH", environment.env["PATH"])
    programs = environment.workspace.project / state.folder / "node_modules/.bin"
    return replace(state, variables={**state.variables, "PATH": f"{programs}{os.pathsep}{path}"})
