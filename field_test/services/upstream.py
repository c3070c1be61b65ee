"""The registries that the user's own client is set up for, and releases that are served in front of them."""

import base64
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

# Old enough for every client's minimum release age, some of which are on by default.
RELEASE_TIME = "2020-01-01T00:00:00.000Z"


@dataclass(frozen=True)
class Release:
    name: str
    version: str
    archive: Path
    metadata: Mapping[str, Any]


@dataclass(frozen=True)
class Upstream:
    """No URL here holds a password. `credentials` maps `//host/path/` to an Authorization header."""

    indexes: tuple[str, ...]
    scopes: Mapping[str, str] = field(default_factory=dict)
    links: tuple[str, ...] = ()
    credentials: Mapping[str, str] = field(default_factory=dict, repr=False)
    ca_file: str | None = None
    unverified: tuple[str, ...] = ()  # hosts whose certificates the user's client does not check; * is all
    proxy: str | None = None
    settings: Mapping[str, str] = field(default_factory=dict)  # the client's own, to apply inside an attempt

    def authorization(self, url: str) -> str | None:
        """The credentials for the longest matching path, or else any for the same host, as clients have it."""
        address = nerf(url)
        on_host = [prefix for prefix in self.credentials if prefix.split("/")[2] == address.split("/")[2]]
        best = max(on_host, key=lambda prefix: (address.startswith(prefix), len(prefix)), default=None)
        return self.credentials[best] if best else None

    def local_paths(self) -> list[Path]:
        urls = (*self.indexes, *self.links)
        paths = [Path(unquote(urlsplit(url).path)) for url in urls if url.startswith("file:")]
        return [*paths, Path(self.ca_file)] if self.ca_file else paths

    def secrets(self) -> dict[str, str]:
        found = {}
        for number, header in enumerate(self.credentials.values(), 1):
            kind, _, value = header.partition(" ")
            found[f"registry-credential-{number}"] = value
            if kind == "Basic":
                found[f"registry-password-{number}"] = _from_base64(value).partition(":")[2]
        return found


def _from_base64(text: str) -> str:
    try:
        return base64.b64decode(text).decode("utf-8", "replace")
    except ValueError:
        return ""


def nerf(url: str) -> str:
    """A URL without scheme or user, as npm keys its credentials."""
    parts = urlsplit(url)
    return f"//{parts.netloc.rpartition('@')[2].lower()}{parts.path.rstrip('/')}/"


def basic(user: str, password: str, *, encoded: bool = False) -> str:
    return "Basic " + base64.b64encode(f"{user}:{_from_base64(password) if encoded else password}".encode()).decode()


def without_password(url: str, credentials: dict[str, str]) -> str:
    """Moves the user and password of a URL into `credentials`."""
    parts = urlsplit(url)
    if parts.username is None:
        return url
    credentials[nerf(url)] = basic(unquote(parts.username), unquote(parts.password or ""))
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
