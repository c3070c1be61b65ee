"""What all subjects share in reading a build back from a run."""

from pathlib import Path

from field_test.errors import GateError
from field_test.records.run import StoredBuild
from field_test.sandbox.tree import file_digest


def stored_archive(run_folder: Path, stored: StoredBuild, noun: str) -> Path:
    """Return a stored build's archive, unless it has changed."""
    archive = run_folder / stored.archive
    if file_digest(archive) != stored.sha256:
        raise GateError(f"the stored {noun} {archive} is missing or has changed")
    return archive
