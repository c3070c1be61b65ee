"""A loopback server that starts and stops at once, and can also answer on a sandbox's own loopback."""

import selectors
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Self


def hang_up(connection: socket.socket) -> None:
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)


class Server:
    def __init__(self, handle: Callable[[socket.socket], None]) -> None:
        self._handle = handle
        self.crash: str | None = None
        self._stop, self._stopped = socket.socketpair()
        self._threads: list[threading.Thread] = []
        self._connections: set[socket.socket] = set()
        self.listener = socket.create_server(("127.0.0.1", 0), backlog=256)
        self.port: int = self.listener.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"

    def listen(self, listener: socket.socket) -> None:
        """Answer on this socket too, until the server is closed."""
        self._threads.append(thread := threading.Thread(target=self._accept, args=[listener], daemon=True))
        thread.start()

    def _accept(self, listener: socket.socket) -> None:
        with listener, selectors.PollSelector() as selector:
            listener.setblocking(False)
            selector.register(listener, selectors.EVENT_READ)
            selector.register(self._stopped, selectors.EVENT_READ)
            while all(key.fileobj is listener for key, _ in selector.select()):
                with suppress(OSError):
                    connection, _ = listener.accept()
                    connection.setblocking(True)
                    self._connections.add(connection)
                    threading.Thread(target=self._answer, args=[connection], daemon=True).start()

    def _answer(self, connection: socket.socket) -> None:
        try:
            with connection, suppress(OSError):
                self._handle(connection)
        except Exception as error:
            self.note_crash(error)
        self._connections.discard(connection)

    def note_crash(self, error: Exception) -> None:
        """The attempt must learn of it, or the package would take the blame."""
        self.crash = f"{type(error).__name__}: {error}"

    def __enter__(self) -> Self:
        self.listen(self.listener)
        return self

    def __exit__(self, *exception: object) -> None:
        self._stop.close()
        for thread in self._threads:
            thread.join()
        self._stopped.close()
        for connection in list(self._connections):
            hang_up(connection)
