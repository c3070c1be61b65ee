"""A lint, from the config to its stored result."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path

from field_test.agents.agent import Agent
from field_test.config.files import ConfigFile, load
from field_test.config.flags import Flags, parse_flags
from field_test.config.lint import Accept
from field_test.config.sources import Source, source_of
from field_test.docs.reading import is_metadata
from field_test.errors import BuildFault, GateError
from field_test.plan.agents import resolve_agents
from field_test.records.events import Progress
from field_test.records.run import is_stub
from field_test.runner.session import Session, SessionSpec
from field_test.sandbox.fixtures import find_fixture
from field_test.sandbox.template import Template
from field_test.store import atomic, runs
from field_test.subjects.several import part_of
from field_test.subjects.site.subject import SiteArtifact
from field_test.subjects.subject import Artifact
from field_test.text import suggestion
from field_test.workflows import consent
from field_test.workflows.lint.asking import Model
from field_test.workflows.lint.examine import Examined, examine, package_in
from field_test.workflows.lint.gathering import gather
from field_test.workflows.lint.judging import judge
from field_test.workflows.lint.records import EvidenceStore, LintFinding, LintResult
from field_test.workflows.lint.site import CheckedLinks, check_links
from field_test.workflows.origins import SourceMap

RESULT = "lint.json"
EVIDENCE = "evidence.json"


@dataclass(frozen=True)
class LintRequest:
    """The flags of `field-test lint`."""

    config: Path
    source: str | None = None
    agent: str | None = None
    sandbox: str | None = None
    results: Path | None = None


def exit_code(findings: Sequence[LintFinding], unchecked: Sequence[str]) -> int:
    """1 for a finding that is not accepted, else 2 if anything could not be checked. As in the gate, 1 outranks 2."""
    if any(not finding.accepted for finding in findings):
        return 1
    if unchecked:
        return 2
    return 0


def run_lint(request: LintRequest, progress: Progress) -> tuple[Path, LintResult]:
    """Install the build, hold its docs against it, and then ask the agent's model, if one is named."""
    file = load(request.config)
    agents = _agents(file, request.agent)
    flags = _flags(file, request)
    source = source_of(file, [flags.source])
    if source.kind == "any":
        raise GateError('lint reads a build, and source "any" names none. Pass --source: a folder, or published')
    with Session.open(_spec(file, request, agents, [source]), progress) as session:
        if file.config.package:
            consent.ask(session, "lint installs the build and runs its programs")
        redactor = session.context.redactor
        artifact = _obtain(session, source)
        if package_in(artifact) is None:
            return _lint_a_site(session, source, artifact)
        examined = _examine(session, source, artifact)
        folder = runs.create_run_folder(session.spec.results / "lint")
        for name, text in examined.pages.items():
            (folder / name).parent.mkdir(exist_ok=True)
            atomic.write(folder / name, redactor.text(text))
        result = _result(folder, examined, file.config.lint.accept, session.warnings)
        runs.save(folder / RESULT, result, redactor)  # so that it outlasts an interrupted model
        for agent in agents:
            model = Model(session, agent, folder)
            store, gathering = gather(model, examined.shipped, file.config.lint.turns, redactor)
            runs.save(folder / EVIDENCE, store, redactor)
            result = result.replace(review=judge(model, store, gathering))
            runs.save(folder / RESULT, result, redactor)
    return folder, result


def judge_again(reference: str, request: LintRequest, progress: Progress) -> tuple[Path, LintResult]:
    """Repeat only the model's final call, on the evidence that an earlier lint has stored."""
    file = load(request.config)
    earlier = _find(reference, runs.results_folder(file.path, request.results) / "lint")
    result = runs.read(earlier / RESULT, LintResult)
    store = runs.read(earlier / EVIDENCE, EvidenceStore)
    name = request.agent
    if not name and result.review:
        name = result.review.agent
    if not name:
        raise GateError(f"lint {result.id} was stopped before its final call. Name the agent with --agent")
    [agent] = _agents(file, name)
    with Session.open(_spec(file, request, [agent], []), progress) as session:
        session.check_tools()
        folder = runs.create_run_folder(session.spec.results / "lint")
        review = judge(Model(session, agent, folder), store, None)
        result = result.replace(id=folder.name, created=runs.now(), repeats=result.id, review=review)
        runs.save(folder / RESULT, result, session.context.redactor)
        runs.save(folder / EVIDENCE, store, session.context.redactor)
    return folder, result


def _flags(file: ConfigFile, request: LintRequest) -> Flags:
    return parse_flags({"source": request.source, "sandbox": request.sandbox}, file.folder)


def _agents(file: ConfigFile, name: str | None) -> list[Agent]:
    if name is None:
        return []
    family = name.partition(":")[0].strip().lower()
    if not family or is_stub(family):
        raise GateError(f"--agent '{name}': lint needs an agent with a model, such as claude:sonnet")
    return resolve_agents(file, [name])


def _spec(file: ConfigFile, request: LintRequest, agents: Sequence[Agent], sources: Sequence[Source]) -> SessionSpec:
    results = runs.results_folder(file.path, request.results)
    runs.prepare_results(results)
    return SessionSpec(file, results, _flags(file, request).sandbox, sources, agents, envs=[file.config.env])


