"""Everything that is done once for a run, before any agent starts and so before any money is spent."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import field_test
from field_test.attempt.environment import RunContext
from field_test.attempt.job import Job, PreparedFixture
from field_test.errors import BuildFault, GateError
from field_test.plan.cells import Cell
from field_test.records.run import BuildFinding, PlannedCell, is_stub
from field_test.records.scorecard import attempt_folder
from field_test.runner.baseline import BaselineArm, leaks_in_fixtures, prepare_baseline
from field_test.runner.servers import meet_server, refuse_unknown_tools
from field_test.runner.session import Obtain, Session, from_source
from field_test.runner.workers import Pending
from field_test.sandbox.tree import Tree
from field_test.sandbox.workspace import new_workspace
from field_test.steps.sections import followed
from field_test.subjects.mcp.subject import McpArtifact
from field_test.subjects.several import part_of
from field_test.subjects.subject import UNKNOWN, Artifact
from field_test.subjects.wanted_skills import refuse_unknown
from field_test.text import decode


@dataclass(frozen=True)
class Prepared:
    """All that the attempts of a run start from."""

    context: RunContext
    artifacts: Mapping[str, Artifact]  # by source
    findings: Sequence[BuildFinding]  # the sources that are themselves at fault
    warnings: Sequence[str]
    fixtures: Mapping[str, PreparedFixture] = field(default_factory=dict)  # by their keys
    versions: Mapping[str, str] = field(default_factory=dict)  # of agent CLIs and toolchains
    baseline: BaselineArm | None = None  # for the cells without docs

    def with_inputs(self, cell: Cell) -> PlannedCell:
        """Return what a run stores of a cell, with the inputs that are known only now."""
        inputs = {**cell.planned.inputs, "build": UNKNOWN, "fixture": UNKNOWN}
        if cell.planned.source in self.artifacts:
            inputs["build"] = self.artifacts[cell.planned.source].fingerprint
        if cell.fixture.key in self.fixtures:
            inputs["fixture"] = self.fixtures[cell.fixture.key].fingerprint
        inputs["agent_version"] = self._agent_version(cell)
        return cell.planned.replace(inputs=inputs)

    def job(self, run_folder: Path, cell: Cell, round: int, attempt: int, keep: bool, is_new: bool = True) -> Job:
        """Make the folder and the workspace of one attempt."""
        folder = run_folder / attempt_folder(cell.planned.id, round, attempt)
        folder.mkdir(parents=True, exist_ok=not is_new)  # a new attempt never reuses one
        start = self if cell.planned.docs else self.baseline
        assert start
        return Job(
            context=start.context,
            cell=cell,
            round=round,
            attempt=attempt,
            folder=folder,
            workspace=new_workspace(self.context.scratch),
            fixture=self.fixtures[cell.fixture.key],
            artifact=start.artifacts[cell.planned.source],
            agent_version=self._agent_version(cell),
            keep=keep,
        )

    def _agent_version(self, cell: Cell) -> str:
        if is_stub(cell.agent.name):
            return field_test.__version__
        return self.versions.get(cell.agent.family, UNKNOWN)


def preflight(session: Session, cells: Sequence[Cell], obtain: Obtain = from_source) -> Prepared:
    """Get the artifacts, try the sandbox, prepare the fixtures, and try an install."""
    session.start_early()
    warnings = session.warnings
    artifacts: dict[str, Artifact] = {}
    findings: list[BuildFinding] = []
    for source in dict.fromkeys(cell.task.source for cell in cells):
        try:
            artifacts[source.text] = session.obtain(source, obtain)
            warnings += artifacts[source.text].warnings
        except BuildFault as fault:
            findings.append(BuildFinding(reason=fault.reason, detail=fault.detail, source=source.text))
    if is_settled(cells, findings):
        return Prepared(session.context, artifacts, findings, warnings)

    _check_follow(cells, artifacts)
    if session.context.file.config.skill:
        warnings += dict.fromkeys(check_skills(cells, artifacts))
    trials = _start_trials(session, cells, artifacts)
    try:
        fixtures = _prepare_fixtures(session, [cell for cell in cells if not cell.fixture.start], artifacts)
    except GateError:
        session.check_tools()  # a sandbox or a tool that does not work is the better explanation
        raise
    versions = session.check_tools()
    for text, trial in trials.items():
        try:
            artifacts[text] = trial.result()
        except BuildFault as fault:
            findings.append(BuildFinding(reason=fault.reason, detail=fault.detail, source=text))
    fixtures |= _prepare_installed(session, _sound(cells, findings, has_docs=True), artifacts)
    _meet_servers(session, [cell for cell in cells if cell.fixture.key in fixtures], artifacts, fixtures, findings)
    without_docs = _sound(cells, findings, has_docs=False)
    baseline = prepare_baseline(session, without_docs, artifacts)
    if baseline:
        fixtures |= _prepare_installed(session, without_docs, baseline.artifacts)
        warnings += [*baseline.warnings, *leaks_in_fixtures(session, without_docs, artifacts, fixtures)]
    return Prepared(session.context, artifacts, findings, warnings, fixtures, versions, baseline)


def is_settled(cells: Sequence[Cell], findings: Sequence[BuildFinding]) -> bool:
    """Whether a faulty build has decided the verdict. One that only a baseline arm uses leaves it open."""
    gated = {cell.planned.source for cell in cells if cell.planned.gate}
    return any(finding.source in gated for finding in findings)


def _sound(cells: Sequence[Cell], findings: Sequence[BuildFinding], *, has_docs: bool) -> list[Cell]:
    """Return the cells whose build is not at fault, and whose `docs` equals `has_docs`."""
    faulty = {finding.source for finding in findings}
    return [cell for cell in cells if cell.planned.docs == has_docs and cell.planned.source not in faulty]


def _check_follow(cells: Sequence[Cell], artifacts: Mapping[str, Artifact]) -> None:
    """Refuse a `follow` that names no doc or heading. The stub would stop there, and that would look like a finding."""
    for cell in cells:
        artifact = artifacts.get(cell.planned.source)
        if cell.is_stub_following_docs and cell.task.follow and artifact and artifact.docs:
            followed({path: decode(data) for path, data in artifact.docs.items()}, cell.task.follow)


def check_skills(cells: Sequence[Cell], artifacts: Mapping[str, Artifact]) -> Iterator[str]:
    """Refuse a `loads` that names no skill, and say what each agent lacks of a plugin."""
    from field_test.subjects.skill.subject import SkillArtifact

    for cell in cells:
        artifact = artifacts.get(cell.planned.source)
        skill = part_of(artifact, SkillArtifact) if artifact else None
        if skill is None:
            continue
        bundle = skill.bundle
        if cell.planned.gate:  # an arm to compare with may be from before the skill was written
            refuse_unknown(cell.task.loads, bundle.names.values())
        if bundle.beyond_skills and not cell.agent.has_plugins:
            yield f"'{cell.agent.name}' gets the plugin's skills, without its {', '.join(bundle.beyond_skills)}"


def _start_trials(
    session: Session, cells: Sequence[Cell], artifacts: Mapping[str, Artifact]
) -> dict[str, Pending[Artifact]]:
    trials = {}
    for text, artifact in artifacts.items():
        if artifact.needs_trial:
            env = next(cell.task.env for cell in cells if cell.planned.source == text)
            trials[text] = session.start_trial(artifact, env)
    return trials


def _meet_servers(
    session: Session,
    cells: Sequence[Cell],
    artifacts: dict[str, Artifact],
    fixtures: Mapping[str, PreparedFixture],
    findings: list[BuildFinding],
) -> None:
    """Start each source's MCP server once. Its tools go into `artifacts`, or else its fault into `findings`."""
    met = set()
    for cell in cells:
        source = cell.planned.source
        if any(finding.source == source for finding in findings):
            continue
        if source not in met and part_of(artifacts[source], McpArtifact) is not None:
            met.add(source)
            session.progress.step(f"starting the MCP server from '{source}'")
            given = fixtures[cell.fixture.key].template, artifacts[source], cell.task
            try:
                artifacts[source] = session.call(meet_server, session.context, *given)
            except BuildFault as fault:
                findings.append(BuildFinding(reason=fault.reason, detail=fault.detail, source=source))
                continue
        refuse_unknown_tools(session.context, cell, artifacts[source])


