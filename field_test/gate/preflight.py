"""Everything that is done once, before any agent starts and so before any money is spent."""

import os
import re
import shlex
import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib import import_module
from pathlib import Path
from typing import Any

from field_test import packages
from field_test.agents.agent import Agent
from field_test.agents.cli import CliAgent
from field_test.config.files import ConfigFile
from field_test.config.sources import Source
from field_test.errors import BuildFault, GateError
from field_test.gate.plan import Plan
from field_test.gate.prepare import PreparedFixture, prepare_empty, prepare_fixture, try_install
from field_test.gate.stage import Site, Stage
from field_test.gate.workers import Workers
from field_test.packages.build import Build, obtain
from field_test.packages.evidence import Inspector
from field_test.packages.fixtures import Fixture
from field_test.records.run import BuildFinding, Run
from field_test.records.scorecard import CheckResult, DocFile, Evidence, Scorecard, State, Usage
from field_test.records.summary import Summary
from field_test.records.trajectory import Step, Trajectory
from field_test.report.progress import Progress
from field_test.sandbox import environment, isolation
from field_test.sandbox.isolation import Isolation
from field_test.sandbox.process import run_on_host
from field_test.sandbox.toolchains import is_within, program_paths
from field_test.sandbox.tree import Tree
from field_test.sandbox.workspace import new_workspace
from field_test.services.upstream import Upstream
from field_test.store.redaction import Redactor, looks_secret
from field_test.text import last_lines

# Gets the build of a source: by packing it, or from a stored run.
BuildGetter = Callable[[ConfigFile, Source, Upstream, Path], Build]


@dataclass(frozen=True)
class Ready:
    site: Site
    builds: Mapping[str, Build]  # by source; "any" has none
    findings: Sequence[BuildFinding]
    warnings: Sequence[str]
    fixtures: Mapping[str, PreparedFixture] = field(default_factory=dict)
    versions: Mapping[str, str] = field(default_factory=dict)


def secrets_of(plan: Plan) -> dict[str, str]:
    written = {name: value for cell in plan.cells for name, value in cell.task.env.items() if looks_secret(name)}
    written |= {name: value for agent in plan.agents for name, value in agent.table.env.items() if looks_secret(name)}
    keys = {name: value for agent in plan.local_agents for name, value in agent.secrets().items()}
    return {**written, **environment.proxy_passwords(), **environment.from_user(plan.file.config.pass_env), **keys}


def preflight(
    plan: Plan, workers: Workers[Any], scratch: Path, progress: Progress, get_build: BuildGetter = obtain
) -> Ready:
    file, package = plan.file, plan.file.config.package
    ecosystem = packages.ecosystem(package.ecosystem)
    warnings = list(plan.warnings)
    unset = [name for name in file.config.pass_env if name not in os.environ and not plan.flags.scheduler]
    warnings += [f"pass_env names {name}, which is not set" for name in unset]
    programs = [agent.path() for agent in plan.local_agents if isinstance(agent, CliAgent)]
    confinement = workers.call(_choose_isolation, plan)
    if confinement.fell_back:
        warnings.append(f"using the 'process' sandbox, which confines no file access: {confinement.fell_back}")
    ask_client = workers.begin(ecosystem.upstream, file.folder)
    _warm_up()
    upstream = ask_client()
    workers.stop()  # those that are forked from here on start warm
    redactor = Redactor({**secrets_of(plan), **upstream.secrets()})
    progress.guard(redactor)

    builds: dict[str, Build] = {}
    findings: list[BuildFinding] = []
    for source in plan.sources:
        if source.kind != "any":
            if not upstream.indexes and package.ecosystem == "npm":
                raise GateError("npm is needed to gate an npm package, but is not on PATH. Install Node.js")
            progress.step(f"getting the build under test from '{source.text}'")
            try:
                builds[source.text] = workers.call(get_build, file, source, upstream, scratch)
                warnings += builds[source.text].warnings
            except BuildFault as fault:
                findings.append(BuildFinding(reason=fault.reason, detail=fault.detail, source=source.text))

    # A published build is relayed too. Only the relay can tell a registry's outage from a package that is missing.
    relayed = bool(builds or upstream.credentials or confinement.allow_hosts is not None)
    interpreter = program_paths(Path(found)) if package.python and (found := shutil.which(package.python)) else []
    confinement = confinement.revealing([*upstream.local_paths(), *interpreter])
    site = Site(
        file,
        confinement,
        upstream,
        relayed,
        scratch,
        environment.inherited(file.config.pass_env),
        redactor,
        tuple(source.path for source in plan.sources if source.path),
    )
    if is_settled(plan, findings):
        return Ready(site, builds, findings, warnings)

    versions = workers.call(
        _check_tools, site, plan.local_agents, [*programs, *ecosystem.tools, *(["python3"] if confinement.view else [])]
    )
    empty, fixtures = workers.call(prepare_empty, site), {}
    for fixture in plan.fixtures:
        progress.step(f"preparing the project '{fixture.name}'")
        fixtures[fixture.name] = workers.call(
            prepare_fixture, site, empty, fixture, list(builds.values()), plan.results
        )
    for fixture, source in dict.fromkeys((cell.fixture, cell.task.source) for cell in plan.cells):
        if source.kind == "any" or source.text in builds:
            _refuse_installed(file, fixture, fixtures[fixture.name], builds.get(source.text))
    for text, build in list(builds.items()):
        if build.volatile is None:
            progress.step(f"trying an install of {build.release.name} {build.release.version}")
            env = next(cell.task.env for cell in plan.cells if cell.task.source.text == text)
            try:
                builds[text] = replace(build, volatile=workers.call(try_install, site, empty, build, env))
            except BuildFault as fault:
                findings.append(BuildFinding(reason=fault.reason, detail=fault.detail, source=text))
    return Ready(site, builds, findings, warnings, fixtures, versions)


