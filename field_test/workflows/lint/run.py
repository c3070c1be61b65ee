"""A lint, from the config to its stored result."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from field_test.config.files import ConfigFile, load
from field_test.config.flags import parse_flags
from field_test.config.lint import Accept
from field_test.config.model import Config
from field_test.config.sources import Source
from field_test.errors import GateError
from field_test.gate.plan import Plan, make_plan
from field_test.gate.preflight import Ready, preflight, secrets_of
from field_test.gate.workers import Workers
from field_test.packages.build import Build, obtain
from field_test.records.lint import EvidenceStore, Finding, LintResult
from field_test.report.progress import Progress
from field_test.sandbox.workspace import scratch_folder
from field_test.services.upstream import Upstream
from field_test.store import atomic, runs
from field_test.store.redaction import Redactor
from field_test.text import suggestion
from field_test.workflows.lint.asking import Model
from field_test.workflows.lint.examine import examine
from field_test.workflows.lint.gathering import gather
from field_test.workflows.lint.judging import judge

RESULT, EVIDENCE = "lint.json", "evidence.json"
# What lint keeps of a config. The rest describes the gate's attempts.
_KEPT = ("package", "lint", "sandbox", "api", "agent", "env", "pass_env", "timeout")


@dataclass(frozen=True)
class Request:
    config: Path
    source: str | None = None
    agent: str | None = None
    sandbox: str | None = None
    results: Path | None = None


def exit_code(findings: Sequence[Finding], unchecked: Sequence[str]) -> int:
    """As in the gate, 1 outranks 2."""
    return 1 if any(not finding.accepted for finding in findings) else 2 if unchecked else 0


def run_lint(request: Request, progress: Progress) -> tuple[Path, LintResult]:
    file = load(request.config)
    plan = _plan(file, request)
    [cell] = plan.cells
    if cell.task.source.kind == "any":
        raise GateError('lint reads a build, and source "any" names none. Pass --source: a folder, or published')
    with _prepared(plan, progress) as (workers, ready):
        if ready.findings:
            raise GateError(f"the build cannot be linted: {ready.findings[0].detail}")
        build, redactor = ready.builds[cell.task.source.text], ready.site.redactor
        progress.step(f"installing {build.release.name} {build.release.version} and reading its help")
        seen = workers.call(examine, ready.site, ready.fixtures[cell.fixture.name].template, build)
        findings, unused = _accept(seen.findings, file.config.lint.accept)
        folder = runs.create_run_folder(plan.results / "lint")
        for name, text in seen.pages.items():
            (folder / name).parent.mkdir(exist_ok=True)
            atomic.write(folder / name, redactor.text(text))
        result = LintResult(
            id=folder.name,
            created=runs.now(),
            exit_code=exit_code(findings, seen.unchecked),
            package=build.release.name,
            version=build.release.version,
            source=build.source,
            docs=tuple(seen.shipped.docs),
            help_pages=len(seen.pages),
            code_files=len(seen.shipped.code),
            findings=findings,
            unchecked=seen.unchecked,
            warnings=(*ready.warnings, *seen.warnings, *unused),
        )
        runs.save(folder / RESULT, result, redactor)  # so that it outlasts an interrupted model
        if request.agent:
            model = Model(workers, ready.site, cell, folder, progress)
            store, gathering = gather(model, seen.shipped, file.config.lint.turns, redactor)
            runs.save(folder / EVIDENCE, store, redactor)
            result = result.model_copy(update={"review": judge(model, store, gathering)})
            runs.save(folder / RESULT, result, redactor)
    return folder, result


def judge_again(reference: str, request: Request, progress: Progress) -> tuple[Path, LintResult]:
    file = load(request.config)
    earlier = _find(reference, _results(file, request) / "lint")
    result, store = runs.read(earlier / RESULT, LintResult), runs.read(earlier / EVIDENCE, EvidenceStore)
    if not (agent := request.agent or (result.review.agent if result.review else None)):
        raise GateError(f"lint {result.id} was stopped before its final call. Name the agent with --agent")
    plan = _plan(file, replace(request, source="any", agent=agent))
    with _prepared(plan, progress) as (workers, ready):
        folder = runs.create_run_folder(plan.results / "lint")
        review = judge(Model(workers, ready.site, plan.cells[0], folder, progress), store, None)
        result = result.model_copy(
            update={"id": folder.name, "created": runs.now(), "repeats": result.id, "review": review}
        )
        runs.save(folder / RESULT, result, ready.site.redactor)
        runs.save(folder / EVIDENCE, store, ready.site.redactor)
    return folder, result


def _results(file: ConfigFile, request: Request) -> Path:
    return runs.results_folder(file.path, request.results)


def _plan(file: ConfigFile, request: Request) -> Plan:
    """A plan of one cell that is never run: it gets lint the gate's own build, sandbox and agent."""
    if request.agent is not None and request.agent.partition(":")[0].strip().lower() in ("stub", ""):
        raise GateError(f"--agent '{request.agent}': lint needs an agent with a model, such as claude:sonnet")
    config = Config(prompt="lint", checks=(), **{key: getattr(file.config, key) for key in _KEPT})
    flags = {"source": request.source, "sandbox": request.sandbox, "agent": request.agent or "stub:refusing"}
    plan = make_plan(replace(file, config=config), parse_flags(flags, file.folder), _results(file, request))
    return replace(plan, warnings=())


@contextmanager
def _prepared(plan: Plan, progress: Progress) -> Iterator[tuple[Workers[Any], Ready]]:
    progress.guard(Redactor(secrets_of(plan)))
    runs.prepare_results(plan.results)
    with scratch_folder() as scratch, Workers[Any](1) as workers:
        yield workers, preflight(plan, workers, scratch, progress, _untried)


def _untried(file: ConfigFile, source: Source, upstream: Upstream, scratch: Path) -> Build:
    """Lint installs the build itself, so a trial install would only double the wait."""
    return replace(obtain(file, source, upstream, scratch), volatile=frozenset(), warnings=())


def _accept(findings: Sequence[Finding], accepts: Sequence[Accept]) -> tuple[tuple[Finding, ...], list[str]]:
    """The findings with their reasons, and a warning for each entry that accepts nothing."""

    def covers(accept: Accept, finding: Finding) -> bool:
        pattern = ".*".join(map(re.escape, accept.subject.split("*")))
        return accept.rule == finding.rule and bool(re.fullmatch(pattern, finding.subject))

    marked = tuple(
        finding.model_copy(update={"accepted": next((one.reason for one in accepts if covers(one, finding)), None)})
        for finding in findings
    )
    unused = [one for one in accepts if not any(covers(one, finding) for finding in findings)]
    return marked, [f"lint.accept: no finding is {one.rule} '{one.subject}'" for one in unused]


def _find(reference: str, lints: Path) -> Path:
    for folder in (Path(reference), lints / reference):
        if (folder / RESULT).is_file():
            if not (folder / EVIDENCE).is_file():
                raise GateError(f"lint '{reference}' has no evidence store. Only `lint --agent` gathers one")
            return folder
    folders = [path.parent for path in lints.glob(f"*/{EVIDENCE}")]
    if not folders:
        raise GateError(f"no lint '{reference}': {lints} holds no evidence store. `lint --agent` gathers one")
    if reference != "latest":
        raise GateError(f"no lint '{reference}' in {lints}. {suggestion(reference, [one.name for one in folders])}")
    return max(folders, key=lambda folder: runs.read(folder / RESULT, LintResult).created)
