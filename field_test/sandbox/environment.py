"""The environment of an attempt: an allowlist, and nothing else of the user's."""

import os
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import unquote, urlsplit

from field_test.sandbox.toolchains import toolchain_variables
from field_test.sandbox.workspace import Workspace

PROXIES = (
    "HTTP_PROXY",  # the way out of a company network, for plain HTTP
    "HTTPS_PROXY",  # the same, for TLS
    "ALL_PROXY",  # the same, for clients that know only this one
)
CERTIFICATES = (
    "SSL_CERT_FILE",  # a company's CA, for OpenSSL, Python and uv
    "SSL_CERT_DIR",  # the same, as a folder
    "NODE_EXTRA_CA_CERTS",  # the same, for Node
    "REQUESTS_CA_BUNDLE",  # the same, for requests and Poetry
    "CURL_CA_BUNDLE",  # the same, for curl
    "GIT_SSL_CAINFO",  # the same, for git
    "PIP_CERT",  # the same, for pip
    "NIX_SSL_CERT_FILE",  # the same, for programs built by Nix
)
ALLOWED = (
    "LANG",  # text is encoded as the user's tools expect
    "LC_ALL",  # the same
    "LC_CTYPE",  # the same
    "TZ",  # dates read as they do for the user
    "USER",  # git and installers ask who is running them
    "LOGNAME",  # the same
    "SHELL",  # agents run their commands with it
    "LD_LIBRARY_PATH",  # some Python builds, those of CI runners among them, do not start without it
    "DEVELOPER_DIR",  # where macOS keeps git and the compilers
    "SDKROOT",  # where macOS keeps the headers that native modules build against
    "NO_PROXY",  # the hosts that a proxy must not get
    "no_proxy",  # the same; curl reads only the lower-case names
    *PROXIES,
    *(name.lower() for name in PROXIES),
    *CERTIFICATES,
)


def search_path() -> list[str]:
    """A relative entry would resolve inside the project, so it is dropped."""
    return list(dict.fromkeys(entry for entry in os.get_exec_path() if os.path.isabs(entry)))


def from_user(names: Iterable[str]) -> dict[str, str]:
    return {name: os.environ[name] for name in names if name in os.environ}


def inherited(pass_env: Iterable[str]) -> dict[str, str]:
    """The part that is the same for every attempt."""
    env = {"TERM": "dumb", **toolchain_variables(), **from_user((*ALLOWED, *pass_env))}
    env["PATH"] = os.pathsep.join(search_path())
    if proxies := [name for name in env if name.upper() in PROXIES]:
        direct = env.get("no_proxy") or env.get("NO_PROXY")  # the gate's own servers are on loopback
        env |= dict.fromkeys(("NO_PROXY", "no_proxy"), f"{direct},127.0.0.1" if direct else "127.0.0.1")
        env |= {name.swapcase(): env[name] for name in proxies if name.swapcase() not in env}
    return env


def private(workspace: Workspace) -> dict[str, str]:
    """The part that no setting overrides."""
    return {"HOME": str(workspace.home), "PWD": str(workspace.project), "TMPDIR": str(workspace.temp)}


def certificate_paths() -> list[Path]:
    return [Path(value) for value in from_user(CERTIFICATES).values() if os.path.isabs(value)]


def proxy_passwords() -> dict[str, str]:
    urls = from_user((*PROXIES, *(name.lower() for name in PROXIES)))
    return {f"{name}-password": unquote(found) for name, url in urls.items() if (found := urlsplit(url).password)}
