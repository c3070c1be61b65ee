"""A site as a `Subject`: obtained from a folder or the real host, and offered at its real address."""

import shutil
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from field_test.agents.agent import StubTask
from field_test.config.files import ConfigFile
from field_test.config.site import Site
from field_test.config.sources import Source
from field_test.errors import GateError
from field_test.net.proxy import allows
from field_test.records.finding import DocLine
from field_test.records.run import StoredBuild
from field_test.records.scorecard import CheckResult, Evidence
from field_test.sandbox.globs import is_glob
from field_test.sandbox.tree import Tree
from field_test.sandbox.workspace import Workspace
from field_test.subjects.passages import Passage
from field_test.subjects.site import archive, authored, paths
from field_test.subjects.site.build import SiteBuild, from_folder, from_host
from field_test.subjects.site.links import PageLink
from field_test.subjects.site.observer import SiteObserver, mended
from field_test.subjects.site.server import Hosting, SiteServer
from field_test.subjects.site.serving import round_the_proxy
from field_test.subjects.stored import ZippedArtifact, stored_archive
from field_test.subjects.subject import Artifact, Subject
from field_test.subjects.withheld import WITHHELD, Empty
from field_test.text import decode

INTACT = "site-intact"
_SOURCES = "site-sources.zip"
_MOST_FOR_A_STUB = 20  # pages


@dataclass(frozen=True)
class SiteSubject(Subject):
    """The config's `[site]`."""

    built_in_names = (INTACT,)

    file: ConfigFile

    @property
    def site(self) -> Site:
        assert self.file.config.site
        return self.file.config.site

    @property
    def name(self) -> str:
        return self.site.url.partition("://")[2]

    def built_in_checks(self, evidence: Evidence, expect_install: bool) -> list[CheckResult]:
        return mended(INTACT, evidence)

    def judged_by(self) -> Mapping[str, object]:
        return self.site.model_dump(include=set(Site.evidence_keys))

    def obtain(self, source: Source, scratch: Path, gated: Artifact | None = None) -> "SiteArtifact":
        if source.kind != "published":
            return SiteArtifact(from_folder(self.file, self.site, source, scratch), self)
        if source.ref:
            raise GateError(f"source '{source.text}': a site has no versions. Write \"published\"")
        return SiteArtifact(from_host(self.site, source, scratch, gated.docs if gated else None), self)

    def restore(self, run_folder: Path, stored: StoredBuild) -> "SiteArtifact":
        path = stored_archive(run_folder, stored, "site")
        sources = next((run_folder / name for name in stored.siblings if (run_folder / name).is_file()), None)
        build = SiteBuild(stored.source, path, stored.contents, stored.origins, stored.docs, not stored.served, sources)
        return SiteArtifact(build, self)

    def any_version(self) -> Empty:
        return Empty(self.name, servers=self.with_no_pages)

    def with_no_pages(self, workspace: Workspace) -> list[SiteServer]:
        return [SiteServer(Hosting(self.site.address, archive=None))]


@dataclass(frozen=True)
class SiteArtifact(ZippedArtifact):
    """The site under test."""

    kind = "site"
    build: SiteBuild
    subject: SiteSubject

    @property
    def label(self) -> str:
        return self.subject.name

    @property
    def docs(self) -> Mapping[str, bytes]:
        return archive.Docs(self.build.archive, list(self.build.listed))

    @property
    def doc_digests(self) -> Mapping[str, str]:
        return self.build.listed

    @property
    def warnings(self) -> Sequence[str]:
        if self.build.is_published or self.subject.file.config.sandbox.allow_hosts is not None:
            return self.build.warnings
        return (*self.build.warnings, round_the_proxy(self.subject.site.address.host, "pages"))

    def is_listed(self, file: str) -> bool:
        """Whether a served file is one of the docs. Of a published site, not all of those are stored."""
        if file in self.build.listed:
            return True
        return self.build.is_published and paths.is_matched(file, self.subject.site.docs)

    def trace_back(self, line: DocLine, words: str) -> DocLine:
        if line.path not in self.origins:
            return line
        line = line.replace(origin=self.origins[line.path], origin_line=None)
        if self.build.authored is None:
            return line
        sources = archive.Pages(self.build.authored)
        if line.path not in sources.files:
            return line
        source = sources.page(line.path)
        return authored.moved_to(line, words, source.label, decode(source.data))

    def line_of(self, link: PageLink) -> DocLine:
        return self.trace_back(link.line, link.name)

    def published_source(self, version: str | None) -> str:
        if version and len(self.subject.file.config.subjects) == 1:
            raise GateError("--version is for a package. A site has no versions")
        return "published"

    def store(self, run_folder: Path, place: Path) -> StoredBuild:
        stored = super().store(run_folder, place)
        if self.build.authored:
            shutil.copyfile(self.build.authored, run_folder / place / _SOURCES)
            stored = stored.replace(siblings=(str(place / _SOURCES),))
        return stored.replace(served=not self.build.is_published)

    def passages_in(self, project: Tree) -> frozenset[Passage]:
        """Return none. Only a fetch is evidence of a site, so it does not matter what a fixture holds."""
        return frozenset()

    def without_docs(self, docs: Iterable[bytes], scratch: Path) -> Artifact:
        return Empty(self.label, WITHHELD, self.subject.with_no_pages, self.stub_task(None).pages)

    def stub_task(self, solution: Sequence[str] | None) -> StubTask:
        """A stub reads the pages that are listed by name, or else the first that a glob matches."""
        site = self.subject.site
        named = [pattern for pattern in site.docs if not is_glob(pattern)]
        matched = [paths.usual_path(file) for file in self.docs]
        pages = (named or matched)[:_MOST_FOR_A_STUB]
        return StubTask(pages=[site.address.origin + quote(page) for page in pages], solution=solution)

    def offer(self, workspace: Workspace) -> SiteObserver:
        address = self.subject.site.address
        allowed = self.subject.file.config.sandbox.allow_hosts
        may_reach_host = allowed is None or allows(allowed, address.host, address.port)
        server = SiteServer(Hosting(address, self.build.archive, self.build.is_published, may_reach_host))
        return SiteObserver(server, self.is_listed, self.line_of)
