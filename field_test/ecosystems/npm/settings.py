"""Where the user's npm installs from."""

import json
import os
import re
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from field_test.ecosystems import manifests
from field_test.ecosystems.npm import npmrc
from field_test.errors import GateError
from field_test.net.upstream import Upstream, without_password
from field_test.sandbox.process import run_on_host
from field_test.sandbox.tree import Tree
from field_test.text import decode, last_lines

# Besides registries: how to trust them, and where native builds find their headers and binaries.
_CARRIED = re.compile(r"cafile|strict-ssl|audit|nodedir|disturl|[\w-]+[_-](mirror|binary[_-]site|binary[_-]host)")
_SCOPE = re.compile(r"(@[^:]+):registry")


def ask_npm(config_dir: Path, fixtures: Sequence[Path] = ()) -> Upstream:
    """The user's registries, and those of any further scopes that a fixture's own .npmrc names."""
    if not shutil.which("npm"):
        return Upstream(indexes=())
    upstream = _ask_in(_settings_folder(config_dir))
    for fixture in fixtures:
        if (fixture / ".npmrc").is_file():
            own = _ask_in(fixture)
            upstream = replace(
                upstream,
                scopes={**own.scopes, **upstream.scopes},
                credentials={**own.credentials, **upstream.credentials},
                certificates={**own.certificates, **upstream.certificates},
            )
    return upstream


def upstream_of(printed: dict[str, Any], written: dict[str, str]) -> Upstream:
    """Join what npm prints with what its files hold. It prints no credential, and no URL that has one."""
    config = {**written, **printed}
    if not config.get("registry"):
        raise GateError("npm does not say which registry it uses. Set npm_config_registry")
    credentials: dict[str, str] = {}
    registry = without_password(config["registry"], credentials)
    scopes = {}
    for key, url in config.items():
        scope = _SCOPE.fullmatch(key)
        if scope and url:
            scopes[scope[1]] = without_password(url, credentials)
    in_use = {urlsplit(url).netloc.lower() for url in (registry, *scopes.values())}
    for key, header in npmrc.credentials(written).items():
        if key.split("/")[2] in in_use:
            credentials[key] = header
    return Upstream(
        indexes=(registry,),
        scopes=scopes,
        credentials=credentials,
        certificates=npmrc.certificates(written),
        ca_file=config.get("cafile") or None,
        ca_text=_joined(printed.get("ca"), "\n") or None,
        unverified=() if config.get("strict-ssl", True) else ("*",),
        proxy=config.get("https-proxy") or config.get("proxy") or None,
        no_proxy=_joined(config.get("noproxy"), ","),
        settings=_carried(printed),
    )


def _ask_in(folder: Path) -> Upstream:
    answer = run_on_host(["npm", "config", "list", "--json", "--workspaces=false"], folder, timeout=60)
    printed = manifests.parsed(answer.out)
    if answer.exit_code != 0 or not printed:
        raise GateError(f"`npm config list` failed, so the upstream registry is unknown:\n{last_lines(answer.both)}")
    return upstream_of(printed, _written(printed, folder))


def _settings_folder(config_dir: Path) -> Path:
    """Where to ask. In a workspace's member an install obeys the root's .npmrc, which `npm config` would not read."""
    for folder in (config_dir, *config_dir.parents):
        if not (folder / ".npmrc").is_file():
            continue
        manifest = manifests.parsed(manifests.text(Tree(folder.resolve()), "package.json"))
        if "workspaces" in manifest or (folder / "pnpm-workspace.yaml").is_file():
            return folder
        break
    return config_dir


def _written(printed: dict[str, Any], folder: Path) -> dict[str, str]:
    """The settings in npm's files and variables, each beating those before it."""
    projects = [place for place in (folder, *folder.parents) if (place / "package.json").is_file()] or [folder]
    files = [printed.get("globalconfig"), printed.get("userconfig")]
    files += [project / ".npmrc" for project in reversed(projects)]
    settings = {}
    for file in files:
        if file and os.path.isfile(file):
            settings.update(npmrc.parse(decode(Path(file).read_bytes()), os.environ))
    return settings | npmrc.from_environment(os.environ)


def _joined(value: Any, separator: str) -> str:
    """A setting that may be one string or a list of them."""
    if isinstance(value, str):
        return value
    return separator.join(manifests.strings(value))


def _carried(printed: dict[str, Any]) -> dict[str, str]:
    settings = {}
    for key, value in printed.items():
        if _CARRIED.fullmatch(key) and value is not None:
            settings[key] = value if isinstance(value, str) else json.dumps(value)
    return settings
