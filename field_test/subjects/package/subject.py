"""A package on npm or PyPI as the `Subject`, and one build of it as the `Artifact`."""

import shutil
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from field_test import ecosystems
from field_test.agents.agent import StubTask
from field_test.config.files import ConfigFile
from field_test.config.package import Package
from field_test.config.sources import Source
from field_test.ecosystems.archives import prose_and_code
from field_test.ecosystems.needs import NeededPackages, strings_in
from field_test.ecosystems.protocol import Ecosystem
from field_test.ecosystems.registry import Registry
from field_test.net.server import Server
from field_test.net.upstream import Release, Upstream
from field_test.records.finding import DocLine
from field_test.records.run import StoredBuild
from field_test.records.scorecard import CheckResult, Evidence, State
from field_test.sandbox.prefixes import hide_programs
from field_test.sandbox.toolchains import program_paths
from field_test.sandbox.tree import Tree
from field_test.sandbox.workspace import Workspace
from field_test.subjects.package import installed
from field_test.subjects.package.build import Build, fetch_build, fetch_earlier
from field_test.subjects.package.inspector import Inspector
from field_test.subjects.package.observer import PackageObserver
from field_test.subjects.package.shipped import check_docs, origins
from field_test.subjects.package.stored import restore_build, store_build
from field_test.subjects.package.surroundings import programs_of
from field_test.subjects.package.trial import Trial
from field_test.subjects.package.without_docs import without_docs
from field_test.subjects.passages import Passage, passages_in_project, passages_of
from field_test.subjects.published import require_same_docs
from field_test.subjects.subject import UNKNOWN, Artifact, Offer, Sandboxed, Subject
from field_test.subjects.withheld import DocTexts
from field_test.text import decode

_JUDGED_BY = {"name", "ecosystem", "docs", "must_declare", "must_remain", "may_change"}


@dataclass(frozen=True)
class PackageSubject(Subject):
    """The config's `[package]`."""

    file: ConfigFile
    upstream: Upstream = field(default_factory=lambda: Upstream(indexes=()))

    @property
    def package(self) -> Package:
        return self.file.package

    @property
    def ecosystem(self) -> Ecosystem:
        return ecosystems.ecosystem(self.package.ecosystem)

    @property
    def name(self) -> str:
        return self.package.name

    @cached_property
    def needs(self) -> NeededPackages:
        """The packages that the config may name. No setup needs what runs an agent."""
        config = self.file.config.model_dump(exclude={"agent", "agents"})
        return NeededPackages(texts=tuple(strings_in(config)))

    @property
    def lists_docs(self) -> bool:
        return bool(self.package.docs)

    @property
    def built_in_names(self) -> Sequence[str]:
        return installed.BUILT_IN_NAMES

    @property
    def default_fixture(self) -> str:
        return self.ecosystem.default_fixture

    @property
    def must_remain(self) -> bool:
        return self.package.stays

    @property
    def tools(self) -> Sequence[str]:
        return self.ecosystem.tools

    def judged_by(self) -> Mapping[str, object]:
        settings = self.package.model_dump(include=_JUDGED_BY)
        if self.package.install:  # only where it is set, so that every other config keeps its hash
            settings["install"] = sorted(self.package.places)
        return settings

    def built_in_checks(self, evidence: Evidence, expect_install: bool) -> list[CheckResult]:
        if self.file.config.package_only_serves and not expect_install:
            return []
        return installed.built_in(evidence, self.package, expect_install)

    def connect(self, fixtures: Sequence[Path] = ()) -> Self:
        return replace(self, upstream=self.ecosystem.upstream(self.file.folder, fixtures))

    def secrets(self) -> Mapping[str, str]:
        return self.upstream.secrets()

    def readable(self) -> list[Path]:
        paths = self.upstream.local_paths()
        interpreter = self.package.python and shutil.which(self.package.python)
        if interpreter:
            paths += program_paths(Path(interpreter))
        return paths

    def prepare(self, workspace: Workspace) -> None:
        self.ecosystem.prepare(workspace, self.package)

    def obtain(self, source: Source, scratch: Path, gated: Artifact | None = None) -> "PackageArtifact":
        self.ecosystem.require_client(self.upstream)
        fetched = fetch_build(self.file, source, self.upstream, scratch)
        build = replace(fetched.build, earlier=fetch_earlier(self.file, fetched.build, self.upstream, scratch))
        if gated is not None:
            require_same_docs(gated.docs, build.contents.docs)
        warnings = [*fetched.notes, *check_docs(self.file, fetched)]
        return PackageArtifact(self, build, warnings, origins(self.file, source, build, fetched.folder))

    def restore(self, run_folder: Path, stored: StoredBuild) -> "PackageArtifact":
        return PackageArtifact(self, restore_build(run_folder, stored, self.package), origins=stored.origins)

    def any_version(self) -> "PackageArtifact":
        return PackageArtifact(self, build=None)


