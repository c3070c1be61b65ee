"""Writing a new run's folder, and reading back what is needed to go on with it."""

import platform
import shutil
from dataclasses import dataclass, replace
from pathlib import Path

import field_test
from field_test import packages
from field_test.config.files import ConfigFile
from field_test.config.sources import Source
from field_test.errors import BuildFault, GateError
from field_test.gate.attempt import Job
from field_test.gate.plan import Cell, Plan
from field_test.gate.preflight import Ready
from field_test.packages.build import Build
from field_test.records.run import PlannedCell, Run, StoredBuild, StoredFixture
from field_test.records.scorecard import attempt_folder
from field_test.sandbox import keeping
from field_test.sandbox.process import run_on_host
from field_test.sandbox.tree import Tree, file_digest
from field_test.sandbox.workspace import new_workspace
from field_test.services.upstream import Upstream
from field_test.store import runs
from field_test.text import digest, slug


def with_inputs(cell: Cell, ready: Ready) -> PlannedCell:
    """Adds the inputs that are known only once everything is prepared."""
    build, fixture = ready.builds.get(cell.planned.source), ready.fixtures.get(cell.fixture.name)
    more = {
        "build": build.fingerprint[:16] if build else "unknown",
        "fixture": fixture.fingerprint if fixture else "unknown",
        "agent_version": agent_version(cell, ready),
    }
    return cell.planned.model_copy(update={"inputs": {**cell.planned.inputs, **more}})


def agent_version(cell: Cell, ready: Ready) -> str:
    return field_test.__version__ if cell.agent.family == "stub" else ready.versions.get(cell.agent.family, "unknown")


def make_job(run_folder: Path, plan: Plan, ready: Ready, cell: Cell, round: int, attempt: int) -> Job:
    folder = run_folder / attempt_folder(cell.planned.id, round, attempt)
    folder.mkdir(parents=True)  # raises rather than reuse one
    fixture = ready.fixtures[cell.fixture.name]
    return Job(
        site=ready.site,
        cell=cell,
        round=round,
        attempt=attempt,
        folder=folder,
        workspace=new_workspace(ready.site.scratch),
        template=fixture.template,
        build=ready.builds.get(cell.planned.source),
        lying_about=fixture.lying_about,
        agent_version=agent_version(cell, ready),
        keep=plan.flags.keep,
    )


def write_run(folder: Path, plan: Plan, ready: Ready, repeats: str | None = None, against: Path | None = None) -> None:
    """run.json comes last: a folder that has one can be resumed."""
    file, redactor = plan.file, ready.site.redactor
    (folder / "build").mkdir()
    fixtures = {}
    for name, prepared in ready.fixtures.items():
        baseline = f"build/{slug(Path(name).name)}-{digest(name)[:8]}"
        keeping.keep(Tree(prepared.template.project), folder / baseline, redactor, dependencies=False)
        fixtures[name] = StoredFixture(baseline=baseline, variables=dict(prepared.template.variables))
    commit, dirty = _git_state(file.folder)
    index, count = map(int, (plan.flags.shard or "1/1").split("/"))
    run = Run(
        id=folder.name,
        created=runs.now(),
        package=file.config.package.name,
        config_path=runs.relative(file.path, folder),
        config=file.config.model_dump(mode="json", by_alias=True, exclude_none=True),
        flags=plan.flags.model_dump(mode="json", exclude_defaults=True),
        texts=file.texts,
        cells=tuple(with_inputs(cell, ready) for cell in plan.cells),
        builds=tuple(_store_build(folder, build, len(ready.builds) > 1) for build in ready.builds.values()),
        fixtures=fixtures,
        findings=tuple(ready.findings),
        versions={"field-test": field_test.__version__, "python": platform.python_version(), **ready.versions},
        commit=commit,
        dirty=dirty,
        isolation="each worker's own" if plan.flags.scheduler else ready.site.isolation.name,
        warnings=tuple(ready.warnings),
        repeats=repeats,
        against=runs.relative(against, folder) if against else None,
        partial=f"--against ran only some of the cells, to compare them with run {against.name}" if against else None,
        shard=(index, count) if plan.flags.shard else None,
        other_cells=plan.other_cells,
    )
    runs.save(folder / "run.json", run, redactor, durable=True)


def _store_build(folder: Path, build: Build, is_one_of_many: bool) -> StoredBuild:
    place = Path("build", digest(build.source)[:8] if is_one_of_many else "")
    (folder / place).mkdir(exist_ok=True)
    archives = []
    for release in (build.release, *build.siblings):
        archives.append(str(place / release.archive.name))
        shutil.copyfile(release.archive, folder / archives[-1])
    return StoredBuild(
        source=build.source,
        name=build.release.name,
        version=build.release.version,
        archive=archives[0],
        sha256=file_digest(folder / archives[0]) or "",
        contents=build.fingerprint,
        docs={path: digest(data) for path, data in build.contents.docs.items()},
        served=build.served,
        volatile=tuple(sorted(build.volatile or ())),
        siblings=tuple(archives[1:]),
    )


def _git_state(folder: Path) -> tuple[str | None, bool | None]:
    if not shutil.which("git") or not any((parent / ".git").exists() for parent in (folder, *folder.parents)):
        return None, None
    status = run_on_host(["git", "--no-optional-locks", "status", "--porcelain=v2", "--branch"], folder, timeout=120)
    lines = status.out.splitlines()
    commit = next((line.split()[2] for line in lines if line.startswith("# branch.oid ")), "(initial)")
    if status.exit_code != 0 or commit == "(initial)":
        return None, None
    return commit, any(not line.startswith("#") for line in lines)


@dataclass(frozen=True)
class StoredBuilds:
    """Gets builds from a stored run, whatever has become of their sources since."""

    folder: Path
    run: Run

    def __call__(self, file: ConfigFile, source: Source, upstream: Upstream | None, scratch: Path | None) -> Build:
        for finding in self.run.findings:
            if finding.source == source.text:
                raise BuildFault(finding.reason, finding.detail)
        stored = next(build for build in self.run.builds if build.source == source.text)
        if file_digest(self.folder / stored.archive) != stored.sha256:
            raise GateError(f"the stored build {self.folder / stored.archive} is missing or has changed")
        package = file.config.package
        ecosystem = packages.ecosystem(package.ecosystem)
        siblings = tuple(ecosystem.read(self.folder / path, ()).release for path in stored.siblings)
        build = Build(
            stored.source, ecosystem.read(self.folder / stored.archive, package.docs), stored.served, siblings
        )
        return replace(build, volatile=frozenset(stored.volatile))
