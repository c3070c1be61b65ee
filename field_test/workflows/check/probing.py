"""Probing a package: on the build, which lint then examines in the same install, and on the release if need be."""

import shlex
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace

from field_test.attempt.environment import Environment, RunContext, open_environment
from field_test.attempt.following import Followed
from field_test.attempt.job import PreparedFixture
from field_test.docs.origins import FileLine
from field_test.errors import GateError
from field_test.probes import INSTALLS, PROBES
from field_test.probes.bench import Bench
from field_test.probes.guide import Guide, read_guide
from field_test.probes.load import NEEDS_EXTRA
from field_test.probes.outcome import ProbeOutcome, Target
from field_test.probes.package import Installed
from field_test.probes.rule import ProbeFailure, weight_of
from field_test.reading.shell import invocations
from field_test.runner.session import Session
from field_test.sandbox.fixtures import Fixture
from field_test.sandbox.template import Template
from field_test.subjects.subject import Artifact
from field_test.text import decode
from field_test.workflows.check.records import LeftOut, Problem, Proved
from field_test.workflows.check.release import LastRelease
from field_test.workflows.lint.examine import Examined, examine_installed, install, package_in, shipped_by
from field_test.workflows.lint.run import plain_project
from field_test.workflows.lint.shipped import Shipped

_Key = tuple[str, Target]  # with the name of its probe
_ProbeOutcomes = dict[_Key, ProbeOutcome]
_MOST_ADDED = 3
_ADDING_SECONDS = 60


@dataclass(frozen=True)
class Tried:
    """What was seen of an installed build."""

    examined: Examined | None
    why_not_examined: str
    guide: Guide
    outcomes: _ProbeOutcomes
    added: Sequence[str]  # the peers or extras that were installed beside it
    has_code: bool
    wants_another_runtime: bool


@dataclass(frozen=True)
class Probed:
    """What the probes add to the report."""

    problems: Sequence[Problem] = ()
    proved: Proved = field(default_factory=Proved)
    left_out: Sequence[LeftOut] = ()
    wants_proof: bool = True  # the build has code, and no probe ran any of it


def plain_project_in(
    session: Session, artifact: Artifact, fixtures: Mapping[Fixture, PreparedFixture]
) -> Template | None:
    """Return the project to probe in, which is the ecosystem's default. There is none if no package is under test."""
    if package_in(artifact) is None:
        return None
    default = session.context.subject.default_fixture
    plain = [prepared for fixture, prepared in fixtures.items() if fixture.key == default and not fixture.setup]
    return plain[0].template if plain else plain_project(session, artifact)


def try_build(context: RunContext, project: Template, artifact: Artifact) -> Tried:
    """In a worker: install the build, probe it and lint it. Raise `GateError` if it cannot be installed."""
    with open_environment(context, artifact, context.file.config.env) as environment:
        environment.fill_from(project)
        shipped, package, printed = _install(environment, artifact, with_docs=True)
        guide = read_guide({**{path: decode(data) for path, data in artifact.docs.items()}, **shipped.docs}, package)
        trial = _InstalledProject(environment, artifact, package, guide)
        trial.add(guide.extras_installed(package.name))
        outcomes = trial.run([(name, one) for name, probe in PROBES.items() for one in probe.targets(package, guide)])
        outcomes |= trial.again_with_what_is_wanted(outcomes)
        examined, why_not = None, ""
        try:
            examined = examine_installed(environment, artifact, shipped, weigh=True)
        except GateError as error:
            why_not = str(error)
    return Tried(examined, why_not, guide, outcomes, trial.added, package.has_code, "EBADENGINE" in printed)


def _try_release(
    context: RunContext, project: Template, release: Artifact, guide: Guide, added: Sequence[str], keys: Sequence[_Key]
) -> _ProbeOutcomes:
    """In a worker: install the release with what was added to the build, and try these targets on it."""
    with open_environment(context, release, context.file.config.env) as environment:
        environment.fill_from(project)
        trial = _InstalledProject(
            environment, release, _install(environment, release, with_docs=False)[1], guide, is_release=True
        )
        trial.add(added)
        return trial.run(keys)


@dataclass(frozen=True)
class _InstalledProject:
    """A project with one version of the package installed."""

    environment: Environment
    artifact: Artifact
    package: Installed
    guide: Guide
    is_release: bool = False
    added: list[str] = field(default_factory=list)

    def add(self, wanted: Sequence[str]) -> bool:
        """Install some of the package's peers, or its extras. Return whether that was done."""
        command = self.package.command_to_add(wanted)
        if not wanted or self.environment.shell(shlex.join(command), _ADDING_SECONDS).exit_code != 0:
            return False
        self.added.extend(wanted)
        return True

    def run(self, keys: Sequence[_Key]) -> _ProbeOutcomes:
        outcomes: _ProbeOutcomes = {}
        with self._with_no_host() as closed:
            for name, probe in PROBES.items():
                targets = [target for owner, target in keys if owner == name]
                results = probe.run(targets, Bench(closed, self.package, self.guide, self.is_release))
                outcomes |= {(name, target): result for target, result in zip(targets, results, strict=True)}
        return outcomes

    def again_with_what_is_wanted(self, first: _ProbeOutcomes) -> _ProbeOutcomes:
        """Add the peers or extras that the most targets waited for, and try again all that did not work.

        Code for a framework may fail outside one in any way, so only the release can make such a failure a fault.
        """
        counts = Counter(outcome.wants for outcome in first.values() if outcome.wants)
        if any(outcome.reason == NEEDS_EXTRA for outcome in first.values()):
            return {}
        if not self.add([wanted for wanted, _ in counts.most_common(_MOST_ADDED)]):
            return {}
        second = self.run([key for key, one in first.items() if one.wants in self.added or one.state == "failed"])
        for key, outcome in second.items():
            if first[key].wants and outcome.weight in ("fault", "doubt") and outcome.reason != "missing-name":
                second[key] = replace(outcome, weight="left-out")
        return second

    def _with_no_host(self) -> AbstractContextManager[Environment]:
        """Return the same workspace with no host allowed. `allow_hosts` is for the steps, which the user wrote."""
        context, workspace = self.environment.context, self.environment.workspace
        if context.isolation.view is None or context.isolation.allow_hosts == ():
            return nullcontext(self.environment)
        closed = replace(context, isolation=replace(context.isolation, allow_hosts=()))
        return open_environment(closed, self.artifact, context.file.config.env, workspace=workspace, stays=True)


