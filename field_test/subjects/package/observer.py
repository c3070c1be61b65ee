"""Bringing together what the disk, the watch, the registry and the agent's output show of a package's docs."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import chain
from typing import Self

from field_test.agents.transcript import Transcript
from field_test.ecosystems.needs import Needs
from field_test.ecosystems.registry import Registry
from field_test.records.scorecard import Arrival, DocsRead, Evidence, State
from field_test.sandbox.workspace import Workspace
from field_test.subjects.package.authorship import not_found_lines
from field_test.subjects.package.build import Build
from field_test.subjects.package.changes import Changes, Circumstances
from field_test.subjects.package.inspector import Inspector, InstallState
from field_test.subjects.package.installer_error import installer_error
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

    def __enter__(self) -> Self:
        self._add_needs()
        self._watch.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._watch.stop()

    def delivery(self, transcript: Transcript, told: str, fixture_passages: frozenset[Passage]) -> Delivery:
        self._add_needs(told)
        output = chain(transcript.tool_output.pieces(), [transcript.error_output])
        states = self._inspector.survey(self._watch.final_circumstances(not_found_lines(output)))
        found = self._inspector.best(states)
        was_shown = self._was_shown(found, transcript, told, fixture_passages)
        edited = self._watch.edit_among(states) or self._edited_earlier()
        if not edited and found.evidence.state is State.INTACT:
            edited = self._edited_sibling(found.evidence)
        if edited:
            evidence = edited.replace(arrived="earlier", downloaded=self._was_served())
        else:
            evidence = self._evidence(found.evidence, bool(was_shown), transcript)
        docs_read = _docs_read(found, was_shown, evidence.arrived)
        delivery = Delivery(evidence, docs_read, found_docs={} if self._inspector.build else self._docs(found))
        if found.install and found.install.environment:  # the agent may have made a virtual environment of its own
            environment = found.install.environment
            return replace(delivery, env={"VIRTUAL_ENV": str(environment)}, bin_folders=[environment / "bin"])
        return delivery

    def _add_needs(self, *texts: str) -> None:
        """Tell the registry what the project asks for by now: a scaffolder brings dependencies of its own."""
        needs = self._registry.needs
        declared = needs.declared | self._inspector.ecosystem.declared(self._workspace.tree)
        self._registry.needs = Needs(declared, (*needs.texts, *texts))

    def _was_served(self) -> bool:
        build = self._inspector.build
        return build is not None and self._registry.has_given(build.release)

    def _edited_earlier(self) -> Evidence | None:
        edited = self._watch.edited
        if edited is None:
            return None
        return edited.replace(detail=f"{edited.detail}, for a time")

    def _edited_sibling(self, intact: Evidence) -> Evidence | None:
        """Find a shipped file that the agent has changed in a sibling, which is released with the build.

        The trial does not note what install scripts write into a sibling, so nothing is said where there are any.
        """
        build = self._inspector.build
        if build is None:
            return None
        siblings = [Build(build.source, contents, served=True) for contents in build.sibling_contents]
        if any(one.has_install_script for one in (build, *siblings)):
            return None
        for sibling in siblings:
            if not self._registry.has_given(sibling.release):
                continue
            package = self._inspector.package.replace(name=sibling.release.name)
            for install in Inspector(package, sibling, self._workspace).copies():
                if install.files is None or install.version != sibling.release.version:
                    continue
                for difference in Changes(package, sibling).differences(install.files, Circumstances()):
                    if difference.kind == "changed":
                        detail = f"unpacked, but in its sibling {package.name}, {difference}"
                        return intact.replace(state=State.ALTERED, detail=detail)
        return None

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
        arrived = arrival(
            at_end,
            seen_earlier=self._watch.intact is not None,
            read=was_shown and self._inspector.build is not None,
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
