"""The relay's connections to its one upstream. They are kept between calls, and each can be cut from another thread."""

import socket
import ssl
import threading
from contextlib import suppress
from typing import Any
from urllib.parse import unquote, urlsplit

import httpx2

from field_test.errors import GateError
from field_test.net import outbound
from field_test.net.fetch import proxy_for
from field_test.net.server import hang_up
from field_test.net.upstream import basic
from field_test.relay.keys import Headers
from field_test.relay.route import ProviderRoute

# A model may be silent for any time: the attempt's own limit ends the wait.
_TIMEOUT = httpx2.Timeout(None, connect=outbound.CONNECT_SECONDS).as_dict()
_ONE_CONNECTION = httpx2.Limits(max_connections=1, keepalive_expiry=30)


class Connection:
    """One connection. A bare transport follows no redirect, keeps no cookie and adds no header of its own."""

    def __init__(self, context: ssl.SSLContext, proxy: httpx2.Proxy | None) -> None:
        self._transport = httpx2.HTTPTransport(verify=context, proxy=proxy, limits=_ONE_CONNECTION, trust_env=False)
        self._lock = threading.Lock()
        self._socket: socket.socket | None = None
        self.is_cut = False

    def send(self, request: httpx2.Request) -> httpx2.Response:
        request.extensions = {"timeout": _TIMEOUT, "trace": self._note_socket}
        return self._transport.handle_request(request)

    def cut(self) -> None:
        """Make a send or a read that is blocked fail at once."""
        with self._lock:
            self.is_cut = True
            if self._socket:
                hang_up(self._socket)

    def close(self) -> None:
        self._transport.close()
        with self._lock:
            if self._socket:
                self._socket.close()

    def _note_socket(self, event: str, details: dict[str, Any]) -> None:
        """Keep a copy of each new socket. TLS takes the original over, and httpx has no way to interrupt a read."""
        if not event.endswith(".connect_tcp.complete"):
            return
        with self._lock:
            if self._socket:
                self._socket.close()
            copy = details["return_value"].get_extra_info("socket").dup()
            self._socket = copy
            if self.is_cut:
                hang_up(copy)


class Endpoint:
    """A route's base URL, and the lines to it."""

    def __init__(self, route: ProviderRoute) -> None:
        route.check()
        try:
            given = httpx2.URL(route.url.strip())
            self._base = given.copy_with(username=None, password=None, fragment=None)
            self._context, self._proxy = _way_out(route, self._base)
        except (OSError, httpx2.InvalidURL) as error:
            raise GateError(f"the model's provider cannot be reached: {error}") from None
        self._login = basic(given.username, given.password) if given.username else None
        self.path = self._base.raw_path.decode().partition("?")[0].rstrip("/")
        self.url = str(self._base.copy_with(query=None))
        self._lock = threading.Lock()
        self._idle = [Connection(self._context, self._proxy)]  # made now, as the first one loads much of httpx
        self._busy: set[Connection] = set()
        self._is_closed = False

    def request(self, method: str, path: str, query: str, headers: Headers, body: bytes) -> httpx2.Request | None:
        """Address a request to the upstream. Returns None if its path does not lie under the base URL."""
        if not f"{path}/".startswith(f"{self.path}/") or not path:
            return None
        if ".." in unquote(path).replace("\\", "/").split("/"):
            return None
        own = [pair for pair in self._base.query.decode().split("&") if pair not in query.split("&")]
        whole_query = "&".join(filter(None, [query, *own]))
        target = f"{path}?{whole_query}" if whole_query else path
        if self._login and not any(name.lower() == "authorization" for name, _ in headers):
            headers = [*headers, ("Authorization", self._login)]
        with suppress(httpx2.InvalidURL, UnicodeError):
            url = self._base.copy_with(raw_path=target.encode("ascii"))
            raw = [(name.encode("latin-1"), value.encode("latin-1")) for name, value in headers]
            return httpx2.Request(method, url, headers=raw, content=body)
        return None

    def take(self) -> Connection:
        with self._lock:
            line = self._idle.pop() if self._idle else Connection(self._context, self._proxy)
            self._busy.add(line)
            if self._is_closed:
                line.cut()
            return line

    def give_back(self, line: Connection) -> None:
        with self._lock:
            self._busy.discard(line)
            if line.is_cut:
                line.close()
            else:
                self._idle.append(line)

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            for line in self._busy:
                line.cut()
            while self._idle:
                self._idle.pop().close()


def _way_out(route: ProviderRoute, url: httpx2.URL) -> tuple[ssl.SSLContext, httpx2.Proxy | None]:
    """Return whom to trust, and the user's proxy if the upstream lies behind it."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # trusts nobody, and takes no time to load
    if url.scheme == "https":
        context = outbound.trusted(route.ca_files, route.client_certificate)
    address = proxy_for(str(url), route.proxy)
    if not address:
        return context, None
    parts = urlsplit(address)
    outbound.proxy_address(parts)
    if parts.scheme == "https":
        return context, httpx2.Proxy(address, ssl_context=outbound.trusted(route.ca_files))
    return context, httpx2.Proxy(address)
