"""Bringing together what the disk, the watch, the registry and the agent's output show of a package's docs."""

import posixpath
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Self

from field_test.agents.transcript import Transcript
from field_test.ecosystems.needs import NeededPackages
from field_test.ecosystems.registry import Registry
from field_test.records.departure import Departure
from field_test.records.scorecard import Arrival, DocsRead, Evidence, Fault, Reason, State
from field_test.sandbox.prefixes import hidden_programs
from field_test.sandbox.workspace import Workspace
from field_test.subjects.departures import MOST_DEPARTURES, errors_in
from field_test.subjects.package.build import Build
from field_test.subjects.package.changes import Changes
from field_test.subjects.package.copied import copied_code
from field_test.subjects.package.inspector import Inspector, InstallState
from field_test.subjects.package.installer_error import installer_error
from field_test.subjects.package.surroundings import Surroundings
from field_test.subjects.package.watch import Watch
from field_test.subjects.passages import DocPassages, Passage
from field_test.subjects.subject import Delivery

_NOT_UNPACKED = (State.ABSENT, State.DECLARED_ONLY)
_WRONG_BUILD = (State.OTHER_VERSION, State.ALTERED)


def arrival(at_end: Evidence, seen_earlier: bool, read: bool, other_build_seen: bool) -> Arrival | None:
    """Say how the docs arrived, if they did.

    Lines that were read may be a wrong build's, so they yield to one. They yield to a build in a place that the config
    does not list, too: that agent has not declined.
    """
    if at_end.state is State.INTACT:
        return "on-disk"
    if seen_earlier:
        return "earlier"
    if other_build_seen or at_end.state in _WRONG_BUILD or at_end.elsewhere:
        return None
    if read:
        return "read"
    return None


