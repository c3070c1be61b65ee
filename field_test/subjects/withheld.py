"""A subject without its docs, for an arm with `docs = false`."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from field_test.agents.agent import StubTask
from field_test.agents.transcript import Transcript
from field_test.errors import GateError
from field_test.net.server import Server
from field_test.records.run import StoredBuild
from field_test.records.scorecard import Evidence
from field_test.sandbox.workspace import Workspace
from field_test.subjects.passages import Passage, passages_of
from field_test.subjects.subject import UNKNOWN, Artifact, Delivery, Observer, Offer
from field_test.text import decode

WHY = "this arm has no docs"
WITHHELD = "withheld"  # the fingerprint of such an arm's `Empty`
_PROSE = ("", ".md", ".mdx", ".mdc", ".markdown", ".rst", ".txt", ".adoc", ".html", ".htm")


class DocTexts:
    """The docs that are withheld, and how to know them in another file."""

    def __init__(self, docs: Iterable[bytes]) -> None:
        self._whole = {doc for doc in docs if doc.strip()}
        self._passages = [_telling(passages_of(decode(doc))) for doc in self._whole]

    def is_copy(self, path: str, data: bytes) -> bool:
        """Whether a file is prose that holds one of the docs, or most of one."""
        if Path(path).suffix.lower() not in _PROSE or data.startswith(b"#!"):
            return False
        if data in self._whole:
            return True
        found = passages_of(decode(data))
        return any(2 * len(passages & found) > len(passages) for passages in self._passages)

    def are_quoted_in(self, data: bytes) -> bool:
        """Whether a file holds a passage of the docs, if only in a string of its code."""
        if b"\0" in data[:1024]:
            return False
        found = passages_of(decode(data).replace("\\n", "\n"))
        return data in self._whole or any(not found.isdisjoint(passages) for passages in self._passages)


def _telling(passages: set[Passage]) -> set[Passage]:
    """Leave out what any file may have, such as a run of closing brackets."""
    return {passage for passage in passages if sum(map(str.isalpha, "".join(passage))) >= 40}


@dataclass(frozen=True)
class Empty(Artifact):
    """A site, a repository, a skill or a server with no build, as when the sandbox is tried. Nothing is stored."""

    label: str = ""
    fingerprint: str = UNKNOWN
    servers: Callable[[Workspace], Sequence[Server]] | None = None  # that answer its addresses all the same
    pages: Sequence[str] = ()  # where a stub is to look for the docs

    @property
    def docs(self) -> Mapping[str, bytes]:
        return {}

    def published_source(self, version: str | None) -> str:
        raise GateError(f"the run has no build of {self.label} to hold a published release against")

    def store(self, run_folder: Path, place: Path) -> StoredBuild | None:
        return None

    def without_docs(self, docs: Iterable[bytes], scratch: Path) -> Self:
        return replace(self, fingerprint=WITHHELD)

    def stub_task(self, solution: Sequence[str] | None) -> StubTask:
        return StubTask(pages=self.pages, solution=solution)

    def offer(self, workspace: Workspace) -> "EmptyOffer":
        return EmptyOffer(self.fingerprint == WITHHELD, self.servers(workspace) if self.servers else ())


@dataclass(frozen=True)
class EmptyOffer(Offer, Observer):
    """An `Offer` of nothing. It has nothing to watch, so it is its own `Observer`."""

    is_withheld: bool
    services: Sequence[Server] = ()

    def watch(self) -> Self:
        assert self.is_withheld, "only an arm without docs has attempts with no build"
        return self

    def delivery(self, transcript: Transcript, told: str, fixture_passages: frozenset[Passage]) -> Delivery:
        return Delivery(Evidence(arrived="withheld", detail=WHY), "unread")
