"""A check, from the config to its report."""

import os
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from field_test.attempt.following import Followed
from field_test.attempt.job import PreparedFixture
from field_test.config.sources import Source, leaves_a_version_open
from field_test.errors import BuildFault, GateError
from field_test.plan.cells import Cell
from field_test.reading.commands import only_cleans_up
from field_test.reading.shell import uses_in
from field_test.records.events import Progress
from field_test.runner.servers import meet_server, refuse_unknown_tools, tools_in
from field_test.runner.session import Session, SessionSpec
from field_test.runner.workers import Pending
from field_test.sandbox.workspace import scratch_folder
from field_test.steps.sections import followed as sections_followed
from field_test.store import atomic, runs
from field_test.store.redaction import Redactor
from field_test.subjects.mcp.subject import McpArtifact
from field_test.subjects.repo.subject import RepoArtifact
from field_test.subjects.several import part_of
from field_test.subjects.subject import Artifact
from field_test.text import decode
from field_test.workflows import consent
from field_test.workflows.check import reports
from field_test.workflows.check.dead_links import dead_links
from field_test.workflows.check.following import Follower, Seen
from field_test.workflows.check.judging import Judge
from field_test.workflows.check.probing import Probed, Probing, Tried, plain_project_in, try_build
from field_test.workflows.check.records import CheckReport, LeftOut, Problem, ProjectRecord, Proved
from field_test.workflows.check.release import LastRelease
from field_test.workflows.check.settings import WHAT_RUNS, CheckRequest, Settings, settings_for
from field_test.workflows.lint.examine import Examined
from field_test.workflows.origins import SourceMap

_ORDER = ("fault", "doubt", "warning")
_VERDICTS: dict[int, Literal["pass", "fail", "inconclusive"]] = {0: "pass", 1: "fail", 2: "inconclusive"}


@dataclass
class _Found:
    """What a check has found so far."""

    labels: list[str] = field(default_factory=list)
    docs: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    projects: list[ProjectRecord] = field(default_factory=list)
    proved: Proved = field(default_factory=Proved)
    left_out: list[LeftOut] = field(default_factory=list)
    release: str = ""

    def add_new(self, problems: Iterable[Problem]) -> None:
        """Add those at whose line no fault has been told yet."""
        told = {problem.place for problem in self.problems if problem.level == "fault"}
        self.problems += [problem for problem in problems if problem.place not in told]

    def warn(self, messages: Sequence[str]) -> None:
        self.problems += [Problem(level="warning", reason="note", message=message) for message in messages]


def exit_code(problems: Sequence[Problem]) -> int:
    """1 for a fault, else 2 for a doubt. As in the gate, 1 outranks 2."""
    levels = {problem.level for problem in problems}
    if "fault" in levels:
        return 1
    return 2 if "doubt" in levels else 0


def run_check(request: CheckRequest, progress: Progress) -> tuple[CheckReport, Path | None]:
    """Check the docs. Return the report, redacted, and the folder that it is stored in, if any."""
    begun = time.monotonic()
    with scratch_folder() as scratch:
        settings = settings_for(request, scratch, progress)
        sources = list(dict.fromkeys(cell.task.source for cell in settings.cells))
        if any(leaves_a_version_open(source.text) for source in sources):
            raise GateError('check reads a build, and source "any" names none. Pass --source: a folder, or published')
        spec = SessionSpec(
            file=settings.file,
            results=settings.results or scratch,
            sandbox=settings.flags.sandbox,
            sources=[*sources, settings.written_in, *filter(None, [settings.release])],
            envs=[cell.task.env for cell in settings.cells],
            fixtures=[cell.fixture for cell in settings.cells],
            typed=request.fill,
            fill=settings.cells[0].task.fill,
        )
        with Session.open(spec, progress) as session:
            session.start_early()
            consent.refuse_unattended(WHAT_RUNS, session.context.isolation.fell_back)
            found = _Found()
            found.warn([*settings.warnings, *session.warnings])
            for source in sources:
                _check_source(session, settings, source, found)
            redactor = session.context.redactor
            report = _report(session, settings, found, time.monotonic() - begun)
    report = CheckReport.model_validate(redactor.record(report.model_dump()))
    return report, _store(report, settings.results, redactor)