class PackageObserver:
    """The `Observer` of one attempt on a package."""

    def __init__(self, inspector: Inspector, registry: Registry, workspace: Workspace) -> None:
        self._inspector = inspector
        self._registry = registry
        self._workspace = workspace
        self._watch = Watch(inspector, self._was_served)
        self._began = time.time()
        self._fixture_needs = inspector.ecosystem.declared(workspace.tree)
        self._is_preinstalled = False

    def __enter__(self) -> Self:
        self._registry.needs = replace(self._registry.needs, declared=self._fixture_needs)
        if self._inspector.package.preinstalled:
            at_start = self._inspector.inspect().as_the_build().evidence
            self._is_preinstalled = at_start.state is State.INTACT  # a control starts without it
            self._watch.intact = at_start if self._is_preinstalled else None
        self._watch.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._watch.stop()

    def delivery(self, transcript: Transcript, told: str, fixture_passages: frozenset[Passage]) -> Delivery:
        self._add_needs(told)
        states = self._watch.survey()
        found = self._inspector.best(states)
        was_shown = self._was_shown(found, transcript, told, fixture_passages)
        evidence = self._evidence(found.evidence, bool(was_shown), transcript)
        if evidence.arrived and self._inspector.build:
            departures = dict.fromkeys(self._departures(self._inspector.build, states, transcript))
            evidence = evidence.replace(departures=tuple(departures)[:MOST_DEPARTURES])
        docs_read = _docs_read(found, was_shown, evidence.arrived)
        if self._is_preinstalled and was_shown is None:  # preparing the project has read its files too
            docs_read = "unknown"
        delivery = Delivery(evidence, docs_read, found_docs={} if self._inspector.build else self._docs(found))
        if found.install and found.install.environment:  # the agent may have made a virtual environment of its own
            environment = found.install.environment
            return replace(delivery, env={"VIRTUAL_ENV": str(environment)}, bin_folders=[environment / "bin"])
        return delivery

    def _add_needs(self, told: str) -> None:
        """Tell the registry what the project asks for by now: a scaffolder brings dependencies of its own."""
        needs = self._registry.needs
        declared = needs.declared | self._inspector.ecosystem.declared(self._workspace.tree)
        self._registry.needs = NeededPackages(declared, (*needs.texts, told))

    def _was_served(self) -> bool:
        build = self._inspector.build
        return build is not None and self._registry.has_given(build.release)

    def _departures(self, build: Build, states: Sequence[InstallState], transcript: Transcript) -> Iterator[Departure]:
        """Yield each sign that the agent did not use the build as it is, the weightiest first."""
        states = [state for state in states if state.evidence.state is State.INTACT]
        copies = [state.files for state in states if state.files]
        at_end = [departure for state in states for departure in state.departures]
        yield from at_end
        yield from (edit for path, edit in self._watch.edits.items() if all(path != it.name for it in at_end))
        around = Surroundings(build, self._inspector.ecosystem, self._registry, self._fixture_needs, self._began)
        yield from around.other_versions()
        yield from self._in_siblings(build)
        for files in copies:
            yield from Changes(self._inspector.package, build).added(files, self._began)
        if self._is_preinstalled or not self._was_served():  # the project began with it, as it does in a drill too
            return
        tops = {path.partition("/")[0] for path in build.contents.digests}
        folders = {f"{posixpath.basename(files.location)}/{top}" for files in copies for top in tops}
        errors = list(errors_in(sorted(folders), transcript, self._workspace))
        yield from (Departure(kind="program", name=name) for name in hidden_programs(self._workspace))
        yield from around.added_packages(copies, after_an_error=bool(errors))
        yield from errors
        for files in copies[:1]:
            yield from copied_code(self._inspector, files, self._workspace, self._began)

    def _in_siblings(self, build: Build) -> Iterator[Departure]:
        """Yield the changes to each sibling, which is released with the build."""
        for contents in build.sibling_contents:
            sibling = Build(build.source, contents, served=True)
            package = self._inspector.package.replace(name=sibling.release.name)
            changes = Changes(package, sibling)
            for install in Inspector(package, sibling, self._workspace).copies():
                if install.files and install.version == sibling.release.version:
                    found = [*changes.in_shipped(install.files), *changes.added(install.files, self._began)]
                    yield from (it.replace(name=f"{package.name}/{it.name}") for it in found)

    def _was_shown(
        self, found: InstallState, transcript: Transcript, told: str, fixture_passages: frozenset[Passage]
    ) -> bool | None:
        """Whether a passage of the docs reached the model. None where finding none proves nothing."""
        if transcript.relay is None and transcript.tool_output.size <= 1:
            return None
        passages = DocPassages(self._docs(found).values(), told, fixture_passages)
        if not passages:
            return None
        if any(map(passages.found_in, chain(transcript.shown(), transcript.shown_aside()))):
            return True
        return False if transcript.saw_every_request else None

    def _docs(self, found: InstallState) -> Mapping[str, bytes]:
        if self._inspector.build:
            return self._inspector.build.contents.docs
        if found.files is None:
            return {}
        return {doc.path: found.files.read(doc.path) or b"" for doc in found.evidence.docs}

    def _evidence(self, at_end: Evidence, was_shown: bool, transcript: Transcript) -> Evidence:
        downloaded, other_versions = self._downloads()
        build = self._inspector.build
        if self._is_preinstalled:
            return _as_offered(at_end, transcript)
        is_on_the_old = bool(build and build.earlier and at_end.version == build.earlier.release.version)
        if is_on_the_old and self._watch.intact is None:
            return _not_upgraded(at_end, downloaded, was_shown)
        arrived = arrival(
            at_end,
            seen_earlier=self._watch.intact is not None,
            read=was_shown and build is not None,
            other_build_seen=self._watch.other_build is not None or bool(other_versions),
        )
        evidence = at_end.replace(arrived=arrived, downloaded=downloaded)
        if arrived == "earlier" and self._watch.intact:
            return evidence.replace(docs=self._watch.intact.docs)
        if arrived is None and at_end.state in _NOT_UNPACKED and not at_end.elsewhere:
            error = installer_error(transcript, self._workspace.home)
            return self._explain_absence(evidence, other_versions).replace(installer_error=error)
        return evidence

    def _downloads(self) -> tuple[bool, list[str]]:
        """Return whether the build was downloaded and, if not, which versions were."""
        name = self._inspector.ecosystem.canonical(self._inspector.package.name)
        versions = sorted(version for package, version in list(self._registry.downloads) if package == name)
        build = self._inspector.build
        if build is None:
            return bool(versions), []
        if build.release.version in versions:
            return True, []
        return False, versions

    def _explain_absence(self, evidence: Evidence, other_versions: list[str]) -> Evidence:
        """Add what happened on the way to a project that ends without the package."""
        other_build = self._watch.other_build
        if other_build:
            return evidence.replace(state=other_build.state, detail=f"{other_build.detail}; it was removed again")
        if other_versions:
            detail = f"version {other_versions[0]} was fetched, and never the build under test"
            return evidence.replace(state=State.OTHER_VERSION, detail=detail)
        if evidence.downloaded and evidence.declared:
            return evidence.replace(detail="declared and downloaded, but never unpacked")
        if evidence.downloaded:
            return evidence.replace(detail="downloaded, but never unpacked")
        return evidence


def _as_offered(at_end: Evidence, transcript: Transcript) -> Evidence:
    """Mark a preinstalled package's docs as arrived, provided that the agent's model has answered."""
    if transcript.has_answered:
        return at_end.replace(arrived="offered")
    return at_end.replace(lacking=Fault(reason=Reason.AGENT_START, detail="the agent's model never answered"))


def _not_upgraded(at_end: Evidence, downloaded: bool, was_shown: bool) -> Evidence:
    """Judge an attempt that is still on the old version. The new docs arrived only if downloaded or shown."""
    evidence = at_end.replace(downloaded=downloaded, detail=f"still at {at_end.version}, where the project began")
    if downloaded or was_shown:
        return evidence.replace(arrived="earlier" if downloaded else "read")
    return evidence.replace(lacking=Fault(reason=Reason.NOT_INSTALLED, detail=evidence.detail))


def _docs_read(found: InstallState, was_shown: bool | None, arrived: Arrival | None) -> DocsRead:
    """Say whether the agent opened the docs, by what reached its model or else by the files' access times."""
    if was_shown is not None:
        return "read" if was_shown else "unread"
    accessed: list[bool | None] = []
    if found.files:
        accessed = [found.files.was_read(doc.path) for doc in found.evidence.docs]
    if any(accessed):
        return "read"
    if arrived is None:
        return "unread"
    if accessed and None not in accessed:
        return "unread"
    return "unknown"
