"""Choosing and deleting old runs. Nothing else in the results folder is touched."""

import re
from datetime import UTC, datetime
from pathlib import Path

from field_test.errors import GateError
from field_test.sandbox.workspace import remove
from field_test.store import runs

_RUN_ID = re.compile(r"(\d{8}-\d{6})-[0-9a-f]{4}")


def outdated(results: Path, age: float | None, keep: int | None) -> list[Path]:
    """A run goes only if every limit that is given lets it. Self-tests and the like are counted apart."""
    doomed = []
    shelves = [results, *(path for path in sorted(results.glob("*/")) if not _RUN_ID.fullmatch(path.name))]
    for shelf in shelves:
        folders = [path for path in shelf.glob("*/") if _is_a_run(path)]
        folders.sort(key=runs.age)
        for folder in folders[: max(0, len(folders) - (keep or 0))]:
            made = datetime.strptime(folder.name[:15], "%Y%m%d-%H%M%S").replace(tzinfo=UTC)
            if age is None or (datetime.now(UTC) - made).total_seconds() > age:
                doomed.append(folder)
    return doomed


def _is_a_run(path: Path) -> bool:
    is_marked = (path / ".npmignore").exists() or (path / "run.json").exists()
    return bool(_RUN_ID.fullmatch(path.name)) and is_marked and not path.is_symlink() and not path.parent.is_symlink()


def delete(folder: Path) -> bool:
    """False if a gate is running it."""
    try:
        with runs.run_lock(folder):
            remove(folder)
    except GateError:
        return False
    return True
