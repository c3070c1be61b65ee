"""Choosing and deleting old runs. Nothing else in the results folder is touched."""

import re
from datetime import UTC, datetime
from pathlib import Path

from field_test.errors import GateError
from field_test.runner import leftovers
from field_test.sandbox.workspace import remove
from field_test.store import runs

_RUN_ID = re.compile(r"(\d{8}-\d{6})-[0-9a-f]{4}")


def outdated(results: Path, age: float | None, keep: int | None) -> list[Path]:
    """The runs that are older than `age` seconds and not among the newest `keep`.

    Self-tests, drills and lints each have a folder of their own, and are counted apart.
    """
    subfolders = [path for path in sorted(results.glob("*/")) if not _RUN_ID.fullmatch(path.name)]
    found = []
    for parent in (results, *subfolders):
        oldest_first = sorted(filter(_is_a_run, parent.glob("*/")), key=runs.age)
        surplus = max(0, len(oldest_first) - (keep or 0))
        for folder in oldest_first[:surplus]:
            if age is None or _seconds_old(folder) > age:
                found.append(folder)
    return found


def delete(folders: list[Path]) -> list[Path]:
    """Delete the runs, and return those that stay because a gate is running them."""
    in_use = []
    for folder in folders:
        try:
            with runs.run_lock(folder):
                leftovers.clear_all(folder)
                remove(folder)
        except GateError:
            in_use.append(folder)
    return in_use


def _is_a_run(path: Path) -> bool:
    if not _RUN_ID.fullmatch(path.name):
        return False
    if path.is_symlink() or path.parent.is_symlink():
        return False
    return (path / ".npmignore").exists() or (path / "run.json").exists()


def _seconds_old(folder: Path) -> float:
    """By the time in its name: a copy or a checkout changes the times of its files."""
    made = datetime.strptime(folder.name[:15], "%Y%m%d-%H%M%S").replace(tzinfo=UTC)
    return (datetime.now(UTC) - made).total_seconds()
