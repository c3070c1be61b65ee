"""HTTP on a loopback server."""

import socket
from collections.abc import Iterable
from typing import Any

from werkzeug import Request, Response
from werkzeug.serving import ThreadedWSGIServer, WSGIRequestHandler

from field_test.services.server import Server


class _Handler(WSGIRequestHandler):
    disable_nagle_algorithm = True

    def log(self, type: str, message: str, *args: Any) -> None:
        pass

    def version_string(self) -> str:
        return "http"


class _Wsgi(ThreadedWSGIServer):
    def log(self, type: str, message: str, *args: Any) -> None:
        pass


class WebServer(Server):
    def __init__(self) -> None:
        super().__init__(self._serve)
        self._wsgi = _Wsgi("127.0.0.1", self.port, self._application, _Handler, fd=self.listener.fileno())
        self._wsgi.socket.close()  # a copy of the listener: connections are handed over one by one instead

    def respond(self, request: Request) -> Response:
        raise NotImplementedError

    def _serve(self, connection: socket.socket) -> None:
        self._wsgi.finish_request(connection, connection.getpeername())

    def _application(self, environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        try:
            response = self.respond(Request(environ))
        except Exception as error:
            self.note_crash(error)
            response = Response("internal error\n", 500)
        # A rebuilt package keeps its version, and clients that may cache would keep the old one.
        response.headers.setdefault("Cache-Control", "no-store")
        return response(environ, start_response)
