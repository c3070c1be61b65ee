"""Reading and writing several descriptors in one thread, without blocking on any."""

import os
import selectors
import time
from collections.abc import Callable
from typing import IO


class Streams:
    """A set of descriptors, each with what to do when it is ready. Nothing happens until `move` is called."""

    def __init__(self) -> None:
        self._selector = selectors.PollSelector()

    def read(self, descriptor: int, receive: Callable[[bytes], object]) -> None:
        """Pass on whatever comes from a descriptor, until it closes."""

        def read_some() -> None:
            try:
                data = os.read(descriptor, 1 << 18)
            except BlockingIOError:
                return
            except OSError:  # how a terminal says that it has closed
                data = b""
            if data:
                receive(data)
            else:
                self._selector.unregister(descriptor)

        os.set_blocking(descriptor, False)
        self._selector.register(descriptor, selectors.EVENT_READ, read_some)

    def write(self, pipe: IO[bytes], data: bytes) -> None:
        """Send data as fast as the pipe takes it, and then close the pipe."""
        unsent = memoryview(data)

        def write_some() -> None:
            nonlocal unsent
            try:
                sent = os.write(pipe.fileno(), unsent[:65536])
            except BlockingIOError:
                return
            except BrokenPipeError:  # an agent need not read its prompt
                sent = len(unsent)
            unsent = unsent[sent:]
            if not unsent:
                self._selector.unregister(pipe)
                pipe.close()

        os.set_blocking(pipe.fileno(), False)
        self._selector.register(pipe, selectors.EVENT_WRITE, write_some)

    def once(self, descriptor: int, action: Callable[[], None]) -> None:
        """Act the first time that a descriptor can be read."""

        def fire() -> None:
            self._selector.unregister(descriptor)
            action()

        self._selector.register(descriptor, selectors.EVENT_READ, fire)

    def move(self, wait: float) -> bool:
        """Serve the descriptors that are ready, waiting up to `wait` seconds for one. Return whether any was."""
        ready = self._selector.select(wait)
        for key, _ in ready:
            key.data()
        return bool(ready)

    def move_for(self, seconds: float) -> None:
        """Go on serving descriptors for this long."""
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            self.move(seconds)

    def drain(self, seconds: float) -> None:
        """Serve descriptors until none is ready, or the time is up."""
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            if not self.move(0):
                return
