"""What the proxy can tell of a connection without reading it: when a model was asked, and whether it answered."""

import time
from dataclasses import dataclass

_REQUEST = 4096  # bytes. More than TLS's handshake, and less than an agent's instructions


@dataclass
class Tunnel:
    """One connection to an allowed host. Its times are monotonic, and a size of 0 is the end of a direction."""

    address: str
    requests: int = 0
    asked_at: float = 0.0  # of the last request
    lost_at: float | None = None  # when the host hung up, if it was the first to
    _unanswered: int = 0  # bytes
    _has_left: bool = False

    @property
    def is_waiting(self) -> bool:
        """Whether not a byte has come back since the last request."""
        return self._unanswered >= _REQUEST

    def sent(self, size: int) -> None:
        was_waiting = self.is_waiting
        self._unanswered += size
        self._has_left |= not size
        if self.is_waiting and not was_waiting:
            self.requests += 1
            self.asked_at = time.monotonic()

    def received(self, size: int) -> None:
        if size:
            self._unanswered = 0
        elif not self._has_left:
            self.lost_at = time.monotonic()
