"""What all subjects share in storing a build with a run, and in reading it back."""

import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from field_test.errors import GateError
from field_test.records.run import StoredBuild
from field_test.sandbox.tree import file_digest
from field_test.subjects.subject import Artifact
from field_test.text import digest


@dataclass(frozen=True)
class Zipped:
    """One version of a site, a repository or a skill."""

    source: str
    archive: Path
    contents: str  # a hash of every file
    origins: Mapping[str, str]


@dataclass(frozen=True)
class ZippedArtifact(Artifact):
    """What the artifacts of a site, a repository and a skill have in common."""

    kind: ClassVar[str]  # the name of its table in the config
    build: Zipped

    @property
    def fingerprint(self) -> str:
        return self.build.contents[:16]

    @property
    def origins(self) -> Mapping[str, str]:
        return self.build.origins

    @property
    def doc_digests(self) -> Mapping[str, str]:
        return {path: digest(data) for path, data in self.docs.items()}

    def store(self, run_folder: Path, place: Path) -> StoredBuild:
        (run_folder / place).mkdir(exist_ok=True)
        path = place / f"{self.kind}.zip"
        shutil.copyfile(self.build.archive, run_folder / path)
        return StoredBuild(
            subject=self.kind,
            source=self.build.source,
            name=self.label,
            version=self.build.contents[:8],
            archive=str(path),
            sha256=file_digest(run_folder / path) or "",
            contents=self.build.contents,
            docs=dict(self.doc_digests),
            served=True,
            origins=dict(self.origins),
        )


def stored_archive(run_folder: Path, stored: StoredBuild, noun: str) -> Path:
    """Return a stored build's archive, unless it has changed."""
    archive = run_folder / stored.archive
    if file_digest(archive) != stored.sha256:
        raise GateError(f"the stored {noun} {archive} is missing or has changed")
    return archive
