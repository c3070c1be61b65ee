"""Requests to the upstream registry, and the record of those that it failed."""

from __future__ import annotations

import os
import ssl
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING
from urllib.parse import urlsplit
from urllib.request import getproxies_environment, proxy_bypass_environment  # type: ignore[attr-defined]

from field_test.net.outbound import usual_roots
from field_test.net.upstream import ClientCertificate, Upstream

if TYPE_CHECKING:
    import httpx2

_PAUSES = (0.0, 0.3, 1.0)  # before each try
_STALLED = 5.0
_PROXY_SCHEMES = ("http", "https", "socks5", "socks5h")
_lock = threading.Lock()


class UpstreamFault(Exception):
    """The registry failed, which is not the same as saying that it has no such package."""

    def __init__(self, detail: str = "", is_refusal: bool = False) -> None:
        super().__init__(detail)
        self.is_refusal = is_refusal  # it is up, and will not give this: a 401 or a 403, say


def proxy_for(url: str, configured: str | None = None, no_proxy: str = "") -> str | None:
    """The proxy through which a URL is reached, if any. A client's own settings come before the environment."""
    parts = urlsplit(url)
    if parts.hostname in ("127.0.0.1", "localhost", "::1"):
        return None
    proxies = getproxies_environment()
    if proxy_bypass_environment(parts.netloc, proxies) or proxy_bypass_environment(parts.netloc, {"no": no_proxy}):
        return None
    proxy: str | None = configured or proxies.get(parts.scheme) or proxies.get("all")
    if proxy and "://" not in proxy:
        return f"http://{proxy}"
    return proxy


@dataclass(frozen=True)
class _ConnectionKey:
    """All that decides how a connection is made."""

    proxy: str | None
    verify: bool
    ca_file: str | None
    ca_text: str | None
    certificate: ClientCertificate | None


def _tls_context(route: _ConnectionKey) -> ssl.SSLContext:
    import httpx2

    context = usual_roots() if route.verify else httpx2.create_ssl_context(verify=False)
    for file in (route.ca_file, os.environ.get("NODE_EXTRA_CA_CERTS")):
        if route.verify and file and os.path.isfile(file):
            context.load_verify_locations(file)
    if route.verify and route.ca_text:
        context.load_verify_locations(cadata=route.ca_text)
    if route.certificate:
        context.load_cert_chain(*route.certificate, password="")  # with none, OpenSSL would ask at the terminal
    return context


@cache
def _client(pid: int, route: _ConnectionKey) -> httpx2.Client:
    """Return the HTTP client for a route. `pid` is in the cache's key, since connections do not survive a fork."""
    import httpx2

    proxy = route.proxy
    if proxy:
        proxy = proxy.replace("socks://", "socks5://", 1)
        scheme = proxy.partition("://")[0].lower()
        if scheme not in _PROXY_SCHEMES:
            raise UpstreamFault(f"the proxy is {scheme}://, and field-test speaks only {', '.join(_PROXY_SCHEMES)}")
    try:
        context = _tls_context(route)
    except OSError as error:
        files = ", ".join(filter(None, [route.ca_file, *(route.certificate or ())]))
        raise UpstreamFault(f"a certificate in your client's settings cannot be loaded ({files}): {error}") from None
    # An installer decides how many downloads run at once. A limit here would only make some of them time out.
    limits = httpx2.Limits(max_connections=None, max_keepalive_connections=20)
    return httpx2.Client(verify=context, proxy=proxy, trust_env=False, follow_redirects=True, limits=limits)