def _warm_up() -> None:
    """What every worker or the reports would else load for themselves, done while the user's client is starting."""
    import_module("psutil")
    import_module("field_test.report.html").load_templates()
    for record in (Scorecard, Evidence, DocFile, CheckResult, Usage, Run, Summary, Trajectory, Step):
        record.model_rebuild()


def is_settled(plan: Plan, findings: Sequence[BuildFinding]) -> bool:
    """A fault in a build that only a baseline arm uses leaves the verdict open."""
    gated = {cell.planned.source for cell in plan.cells if cell.planned.gate}
    return any(finding.source in gated for finding in findings)


def _choose_isolation(plan: Plan) -> Isolation:
    file = plan.file
    mode = plan.flags.sandbox or file.config.sandbox.mode
    private = [plan.results, *(source.path for source in plan.sources if source.path)]
    chosen = isolation.choose(file, mode, private)
    unattended = [agent.name for agent in plan.local_agents if isinstance(agent, CliAgent)]
    if chosen.fell_back and unattended:
        raise GateError(
            f"agent '{unattended[0]}' runs with its approval prompts off, and there is no sandbox for it: "
            f"{chosen.fell_back}. Mend that, set [sandbox] wrapper, or accept the risk with --sandbox process"
        )
    return chosen


def _check_tools(site: Site, agents: Sequence[Agent], tools: Sequence[str]) -> dict[str, str]:
    """That the sandbox starts, and that each agent and each toolchain under HOME runs in it. Gives their versions."""
    versions = {}
    with Stage(site, new_workspace(site.scratch)) as stage:
        if site.isolation.name != "process":
            try:
                trial = stage.shell("echo inside > probe", 60)
            except OSError as error:
                raise GateError(f"the sandbox cannot start: {error.filename}: {error.strerror}") from None
            if trial.exit_code != 0 or not (stage.workspace.project / "probe").exists():
                raise GateError(f"the sandbox does not run a command in the project:\n{last_lines(trial.both)}")
        clis = [agent for agent in agents if isinstance(agent, CliAgent)]
        hidden = [Path.home(), *(site.isolation.view.hidden if site.isolation.view else ())]
        readable = [path for agent in clis for path in agent.readable()]
        for tool in dict.fromkeys(tools):
            path = shutil.which(tool)
            if path is None or not (
                os.path.isabs(tool) or is_within(Path(path), hidden) or is_within(Path(path).resolve(), hidden)
            ):
                continue
            answer = stage.shell(f"{shlex.quote(path)} --version", 120, readable)
            if answer.exit_code != 0:
                if tool == "python3" and run_on_host([path, "--version"], stage.workspace.temp).exit_code != 0:
                    continue  # a shim with nothing behind it, which the sandbox has not made worse
                raise GateError(
                    f"{path} does not run with a private HOME under the '{site.isolation.name}' sandbox:\n"
                    f"{last_lines(answer.both)}\nAdd the folders that it needs to [sandbox] read, and its "
                    "variables to pass_env"
                )
            version = re.search(r"\d+\.\d+[\w.+-]*", answer.out)
            versions[os.path.basename(tool)] = version[0] if version else "unknown"
    return versions


def _refuse_installed(file: ConfigFile, fixture: Fixture, prepared: PreparedFixture, build: Build | None) -> None:
    """Another version is welcome: that is an upgrade, and stays a wrong build until the agent has done it."""
    package = file.config.package
    found = Inspector(package, build, Tree(prepared.template.project)).look().evidence
    if found.state in (State.INTACT, State.ALTERED) or (build and found.state is State.EMPTY_DOC):
        raise GateError(
            f"the fixture '{fixture.name}' already holds the docs: {package.name} is in {found.location}, "
            "so every round would look audited. Take the package out of the fixture and its setup"
        )
