"""Several subjects in one config, such as a package and its site, which the rest of the gate sees as one.

Each class holds its parts by kind, in the order of the config's model. The first names the whole.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self, TypeVar

from field_test.agents.agent import Agent, StubTask
from field_test.agents.transcript import Transcript
from field_test.config.sources import Source, join_sources, split_sources
from field_test.net.server import Server
from field_test.records.finding import DocLine
from field_test.records.run import StoredBuild
from field_test.records.scorecard import CheckResult, Evidence
from field_test.sandbox.tree import Tree
from field_test.sandbox.workspace import Workspace
from field_test.subjects.passages import Passage
from field_test.subjects.subject import UNKNOWN, Artifact, Delivery, Observer, Offer, Sandboxed, Subject
from field_test.subjects.together import joint_delivery
from field_test.text import digest

Part = TypeVar("Part")


@dataclass(frozen=True)
class SeveralSubjects:
    """A `Subject` that is made of others."""

    parts: Mapping[str, Subject]

    @property
    def _first(self) -> Subject:
        return next(iter(self.parts.values()))

    @property
    def name(self) -> str:
        return self._first.name

    @property
    def default_fixture(self) -> str:
        return self._first.default_fixture

    @property
    def lists_docs(self) -> bool:
        return any(part.lists_docs for part in self.parts.values())

    @property
    def must_remain(self) -> bool:
        return any(part.must_remain for part in self.parts.values())

    @property
    def tools(self) -> Sequence[str]:
        return [tool for part in self.parts.values() for tool in part.tools]

    @property
    def built_in_names(self) -> Sequence[str]:
        return [name for part in self.parts.values() for name in part.built_in_names]

    def judged_by(self) -> Mapping[str, object]:
        return {kind: part.judged_by() for kind, part in self.parts.items()}

    def built_in_checks(self, evidence: Evidence, expect_install: bool) -> list[CheckResult]:
        results = []
        for kind, part in self.parts.items():
            results += part.built_in_checks(evidence.parts[kind], expect_install)
        return results

    def problem_with(self, agent: Agent) -> str | None:
        return next(filter(None, (part.problem_with(agent) for part in self.parts.values())), None)

    def connect(self, fixtures: Sequence[Path] = ()) -> Self:
        return replace(self, parts={kind: part.connect(fixtures) for kind, part in self.parts.items()})

    def secrets(self) -> Mapping[str, str]:
        return _merged([part.secrets() for part in self.parts.values()])

    def readable(self) -> list[Path]:
        return [path for part in self.parts.values() for path in part.readable()]

    def prepare(self, workspace: Workspace) -> None:
        for part in self.parts.values():
            part.prepare(workspace)

    def obtain(self, source: Source, scratch: Path, gated: Artifact | None = None) -> "SeveralArtifacts":
        gated_parts = gated.parts if isinstance(gated, SeveralArtifacts) else {}
        artifacts = {}
        for kind, own_source in source.parts:
            if own_source.kind == "any":
                artifacts[kind] = self.parts[kind].any_version()
            else:
                artifacts[kind] = self.parts[kind].obtain(own_source, scratch, gated_parts.get(kind))
        return SeveralArtifacts(self, source.text, artifacts)

    def restore(self, run_folder: Path, stored: StoredBuild) -> "SeveralArtifacts":
        artifacts = dict(self.any_version().parts)
        sources = split_sources(stored.source)  # the first build is stored under the source of them all
        for build in stored.each():
            own = build.replace(source=sources[build.subject])
            artifacts[build.subject] = self.parts[build.subject].restore(run_folder, own)
        return SeveralArtifacts(self, stored.source, artifacts)

    def any_version(self) -> "SeveralArtifacts":
        return SeveralArtifacts(self, "any", {kind: part.any_version() for kind, part in self.parts.items()})


@dataclass(frozen=True)
class SeveralArtifacts:
    """One version of each subject."""

    subject: SeveralSubjects
    source: str
    parts: Mapping[str, Artifact]

    @property
    def label(self) -> str:
        return ", ".join(part.label for part in self.parts.values())

    @property
    def fingerprint(self) -> str:
        fingerprints = [part.fingerprint for part in self.parts.values()]
        if set(fingerprints) == {UNKNOWN}:
            return UNKNOWN
        return digest(repr(fingerprints))[:16]

    @property
    def docs(self) -> Mapping[str, bytes]:
        by_kind = {kind: part.docs for kind, part in self.parts.items()}
        return {name: by_kind[kind][path] for name, (kind, path) in self._doc_names().items()}

    @property
    def origins(self) -> Mapping[str, str]:
        origins = {}
        for name, (kind, path) in self._doc_names().items():
            if path in self.parts[kind].origins:
                origins[name] = self.parts[kind].origins[path]
        return origins

    def _doc_names(self) -> dict[str, tuple[str, str]]:
        """Name each doc by its own path or, where an earlier subject has that one too, as `skill:SKILL.md`."""
        names: dict[str, tuple[str, str]] = {}
        for kind, part in self.parts.items():
            for path in part.docs:
                name = f"{kind}:{path}" if path in names else path
                names[name] = (kind, path)
        return names

    @property
    def warnings(self) -> Sequence[str]:
        return [warning for part in self.parts.values() for warning in part.warnings]

    @property
    def needs_trial(self) -> bool:
        return any(part.needs_trial for part in self.parts.values())

    def published_source(self, version: str | None) -> str:
        sources = {}
        for kind, part in self.parts.items():
            sources[kind] = "any" if part.fingerprint == UNKNOWN else part.published_source(version)
        return join_sources(sources)

    def store(self, run_folder: Path, place: Path) -> StoredBuild | None:
        stored = [part.store(run_folder, place) for part in self.parts.values()]
        builds = [build for build in stored if build]
        if not builds:
            return None
        return builds[0].replace(source=self.source, others=tuple(builds[1:]))

    def trace_back(self, line: DocLine, words: str) -> DocLine:
        for part in self.parts.values():
            line = part.trace_back(line, words)
        return line

    def found_in_fixture(self, project: Tree) -> str | None:
        return next(filter(None, (part.found_in_fixture(project) for part in self.parts.values())), None)

    def passages_in(self, project: Tree) -> frozenset[Passage]:
        return frozenset(passage for part in self.parts.values() for passage in part.passages_in(project))

    def without_docs(self, docs: Iterable[bytes], scratch: Path) -> "SeveralArtifacts":
        docs = list(docs)
        return replace(self, parts={kind: part.without_docs(docs, scratch) for kind, part in self.parts.items()})

    def stub_task(self, solution: Sequence[str] | None) -> StubTask:
        """Merge the subjects' tasks. Each fills in its own fields, and leaves the others at their defaults."""
        blank = vars(StubTask())
        task = StubTask()
        for part in self.parts.values():
            own = part.stub_task(solution)
            given = {**vars(own), "pages": (*task.pages, *own.pages)}
            task = replace(task, **{key: value for key, value in given.items() if value != blank[key]})
        return task

    def offer(self, workspace: Workspace) -> "SeveralOffers":
        return SeveralOffers(self, {kind: part.offer(workspace) for kind, part in self.parts.items()})


