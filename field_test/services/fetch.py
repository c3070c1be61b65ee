"""Requests to the upstream registry, and the record of those that it failed."""

from __future__ import annotations

import os
import ssl
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING
from urllib.parse import urlsplit
from urllib.request import getproxies_environment, proxy_bypass_environment  # type: ignore[attr-defined]

from field_test.services.upstream import Upstream

if TYPE_CHECKING:
    import httpx

_PAUSES = (0.0, 0.3, 1.0)
_STALLED = 5.0
_lock = threading.Lock()


class UpstreamFault(Exception):
    """The registry failed, which is not the same as saying that it has no such package."""


def proxy_for(url: str, configured: str | None = None) -> str | None:
    parts = urlsplit(url)
    proxies = getproxies_environment()
    if proxy_bypass_environment(parts.netloc, proxies) or parts.hostname in ("127.0.0.1", "localhost", "::1"):
        return None
    proxy: str | None = configured or proxies.get(parts.scheme) or proxies.get("all")
    return f"http://{proxy}" if proxy and "://" not in proxy else proxy


@cache
def _client(pid: int, ca_file: str | None, verify: bool, proxy: str | None) -> httpx.Client:
    """One for each process: connections do not survive a fork."""
    import httpx

    context = httpx.create_ssl_context(verify=verify)
    for extra in (ca_file, os.environ.get("NODE_EXTRA_CA_CERTS"), ssl.get_default_verify_paths().cafile):
        if verify and extra and os.path.isfile(extra):
            context.load_verify_locations(extra)
    timeout = httpx.Timeout(60, connect=10)
    return httpx.Client(verify=context, proxy=proxy, trust_env=False, follow_redirects=True, timeout=timeout)


class Fetcher:
    def __init__(self, upstream: Upstream) -> None:
        self.upstream = upstream
        self._failed: dict[str, str] = {}
        self._waiting: dict[str, float] = {}

    def faults(self) -> list[str]:
        """The failures that no later success made good, and the requests that are still hanging."""
        stalled = [url for url, since in list(self._waiting.items()) if time.monotonic() - since > _STALLED]
        return [*self._failed.values(), *(f"{url} did not answer" for url in stalled)]

    def forget(self, url: str) -> None:
        self._failed.pop(url, None)

    @contextmanager
    def _tracked(self, url: str) -> Iterator[None]:
        import httpx

        self._waiting[url] = time.monotonic()
        try:
            yield
            self.forget(url)
        except (httpx.HTTPError, httpx.InvalidURL, UpstreamFault) as error:
            self._failed[url] = f"{url}: {error or type(error).__name__}"
            raise UpstreamFault(self._failed[url]) from None
        finally:
            self._waiting.pop(url, None)

    def send(
        self, method: str, url: str, headers: dict[str, str], body: bytes | None, timeout: float
    ) -> httpx.Response:
        """One bare request, with no credentials and no record."""
        host = urlsplit(url)
        verify = not {"*", host.hostname, host.netloc} & set(self.upstream.unverified)
        with _lock:
            client = _client(os.getpid(), self.upstream.ca_file, verify, proxy_for(url, self.upstream.proxy))
        request = client.build_request(method, url, headers=headers, content=body, timeout=timeout)
        return client.send(request, stream=True)

    def _open(self, url: str, headers: dict[str, str], patient: bool) -> httpx.Response | None:
        import httpx

        if authorization := self.upstream.authorization(url):
            headers = {**headers, "Authorization": authorization}
        problem = ""
        for pause in _PAUSES if patient else _PAUSES[:1]:
            time.sleep(pause)
            try:
                response = self.send("GET", url, headers, None, 60 if patient else 4)
            except httpx.TransportError as error:
                problem = str(error) or type(error).__name__
                continue
            if response.is_success:
                return response
            response.close()
            if response.status_code in (404, 410):
                return None
            problem = f"HTTP {response.status_code}"
            if response.status_code < 500 and response.status_code not in (408, 429):
                break
        raise UpstreamFault(problem)

    def page(self, url: str, accept: str, *, patient: bool = True) -> httpx.Response | None:
        """A whole document, or None if the registry has no such thing."""
        with self._tracked(url):
            if response := self._open(url, {"Accept": accept}, patient):
                response.read()
            return response

    def file(self, url: str) -> Iterator[bytes]:
        """An archive, as it arrives. One that a registry lists and then cannot give is that registry's fault."""
        with self._tracked(url):
            if (response := self._open(url, {"Accept-Encoding": "identity"}, patient=True)) is None:
                raise UpstreamFault("HTTP 404")

        def chunks() -> Iterator[bytes]:
            try:
                with self._tracked(url):
                    yield from response.iter_raw()
            finally:
                response.close()

        return chunks()
