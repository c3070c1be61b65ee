"""Finding the stored run that a command's argument names."""

from pathlib import Path

from field_test.cli import output
from field_test.store import runs


def find_run(reference: str, results: Path) -> Path:
    """Return the folder of a run, given its path, its id or `latest`. Warn if `latest` is not what it seems."""
    folder = runs.find(reference, results)
    why_not = runs.why_not_latest(reference, folder)
    if why_not:
        output.warn(why_not)
    return folder
