"""The only way out of an attempt that has no network of its own, and the way to the hosts that we answer."""

import socket
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import partial
from typing import Self
from urllib.parse import SplitResult, unquote, urlsplit

from field_test.net import outbound
from field_test.net.fetch import proxy_for
from field_test.net.outbound import ProxyError, Stream
from field_test.net.server import Listen, Server, hang_up
from field_test.net.tunnel import Tunnel
from field_test.net.upstream import basic
from field_test.records.scorecard import Fault, HostAsked, Reason
from field_test.sandbox.askers import Asker, Transport, asker_at
from field_test.sandbox.environment import PROXIES

_CHUNK = 65536
_LONGEST_HEAD = 65536
_MOST_HOSTS = 1000
_MOST_TUNNELS = 50_000
_MOST_ASKERS = 20  # of one host, since finding each takes milliseconds
_WEB_PORTS = (80, 443)
_LOOPBACK = ("127.0.0.1", "localhost")
_FIRST_UNPRIVILEGED_PORT = 1024


@dataclass(frozen=True)
class _ProxyRequest:
    """What a client asks of the proxy: a tunnel, or one plain HTTP request."""

    method: str
    target: str
    version: str
    url: SplitResult
    host: str
    port: int
    headers: list[bytes]
    rest: bytes  # what came after the head

    @property
    def is_tunnel(self) -> bool:
        return self.method == "CONNECT"

    def head_for_host(self) -> bytes:
        """Spell the request as the host itself expects it."""
        path = self.url._replace(scheme="", netloc="").geturl()
        return self._head(path or "/", [])

    def head_for_proxy(self, proxy: SplitResult) -> bytes:
        """Spell the request for the user's proxy, with its login."""
        if not proxy.username:
            return self._head(self.target, [])
        credentials = basic(unquote(proxy.username), unquote(proxy.password or ""))
        return self._head(self.target, [f"Proxy-Authorization: {credentials}".encode()])

    def _head(self, target: str, added: list[bytes]) -> bytes:
        kept = [header for header in self.headers if not header.lower().startswith((b"proxy-", b"connection:"))]
        lines = [f"{self.method} {target} {self.version}".encode(), *kept, *added]
        if not self.is_tunnel:  # one request a connection, or a second one could name another host
            lines.append(b"Connection: close")
        return b"\r\n".join([*lines, b"", b""])