def _check_source(session: Session, settings: Settings, source: Source, found: _Found) -> None:
    """Get one build, follow its docs in each project, and meanwhile probe and lint it."""
    cells = [cell for cell in settings.cells if cell.task.source == source]
    installs_first = any(cell.task.is_usage or cell.fixture.start for cell in cells)
    if installs_first or consent.is_foreign(source):  # the steps cannot be listed until that is done
        consent.ask(session, consent.to_get(source))
    try:
        artifact = session.obtain(source)
        if cells[0].task.is_usage:  # or a build that cannot be installed would look like a fixture's fault
            artifact = session.try_out(artifact, cells[0].task.env)
    except BuildFault as fault:
        found.problems.append(_faulty_build(fault, settings, source))
        return
    docs = {path: decode(data) for path, data in artifact.docs.items()}
    for references in dict.fromkeys(cell.task.follow for cell in cells if cell.task.follow):
        sections_followed(docs, references)  # refuses a `follow` that names nothing, before any install
    found.labels.append(artifact.label)
    found.warn(artifact.warnings)
    session.check_tools()

    fixtures = {fixture: session.prepare(fixture, artifact) for fixture in {cell.fixture for cell in cells}}
    release = LastRelease(session, settings.release, artifact)
    follower = Follower(session, artifact, release, settings.is_follow_chosen)
    commands = (text for cell in cells for text in follower.commands(cell, fixtures[cell.fixture]))
    consent.ask(session, WHAT_RUNS, commands)
    if part_of(artifact, McpArtifact):
        _meet_the_server(session, settings, artifact, cells, fixtures[cells[0].fixture], found)
        if not docs:  # its tools' descriptions have no steps
            return
    plain = plain_project_in(session, artifact, fixtures)
    trying = session.workers.start(try_build, session.context, plain, artifact) if plain else None
    projects = [follower.follow(cell, fixtures[cell.fixture]) for cell in cells]
    tried = _finish_trying(trying, found)
    examined = tried.examined if tried else None

    judge = _judge(settings, source, artifact, docs, examined)
    found.docs += [judge.sources.file_of(path) for path in docs]
    for seen in projects:
        problems = judge.problems(seen)
        if problems and trying and not tried:
            problems[0] = _after_a_trial(session, artifact, seen, problems[0])
        found.problems += problems
        found.projects.append(judge.record(seen, problems))
        worked = [ran.step.text for ran in (*seen.followed.ran, *seen.followed.examples) if ran.worked]
        found.proved += Proved(steps=len(worked))
    followed = [seen.followed for seen in projects]
    if plain:
        probed = Probing(session, plain, artifact, release, judge.place).judge(tried, followed) if tried else Probed()
        _add_probed(found, probed)
        is_proved = not probed.wants_proof or any(map(_proves_the_build, followed))
    elif isinstance(artifact, RepoArtifact):
        is_proved = any(_proves_the_build(one, artifact.label) for one in followed)
    else:
        is_proved = bool(found.proved.tools) or any(_proves_the_build(one) or _did_work(one) for one in followed)
    if exit_code(found.problems) == 0 and not is_proved:
        found.problems.append(judge.nothing_proved())
    found.add_new(dead_links(artifact, settings.file.folder, session.scratch))
    if examined:
        found.add_new(judge.lint_problems(examined))
    found.release = release.said


def _meet_the_server(
    session: Session, settings: Settings, artifact: Artifact, cells: list[Cell], fixture: PreparedFixture, found: _Found
) -> None:
    """Start the server of `[mcp]`, as the gate does before its first attempt."""
    try:
        met = session.call(meet_server, session.context, fixture.template, artifact, cells[0].task)
    except BuildFault as fault:
        found.problems.append(_faulty_build(fault, settings, cells[0].task.source))
        return
    for cell in cells:
        refuse_unknown_tools(session.context, cell, met)
    found.proved += Proved(tools=len(tools_in(met)))


def _finish_trying(trying: Pending[Tried] | None, found: _Found) -> Tried | None:
    """Wait for the probes and the lint. Warn if either could not look."""
    try:
        tried = trying.result() if trying else None
    except GateError as error:
        found.warn([f"the probes and lint could not look: {str(error).splitlines()[0].rstrip(':')}"])
        return None
    if tried and tried.why_not_examined:
        found.warn([f"lint could not look: {tried.why_not_examined.splitlines()[0].rstrip(':')}"])
    return tried


def _add_probed(found: _Found, probed: Probed) -> None:
    found.add_new(probed.problems)
    found.proved += probed.proved
    found.left_out += probed.left_out


