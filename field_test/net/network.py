"""What lies between an attempt and the outside: the proxy, and the real addresses that the gate answers."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from field_test.config.sandbox import ANY_HOST
from field_test.net.certificates import Certificate
from field_test.net.front import Front, StandIn
from field_test.net.proxy import Proxy
from field_test.net.resolver import resolving
from field_test.net.server import Listen, Server
from field_test.sandbox.bwrap import Inside, OwnNetwork
from field_test.sandbox.connections import counts_in
from field_test.sandbox.workspace import Workspace

_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_EVERY_INTERFACE = "0.0.0.0"  # the address that many servers print for themselves


@dataclass(frozen=True)
class Network:
    """The services of one attempt. An open network has a proxy only to lead programs to the `front`."""

    services: Sequence[Server]  # the two below included
    is_closed: bool
    proxy: Proxy | None = None
    front: Front | None = None
    certificate: Certificate | None = None
    # The kernel's counts for the commands that have ended, such as `Tcp AttemptFails`. Only a closed network has any.
    counts: Counter[str] = field(default_factory=Counter)

    @staticmethod
    def around(
        services: Sequence[Server], allowed: Sequence[str] | None, certificate: Certificate | None, scratch: Path
    ) -> "Network":
        """Put the network around these services. With `allowed`, it is closed to every other host."""
        is_closed = allowed is not None
        passed = [ANY_HOST] if allowed is None else allowed
        stand_ins = [service for service in services if isinstance(service, StandIn) and service.address]
        if stand_ins and certificate:
            front = Front(stand_ins, certificate.server_context(scratch))
            proxy = Proxy(passed, _ports(services), front.answered, front.port)
            for stand_in in stand_ins:
                stand_in.admits = proxy.admit
            return Network([*services, front, proxy], is_closed, proxy, front, certificate)
        if is_closed:
            proxy = Proxy(passed, _ports(services))
            return Network([*services, proxy], is_closed, proxy)
        return Network(services, is_closed)

    @contextmanager
    def running(self) -> Iterator[None]:
        with ExitStack() as stack:
            for service in self.services:
                stack.enter_context(service)
            yield

    def for_the_sandbox(self) -> OwnNetwork | None:
        """Return all that a closed network holds."""
        if not self.is_closed:
            return None
        answered = self.front.answered if self.front else []
        return OwnNetwork(_ports(self.services), list(dict.fromkeys(host for host, _ in answered)), self._attend)

    @contextmanager
    def _attend(self, inside: Inside) -> Iterator[None]:
        assert self.proxy
        with resolving(self.proxy, inside.queries, inside.spares):
            yield
        self.counts.update(counts_in(inside.counters.read()))

    def over(self, env: Mapping[str, str], workspace: Workspace) -> dict[str, str]:
        """Return `env` with the proxy, the exceptions to it and the trusted authorities that this network needs."""
        if self.proxy is None:
            return dict(env)
        # The proxy itself heeds the user's exceptions. A client that did might go round it to a host that we answer.
        changed = {name: value for name, value in env.items() if name.lower() != "no_proxy"}
        changed |= self.proxy.env()
        direct = list(_LOOPBACK)
        if self.is_closed:  # loopback is the sandbox's own, with the gate's servers and the attempt's on it
            direct = [host for host in (*_LOOPBACK, _EVERY_INTERFACE) if not self.proxy.is_the_only_way_to(host)]
        changed["NO_PROXY"] = changed["no_proxy"] = ",".join(direct)
        if self.certificate:
            changed |= self.certificate.trust_in(workspace, env)
        return changed


def _ports(services: Sequence[Server]) -> dict[int, Listen]:
    ports: dict[int, Listen] = {}
    for service in services:
        ports |= service.ports()
    return ports
