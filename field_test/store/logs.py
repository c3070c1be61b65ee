"""A child's output: redacted and capped for keeping, whole and raw for judging."""

import codecs
import tempfile
from collections.abc import Iterator
from pathlib import Path

from field_test import limits
from field_test.store.disk import writing
from field_test.store.redaction import Redactor

_CHUNK = limits.MB


class Log:
    """A redacted log file with a cap on its size. Past the cap only the tail is held, and is added on closing."""

    def __init__(self, path: Path, redactor: Redactor) -> None:
        self._path = path
        with writing(path):
            self._file = path.open("wb")
        self._redactor = redactor
        self._held = b""
        self._room = limits.LOG_HEAD
        self._tail = bytearray()
        self.cut = 0

    def write(self, data: bytes) -> None:
        """Add output. An end that may begin a secret is held back until more arrives."""
        ready, self._held = self._redactor.split(self._held + data)
        self._keep(ready)

    def _keep(self, data: bytes) -> None:
        """Write what fits under the cap, and add the rest to the tail."""
        head = data[: self._room]
        with writing(self._path):
            self._file.write(head)
            self._file.flush()
        self._room -= len(head)
        self._tail += data[len(head) :]
        excess = len(self._tail) - limits.LOG_TAIL
        if excess > 0:
            del self._tail[:excess]
            self.cut += excess

    def close(self) -> None:
        """Write what was held back, a line about what was cut, and the tail."""
        with writing(self._path), self._file:
            self._keep(self._redactor.data(self._held))
            if self.cut:
                self._file.write(f"\n[log truncated: {self.cut} bytes cut here; head and tail are kept]\n".encode())
            self._file.write(self._tail)


class Spool:
    """Text too large to hold in memory, in a file with no name. It can be searched in pieces."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(_CHUNK)  # noqa: SIM115 - closed by close()
        self.size = 0
        self.overflowed = False

    def write(self, data: bytes) -> None:
        """Add output, unless it would pass the limit, which sets `overflowed`."""
        if self.size + len(data) > limits.SEARCHED_OUTPUT:
            self.overflowed = True
            return
        self._file.seek(self.size)
        self._file.write(data)
        self.size += len(data)

    def pieces(self) -> Iterator[str]:
        """Yield the whole text in pieces. They overlap, so that no short match falls between two."""
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        carried = ""
        for offset in range(0, self.size, _CHUNK):
            self._file.seek(offset)
            piece = carried + decoder.decode(self._file.read(_CHUNK))
            yield piece
            carried = piece[-_CHUNK // 16 :]

    def excerpt(self, start: int, limit: int, redactor: Redactor) -> str:
        """Return what follows `start`, redacted: its head and tail, if there is more than `limit`."""

        def text(offset: int, count: int) -> str:
            self._file.seek(offset)
            return redactor.data(self._file.read(count)).decode("utf-8", "replace")

        if self.size - start <= limit:
            return text(start, limit)
        # Read wider than is kept, so that a secret lying across a cut is still recognised.
        head = text(start, limit)[: limit // 2]
        tail = text(self.size - limit, limit)[-limit // 2 :]
        return f"{head}\n[…about {self.size - start - limit} bytes cut…]\n{tail}"

    def close(self) -> None:
        self._file.close()