def _obtain(session: Session, source: Source) -> Artifact:
    try:
        return session.obtain(source)
    except BuildFault as fault:
        raise GateError(f"the build cannot be linted: {fault.detail}") from None


def _lint_a_site(session: Session, source: Source, artifact: Artifact) -> tuple[Path, LintResult]:
    """Check a site's links, which is all that can be linted with no code."""
    site = part_of(artifact, SiteArtifact)
    if site is None or session.spec.agents:
        raise GateError("lint holds docs against the code of a build, and needs a [package] whose source names one")
    links = check_links(site)
    findings, unused = _accepted(links.findings, session.spec.file.config.lint.accept)
    unchecked = (links.why_not,) if links.why_not else ()
    folder = runs.create_run_folder(session.spec.results / "lint")
    result = LintResult(
        id=folder.name,
        created=runs.now(),
        exit_code=exit_code(findings, unchecked),
        package=site.label,
        version=site.fingerprint[:8],
        source=source.text,
        docs=tuple(site.docs),
        help_pages=0,
        code_files=0,
        findings=tuple(findings),
        unchecked=unchecked,
        warnings=("only links were checked. With a [package], lint holds the pages against its code", *unused),
    )
    runs.save(folder / RESULT, result, session.context.redactor)
    return folder, result


def _examine(session: Session, source: Source, artifact: Artifact) -> Examined:
    """Examine the build in a plain project. That installs it, so a trial install would only double the wait."""
    session.check_tools()
    project = plain_project(session, artifact)
    session.progress.step(f"installing {artifact.label} and reading its help")
    examined = session.call(examine, session.context, project, artifact)
    findings = _in_their_sources(examined, artifact, session.spec.file, source)
    site = part_of(artifact, SiteArtifact)
    links = check_links(site) if site else CheckedLinks()
    warnings = [f"not checked: {links.why_not}"] if links.why_not else []
    return replace(examined, findings=(*findings, *links.findings), warnings=(*examined.warnings, *warnings))


def plain_project(session: Session, artifact: Artifact) -> Template:
    """Prepare the default fixture, without the config's setup."""
    fixture = find_fixture(session.spec.file, session.context.subject.default_fixture)
    return session.prepare(replace(fixture, setup=()), artifact).template


def _in_their_sources(examined: Examined, artifact: Artifact, file: ConfigFile, source: Source) -> list[LintFinding]:
    """Move each finding in a wheel's METADATA, a site's page or a skill to the line that it was made from."""
    docs = {
        path: text for path, text in examined.docs.items() if is_metadata(path) or path not in examined.shipped.docs
    }
    sources = SourceMap(artifact, docs, file, source, named_from=file.folder)
    findings = []
    for finding in examined.findings:
        place = sources.place(finding.file, finding.line, finding.subject.rpartition(" ")[2])
        findings.append(finding.replace(file=place.file, line=place.line))
    return findings


def _accepted(findings: Sequence[LintFinding], accepts: Sequence[Accept]) -> tuple[list[LintFinding], list[str]]:
    """Mark the findings that the config accepts, and warn of each entry that accepts none."""
    unused = [
        f"lint.accept: no finding is {accept.rule} '{accept.subject}'"
        for accept in accepts
        if not any(_covers(accept, finding) for finding in findings)
    ]
    return [finding.replace(accepted=reason_to_accept(finding, accepts)) for finding in findings], unused


def _result(folder: Path, examined: Examined, accepts: Sequence[Accept], warnings: Sequence[str]) -> LintResult:
    findings, unused = _accepted(examined.findings, accepts)
    return LintResult(
        id=folder.name,
        created=runs.now(),
        exit_code=exit_code(findings, examined.unchecked),
        package=examined.build.release.name,
        version=examined.build.release.version,
        source=examined.build.source,
        docs=tuple(examined.docs),
        help_pages=len(examined.pages),
        code_files=len(examined.shipped.code),
        findings=tuple(findings),
        unchecked=examined.unchecked,
        warnings=(*warnings, *examined.warnings, *unused),
    )


def reason_to_accept(finding: LintFinding, accepts: Sequence[Accept]) -> str | None:
    for accept in accepts:
        if _covers(accept, finding):
            return accept.reason
    return None


def _covers(accept: Accept, finding: LintFinding) -> bool:
    only_stars = accept.subject.replace("[", "[[]").replace("?", "[?]")
    return accept.rule == finding.rule and fnmatchcase(finding.subject, only_stars)


def _find(reference: str, lints: Path) -> Path:
    """Find a lint that has an evidence store: by its folder, by its id, or as `latest`."""
    for folder in (Path(reference), lints / reference):
        if (folder / RESULT).is_file():
            if not (folder / EVIDENCE).is_file():
                raise GateError(f"lint '{reference}' has no evidence store. Only `lint --agent` gathers one")
            return folder
    folders = [path.parent for path in lints.glob(f"*/{EVIDENCE}")]
    if not folders:
        raise GateError(f"no lint '{reference}': {lints} holds no evidence store. `lint --agent` gathers one")
    if reference != "latest":
        names = [folder.name for folder in folders]
        raise GateError(f"no lint '{reference}' in {lints}. {suggestion(reference, names)}")
    return max(folders, key=lambda folder: runs.read(folder / RESULT, LintResult).created)
