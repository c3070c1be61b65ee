"""A machine that is ready to run things for one config: scratch space, workers, a sandbox and the secrets.

    with Session.open(spec, progress) as session:
        artifact = session.obtain(source)
        project = session.prepare(fixture, artifact)
        session.call(work, session.context, ...)     # in which `open_environment` gives a sandboxed project

Lint, drill and rescore need no more than this. A run of the gate goes on with `preflight` and `launch_missing`.
"""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from field_test.agents.agent import Agent
from field_test.attempt.environment import RunContext
from field_test.attempt.job import PreparedFixture
from field_test.checks.judge import JudgeCheck
from field_test.config.files import ConfigFile
from field_test.config.sources import Source
from field_test.ecosystems import ECOSYSTEMS
from field_test.ecosystems.needs import strings_in
from field_test.errors import GateError
from field_test.net.certificates import Certificate
from field_test.net.upstream import Upstream
from field_test.plan.plan import Plan
from field_test.records.events import Progress
from field_test.records.secret import Secrets
from field_test.relay.route import is_local
from field_test.runner import prepare, secrets, tools
from field_test.runner.workers import Pending, Workers
from field_test.sandbox import environment, isolation
from field_test.sandbox.fixtures import Fixture
from field_test.sandbox.isolation import Isolation, repository_of
from field_test.sandbox.template import Template
from field_test.sandbox.workspace import scratch_folder
from field_test.store.redaction import Redactor
from field_test.subjects import subject_of
from field_test.subjects.registries import Registries
from field_test.subjects.subject import Artifact, Subject

# Gets the artifact of a source, given the scratch folder: by building it, say, or from a stored run.
Obtain = Callable[[Subject, Source, Path], Artifact]


def from_source(subject: Subject, source: Source, scratch: Path) -> Artifact:
    return subject.obtain(source, scratch)


@dataclass(frozen=True)
class SessionSpec:
    """What a session will be used for, which decides what its sandbox hides and what is redacted."""

    file: ConfigFile
    results: Path
    sandbox: str | None = None  # None leaves it to the config
    sources: Sequence[Source] = ()
    agents: Sequence[Agent] = ()
    envs: Sequence[Mapping[str, str]] = ()  # each table of variables that its commands will be given
    fixtures: Sequence[Fixture] = ()  # where flags may have named others than the config does
    typed: Sequence[str] = ()  # the values of flags, which may hold a secret
    fill: Mapping[str, str] = field(default_factory=dict)  # of --fill
    jobs: int = 1
    judges: Sequence[JudgeCheck] = ()
    is_remote: bool = False  # the agents run on other machines, with those machines' keys

    @staticmethod
    def for_plan(plan: Plan) -> "SessionSpec":
        return SessionSpec(
            file=plan.file,
            results=plan.results,
            sandbox=plan.flags.sandbox,
            sources=list(dict.fromkeys(cell.task.source for cell in plan.cells)),
            agents=plan.agents,
            envs=[cell.task.env for cell in plan.cells],
            fixtures=[cell.fixture for cell in plan.cells],
            typed=list(strings_in(plan.flags.model_dump(mode="json"))),
            jobs=plan.jobs,
            judges=[check for cell in plan.cells for check in cell.task.checks if isinstance(check, JudgeCheck)],
            is_remote=plan.flags.scheduler is not None,
        )

    @property
    def fixture_folders(self) -> list[Path]:
        """The projects that may name registries of their own."""
        config = self.file.config
        names = [name for table in (config, *config.scenarios, *config.arms) for name in table.fixtures or ()]
        folders = [fixture.folder for fixture in self.fixtures] or map(self.file.resolve, names)
        return [folder for folder in dict.fromkeys(folders) if folder.is_dir()]

    @property
    def local_agents(self) -> Sequence[Agent]:
        """Those that must be installed and logged in on this machine."""
        if self.is_remote:
            return []
        return self.agents

    @property
    def local_clis(self) -> list[Agent]:
        return [agent for agent in self.local_agents if agent.cli]

    @cached_property
    def secrets(self) -> Secrets:
        """The values that must never be stored or printed, as far as they are known before anything is built."""
        found = secrets.of_config(self.file)
        for env in (*self.envs, *(agent.table.env for agent in self.agents)):
            found.add_variables(env)
        for text in self.typed:
            found.add_typed(text)
        secrets.add_fill(found, self.fill)
        for path in (path for source in self.sources for path in source.paths):
            secrets.add_private_files(found, path)
            secrets.add_private_files(found, repository_of(path))
        for folder in self.fixture_folders:
            secrets.add_fixture(found, folder)
        for keys in (*(agent.secrets() for agent in self.local_agents), *(it.route.secrets() for it in self.judges)):
            for name, value in keys.items():
                found.add(name, value)
        return found.found


