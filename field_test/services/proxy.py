"""The only way out of an attempt that has no network of its own."""

import socket
import threading
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from fnmatch import fnmatchcase
from urllib.parse import unquote, urlsplit

from field_test.records.scorecard import HostAsked
from field_test.services.fetch import proxy_for
from field_test.services.server import Server, hang_up
from field_test.services.upstream import basic

_HEAD_LIMIT = 65536
_MOST_HOSTS = 1000
_LOOPBACK = ("127.0.0.1", "localhost")


def _split(address: str) -> tuple[str, int | None]:
    parts = urlsplit(f"//{address}")
    return (parts.hostname or "").rstrip("."), parts.port


def _read_head(connection: socket.socket) -> tuple[list[bytes], bytes]:
    data = b""
    while b"\r\n\r\n" not in data and len(data) < _HEAD_LIMIT and (more := connection.recv(_HEAD_LIMIT)):
        data += more
    head, _, rest = data.partition(b"\r\n\r\n")
    return head.split(b"\r\n"), rest


def _join(client: socket.socket, remote: socket.socket) -> None:
    def pour(source: socket.socket, target: socket.socket) -> None:
        with suppress(OSError):
            while data := source.recv(65536):
                target.sendall(data)
        with suppress(OSError):
            target.shutdown(socket.SHUT_WR)

    remote.settimeout(None)
    upward = threading.Thread(target=pour, args=(client, remote), daemon=True)
    upward.start()
    pour(remote, client)
    hang_up(client)
    upward.join()


def _refuse(client: socket.socket, status: str, message: str) -> None:
    client.sendall(
        f"HTTP/1.1 {status}\r\nContent-Length: {len(message) + 1}\r\nConnection: close\r\n\r\n{message}\n".encode()
    )


class Proxy(Server):
    """Lets the allowed hosts through, and notes every host that was asked for."""

    def __init__(self, allowed: Iterable[str], own_ports: Iterable[int]) -> None:
        super().__init__(self._proxy)
        self._allowed = [_split(address) for address in allowed]
        self._own_ports = set(own_ports)
        self._asked: Counter[tuple[str, bool]] = Counter()

    def hosts(self) -> tuple[HostAsked, ...]:
        asked = sorted(self._asked.items())
        return tuple(HostAsked(host=host, allowed=allowed, count=count) for (host, allowed), count in asked)

    def forwarders(self) -> dict[int, Server]:
        """For each allowed port on loopback, since many clients never take loopback through a proxy."""

        def forward(host: str, port: int) -> Callable[[socket.socket], None]:
            def handle(client: socket.socket) -> None:
                self._permits(host, port)
                with socket.create_connection((host, port), 30) as remote:
                    _join(client, remote)

            return handle

        ports = {port: host for host, port in self._allowed if host in _LOOPBACK and port and port >= 1024}
        return {port: Server(forward(host, port)) for port, host in ports.items()}

    def _permits(self, host: str, port: int) -> bool:
        if host in _LOOPBACK and port in self._own_ports:
            return True
        allowed = any(fnmatchcase(host, name) and wanted in (None, port) for name, wanted in self._allowed)
        if (key := (f"{host}:{port}", allowed)) in self._asked or len(self._asked) < _MOST_HOSTS:
            self._asked[key] += 1
        return allowed

    def _proxy(self, client: socket.socket) -> None:
        (line, *headers), rest = _read_head(client)
        try:
            method, target, version = line.decode("ascii").split()
            url = urlsplit(f"https://{target}" if method == "CONNECT" else target)
            host, port = _split(url.netloc)
        except ValueError:
            return _refuse(client, "400 Bad Request", "not a proxy request")
        port = port or (443 if url.scheme == "https" else 80)
        if not self._permits(host, port):
            return _refuse(client, "403 Forbidden", f"{host}:{port} is not allowed on this network")
        # One request a connection, or a second one could name another host.
        headers = [header for header in headers if not header.lower().startswith((b"proxy-", b"connection:"))]
        address = (host, port)
        if chained := proxy_for(url.geturl()):
            parent = urlsplit(chained)
            address = (parent.hostname or "", parent.port or 80)
            if parent.username:
                credentials = basic(unquote(parent.username), unquote(parent.password or ""))
                headers.append(f"Proxy-Authorization: {credentials}".encode())
        elif method != "CONNECT":
            line = f"{method} {url._replace(scheme='', netloc='').geturl() or '/'} {version}".encode()
        try:
            remote = socket.create_connection(address, 30)
        except OSError as error:
            return _refuse(client, "502 Bad Gateway", f"cannot reach {host}:{port}: {error}")
        with remote:
            if method == "CONNECT" and not chained:
                client.sendall(b"HTTP/1.1 200 Connection established\r\n\r\n")
            else:
                closing = [] if method == "CONNECT" else [b"Connection: close"]
                remote.sendall(b"\r\n".join([line, *headers, *closing, b"", b""]))
            remote.sendall(rest)
            return _join(client, remote)
