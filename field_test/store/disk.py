"""Saying which disk is full, and how to go on."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Add the path and the way on to the error of a full disk, which the system gives with neither.

    It stays an OSError with its number, so whatever handles one still does.
    """
    try:
        yield
    except OSError as error:
        if error.errno not in _NO_ROOM:
            raise
        raise OSError(error.errno, _advice(path), str(path)) from None


def _advice(path: Path) -> str:
    advice = "No space left on device. Free some (`field-test clean` deletes old runs)"
    for folder in path.parents:
        if (folder / "run.json").is_file():
            return f"{advice}, then go on with `field-test run --resume {folder}`"
    return f"{advice}, or name a folder on another disk with --results"