class Session:
    """Each part is set up when it is first needed, and all of it is gone when the session closes."""

    def __init__(self, spec: SessionSpec, progress: Progress, scratch: Path, workers: Workers) -> None:
        self.spec = spec
        self.progress = progress
        self.scratch = scratch
        self.workers = workers
        self.call = workers.call

    @staticmethod
    @contextmanager
    def open(spec: SessionSpec, progress: Progress) -> Iterator["Session"]:
        progress.guard(spec.secrets)
        with scratch_folder() as scratch, Workers(spec.jobs) as workers:
            yield Session(spec, progress, scratch, workers)

    @cached_property
    def context(self) -> RunContext:
        """The sandbox that was chosen, and the subject with this machine's registry settings."""
        spec = self.spec
        for cli in spec.local_clis:
            cli.path()  # one that is not installed is the first thing to hear of
        for agent in spec.local_agents:
            _check_routes(agent, spec.envs)
        for judge in () if spec.is_remote else spec.judges:
            _check_judge(judge)
        self.start_asking()
        chosen = self._isolation.result()
        subject = self._subject.result()
        known = {**spec.secrets, **subject.secrets()}
        readable = subject.readable()
        registries = None
        if self._upstreams:
            registries = Registries(spec.file, {name: asked.result() for name, asked in self._upstreams.items()})
            known |= registries.secrets()
            readable += registries.readable()
        self.progress.guard(known)
        hosts = list(dict.fromkeys(address.host for address in spec.file.config.addresses))
        return RunContext(
            file=spec.file,
            subject=subject,
            isolation=chosen.revealing(readable),
            scratch=self.scratch,
            env=environment.inherited(spec.file.config.pass_env),
            redactor=Redactor(known),
            sources=_source_paths(spec),
            registries=registries,
            certificate=self.call(Certificate.issue, hosts) if hosts else None,
        )

    @property
    def warnings(self) -> list[str]:
        """What this machine lacks, and can do without."""
        found = []
        for name in self.spec.file.config.pass_env:
            if name not in os.environ and not self.spec.is_remote:
                found.append(f"pass_env names {name}, which is not set")
        fell_back = self.context.isolation.fell_back
        if fell_back:
            found.append(f"using the 'process' sandbox, which confines no file access: {fell_back}")
        return found

    def obtain(self, source: Source, how: Obtain = from_source) -> Artifact:
        """Get the version of the subject that `source` names. Raise `BuildFault` if that is itself at fault."""
        subject = self.context.subject
        if source.kind == "any":
            return subject.any_version()
        self.progress.step(f"getting the build under test from '{source.text}'")
        artifact = self.call(how, subject, source, self.scratch)
        if source.kind != "published":  # in which nothing is private
            self._learn(self.call(secrets.of_build, self.spec.file, self._secrets, artifact, self.scratch))
        return artifact

    def check_tools(self) -> dict[str, str]:
        """Make sure that the sandbox starts, and that each agent and toolchain runs in it. Return their versions."""
        self._sandbox_check.result()
        versions = {os.path.basename(program): asked.result() for program, asked in self._versions.items()}
        return {name: version for name, version in versions.items() if version}

    def prepare(self, fixture: Fixture, offered: Artifact, others: Sequence[Artifact] = ()) -> PreparedFixture:
        """Copy a fixture and run its setup, with one artifact on offer. Attempts may be offered `others` too."""
        self.progress.step(f"preparing the project '{fixture.name}'")
        results = self.spec.results
        empty = self._empty.result()
        prepared, known = self.call(prepare.prepare_fixture, self.context, empty, fixture, offered, others, results)
        self._learn(known)
        return prepared

    @property
    def _secrets(self) -> Secrets:
        return self.context.redactor.secrets

    def _learn(self, known: Secrets) -> None:
        """Redact these from now on. A `context` that was taken before this knows only the earlier ones."""
        if known != self._secrets:
            self.context = replace(self.context, redactor=Redactor(known))
            self.progress.guard(known)

    def try_out(self, artifact: Artifact, env: Mapping[str, str]) -> Artifact:
        """Get the artifact as an agent would, in an empty project. Raise `BuildFault` if no agent could."""
        if not artifact.needs_trial:
            return artifact
        return self.start_trial(artifact, env).result()

    def start_trial(self, artifact: Artifact, env: Mapping[str, str]) -> Pending[Artifact]:
        """Begin what `try_out` does, and leave it to go on beside other work."""
        self.progress.step(f"trying an install of {artifact.label}")
        return self.workers.start(prepare.try_out, self.context, self._empty.result(), artifact, env)

    def start_asking(self) -> tuple[object, ...]:
        """Begin to ask this machine for its sandbox and its clients' settings, which `context` waits for."""
        return self._isolation, self._upstreams, self._subject

    def start_early(self) -> tuple[object, ...]:
        """Begin what needs no artifact, so that it goes on while the artifacts are built."""
        return self._empty, self._versions, self._sandbox_check

    @cached_property
    def _isolation(self) -> Pending[Isolation]:
        return self.workers.start(_choose_isolation, self.spec)

    @cached_property
    def _subject(self) -> Pending[Subject]:
        in_force = isolation.in_force(self.spec.file, self._isolation.result())
        return self.workers.start(subject_of(in_force).connect, self.spec.fixture_folders)

    @cached_property
    def _upstreams(self) -> dict[str, Pending[Upstream]]:
        file = self.spec.file
        if file.config.package:  # which brings a registry of its own
            return {}
        return {name: self.workers.start(one.upstream, file.folder) for name, one in ECOSYSTEMS.items()}

    @cached_property
    def _empty(self) -> Pending[Template]:
        return self.workers.start(prepare.prepare_empty, subject_of(self.spec.file), self.scratch)

    @cached_property
    def _sandbox_check(self) -> Pending[None]:
        return self.workers.start(tools.check_sandbox, self.context)

    @cached_property
    def _versions(self) -> dict[str, Pending[str | None]]:
        clis = self.spec.local_clis
        programs = tools.programs_to_try(self.context, clis)
        return {program: self.workers.start(tools.version_of, self.context, program, clis) for program in programs}