class Fetcher:
    """Asks upstream with the user's credentials, tries again where that may help, and remembers what failed."""

    def __init__(self, upstream: Upstream) -> None:
        self.upstream = upstream
        self._failed: dict[str, UpstreamFault] = {}
        self._waiting: dict[str, float] = {}

    def get_ready(self) -> None:
        """Load the HTTP library and the certificates now, which a first request would wait for. Nothing is sent."""
        for index in self.upstream.indexes:
            with suppress(UpstreamFault):  # the first request will meet it again, and record it
                self._client_for(index)

    def faults(self) -> list[str]:
        """The failures that no later success made good, and the requests that are still hanging."""
        return [*map(str, list(self._failed.values())), *(f"{url} did not answer" for url in self.stalled())]

    def was_only_refused(self) -> bool:
        return not self.stalled() and all(fault.is_refusal for fault in list(self._failed.values()))

    def stalled(self) -> list[str]:
        return [url for url, since in list(self._waiting.items()) if time.monotonic() - since > _STALLED]

    def forget(self, url: str) -> None:
        self._failed.pop(url, None)

    def fail(self, url: str, problem: str, is_refusal: bool = False) -> UpstreamFault:
        """Record a failure, and give the exception to raise for it."""
        fault = self._failed[url] = UpstreamFault(f"{url}: {problem}", is_refusal)
        return fault

    @contextmanager
    def tracked(self, url: str) -> Iterator[None]:
        """Record how the work inside ends, and turn each way in which it can fail into an `UpstreamFault`."""
        import httpx2

        self._waiting[url] = time.monotonic()
        try:
            yield
            self.forget(url)
        except UpstreamFault as fault:
            raise self.fail(url, str(fault), fault.is_refusal) from None
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise self.fail(url, str(error) or type(error).__name__) from None
        finally:
            self._waiting.pop(url, None)

    def page(self, url: str, accept: str, *, patient: bool = True) -> httpx2.Response | None:
        """A whole document, or None if the registry has no such thing."""
        with self.tracked(url):
            response = self._open(url, {"Accept": accept}, patient)
            if response is not None:
                with closing(response):
                    response.read()
            return response

    def file(self, url: str) -> Download:
        """An archive, as it arrives. One that a registry lists and then cannot give is that registry's fault."""
        with self.tracked(url):
            response = self._open(url, {"Accept-Encoding": "identity"}, patient=True)
            if response is None:
                raise UpstreamFault("HTTP 404", is_refusal=True)
        return Download(self, url, response)

    def forward(self, method: str, url: str, headers: dict[str, str], body: bytes | None) -> bytes | None:
        """The answer to one request that goes up without credentials, or None if it fails. No record is kept."""
        import httpx2

        try:
            with closing(self._send(method, url, headers, body, timeout=10)) as response:
                content = response.read()
        except (httpx2.HTTPError, httpx2.InvalidURL, UpstreamFault):
            return None
        return content if response.is_success else None

    def _open(self, url: str, headers: dict[str, str], patient: bool) -> httpx2.Response | None:
        import httpx2

        authorization = self.upstream.authorization(url)
        if authorization:
            headers = {**headers, "Authorization": authorization}
        pauses, timeout = (_PAUSES, 60) if patient else (_PAUSES[:1], 4)
        problem = ""
        for pause in pauses:
            time.sleep(pause)
            try:
                response = self._send("GET", url, headers, None, timeout)
            except httpx2.TransportError as error:
                problem = str(error) or type(error).__name__
                continue
            if response.is_success:
                return response
            response.close()
            if response.status_code in (404, 410):
                return None
            problem = f"HTTP {response.status_code}"
            if response.status_code < 500 and response.status_code not in (408, 429):
                raise UpstreamFault(problem, is_refusal=True)
        raise UpstreamFault(problem)

    def _send(
        self, method: str, url: str, headers: dict[str, str], body: bytes | None, timeout: float
    ) -> httpx2.Response:
        """One bare request. The response holds a connection until the caller closes it."""
        from socksio import SOCKSError

        client = self._client_for(url)
        request = client.build_request(method, url, headers=headers, content=body, timeout=timeout)
        try:
            return client.send(request, stream=True)
        except SOCKSError as error:  # httpx lets this one through
            raise UpstreamFault(f"the proxy does not speak SOCKS5: {error}") from None

    def _client_for(self, url: str) -> httpx2.Client:
        upstream, address = self.upstream, urlsplit(url)
        route = _ConnectionKey(
            proxy=proxy_for(url, upstream.proxy, upstream.no_proxy),
            verify={"*", address.hostname, address.netloc}.isdisjoint(upstream.unverified),
            ca_file=upstream.ca_file,
            ca_text=upstream.ca_text,
            certificate=upstream.certificate(url),
        )
        with _lock:
            return _client(os.getpid(), route)


class Download:
    """The bytes of an archive. It holds a connection until it is read to the end or closed.

    It is no generator, because closing one that has not begun would run none of its code.
    """

    def __init__(self, fetcher: Fetcher, url: str, response: httpx2.Response) -> None:
        self._fetcher = fetcher
        self._url = url
        self._response = response

    def __iter__(self) -> Iterator[bytes]:
        with closing(self), self._fetcher.tracked(self._url):
            yield from self._response.iter_raw()

    def close(self) -> None:
        self._response.close()
