"""The proxy for a server at a URL. The gate itself reaches that, so the agent has neither its host nor its headers."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from urllib.parse import urlsplit

import httpx2
from werkzeug import Request, Response
from werkzeug.exceptions import RequestEntityTooLarge

from field_test import limits
from field_test.net.fetch import UpstreamFault
from field_test.net.upstream import basic
from field_test.net.web import WebServer, raw_headers, read_body
from field_test.reading.mcp import ServerEntry
from field_test.records.scorecard import Fault, Reason
from field_test.relay.route import ProviderRoute
from field_test.relay.upstream import Connection, Endpoint
from field_test.subjects.mcp.journal import Lines, McpConversation
from field_test.subjects.mcp.proxy import McpProxy

# These are about one connection. With no Accept-Encoding, the server's answers can be read.
_NOT_PASSED = ("host", "connection", "keep-alive", "transfer-encoding", "content-length", "accept-encoding", "date")
_OUT_OF_REACH = (401, 403, 407, 429, 502, 503, 504)


class HttpProxy(McpProxy, WebServer):
    def __init__(self, name: str, url: str, headers: Mapping[str, str]) -> None:
        WebServer.__init__(self)
        self._open()
        self._upstream = Endpoint(ProviderRoute(url, dict(headers), ("mcp.url",)))
        self._target = httpx2.URL(url)
        self._headers = dict(headers)
        if self._target.username:
            self._headers.setdefault("Authorization", basic(self._target.username, self._target.password))
        self._exchanges: dict[object, McpConversation] = {}  # by session, or with none by request
        self.entry = ServerEntry(name, url=f"{self.url}/{self._password}/mcp")

    def disconnect(self) -> None:
        for exchange in list(self._exchanges.values()):
            exchange.give_up(None, "the agent went on, or ended, with no answer")

    def __exit__(self, *exception: object) -> None:
        self._upstream.close()
        super().__exit__(*exception)

    def respond(self, request: Request) -> Response:
        if request.path != urlsplit(self.entry.url).path:
            return Response("not found\n", 404)
        try:
            body = read_body(request, limits.MCP_MESSAGE)
        except RequestEntityTooLarge:
            return Response("too large\n", 413)
        afterwards = ExitStack()
        session = request.headers.get("Mcp-Session-Id")
        exchange = self._exchanges.setdefault(session or request, McpConversation(self.journal))
        ids = exchange.from_client(body)
        if not session:  # in a session, an answer may yet come on another stream
            afterwards.callback(self._exchanges.pop, request)
            afterwards.callback(exchange.give_up, ids, "the server's response held no answer")
        line = self._upstream.take()
        afterwards.callback(self._upstream.give_back, line)
        try:
            answer = self._send(line, request, body)
        except httpx2.HTTPError as error:
            with afterwards:
                self._lose(exchange, ids, f"the server could not be reached: {error}")
            return Response("bad gateway\n", 502)
        afterwards.callback(answer.close)
        if answer.status_code in _OUT_OF_REACH:
            self._lose(exchange, ids, f"the server answered HTTP {answer.status_code}")
        elif ids and not answer.is_success:
            self.last_words = f"the server answered HTTP {answer.status_code}"
            afterwards.callback(exchange.give_up, ids, self.last_words)
        headers = [(name, value) for name, value in answer.headers.multi_items() if name not in _NOT_PASSED]
        response = Response(self._passed_on(answer, exchange, ids), answer.status_code, headers)
        response.call_on_close(afterwards.close)
        return response

    def _send(self, line: Connection, request: Request, body: bytes) -> httpx2.Response:
        """Follow one redirect, as from /mcp to /mcp/, but take the headers to no other host."""
        headers = httpx2.Headers([pair for pair in raw_headers(request) if pair[0].lower() not in _NOT_PASSED])
        headers.update(self._headers)
        answer = line.send(httpx2.Request(request.method, self._target, headers=headers, content=body))
        moved = self._target.join(answer.headers.get("Location", ""))
        is_same_origin = (moved.scheme, moved.netloc) == (self._target.scheme, self._target.netloc)
        if answer.status_code not in (307, 308) or not is_same_origin:
            return answer
        answer.close()
        return line.send(httpx2.Request(request.method, moved, headers=headers, content=body))

    def _passed_on(self, answer: httpx2.Response, exchange: McpConversation, ids: Sequence[str]) -> Iterator[bytes]:
        is_a_stream = answer.headers.get("Content-Type", "").startswith("text/event-stream")
        lines, message = Lines(), bytearray()
        yield b""  # sends the headers now, since a stream may be silent for long
        try:
            for data in answer.iter_raw():
                for line in lines.split(data) if is_a_stream else ():
                    if line.startswith(b"data:") and len(message) <= limits.MCP_MESSAGE:
                        message += line[5:]
                    elif not line.strip():
                        exchange.from_server(message)
                        message.clear()
                if not is_a_stream and len(message) <= limits.MCP_MESSAGE:
                    message += data
                yield data
        except httpx2.HTTPError as error:
            exchange.give_up(ids, f"the server's answer broke off: {error}")
            raise UpstreamFault from None
        exchange.from_server(message)

    def _lose(self, exchange: McpConversation, ids: Sequence[str], why: str) -> None:
        """Give up on these calls, as a fault of the service: being down says nothing of its tools' descriptions."""
        if ids:
            self.last_words = why
            self.trouble = Fault(reason=Reason.SITE, detail=f"mcp.url: {why}", outlived=True)
            exchange.give_up(ids, why)