def _proves_the_build(followed: Followed, repository: str = "") -> bool:
    """Whether a command that worked ran the build's code or got the repository, or a check of the config passed."""
    worked = [ran.step.text for ran in (*followed.ran, *followed.examples) if ran.worked]
    if repository and repository.lower() in " ".join(worked).lower():
        return True
    return any(map(followed.known.own.is_called_in, worked)) or any(check.passed for check in followed.checks)


def _did_work(followed: Followed) -> bool:
    """Whether the steps of a site or a skill, which may have no code of its own, made a file or showed something."""
    worked = [ran for ran in (*followed.ran, *followed.examples) if ran.worked and not only_cleans_up(ran.step.text)]
    is_fetched_in = followed.known.own.is_fetched_in
    return any(followed.has_made_a_file or ran.output.strip() or is_fetched_in(ran.step.text) for ran in worked)


def _judge(
    settings: Settings, source: Source, artifact: Artifact, docs: Mapping[str, str], examined: Examined | None
) -> Judge:
    """Gather what the judging of one build goes by. Lint may have read more docs than are followed."""
    file = settings.file
    all_docs = {**docs, **(examined.docs if examined else {})}
    if settings.is_inferred:  # whose source is the archive that was built for the inference
        source = settings.written_in
    sources = SourceMap(artifact, all_docs, file, source, named_from=Path())
    return Judge(file.config, docs, sources, bool(examined and examined.pages))


def _after_a_trial(session: Session, artifact: Artifact, seen: Seen, problem: Problem) -> Problem:
    """Judge a failed install step again, by the gate's own trial install of the build."""
    if not uses_in(problem.command) or any(ran.was_cut_off for ran in seen.followed.ran if not ran.worked):
        return problem
    try:
        session.try_out(artifact, seen.cell.task.env)
    except BuildFault as fault:
        message, _, output = fault.detail.partition("\n")
        return problem.replace(
            level="fault", reason=fault.reason, message=message.rstrip(":"), output=output, advice=""
        )
    except GateError as error:
        if problem.level == "fault":
            return problem.replace(level="doubt", reason="machine", message=str(error).partition("\n")[0])
    return problem


def _faulty_build(fault: BuildFault, settings: Settings, source: Source) -> Problem:
    """Point at the file of the source tree that the fault names first, or else at the config."""
    name, _, rest = fault.detail.partition(":")
    line, _, message = rest.partition(": ")
    if line.isdecimal() and os.path.isfile(settings.file.folder / name):
        path = os.path.relpath(settings.file.folder / name)
        return Problem(level="fault", reason=fault.reason, file=path, line=int(line), message=message)
    named = [word.strip(".,;:'") for word in fault.detail.split()]
    folders = (*source.paths, settings.file.folder)
    candidates = [folder / name for name in named for folder in folders if (folder / name).is_relative_to(folder)]
    file = next((path for path in candidates if os.path.isfile(path)), settings.file.path)
    return Problem(level="fault", reason=fault.reason, file=os.path.relpath(file), line=1, message=fault.detail)


def _report(session: Session, settings: Settings, found: _Found, seconds: float) -> CheckReport:
    explained = {problem.place for problem in found.problems if problem.level == "fault"}
    told = [problem for problem in found.problems if problem.reason != "unexplained" or problem.place not in explained]
    problems = sorted(dict.fromkeys(told), key=lambda problem: _ORDER.index(problem.level))
    isolation = session.context.isolation
    return CheckReport(
        exit_code=exit_code(problems),
        verdict=_VERDICTS[exit_code(problems)],
        subject=", ".join(found.labels) or session.context.subject.name,
        docs=tuple(dict.fromkeys(found.docs)),
        is_inferred=settings.is_inferred,
        isolation=isolation.name,
        is_network_closed=isolation.allow_hosts is not None,
        problems=tuple(problems),
        projects=tuple(found.projects),
        seconds=round(seconds, 3),
        proved=found.proved,
        left_out=tuple(found.left_out),
        release=found.release,
    )


def _store(report: CheckReport, results: Path | None, redactor: Redactor) -> Path | None:
    if results is None:
        return None
    runs.prepare_results(results)
    folder = runs.create_run_folder(results / "check")
    runs.save(folder / "check.json", report, redactor)
    atomic.write(folder / "junit.xml", reports.junit(report))
    return folder