class Proxy(Server):
    """Lets the allowed hosts through, and notes every host that was asked for.

    An allowed port on loopback also gets a forwarder, since many clients never take loopback through a proxy.
    Whatever is `answered` goes to the gate's own server at `front_port`, and never to the real host.
    """

    def __init__(
        self,
        allowed: Iterable[str],
        own_ports: Iterable[int],
        answered: Collection[tuple[str, int]] = (),
        front_port: int = 0,
    ) -> None:
        super().__init__(self._proxy)
        self._answered = answered
        self._front_port = front_port
        self._allowed = [host_and_port(address) for address in allowed]
        self._own_ports = set(own_ports)
        self._asked: Counter[tuple[str, bool]] = Counter()
        self._looked_up: Counter[str] = Counter()  # the allowed names that a program wanted the address of
        self._askers: defaultdict[str, list[Asker]] = defaultdict(list)
        self._clients: dict[int, int] = {}  # by the port from which the front is reached, that of the proxy's client
        self._parent_problem: str | None = None
        self.tunnels: list[Tunnel] = []
        self._running = ExitStack()
        self._forwarders: dict[int, Server] = {}
        for host, port in self._allowed:
            if host in _LOOPBACK and port and port >= _FIRST_UNPRIVILEGED_PORT and port not in self._forwarders:
                self._forwarders[port] = Server(partial(self._forward, host, port))

    def __enter__(self) -> Self:
        for forwarder in self._forwarders.values():
            self._running.enter_context(forwarder)
        return super().__enter__()

    def __exit__(self, *exception: object) -> None:
        super().__exit__(*exception)
        self._running.close()

    def ports(self) -> Mapping[int, Listen]:
        forwarded = {port: forwarder.listen for port, forwarder in self._forwarders.items()}
        return {**super().ports(), **forwarded}

    def env(self) -> Mapping[str, str]:
        names = [*PROXIES, *map(str.lower, PROXIES), "YARN_HTTPS_PROXY"]
        return {**dict.fromkeys(names, self.url), "NODE_USE_ENV_PROXY": "1"}

    def faults(self) -> list[Fault]:
        faults = super().faults()
        for forwarder in self._forwarders.values():
            faults += forwarder.faults()
        if self._parent_problem:
            faults.append(Fault(reason=Reason.SETUP, detail=self._parent_problem, outlived=True))
        return faults

    def hosts(self) -> tuple[HostAsked, ...]:
        """List the hosts that were asked for, other than the gate's own servers. A look-up has no port.

        An allowed host that was looked up and never reached was wanted at some other port, and so was refused.
        """
        counts = self._asked.copy()
        reached = {host_and_port(address)[0] for address, allowed in counts if allowed}
        counts.update({(name, False): count for name, count in self._looked_up.copy().items() if name not in reached})
        asked = sorted(counts.items())
        return tuple(HostAsked(host=host, allowed=allowed, count=count) for (host, allowed), count in asked)

    def is_the_only_way_to(self, host: str) -> bool:
        """Whether a loopback host is allowed by name at some port that has no forwarder."""
        return any(name == host and port not in self._forwarders for name, port in self._allowed)

    def askers(self, address: str) -> list[Asker]:
        """List the processes that asked for one of the refused `hosts`."""
        return list(self._askers.get(address, ()))

    def look_up(self, name: str, client_port: int) -> list[int]:
        """Note that a program wants a host's address, and return the ports at which it may reach that host."""
        ports: set[int] = set()
        for pattern, port in self._allowed:
            if fnmatchcase(name, pattern):
                ports.update([port] if port else _WEB_PORTS)
        if not is_host_name(name) or len(self._asked) + len(self._looked_up) >= _MOST_HOSTS:
            return sorted(ports)
        if ports:
            self._looked_up[name] += 1
        else:
            self._asked[name, False] += 1
        self._find_asker(name, "udp", client_port)
        return sorted(ports)

    def lead_to(self, host: str, port: int, client: socket.socket) -> None:
        """Join a connection to an allowed host, by way of the user's proxy if that is the way there."""
        self.admit(host, port, client.getpeername()[1])
        tunnel = _parse_request(f"CONNECT {host}:{port} HTTP/1.1\r\nHost: {host}:{port}".encode())
        try:
            remote, head = _open(tunnel, None)
            with closing(remote):
                if head is not None:
                    _ask_for_tunnel(remote, head)
                join(client, remote, self._watched(host, port))
        except ProxyError as error:
            self._parent_problem = str(error)

    def admit(self, host: str, port: int, client_port: int) -> bool:
        """Say whether a host is allowed, and count that it was asked for."""
        if host in _LOOPBACK and port in self._own_ports:
            return True
        allowed = _is_among(self._allowed, host, port)
        address = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
        if (address, allowed) in self._asked or len(self._asked) < _MOST_HOSTS:
            self._asked[address, allowed] += 1
            if not allowed:
                self._find_asker(address, "tcp", self._clients.get(client_port, client_port))
        return allowed

    def _find_asker(self, address: str, transport: Transport, client_port: int) -> None:
        """Record which process asked for an address. That can be seen only while it waits for the answer."""
        if len(self._askers[address]) < _MOST_ASKERS:
            self._askers[address].append(asker_at(transport, client_port))

    def _forward(self, host: str, port: int, client: socket.socket) -> None:
        self.admit(host, port, client.getpeername()[1])
        with outbound.connect(host, port) as remote:
            join(client, remote, self._watched(host, port))

    def _proxy(self, client: socket.socket) -> None:
        try:
            request = _read_request(client)
        except ValueError:
            _refuse(client, "400 Bad Request", "not a proxy request")
            return
        address = f"{request.host}:{request.port}"
        is_answered = (request.host, request.port) in self._answered
        if not is_answered and not self.admit(request.host, request.port, client.getpeername()[1]):
            _refuse(client, "403 Forbidden", f"{address} is not allowed on this network")
            return
        try:
            remote, head = _open(request, self._front_port if is_answered else None)
        except OSError as error:
            if isinstance(error, ProxyError):
                self._parent_problem = str(error)
            _refuse(client, "502 Bad Gateway", f"cannot reach {address}: {error}")
            return
        if is_answered and isinstance(remote, socket.socket):
            self._clients[remote.getsockname()[1]] = client.getpeername()[1]
        with closing(remote):
            if head is None:
                client.sendall(b"HTTP/1.1 200 Connection established\r\n\r\n")
            else:
                remote.sendall(head)
            remote.sendall(request.rest)
            join(client, remote, None if is_answered else self._watched(request.host, request.port))

    def _watched(self, host: str, port: int) -> Tunnel:
        tunnel = Tunnel(f"{host}:{port}")
        if len(self.tunnels) < _MOST_TUNNELS and not (host in _LOOPBACK and port in self._own_ports):
            self.tunnels.append(tunnel)
        return tunnel