@dataclass(frozen=True)
class SeveralOffers:
    """All that one attempt is offered."""

    artifact: SeveralArtifacts
    parts: Mapping[str, Offer]

    @property
    def services(self) -> Sequence[Server]:
        return [service for part in self.parts.values() for service in part.services]

    @property
    def variables(self) -> Mapping[str, str]:
        return _merged([part.variables for part in self.parts.values()])

    @property
    def bin_folders(self) -> Sequence[Path]:
        return [folder for part in self.parts.values() for folder in part.bin_folders]

    def point_clients(self) -> Mapping[str, str]:
        return _merged([part.point_clients() for part in self.parts.values()])

    def point_project(self) -> None:
        for part in self.parts.values():
            part.point_project()

    def add_files(self, agent: Agent | None) -> Sequence[Path]:
        return [folder for part in self.parts.values() for folder in part.add_files(agent)]

    @contextmanager
    def set_aside(self) -> Iterator[None]:
        with ExitStack() as stack:
            for part in self.parts.values():
                stack.enter_context(part.set_aside())
            yield

    def try_out(self, environment: Sandboxed) -> SeveralArtifacts:
        tried = dict(self.artifact.parts)
        for kind, part in self.parts.items():
            if tried[kind].needs_trial:
                tried[kind] = part.try_out(environment)
        return replace(self.artifact, parts=tried)

    def watch(self) -> "SeveralObservers":
        with_docs = [kind for kind, subject in self.artifact.subject.parts.items() if subject.lists_docs]
        return SeveralObservers({kind: part.watch() for kind, part in self.parts.items()}, with_docs)


class SeveralObservers:
    """Watches for each subject. `with_docs` are the kinds whose tables list docs."""

    def __init__(self, parts: Mapping[str, Observer], with_docs: Sequence[str]) -> None:
        self._parts = parts
        self._with_docs = with_docs
        self._watching = ExitStack()

    def __enter__(self) -> Self:
        for part in self._parts.values():
            self._watching.enter_context(part)
        return self

    def __exit__(self, *exception: object) -> None:
        self._watching.close()

    def delivery(self, transcript: Transcript, told: str, fixture_passages: frozenset[Passage]) -> Delivery:
        deliveries = {kind: part.delivery(transcript, told, fixture_passages) for kind, part in self._parts.items()}
        return joint_delivery(deliveries, self._with_docs)


def part_of(artifact: Artifact, kind: type[Part]) -> Part | None:
    """Return the artifact of one kind of subject, if that is under test."""
    parts = artifact.parts.values() if isinstance(artifact, SeveralArtifacts) else [artifact]
    return next((part for part in parts if isinstance(part, kind)), None)


def _merged(mappings: Sequence[Mapping[str, str]]) -> dict[str, str]:
    return {name: value for mapping in mappings for name, value in mapping.items()}
