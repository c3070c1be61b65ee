"""The stand-in for the vendor's service."""

import json
import threading
from collections.abc import Mapping
from typing import Any

from werkzeug import Request, Response
from werkzeug.exceptions import HTTPException

from field_test import limits
from field_test.config.model import Api, Route
from field_test.records.request import ApiRequest
from field_test.sandbox.tree import path_matches
from field_test.services.web import WebServer
from field_test.store.runs import now
from field_test.text import fill_all

_REQUEST_OVERHEAD = 256


class StandInApi(WebServer):
    def __init__(self, api: Api, variables: Mapping[str, str]) -> None:
        super().__init__()
        self._routes = api.routes
        self._variables = {**variables, "api_url": self.url}
        self._lock = threading.Lock()
        self._logged = 0
        self.requests: list[ApiRequest] = []
        self.overflowed = False

    def respond(self, request: Request) -> Response:
        request.max_content_length = limits.REQUEST_BODY + 1
        try:
            body = request.get_data()
            status = 413 if len(body) > limits.REQUEST_BODY else None
        except HTTPException as error:
            body, status = b"", error.code or 400
        if status:
            body = b""
            response = _error(status, f"the body is unreadable or over {limits.size(limits.REQUEST_BODY)}")
        elif route := self._route(request):
            response = self._routed(route)
        else:
            response = _error(404, f"no route for {request.method} {request.path}")
        self._log(request, body, response.status_code)
        return response

    def _route(self, request: Request) -> Route | None:
        for route in self._routes:
            if route.method == request.method and path_matches(request.path, self._filled(route.path)):
                return route
        return None

    def _routed(self, route: Route) -> Response:
        if route.body is not None:
            response = Response(self._filled(route.body), route.status)
        else:
            document = {} if route.json_ is None else self._filled(route.json_)
            response = Response(json.dumps(document), route.status, mimetype="application/json")
        response.headers.update(self._filled(route.headers))
        return response

    def _filled(self, value: Any) -> Any:
        return fill_all(value, self._variables)

    def _log(self, request: Request, body: bytes, status: int) -> None:
        headers = dict(request.headers)
        with self._lock:
            self._logged += len(body) + len(request.full_path) + len(str(headers)) + _REQUEST_OVERHEAD
            self.overflowed = self._logged > limits.REQUEST_LOG
            if not self.overflowed:
                self.requests.append(
                    ApiRequest(
                        time=now(),
                        method=request.method,
                        path=request.path,
                        query=request.query_string.decode("utf-8", "replace"),
                        headers=headers,
                        body=body.decode("utf-8", "replace"),
                        status=status,
                    )
                )


def _error(status: int, message: str) -> Response:
    return Response(json.dumps({"error": message}), status, mimetype="application/json")