def _install(environment: Environment, artifact: Artifact, *, with_docs: bool) -> tuple[Shipped, Installed, str]:
    files, printed = install(environment, artifact)
    shipped = shipped_by(environment, artifact, files, with_docs=with_docs)
    own = package_in(artifact)
    assert own and own.build
    package = INSTALLS[shipped.ecosystem](
        name=shipped.name,
        folder=str(environment.workspace.project / files.location),
        files=frozenset(own.build.contents.digests),
        texts=shipped.texts,
        programs=shipped.programs,
        has_install_script=own.build.has_install_script,
    )
    return shipped, package, printed


@dataclass(frozen=True)
class Probing:
    """Judges what was tried of one build. `place` leads from a line of a shipped file to the source tree."""

    session: Session
    project: Template
    build: Artifact
    release: LastRelease
    place: Callable[[str, int], FileLine]

    def judge(self, tried: Tried, projects: Sequence[Followed]) -> Probed:
        """Weigh each outcome. A program that a step has run with success is in no doubt."""
        steps = [ran.step for followed in projects for ran in (*followed.ran, *followed.examples) if ran.worked]
        started = {call.program for step in steps for call in invocations(step.text)}
        worked = [name for (name, _), outcome in tried.outcomes.items() if outcome.state == "worked"]
        counts = {name: worked.count(name) for name in PROBES if name in Proved.model_fields}
        proved = Proved(**counts, samples_found=sum(name == "samples" for name, _ in tried.outcomes))
        on_the_release = self._on_the_release(tried)
        problems: dict[str, Problem] = {}
        left_out = []
        for (name, target), outcome in tried.outcomes.items():
            failure = ProbeFailure(
                target,
                outcome,
                on_the_release.get((name, target)),
                others_work=bool(proved.entry_points or proved.programs),
                wants_another_runtime=tried.wants_another_runtime,
                has_the_releases_engines=bool(on_the_release) and _engines(self.build) == _engines(self.release.get()),
            )
            weight = {"worked": "nothing", "not-run": "left-out"}.get(outcome.state) or weight_of(failure)
            place = self.place(target.file, target.line)
            if weight == "left-out" or (weight == "doubt" and name == "programs" and target.name in started):
                left_out.append(LeftOut(file=place.file, line=place.line, text=target.text, why=outcome.message))
            elif weight != "nothing" and not _is_told(name, target, problems.values(), self.place):
                problems.setdefault(f"{weight} {outcome.message}", self._problem(failure, weight, place))
        return Probed(list(problems.values()), proved, left_out, tried.has_code and set(worked) <= {"manifest"})

    def _on_the_release(self, tried: Tried) -> _ProbeOutcomes:
        """Try on the release what failed. There are no outcomes where there is no release, or it does not install."""
        failed = {key: outcome for key, outcome in tried.outcomes.items() if outcome.state == "failed"}
        release = self.release.get() if failed else None
        if release is None or package_in(release) is None:
            return {}
        if self.release.is_the_build:
            return failed
        self.session.progress.step(f"trying what failed on {release.label}")
        context = self.session.context
        try:
            return self.session.call(_try_release, context, self.project, release, tried.guide, tried.added, [*failed])
        except GateError:
            self.release.said = f"there is no release to compare with: {release.label} could not be installed"
            return {}

    def _problem(self, failure: ProbeFailure, level: str, place: FileLine) -> Problem:
        outcome = failure.outcome
        message = outcome.message.rstrip(".")
        if failure.is_new:
            message += f". It works in {self.release.said}, the last release"
        elif failure.is_old:
            message += f". That is not new: it fails in {self.release.said}, the last release, too"
        is_of_the_runtime = level == "doubt" and failure.wants_another_runtime
        return Problem.model_validate(
            {
                "level": level,
                "reason": outcome.reason,
                "file": place.file,
                "line": place.line,
                "command": failure.target.text,
                "message": message,
                "output": outcome.output,
                "advice": "The build's `engines` bar this Node. Check it with one they allow" * is_of_the_runtime,
            }
        )


def _is_told(name: str, target: Target, problems: Collection[Problem], place: Callable[[str, int], FileLine]) -> bool:
    """Whether this is a sample in which an import has been found at fault."""
    if name != "samples" or target.sample is None:
        return False
    lines = {str(place(target.file, target.line + one.line - 1)) for one in target.sample.code.imports}
    return any(problem.level == "fault" and problem.place in lines for problem in problems)


def _engines(artifact: Artifact | None) -> object:
    package = package_in(artifact) if artifact else None
    return package.build.release.metadata.get("engines") if package and package.build else None
