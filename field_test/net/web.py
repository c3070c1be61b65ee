"""HTTP on a loopback server."""

import socket
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

from werkzeug import Request, Response
from werkzeug.exceptions import RequestEntityTooLarge
from werkzeug.serving import ThreadedWSGIServer, WSGIRequestHandler
from werkzeug.wsgi import ClosingIterator

from field_test.net.fetch import UpstreamFault
from field_test.net.server import Server

_RAW_HEADERS = "field_test.headers"


def raw_headers(request: Request) -> list[tuple[str, str]]:
    """List a request's headers as they were sent. WSGI respells their names, and drops those with an underscore."""
    return list(request.environ[_RAW_HEADERS])


def read_body(request: Request, limit: int) -> bytes:
    """Read a request whole. Werkzeug cuts a chunked one off at its limit in silence, so that is set one byte higher."""
    request.max_content_length = limit + 1
    body = request.get_data(cache=False)
    if len(body) > limit:
        raise RequestEntityTooLarge
    return body


class _Handler(WSGIRequestHandler):
    """Werkzeug's handler, which here logs nothing and does not say what the server is."""

    disable_nagle_algorithm = True

    def log(self, type: str, message: str, *args: Any) -> None:
        pass

    def make_environ(self) -> dict[str, Any]:
        return {**super().make_environ(), _RAW_HEADERS: self.headers.items()}

    def version_string(self) -> str:
        return "http"


class _Wsgi(ThreadedWSGIServer):
    """Werkzeug's server, which here logs nothing."""

    def log(self, type: str, message: str, *args: Any) -> None:
        pass


class WebServer(Server):
    """A server whose subclasses answer one HTTP request at a time, in `respond`.

    An error there, or in a body that streams, is a crash. The exception is `UpstreamFault` from a body: it breaks
    the connection off, as the upstream did, and whoever raised it keeps the record.
    """

    def __init__(self) -> None:
        super().__init__(self._serve)

    def respond(self, request: Request) -> Response:
        raise NotImplementedError

    @cached_property
    def _wsgi(self) -> _Wsgi:
        """Werkzeug's server. It is made for the first connection, since many a server never has one."""
        server = _Wsgi("127.0.0.1", self.port, self._application, _Handler, fd=self.listener.fileno())
        server.socket.close()  # a copy of the listener: connections are handed over one by one instead
        return server

    def _serve(self, connection: socket.socket) -> None:
        self._wsgi.finish_request(connection, connection.getpeername())

    def _application(self, environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        try:
            response = self.respond(Request(environ))
            # A rebuilt package keeps its version, and clients that may cache would keep the old one.
            response.headers.setdefault("Cache-Control", "no-store")
            body = response(environ, start_response)
        except Exception as error:
            self.note_crash(error)
            return Response("internal error\n", 500)(environ, start_response)
        return ClosingIterator(self._watched(body), response.close)

    def _watched(self, body: Iterable[bytes]) -> Iterator[bytes]:
        """Pass a body on, and note an error in it, which werkzeug would only log."""
        try:
            yield from body
        except UpstreamFault:
            raise
        except Exception as error:
            self.note_crash(error)
            raise
