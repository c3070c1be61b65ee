"""Where the user's pip and uv install from."""

import ast
import netrc
import os
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from field_test.ecosystems.pypi import uv_settings
from field_test.ecosystems.pypi.repoint import indexes_of
from field_test.ecosystems.pypi.uv_settings import Index, UvSettings
from field_test.errors import GateError
from field_test.net.upstream import ClientCertificate, Upstream, basic, credential_key, without_password
from field_test.sandbox.process import run_on_host
from field_test.text import last_lines

_SECTIONS = ("global", "install", ":env:")  # each beats the one before


def ask_clients(config_dir: Path, fixtures: Sequence[Path] = ()) -> Upstream:
    """The indexes of the user's pip and uv, and those that the fixtures name for themselves."""
    pip = _pip_config(config_dir)
    uv = uv_settings.read(config_dir, os.environ)
    if "index-url" not in pip and _uses_indexes(pip) and not any(index.is_default for index in uv.indexes):
        pip["index-url"] = _default_index(config_dir)
    of_fixtures = [index for fixture in fixtures for index in indexes_of(fixture)]
    return upstream_of(pip, uv, of_fixtures, os.environ)


def upstream_of(
    pip: Mapping[str, str], uv: UvSettings, of_fixtures: Sequence[Index], environment: Mapping[str, str]
) -> Upstream:
    """Join the settings of both clients.

    pip pools its indexes. uv takes a project from the first index that has it, so that a public namesake cannot
    displace a private package, and its indexes keep that rank here. A fixture's own indexes only join the pool.
    """
    credentials: dict[str, str] = {}

    def address(index: Index) -> str:
        if "://" not in index.place and not index.place.startswith("file:"):
            return Path(index.place).expanduser().resolve().as_uri()
        url = without_password(index.place, credentials)
        login = uv_settings.login(index, environment)
        if login:
            credentials.setdefault(credential_key(url), basic(*login))
        return url

    # An explicit index serves the user's own checkout. Nobody who installs the package would have it.
    of_uv = [index for index in uv.indexes if not index.is_explicit]
    ranked = [index for index in of_uv if not index.is_default and not index.is_flat]
    pooled = [index for index in of_uv if index.is_default][:1]
    if _uses_indexes(pip):
        places = (*pip.get("index-url", "").split(), *pip.get("extra-index-url", "").split())
        pooled = [*map(Index, places), *pooled]
    pooled += [index for index in of_fixtures if not index.is_flat]
    flat = [*map(Index, pip.get("find-links", "").split()), *(index for index in of_uv if index.is_flat)]

    indexes = _distinct(map(address, (*ranked, *pooled)))
    links = _distinct(map(address, flat))
    _add_netrc((*indexes, *links), credentials, environment)
    certificate = pip.get("client-cert") or environment.get("SSL_CLIENT_CERT")
    return Upstream(
        indexes=indexes,
        links=links,
        exclusive=frozenset(map(address, ranked if uv.stops_at_first_index else ())),
        credentials=credentials,
        certificates={credential_key(url): ClientCertificate(certificate) for url in indexes if certificate},
        ca_file=pip.get("cert") or environment.get("REQUESTS_CA_BUNDLE") or environment.get("CURL_CA_BUNDLE"),
        unverified=(*pip.get("trusted-host", "").split(), *uv.insecure_hosts),
        proxy=pip.get("proxy"),
        is_beyond_pip=bool(of_uv),
    )


def _distinct(urls: Iterable[str]) -> tuple[str, ...]:
    found: dict[str, str] = {}
    for url in urls:
        found.setdefault(url.rstrip("/"), url)
    return tuple(found.values())


def _uses_indexes(pip: Mapping[str, str]) -> bool:
    return pip.get("no-index", "no").lower() not in ("1", "true", "yes", "on")


def _add_netrc(urls: Iterable[str], credentials: dict[str, str], environment: Mapping[str, str]) -> None:
    file = environment.get("NETRC") or f"{environment.get('HOME', '')}/.netrc"
    with suppress(OSError, netrc.NetrcParseError):
        logins = netrc.netrc(file).hosts
        for url in urls:
            login = logins.get(urlsplit(url).hostname or "")
            if login:
                credentials.setdefault(credential_key(url), basic(login[0], login[2] or ""))


def _pip(config_dir: Path, *arguments: str) -> str:
    answer = run_on_host([sys.executable, "-m", "pip", *arguments], config_dir, timeout=60, env={"COLUMNS": "1000"})
    if answer.exit_code != 0:
        raise GateError(f"`pip {' '.join(arguments)}` failed, so the index is unknown:\n{last_lines(answer.both)}")
    return answer.out


def _pip_config(config_dir: Path) -> dict[str, str]:
    """The settings that `pip install` goes by, without the empty ones."""
    listed = re.findall(r"^(.+?)\.([\w-]+)=('.*'|\".*\")", _pip(config_dir, "config", "list"), re.MULTILINE)
    config = {}
    for wanted in _SECTIONS:
        for section, key, written in listed:
            if section == wanted and ast.literal_eval(written):
                config[key] = ast.literal_eval(written)
    return config


def _default_index(config_dir: Path) -> str:
    found = re.search(r"--index-url.*?\(default:?\s+(\S+?)\)", _pip(config_dir, "download", "--help"), re.DOTALL)
    if not found:
        raise GateError("pip does not say which index it uses. Set PIP_INDEX_URL")
    return found[1]
