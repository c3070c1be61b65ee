"""Evidence on disk: is the build under test, with its docs, in a place where the config wants it?"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from field_test import ecosystems
from field_test.config.package import Package, Place
from field_test.ecosystems.installed import Files
from field_test.ecosystems.protocol import Install
from field_test.records.departure import Departure
from field_test.records.scorecard import DocFile, Evidence, State
from field_test.sandbox.tree import Tree, is_glob
from field_test.sandbox.workspace import Workspace
from field_test.subjects.package.build import Build
from field_test.subjects.package.changes import Changes

_WORST_TO_BEST = list(State)
_WHERE = {"project": "in the project", "global": "among the global installs", "run": "in a runner's cache"}


@dataclass(frozen=True)
class InstallState:
    """What a look at one copy found."""

    evidence: Evidence
    install: Install | None = None
    other_build: bool = False  # certainly so, and not the right build caught halfway in or out
    departures: tuple[Departure, ...] = ()  # in its shipped files

    @property
    def is_whole(self) -> bool:
        return all(departure.kind != "missing" for departure in self.departures)

    def as_the_build(self) -> "InstallState":
        """Count an altered copy as the build under test. A counter-test then judges its departures."""
        if self.evidence.state is not State.ALTERED:
            return self
        evidence = self.evidence.replace(state=State.INTACT, detail=_unpacked_with(self.evidence.docs))
        return replace(self, evidence=evidence, other_build=False)

    @property
    def files(self) -> Files | None:
        if self.install is None:
            return None
        return self.install.files


class Inspector:
    """Compares what is installed with the build. With no build, any non-empty doc counts.

    Given only a project, it looks there alone, whatever `package.install` says.
    """

    def __init__(self, package: Package, build: Build | None, within: Workspace | Tree) -> None:
        self.package = package
        self.build = build
        self.ecosystem = ecosystems.ecosystem(package.ecosystem)
        self.places: Sequence[Place] = ("project",) if isinstance(within, Tree) else package.places
        self._within = within

    def inspect(self) -> InstallState:
        return self.best(self.survey())

    def survey(self) -> list[InstallState]:
        """Examine every copy of the package, in any place."""
        return [self._examine(install) for install in self.copies()]

    def copies(self) -> list[Install]:
        name = self.package.name
        if isinstance(self._within, Tree):
            return list(self.ecosystem.locate(self._within, name))
        return [*self.ecosystem.locate(self._within.tree, name), *self.ecosystem.locate_elsewhere(self._within, name)]

    def counts(self, state: InstallState) -> bool:
        return state.evidence.place in self.places

    def best(self, states: Sequence[InstallState]) -> InstallState:
        """Choose the best of the copies that count. If none is unpacked, say whether one lies elsewhere."""
        where = " or ".join(_WHERE[place] for place in self.places)
        absent = InstallState(Evidence(detail=f"absent: no trace of {self.package.name} {where}"))
        found = max(filter(self.counts, states), key=_rank, default=absent)
        misplaced = [state.install for state in states if state.files and state.install and not self.counts(state)]
        if found.files or not misplaced:
            return found
        place = misplaced[0].place
        detail = f'only {_WHERE[place]}, and package.install does not list "{place}"'
        return replace(found, evidence=found.evidence.replace(elsewhere=place, detail=detail))

    def _examine(self, install: Install) -> InstallState:
        files = install.files
        if files is None:
            return _state(install, State.DECLARED_ONLY, "declared but never unpacked")
        if self.build and install.version != self.build.release.version:
            wanted = self.build.release.version
            detail = f"unpacked, but version {install.version} is not the build under test, {wanted}"
            return replace(_state(install, State.OTHER_VERSION, detail), other_build=install.version is not None)
        docs = []
        for path in self._doc_paths(files):
            size = files.size(path)
            if size is None:
                return _state(install, State.EMPTY_DOC, f"unpacked, but {path} is missing or no regular file")
            if size == 0:
                return _state(install, State.EMPTY_DOC, f"unpacked, but {path} is empty")
            docs.append(DocFile(path=path, bytes=size, sha256=files.digest(path) or ""))
        departures = tuple(Changes(self.package, self.build).in_shipped(files)) if self.build else ()
        edits = [departure for departure in departures if departure.is_edit]
        if not edits:
            return replace(_state(install, State.INTACT, _unpacked_with(docs), docs), departures=departures)
        altered = replace(_state(install, State.ALTERED, f"unpacked, but {edits[0]}", docs), departures=departures)
        return replace(altered, other_build=altered.is_whole)

    def _doc_paths(self, files: Files) -> list[str]:
        if self.build:
            return list(self.build.contents.docs)
        paths = []
        for pattern in self.package.docs:
            found = files.glob(pattern) if is_glob(pattern) else []
            paths += found or [pattern]
        return list(dict.fromkeys(paths))


def _rank(state: InstallState) -> tuple[int, bool, bool]:
    """Order copies from worst to best: by state, and then by having a manifest entry or needing none."""
    evidence = state.evidence
    return _WORST_TO_BEST.index(evidence.state), evidence.declared, evidence.place != "project"


def _unpacked_with(docs: Sequence[DocFile]) -> str:
    listed = ", ".join(f"{doc.path} ({doc.bytes} bytes)" for doc in docs)
    return f"unpacked with {listed or 'all its files'}"


def _state(install: Install, state: State, detail: str, docs: Sequence[DocFile] = ()) -> InstallState:
    evidence = Evidence(
        state=state,
        detail=detail,
        declared=install.declared,
        version=install.version,
        location=install.files.location if install.files else None,
        place=install.place,
        docs=tuple(docs),
    )
    return InstallState(evidence, install)