def _prepare_installed(
    session: Session, cells: Sequence[Cell], artifacts: Mapping[str, Artifact]
) -> dict[str, PreparedFixture]:
    """Prepare the projects that start with the package. They wait for the trial, which knows a faulty build."""
    fixtures = dict.fromkeys(cell.fixture for cell in cells)
    return {it.key: session.prepare(it, artifacts[it.start.source]) for it in fixtures if it.start}


def _prepare_fixtures(
    session: Session, cells: Sequence[Cell], artifacts: Mapping[str, Artifact]
) -> dict[str, PreparedFixture]:
    """Prepare each fixture once. All arms share it, so its setup is offered a build only where there is just one."""
    subject = session.context.subject
    known = [artifact for artifact in artifacts.values() if artifact.fingerprint != UNKNOWN]
    offered = known[0] if len(known) == 1 else subject.any_version()
    prepared = {}
    for fixture in dict.fromkeys(cell.fixture for cell in cells):
        prepared[fixture.key] = session.prepare(fixture, offered, known)
    for fixture, source in dict.fromkeys((cell.fixture, cell.planned.source) for cell in cells):
        if source not in artifacts:
            continue
        location = artifacts[source].found_in_fixture(Tree(prepared[fixture.key].template.project))
        if location:
            raise GateError(
                f"the fixture '{fixture.name}' already holds the docs, in {location}, so no round would show that "
                "those under test had arrived. Take that out of the fixture and its setup, or set package.preinstalled"
            )
    return prepared