def _source_paths(spec: SessionSpec) -> tuple[Path, ...]:
    return tuple(path for source in spec.sources for path in source.paths)


def _check_routes(agent: Agent, envs: Sequence[Mapping[str, str]]) -> None:
    """Refuse a base URL or a key with which no call could be made."""
    for env in envs or [{}]:
        route = agent.route(env)
        if route:
            route.check()
        if route and agent.is_cli and agent.table.provider == "openai" and is_local(route.url):
            from field_test.relay.local_server import check_local_server  # it loads httpx

            check_local_server(route, agent.model_id)


def _check_judge(judge: JudgeCheck) -> None:
    """Refuse a judge that could not vote, before an agent is paid for."""
    route = judge.route
    route.check()
    if not any(route.keys.values()) and not is_local(route.url):
        raise GateError(f"check '{judge.name}' asks {judge.model}, and {next(iter(route.keys))} is not set")


def _choose_isolation(spec: SessionSpec) -> Isolation:
    mode = spec.sandbox or spec.file.config.sandbox.mode
    chosen = isolation.choose(spec.file, mode, [spec.results, *_source_paths(spec)])
    unchecked = [agent.name for agent in spec.local_agents if agent.is_cli]
    if chosen.fell_back and unchecked:
        raise GateError(
            f"agent '{unchecked[0]}' runs with its approval prompts off, and there is no sandbox for it: "
            f"{chosen.fell_back}. Mend that, set [sandbox] wrapper, or accept the risk with --sandbox process"
        )
    return chosen
