"""The stand-in for the vendor's service."""

import json
import threading
import zlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from werkzeug import Request, Response
from werkzeug.exceptions import HTTPException

from field_test import limits
from field_test.config.api import Api, Route
from field_test.net.front import StandIn
from field_test.net.web import raw_headers, read_body
from field_test.records.request import ApiRequest
from field_test.sandbox.tree import path_matches
from field_test.store.redaction import Redactor
from field_test.store.runs import now, save_lines
from field_test.text import encode, fill_all

_REQUEST_OVERHEAD = 256
_GZIP_MARK = b"\x1f\x8b"
_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS


class _UnreadableBody(Exception):
    """The message completes "the body ..."."""


class StandInApi(StandIn):
    """Answers by the config's routes, and logs every request for the checks."""

    def __init__(self, api: Api, variables: Mapping[str, str]) -> None:
        super().__init__()
        self.address = api.address
        self.api_url = api.url if api.url and not api.env else self.url  # the one that the attempt's programs use
        self._routes = api.routes
        self._variable = api.env
        self._variables = {**variables, "api_url": self.api_url}
        self._lock = threading.Lock()
        self._logged = 0
        self.requests: list[ApiRequest] = []
        self.overflowed = False

    def env(self) -> Mapping[str, str]:
        if self._variable is None:
            return {}
        return {self._variable: self.url}

    def claims(self, request: Request) -> bool:
        return self._route_for(request) is not None

    def save(self, folder: Path, redactor: Redactor) -> None:
        save_lines(folder / "requests.jsonl", list(self.requests), redactor)

    def respond(self, request: Request) -> Response:
        try:
            data = read_body(request, limits.REQUEST_BODY)
        except HTTPException as error:
            problem = f"is cut short or over {limits.size(limits.REQUEST_BODY)}"
            response = _error(error.code or 400, f"the body {problem}")
            self._log(request, response, unreadable=problem)
            return response
        response = self._response_to(request)
        try:
            self._log(request, response, body=_body_text(request, data))
        except _UnreadableBody as error:
            self._log(request, response, unreadable=str(error))
        return response

    def _response_to(self, request: Request) -> Response:
        route = self._route_for(request)
        if route is None:
            return _error(404, f"no route for {request.method} {request.path}")
        return self._routed(route)

    def _route_for(self, request: Request) -> Route | None:
        for route in self._routes:
            if route.method == request.method and path_matches(request.path, self._filled(route.path)):
                return route
        return None

    def _routed(self, route: Route) -> Response:
        if route.body is not None:
            response = Response(self._filled(route.body), route.status)
        elif route.json_ is not None:
            response = _json(route.status, self._filled(route.json_))
        else:
            response = _json(route.status, {})
        response.headers.update(self._filled(route.headers))
        return response

    def _filled(self, value: Any) -> Any:
        return fill_all(value, self._variables)

    def _log(self, request: Request, response: Response, *, body: str = "", unreadable: str | None = None) -> None:
        """Keep a request, unless the log is full."""
        entry = ApiRequest(
            time=now(),
            method=request.method,
            path=request.path,
            query=request.query_string.decode("utf-8", "replace"),
            headers=_headers(request),
            body=body,
            status=response.status_code,
            unreadable=unreadable,
        )
        size = len(encode(body)) + len(request.full_path) + len(str(entry.headers)) + _REQUEST_OVERHEAD
        with self._lock:
            self._logged += size
            self.overflowed = self._logged > limits.REQUEST_LOG
            if not self.overflowed:
                self.requests.append(entry)


def _headers(request: Request) -> dict[str, str]:
    """Collect the headers as they were spelled. The values of a repeated one are joined, as HTTP allows."""
    headers: dict[str, str] = {}
    for name, value in raw_headers(request):
        with suppress(UnicodeError):  # the server read it as Latin-1, and most clients send UTF-8
            value = value.encode("latin-1").decode()
        if name in headers:
            value = f"{headers[name]}, {value}"
        headers[name] = value
    return headers


def _body_text(request: Request, data: bytes) -> str:
    """Unpack and decode a body. It is stored so too, where a secret in it can be redacted."""
    if not data:
        return ""
    coding = request.headers.get("Content-Encoding", "").strip().lower()
    if coding in ("gzip", "x-gzip", "deflate") or data.startswith(_GZIP_MARK):  # a beacon cannot set the header
        data = _inflated(data)
    elif coding not in ("", "identity", "utf-8"):
        raise _UnreadableBody(f"is encoded as {coding}, and only gzip and deflate are unpacked")
    charset = request.mimetype_params.get("charset", "utf-8")
    try:
        return data.decode(charset, "replace")
    except (LookupError, ValueError):
        raise _UnreadableBody(f"is in the unknown charset {charset}") from None


def _inflated(data: bytes) -> bytes:
    """Unpack gzip or deflate, of which several streams may follow one another."""
    unpacked = bytearray()
    while data:
        stream = zlib.decompressobj(_GZIP_OR_ZLIB)
        try:
            unpacked += stream.decompress(data, limits.REQUEST_BODY + 1 - len(unpacked))
        except zlib.error:
            raise _UnreadableBody("is not valid gzip or deflate") from None
        if len(unpacked) > limits.REQUEST_BODY:
            raise _UnreadableBody(f"unpacks to over {limits.size(limits.REQUEST_BODY)}")
        if not stream.eof:
            raise _UnreadableBody("is cut short")
        data = stream.unused_data
    return bytes(unpacked)


def _json(status: int, document: object) -> Response:
    return Response(json.dumps(document), status, mimetype="application/json")


def _error(status: int, message: str) -> Response:
    return _json(status, {"error": message})
