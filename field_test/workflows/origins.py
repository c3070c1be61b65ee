"""The one map from a line of a shipped doc to the line of the source tree that it was made from."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from field_test.config.files import ConfigFile
from field_test.config.sources import Source
from field_test.docs.origins import FileLine, Origin, find_origin, likely_sources
from field_test.ecosystems import manifests
from field_test.records.finding import DocLine
from field_test.sandbox.tree import Tree
from field_test.subjects.subject import Artifact

_MOST_SOURCES = 20  # of one doc


@dataclass(frozen=True)
class SourceMap:
    """`place("tide-1.0.dist-info/METADATA", 31)` is README.md:12. Any file that is none of `docs` keeps its place."""

    artifact: Artifact
    docs: Mapping[str, str]
    file: ConfigFile
    source: Source
    named_from: Path  # the folder from which files are named
    _origins: dict[str, Origin] = field(default_factory=dict)

    def place(self, doc: str, line: int, words: str = "") -> FileLine:
        """Return the line to edit. That of a rendered page is found by its `words`."""
        if doc not in self.docs:
            return FileLine(doc, line)
        traced = self.artifact.trace_back(DocLine(path=doc, line=line, text=""), words.partition("\n")[0])
        if traced.origin_line:
            return FileLine(self._named(traced.file), traced.origin_line)
        place = self._origin(doc).places.get(line)
        return FileLine(self._named(place.file), place.line) if place else FileLine(doc, line)

    def file_of(self, doc: str) -> str:
        """Name the file that most of a doc came from."""
        origin = self._origin(doc)
        return self._named(origin.file) if origin.places else doc

    def _named(self, path: str) -> str:
        return os.path.relpath(self.file.folder / path, self.named_from)

    def _origin(self, doc: str) -> Origin:
        if doc not in self._origins:
            copied = self.artifact.origins.get(doc)
            names = [copied] if copied else likely_sources(doc, self._files)[:_MOST_SOURCES]
            paths = {name: (self.file.folder / name).resolve() for name in names}
            sources = {name: manifests.text(Tree(path.parent), path.name) for name, path in paths.items()}
            self._origins[doc] = find_origin(doc, self.docs[doc], sources)
        return self._origins[doc]

    @cached_property
    def _files(self) -> list[str]:
        """The files of the source folders. An archive that is checked beside its sources was likely made of them."""
        folders = [path for path in self.source.paths if path.is_dir()]
        if not folders:
            return Tree(self.file.folder).names()
        return [os.path.relpath(top / path, self.file.folder) for top in folders for path, _ in Tree(top).walk()]
