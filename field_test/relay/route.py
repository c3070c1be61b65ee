"""Where a relay sends its calls, and with which keys."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from ipaddress import ip_address
from urllib.parse import unquote, urlsplit

from field_test.errors import GateError
from field_test.sandbox.environment import CERTIFICATES


@dataclass(frozen=True)
class Provider:
    """A provider's address, and the variables that its official clients read."""

    url: str
    url_variables: tuple[str, ...]
    key_variables: tuple[str, ...]


PROVIDERS = {
    "anthropic": Provider(
        "https://api.anthropic.com", ("ANTHROPIC_BASE_URL",), ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")
    ),
    "openai": Provider("https://api.openai.com/v1", ("OPENAI_BASE_URL", "OPENAI_API_BASE"), ("OPENAI_API_KEY",)),
    "gemini": Provider(
        "https://generativelanguage.googleapis.com", ("GOOGLE_GEMINI_BASE_URL",), ("GEMINI_API_KEY", "GOOGLE_API_KEY")
    ),
}


@dataclass(frozen=True)
class ProviderRoute:
    """An upstream's base URL, and the real keys by the variables that would hold them.

    An empty key is for an upstream that wants none: the agent still needs its token.
    """

    url: str = field(repr=False)
    keys: Mapping[str, str] = field(repr=False)
    url_variables: tuple[str, ...] = ()
    proxy: str | None = field(default=None, repr=False)  # in place of the one in the gate's environment
    ca_files: tuple[str, ...] = ()  # besides those in the gate's environment
    client_certificate: tuple[str, str | None] | None = None  # its file, and its key's if that is another

    def by_way_of(self, env: Mapping[str, str]) -> "ProviderRoute":
        """Return this route with the proxy and the certificates that an agent's own variables name."""
        upper = {name.upper(): value for name, value in env.items() if value}
        scheme = self.url.strip().partition(":")[0].upper()
        certificate = None
        if "CLAUDE_CODE_CLIENT_CERT" in upper:
            certificate = (upper["CLAUDE_CODE_CLIENT_CERT"], upper.get("CLAUDE_CODE_CLIENT_KEY"))
        return replace(
            self,
            proxy=upper.get(f"{scheme}_PROXY") or upper.get("ALL_PROXY"),
            ca_files=tuple(upper[name] for name in (*CERTIFICATES, "CODEX_CA_CERTIFICATE") if name in upper),
            client_certificate=certificate,
        )

    def check(self) -> None:
        """Raise `GateError` if no call could be made. The message never holds a key or a password."""
        name = self.url_variables[0] if self.url_variables else "the provider's base URL"
        try:
            parts = urlsplit(self.url.strip())
            is_valid = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
        except ValueError:
            is_valid = False
        if not is_valid:
            raise GateError(f"{name} is not a URL such as https://gateway.example/v1")
        for variable, key in self.keys.items():
            if not (key.isascii() and key.strip().isprintable()):
                raise GateError(f"{variable} holds a line break or another character that no key has")

    def secrets(self) -> dict[str, str]:
        """Name the values that must never be stored."""
        found = {variable: key.strip() for variable, key in self.keys.items() if key.strip()}
        with suppress(ValueError):  # `check` reports a URL that is none
            password = urlsplit(self.url.strip()).password
            if password:
                found["base-url-password"] = unquote(password)
        return found


def is_local(url: str) -> bool:
    """Whether a base URL is on this machine's loopback."""
    try:
        host = urlsplit(url.strip()).hostname or ""
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


def route_for(provider: str, environ: Mapping[str, str]) -> ProviderRoute:
    """Make the route that a provider's official client would take, given these variables."""
    usual = PROVIDERS[provider]
    urls = [environ[name] for name in usual.url_variables if environ.get(name)]
    keys = {name: environ[name] for name in usual.key_variables if environ.get(name)}
    return ProviderRoute(
        url=urls[0] if urls else usual.url,
        keys=keys or {usual.key_variables[0]: ""},
        url_variables=usual.url_variables,
    )
