"""Noticing a temp disk that was full for a while. An installer that fails cleans up, and so frees the room again."""

import os
from collections.abc import Iterable
from pathlib import Path

from field_test import limits
from field_test.reading.symptoms import SYMPTOMS
from field_test.sandbox.workspace import is_full

_LITTLE = 512 * limits.MB  # so little that it could have filled, and been freed, between two looks


class RoomWatch:
    """Looks at the free space of a folder's disk. Call `look` often while a command runs."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._seen_full = False
        self._seen_low = False
        self.look()

    def ran_out(self, output: Iterable[str]) -> bool:
        """Whether the disk was full. An error in the output counts only with little room: docs quote such errors."""
        if self._seen_full:
            return True
        return self._seen_low and any(SYMPTOMS.has(piece, "disk-full") for piece in output)

    def look(self) -> None:
        usage = os.statvfs(self._folder)
        self._seen_low |= usage.f_bavail * usage.f_frsize < _LITTLE or 0 < usage.f_favail < 10_000
        self._seen_full |= is_full(self._folder)
