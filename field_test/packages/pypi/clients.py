"""Where the user's pip installs from, and how each client in an attempt is told where to install from."""

import ast
import netrc
import os
import re
import sys
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from field_test.errors import GateError
from field_test.sandbox.process import run_on_host
from field_test.sandbox.workspace import Workspace
from field_test.services.upstream import Upstream, basic, nerf, without_password
from field_test.text import last_lines

_SECTIONS = ("global", "install", ":env:")  # each beats the one before


def _pip(config_dir: Path, *arguments: str) -> str:
    answer = run_on_host([sys.executable, "-m", "pip", *arguments], config_dir, timeout=60, env={"COLUMNS": "1000"})
    if answer.exit_code != 0:
        raise GateError(f"`pip {' '.join(arguments)}` failed, so the index is unknown:\n{last_lines(answer.both)}")
    return answer.out


def _default_index(config_dir: Path) -> str:
    found = re.search(r"--index-url.*?\(default:?\s+(\S+?)\)", _pip(config_dir, "download", "--help"), re.DOTALL)
    if not found:
        raise GateError("pip does not say which index it uses. Set PIP_INDEX_URL")
    return found[1]


def ask_pip(config_dir: Path) -> Upstream:
    listed = re.findall(r"^(.+?)\.([\w-]+)=('.*'|\".*\")", _pip(config_dir, "config", "list"), re.MULTILINE)
    config: dict[str, str] = {
        key: ast.literal_eval(value) for wanted in _SECTIONS for section, key, value in listed if section == wanted
    }
    credentials: dict[str, str] = {}

    def address(place: str) -> str:
        is_url = "://" in place or place.startswith("file:")
        return without_password(place, credentials) if is_url else Path(place).expanduser().resolve().as_uri()

    indexes: list[str] = []
    if config.get("no-index", "no").lower() not in ("1", "true", "yes", "on"):
        first = config.get("index-url") or os.environ.get("UV_DEFAULT_INDEX") or _default_index(config_dir)
        indexes = [address(place) for place in (first, *config.get("extra-index-url", "").split())]
    links = [address(place) for place in config.get("find-links", "").split()]
    with suppress(OSError, netrc.NetrcParseError):
        logins = netrc.netrc(os.environ.get("NETRC")).hosts
        for url in (*indexes, *links):
            if login := logins.get(urlsplit(url).hostname or ""):
                credentials.setdefault(nerf(url), basic(login[0], login[2] or ""))
    return Upstream(
        indexes=tuple(indexes),
        links=tuple(links),
        credentials=credentials,
        ca_file=config.get("cert") or os.environ.get("REQUESTS_CA_BUNDLE"),
        unverified=tuple(config.get("trusted-host", "").split()),
        proxy=config.get("proxy"),
    )


def point(workspace: Workspace, upstream: Upstream, url: str | None) -> dict[str, str]:
    """Through the loopback registry there is one index only: a second one with a higher version would win."""
    indexes, links = ([f"{url}/simple/"], ()) if url else (list(upstream.indexes), upstream.links)
    first, others = "".join(indexes[:1]), " ".join(indexes[1:])
    return {
        "VIRTUAL_ENV": str(workspace.project / ".venv"),
        "PIP_CONFIG_FILE": os.devnull,  # turns off the machine-wide files too
        "PIP_INDEX_URL": first,
        "PIP_EXTRA_INDEX_URL": others,
        "PIP_FIND_LINKS": " ".join(links),
        "PIP_NO_INDEX": "" if indexes else "1",
        "PIP_TRUSTED_HOST": " ".join(upstream.unverified),
        "PIP_CERT": upstream.ca_file or "",
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",
        "UV_DEFAULT_INDEX": first,
        "UV_INDEX": " ".join(index for index in indexes[1:] if not index.startswith("file:")),
        "UV_FIND_LINKS": ",".join(links),
        "UV_LINK_MODE": "copy",  # the cache and the project are separate mounts, and uv would warn of it
        "POETRY_VIRTUALENVS_IN_PROJECT": "true",
    }
