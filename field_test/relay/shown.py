"""The text that requests put before a model, kept for proof of reading."""

import hashlib
import threading
from collections.abc import Iterator

from field_test.relay.tool_output import readable
from field_test.relay.wire.base import Prompt
from field_test.store.logs import Spool
from field_test.text import encode

_MOST_REMEMBERED = 100_000


class ShownText:
    """System prompts, user messages and tool results, on disk. Each is kept once, however often it is sent."""

    def __init__(self) -> None:
        self._spool = Spool()
        self._seen: set[bytes] = set()
        self._lock = threading.Lock()

    @property
    def overflowed(self) -> bool:
        return self._spool.overflowed

    def add(self, prompt: Prompt) -> None:
        for message in prompt.messages:
            mark = hashlib.sha256(encode(message.text)).digest()
            if not message.text or mark in self._seen:
                continue
            if len(self._seen) < _MOST_REMEMBERED:
                self._seen.add(mark)
            with self._lock:
                self._spool.write(encode(f"{readable(message.text)}\n-\n"))  # no passage runs into the next message

    def pieces(self) -> Iterator[str]:
        """Give the whole text in overlapping pieces. Calls may go on meanwhile."""
        pieces = self._spool.pieces()
        while True:
            with self._lock:
                piece = next(pieces, None)
            if piece is None:
                return
            yield piece

    def close(self) -> None:
        with self._lock:
            self._spool.close()