@dataclass(frozen=True)
class PackageArtifact:
    """The build under test. With `source = "any"` there is none, and any non-empty doc counts."""

    subject: PackageSubject
    build: Build | None
    warnings: Sequence[str] = ()
    origins: Mapping[str, str] = field(default_factory=dict)

    @property
    def label(self) -> str:
        if self.build is None:
            return self.subject.name
        return self.build.label

    @property
    def fingerprint(self) -> str:
        if self.build is None:
            return UNKNOWN
        return self.build.fingerprint[:16]

    @property
    def docs(self) -> Mapping[str, bytes]:
        if self.build is None:
            return {}
        return self.build.contents.docs

    @property
    def releases(self) -> Sequence[Release]:
        """What the loopback registry serves in front of upstream."""
        if self.build is None:
            return ()
        return self.build.releases

    @property
    def needs_trial(self) -> bool:
        return self.build is not None and self.build.changed_by_install is None

    def published_source(self, version: str | None) -> str:
        assert self.build
        return f"published@{self.subject.ecosystem.plain_version(version or self.build.release.version)}"

    def store(self, run_folder: Path, place: Path) -> StoredBuild | None:
        if self.build is None:
            return None
        return store_build(self.build, run_folder, place).replace(origins=self.origins)

    def inspector(self, within: Workspace | Tree) -> Inspector:
        return Inspector(self.subject.package, self.build, within)

    def trace_back(self, line: DocLine, words: str) -> DocLine:
        return line  # a doc ships as it was written

    def found_in_fixture(self, project: Tree) -> str | None:
        """Return where a fixture has this very build. Another version is allowed: the task is then an upgrade."""
        if "project" not in self.subject.package.places:
            return None
        if not self.subject.lists_docs:  # having it audits nothing
            return None
        found = self.inspector(project).inspect().evidence
        has_docs = found.state in (State.INTACT, State.ALTERED)
        is_this_version = self.build is not None and found.state is State.EMPTY_DOC
        if has_docs or is_this_version:
            return found.location
        return None

    def passages_in(self, project: Tree) -> frozenset[Passage]:
        """Find the docs' passages that the project holds too, in its own files or in the version to upgrade from."""
        found = passages_in_project(project, self.docs.values())
        if self.build is None or self.build.earlier is None:
            return found
        own = {passage for doc in self.docs.values() for passage in passages_of(decode(doc))}
        return found.union(*(own & passages_of(text) for text in prose_and_code(self.build.earlier.release.archive)))

    def without_docs(self, docs: Iterable[bytes], scratch: Path) -> "PackageArtifact":
        assert self.build
        build, quoting = without_docs(self.build, DocTexts(docs), self.subject.ecosystem, scratch)
        return PackageArtifact(self.subject, build, [f"the build's {path} quotes them" for path in quoting[:3]])

    def stub_task(self, solution: Sequence[str] | None) -> StubTask:
        package = self.subject.package
        return StubTask(
            name=package.name,
            ecosystem=package.ecosystem,
            docs=list(self.docs or package.docs),
            must_declare=package.wants_declaration,
            place=package.places[0],
            version=self.build.release.version if self.build else "1.0.0",
            solution=solution,
            is_upgrade=package.upgrade_from is not None,
        )

    def offer(self, workspace: Workspace) -> "PackageOffer":
        registry = self.subject.ecosystem.registry(self.subject.upstream, self.releases)
        registry.subject = registry.canonical(self.subject.name)
        registry.needs = self.subject.needs
        return PackageOffer(self, workspace, registry)


@dataclass(frozen=True)
class PackageOffer(Offer):
    """A loopback registry for one attempt.

    A published build comes through it too: only there can a registry's outage be told from a missing package.
    """

    artifact: PackageArtifact
    workspace: Workspace
    registry: Registry

    @property
    def services(self) -> Sequence[Server]:
        return [self.registry]

    @property
    def variables(self) -> Mapping[str, str]:
        return {"registry_url": self.registry.url}

    @property
    def bin_folders(self) -> Sequence[Path]:
        return self.artifact.subject.ecosystem.bin_folders(self.workspace.project)

    @property
    def _address(self) -> str | None:
        """The registry's URL for clients. None sends them upstream, since a wrapper may not reach our loopback."""
        subject = self.artifact.subject
        sandbox = subject.file.config.sandbox
        upstream_will_do = self.artifact.build is None and not subject.upstream.credentials
        if sandbox.wrapper and sandbox.allow_hosts is None and upstream_will_do:
            return None
        return self.registry.url

    def point_clients(self) -> Mapping[str, str]:
        subject = self.artifact.subject
        if self.artifact.build:
            hide_programs(self.workspace, programs_of(self.artifact.build))
        names = [subject.name, *(release.name for release in self.artifact.releases)]
        return subject.ecosystem.point_clients(self.workspace, subject.upstream, self._address, names)

    def point_project(self) -> None:
        if self._address:
            self.artifact.subject.ecosystem.repoint(self.workspace.project, self._address)

    def try_out(self, environment: Sandboxed) -> PackageArtifact:
        build = self.artifact.build
        assert build
        return replace(self.artifact, build=Trial(self.artifact.subject.file, build, environment, self.registry).run())

    def watch(self) -> PackageObserver:
        return PackageObserver(self.artifact.inspector(self.workspace), self.registry, self.workspace)
