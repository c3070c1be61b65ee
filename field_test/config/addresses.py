"""The real addresses that the gate answers inside an attempt."""

import ipaddress
import re
from dataclasses import dataclass
from functools import cache
from typing import Annotated
from urllib.parse import unquote, urlsplit

from pydantic import AfterValidator

from field_test.config.values import Name

DEFAULT_PORTS = {"https": 443, "http": 80}
_HOST_NAME = re.compile(r"[a-z0-9_-]+(\.[a-z0-9_-]+)*")


@dataclass(frozen=True)
class Address:
    """A base URL in parts. `path` is empty, or begins with a slash and does not end with one."""

    scheme: str
    host: str
    port: int
    path: str

    @staticmethod
    @cache
    def of(url: str) -> "Address":
        """Read a URL. Raise `ValueError` if it is none that the gate could answer."""
        parts = urlsplit(url)
        if parts.scheme not in DEFAULT_PORTS or not parts.hostname:
            raise ValueError(f'{url!r} is not a URL with a host. Write it whole, as in "https://docs.acme.example"')
        if parts.username is not None or parts.query or parts.fragment:
            raise ValueError("takes a host and a path, and no login, ?query or #fragment")
        if parts.port == 0:
            raise ValueError(f"the port of {url!r} is not between 1 and 65535")
        port = parts.port or DEFAULT_PORTS[parts.scheme]
        return Address(parts.scheme, _host_name(parts.hostname), port, unquote(parts.path).rstrip("/"))

    @property
    def has_default_port(self) -> bool:
        return self.port == DEFAULT_PORTS[self.scheme]

    @property
    def authority(self) -> str:
        """The host, with the port if that must be said."""
        if self.has_default_port:
            return self.host
        return f"{self.host}:{self.port}"

    @property
    def origin(self) -> str:
        return f"{self.scheme}://{self.authority}"

    def holds(self, path: str) -> bool:
        """Whether a path on this host lies at or below this address."""
        return f"{path}/".startswith(f"{self.path}/")

    def __str__(self) -> str:
        return f"{self.origin}{self.path}"


def _host_name(written: str) -> str:
    host = written.rstrip(".").encode("idna").decode()
    if _is_an_ip_address(host) or host.rpartition(".")[2] == "localhost":
        raise ValueError(f"'{host}' is no public host name. Give the address that your users' agents will ask for")
    if not _HOST_NAME.fullmatch(host):
        raise ValueError(f"'{host}' is not a host name")
    return host


def _is_an_ip_address(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True


Url = Annotated[Name, AfterValidator(lambda url: str(Address.of(url)))]
