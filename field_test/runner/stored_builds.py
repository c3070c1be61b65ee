"""A run's copy of its builds. One that holds a secret is stored without it, and so cannot be installed from there."""

import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from field_test.config.sources import Source
from field_test.errors import BuildFault, GateError
from field_test.records.run import Run, StoredBuild
from field_test.sandbox.tree import file_digest
from field_test.store import packed
from field_test.store.disk import writing
from field_test.store.redaction import Redactor
from field_test.store.secrets import is_private_file, only_keys
from field_test.subjects.subject import Artifact, Subject


def store(artifact: Artifact, run_folder: Path, place: Path, redactor: Redactor, scratch: Path) -> StoredBuild | None:
    """Store an artifact at `place` in a run's folder. No secret is ever written there, not even for a moment."""
    with tempfile.TemporaryDirectory(dir=scratch) as name:
        staged = Path(name)
        (staged / "build").mkdir()
        stored = artifact.store(staged, place)
        if stored is None:
            return None
        first, *others = [_redact(build, staged, redactor) for build in stored.each()]
        with writing(run_folder / place):
            (run_folder / place).mkdir(exist_ok=True)
            for archive in (staged / place).iterdir():
                shutil.move(archive, run_folder / place)
    return first.replace(others=tuple(others))


def _redact(build: StoredBuild, folder: Path, redactor: Redactor) -> StoredBuild:
    """Take the values out of a build's private files, and the user's keys out of its other files."""
    keys = Redactor(only_keys(redactor.secrets)).known_only()

    def edit(path: str, data: bytes) -> bytes:
        return redactor.data(data) if is_private_file(path) else keys.data(data)

    def is_searched(path: str) -> bool:
        return bool(keys.secrets) or is_private_file(path)

    redacted = []
    for archive in (folder / name for name in build.archives):
        changed = [path for path, data in packed.members(archive, is_searched) if edit(path, data) != data]
        if changed:
            packed.copy_edited(archive, folder / "copy", edit)
            (folder / "copy").replace(archive)
        redacted += changed
    if not redacted:
        return build
    return build.replace(redacted=tuple(redacted), sha256=file_digest(folder / build.archive))


@dataclass(frozen=True)
class StoredArtifacts:
    """An `Obtain` that gets artifacts from a stored run, whatever has become of their sources since."""

    folder: Path
    run: Run

    def __call__(self, subject: Subject, source: Source, scratch: Path) -> Artifact:
        for finding in self.run.findings:
            if finding.source == source.text:
                raise BuildFault(finding.reason, finding.detail)
        stored = next(build for build in self.run.builds if build.source == source.text)
        redacted = [path for build in stored.each() for path in build.redacted]
        if redacted:
            return self._from_its_source(subject, source, scratch, redacted[0])
        return subject.restore(self.folder, stored)

    def _from_its_source(self, subject: Subject, source: Source, scratch: Path, redacted: str) -> Artifact:
        """Rebuild from the source a build that was stored redacted. Raise unless it has the same fingerprint."""
        need = f"run {self.run.id} stored its build without the secret in {redacted}, and so needs '{source.text}'"
        try:
            artifact = subject.obtain(source, scratch)
        except (GateError, BuildFault, OSError) as error:
            raise GateError(f"{need} on this machine: {error}") from None
        if all(cell.inputs["build"] != artifact.fingerprint for cell in self.run.cells):
            raise GateError(f"{need} as it was, but that has changed. Start a new run")
        return artifact