def allows(allowed: Iterable[str], host: str, port: int) -> bool:
    """Whether a list such as `allow_hosts` lets a host through."""
    return _is_among(map(host_and_port, allowed), host, port)


def is_host_name(name: str) -> bool:
    """Whether a name is one of a host on some network, and safe to put in a config."""
    labels = name.split(".")
    return len(labels) > 1 and all(label.replace("-", "").replace("_", "").isalnum() for label in labels)


def _is_among(allowed: Iterable[tuple[str, int | None]], host: str, port: int) -> bool:
    return any(fnmatchcase(host, pattern) and wanted in (None, port) for pattern, wanted in allowed)


def host_and_port(address: str) -> tuple[str, int | None]:
    """Split "example.com:8443". "example.com" has no port."""
    parts = urlsplit(f"//{address}")
    return (parts.hostname or "").rstrip("."), parts.port


def _read_request(client: socket.socket) -> _ProxyRequest:
    """Read a request's head. Raises `ValueError` if it is none."""
    data = b""
    while b"\r\n\r\n" not in data and len(data) < _LONGEST_HEAD:
        more = client.recv(_CHUNK)
        if not more:
            break
        data += more
    return _parse_request(data)


def _parse_request(data: bytes) -> _ProxyRequest:
    head, _, rest = data.partition(b"\r\n\r\n")
    line, *headers = head.split(b"\r\n")
    method, target, version = line.decode("ascii").split()
    url = urlsplit(f"https://{target}" if method == "CONNECT" else target)
    host, port = host_and_port(url.netloc)
    if not port:
        port = 443 if url.scheme == "https" else 80
    return _ProxyRequest(method, target, version, url, host, port, headers, rest)


def _open(request: _ProxyRequest, own_port: int | None) -> tuple[Stream, bytes | None]:
    """Connect to the next hop, and return it with the head to send there: None for a tunnel that is open already."""
    parent = urlsplit(proxy_for(request.url.geturl()) or "")
    if own_port:
        remote = outbound.connect("127.0.0.1", own_port)
    elif not parent.scheme:
        remote = outbound.connect(request.host, request.port)
    elif parent.scheme in outbound.SOCKS:
        remote = outbound.connect_through_socks(parent, request.host, request.port)
    else:
        return outbound.connect_to_proxy(parent), request.head_for_proxy(parent)
    if request.is_tunnel:
        return remote, None
    return remote, request.head_for_host()


def _ask_for_tunnel(proxy: Stream, head: bytes) -> None:
    """Send a CONNECT to the user's proxy, and read its answer. Raises `OSError` if it opens no tunnel."""
    proxy.sendall(head)
    answer = b""
    while not answer.endswith(b"\r\n\r\n") and len(answer) < _LONGEST_HEAD:
        byte = proxy.recv(1)  # what follows is the host's own
        if not byte:
            break
        answer += byte
    if answer.split()[1:2] != [b"200"]:
        raise OSError("your proxy opened no tunnel")


def join(client: socket.socket, remote: Stream, tunnel: Tunnel | None = None) -> None:
    """Copy bytes both ways, until the remote end has finished."""
    tunnel = tunnel or Tunnel("")
    upward = threading.Thread(target=_copy, args=(client, remote, tunnel.sent), daemon=True)
    upward.start()
    _copy(remote, client, tunnel.received)
    hang_up(client)
    upward.join()


def _copy(source: Stream, target: Stream, note: Callable[[int], None]) -> None:
    with suppress(OSError):
        for data in iter(partial(source.recv, _CHUNK), b""):
            note(len(data))
            target.sendall(data)
    note(0)
    with suppress(OSError):
        target.shutdown(socket.SHUT_WR)


def _refuse(client: socket.socket, status: str, message: str) -> None:
    body = f"{message}\n".encode()
    head = f"HTTP/1.1 {status}\r\nContent-Length: {len(body)}\r\nConnection: close\r\n\r\n"
    client.sendall(head.encode() + body)
