"""The copies of the repository that an attempt has cloned or unpacked, and how they differ from the build."""

import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

from field_test.agents.transcript import Transcript
from field_test.ecosystems.installed import FolderFiles
from field_test.records.departure import Departure
from field_test.sandbox.tree import Tree
from field_test.sandbox.workspace import Workspace
from field_test.subjects.departures import MOST_DEPARTURES
from field_test.subjects.passages import Passage
from field_test.subjects.repo.build import RepoBuild, files_in
from field_test.subjects.site.observer import SiteObserver
from field_test.subjects.subject import Delivery
from field_test.text import digest

_MOST_COMPARED = 200  # the files that were written last, as a repair's are


@dataclass(frozen=True)
class RepoObserver(SiteObserver):
    """Sees what was fetched, and what the agent then did to its copies."""

    build: RepoBuild
    workspace: Workspace

    def delivery(self, transcript: Transcript, told: str, fixture_passages: frozenset[Passage]) -> Delivery:
        delivery = super().delivery(transcript, told, fixture_passages)
        found = (departure for copy in self._copies() for departure in self._departures(copy))
        in_copies = islice(found, MOST_DEPARTURES) if delivery.evidence.arrived else ()
        departures = (*in_copies, *delivery.evidence.departures)
        return replace(delivery, evidence=delivery.evidence.replace(departures=departures))

    def _copies(self) -> Iterator[Tree]:
        """Yield each copy of the repository in the workspace, except those in an installer's cache."""
        whole = Tree(self.workspace.root)
        ending = f"/{next(iter(self.build.docs))}"
        for path, _ in whole.walk():
            if path.endswith(ending) and "/.cache/" not in path:
                copy = whole.below(path.removesuffix(ending))
                if is_a_copy(copy, self.build):
                    yield copy

    def _departures(self, copy: Tree) -> Iterator[Departure]:
        files = FolderFiles(copy, "")
        written = {path: entry.stat().st_ctime for path, entry in copy.walk() if entry.is_file(follow_symlinks=False)}
        newest = sorted(written, key=written.__getitem__, reverse=True)
        with zipfile.ZipFile(self.build.archive) as packed:
            shipped = dict(files_in(packed))
            for path in [path for path in newest if path in shipped][:_MOST_COMPARED]:
                if files.digest(path) != digest(packed.read(shipped[path])):
                    yield Departure(kind="changed", name=path, sha256=files.digest(path))
                elif files.is_executable(path) and not shipped[path].external_attr >> 16 & 0o100:
                    yield Departure(kind="mode", name=path)
        yield from (Departure(kind="added", name=path) for path in newest if path not in shipped)


def is_a_copy(folder: Tree, build: RepoBuild) -> bool:
    """Whether a folder has a doc of the repository, and all that is at its top."""
    doc, data = next(iter(build.docs.items()))
    return folder.digest(doc) == digest(data) and set(build.manifest.top) <= set(folder.names())
