"""A repository as a `Subject`: obtained from a work tree, a commit or its host, and offered at its real addresses."""

import zipfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path
from urllib.parse import quote

from field_test import limits
from field_test.agents.agent import StubTask
from field_test.config.files import ConfigFile
from field_test.config.repo import Repo
from field_test.config.sources import Source
from field_test.errors import BuildFault, GateError
from field_test.records.finding import DocLine
from field_test.records.run import StoredBuild
from field_test.records.scorecard import CheckResult, Evidence
from field_test.sandbox.tree import Tree, file_digest, is_dependency_folder
from field_test.sandbox.workspace import Workspace
from field_test.subjects.passages import Passage
from field_test.subjects.published import NotDeployed, require_same_docs
from field_test.subjects.repo.bare import Bare
from field_test.subjects.repo.build import RepoBuild, files_in, make_build, read_back
from field_test.subjects.repo.clones import RepoObserver, is_a_copy
from field_test.subjects.repo.origin import local_folder
from field_test.subjects.repo.server import RepoServer
from field_test.subjects.site.links import PageLink
from field_test.subjects.site.observer import mended
from field_test.subjects.site.serving import round_the_proxy
from field_test.subjects.stored import ZippedArtifact, stored_archive
from field_test.subjects.subject import Artifact, Subject
from field_test.subjects.withheld import WITHHELD, DocTexts, Empty
from field_test.text import digest

INTACT = "repo-intact"
_MOST_FOR_A_STUB = 20  # docs
# No key is needed to read a public repository, so what would go by SSH comes to the gate too.
_BY_HTTPS = '[url "https://{host}/"]\n\tinsteadOf = git@{host}:\n\tinsteadOf = ssh://git@{host}/\n'


@dataclass(frozen=True)
class RepoSubject(Subject):
    """The config's `[repo]`."""

    built_in_names = (INTACT,)

    file: ConfigFile

    @property
    def repo(self) -> Repo:
        assert self.file.config.repo
        return self.file.config.repo

    @property
    def name(self) -> str:
        return self.repo.full_name

    def built_in_checks(self, evidence: Evidence, expect_install: bool) -> list[CheckResult]:
        return mended(INTACT, evidence)

    def judged_by(self) -> Mapping[str, object]:
        return self.repo.model_dump(include=set(Repo.evidence_keys))

    def obtain(self, source: Source, scratch: Path, gated: Artifact | None = None) -> "RepoArtifact":
        try:
            build = make_build(self.file, self.repo, source, scratch)
            require_same_docs(gated.docs if gated else build.docs, build.docs)
        except BuildFault as fault:
            raise (NotDeployed(fault.reason, fault.detail) if gated else fault) from None  # it may not be pushed yet
        return RepoArtifact(build, self)

    def restore(self, run_folder: Path, stored: StoredBuild) -> "RepoArtifact":
        path = stored_archive(run_folder, stored, "repository")
        manifest, docs = read_back(path, list(stored.docs))
        return RepoArtifact(RepoBuild(stored.source, path, stored.contents, stored.origins, manifest, docs), self)

    def any_version(self) -> Empty:
        return Empty(self.name)


@dataclass(frozen=True)
class RepoArtifact(ZippedArtifact):
    """The repository under test."""

    kind = "repo"
    build: RepoBuild
    subject: RepoSubject

    @property
    def label(self) -> str:
        return self.subject.name

    @property
    def docs(self) -> Mapping[str, bytes]:
        return self.build.docs

    @property
    def warnings(self) -> Sequence[str]:
        manifest = self.build.manifest
        unserved = {"submodules": list(manifest.submodules), "large files": manifest.pointers}
        warnings = [
            f"the repository's {what} are not served ({', '.join(paths[:3])}), so an attempt that fails is void"
            for what, paths in unserved.items()
            if paths
        ]
        if not self.build.is_published and self.subject.file.config.sandbox.allow_hosts is None:
            warnings.append(round_the_proxy("repository", "one"))
        return warnings

    def has_a_copy_above(self, path: Path, workspace: Workspace) -> bool:
        """Whether a path lies in a folder that has a doc of the repository and all that is at its top."""
        above = takewhile(lambda folder: not is_dependency_folder(str(folder)), path.parents)
        return any(is_a_copy(Tree(folder, workspace.root), self.build) for folder in above)

    def has_a_file_like(self, path: Path) -> bool:
        """Whether a file has the bytes of one in the repository or its release."""
        size, wanted = path.stat().st_size, file_digest(path)
        with zipfile.ZipFile(self.build.archive) as packed:
            return any(digest(packed.read(it)) == wanted for it in packed.infolist() if it.file_size == size)

    def line_of(self, link: PageLink) -> DocLine:
        return link.line.replace(origin=self.origins.get(link.line.path))

    def published_source(self, version: str | None) -> str:
        if version and not self.subject.file.config.package:
            raise GateError("--version is for a package. A repository has no versions")
        return "published"

    def passages_in(self, project: Tree) -> frozenset[Passage]:
        """Return none. Only a fetch is evidence, so it does not matter what a fixture holds."""
        return frozenset()

    def without_docs(self, docs: Iterable[bytes], scratch: Path) -> Artifact:
        """Return it with the docs and their copies emptied, not removed: a build may need its README to exist."""
        texts = DocTexts(docs)
        with zipfile.ZipFile(self.build.archive) as packed:
            small = ((path, entry) for path, entry in files_in(packed) if entry.file_size <= limits.TEXT_FILE)
            copies = [path for path, entry in small if texts.is_copy(path, packed.read(entry))]
        emptied = replace(self.build, docs={}, emptied=(*self.docs, *copies))
        return Empty(self.label, WITHHELD, replace(self, build=emptied)._servers, self.stub_task(None).pages)

    def stub_task(self, solution: Sequence[str] | None) -> StubTask:
        repo, branch = self.subject.repo, self.build.manifest.branches[0]
        pages = [repo.forge.raw.format(repo=repo.full_name, at=quote(f"{branch}/{doc}")) for doc in self.docs]
        return StubTask(pages=pages[:_MOST_FOR_A_STUB], solution=solution)

    def server(self, scratch: Path) -> RepoServer:
        repo = self.subject.repo
        return RepoServer(repo, self.build, Bare(self.build, scratch, local_folder(self.subject.file, repo)))

    def offer(self, workspace: Workspace) -> RepoObserver:
        [server] = self._servers(workspace)
        return RepoObserver(server, self.docs.__contains__, self.line_of, self.build, workspace)

    def _servers(self, workspace: Workspace) -> list[RepoServer]:
        workspace.write_home(".config/git/config", _BY_HTTPS.format(host=self.subject.repo.address.host))
        return [self.server(workspace.root.parent)]
