"""What an attempt needs of the servers that stand in for the outside world."""

import socket
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Protocol

from field_test.records.scorecard import Fault
from field_test.store.redaction import Redactor

# Makes a service answer on one more listening socket.
Listen = Callable[[socket.socket], None]


class Service(Protocol):
    """A server that lives as long as one attempt: the stand-in API, a registry, the proxy, the relay."""

    def __enter__(self) -> object:
        """Start answering."""

    def __exit__(self, *exception: object) -> None:
        """Stop, and hang up on every client."""

    def ports(self) -> Mapping[int, Listen]:
        """The ports at which the attempt expects it, for a sandbox that has a loopback of its own."""

    def env(self) -> Mapping[str, str]:
        """The variables that lead the attempt's programs to it."""

    def faults(self) -> list[Fault]:
        """What has gone wrong so far that is neither the agent's doing nor the docs'."""

    def save(self, folder: Path, redactor: Redactor) -> None:
        """Write its log, if it keeps one, into the attempt's folder."""
