"""Where the user's npm installs from, and how each client in an attempt is told where to install from."""

import json
import os
import re
import shutil
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import urlsplit

from field_test.errors import GateError
from field_test.packages import manifests
from field_test.sandbox.process import run_on_host
from field_test.sandbox.workspace import Workspace
from field_test.services.upstream import Upstream, basic, nerf, without_password
from field_test.text import decode, last_lines

# Besides registries: how to trust them, and where native builds find their headers and binaries.
_CARRIED = re.compile(r"cafile|strict-ssl|audit|nodedir|disturl|[\w-]+[_-](mirror|binary[_-]site|binary[_-]host)")
_REGISTRY_LINE = re.compile(r"^(\s*(?:@[^:=\s]+:)?registry\s*=\s*|\s*npmRegistryServer:\s*)\S.*$", re.MULTILINE)


def ask_npm(config_dir: Path) -> Upstream:
    if not shutil.which("npm"):
        return Upstream(indexes=())
    answer = run_on_host(["npm", "config", "list", "--json", "--workspaces=false"], config_dir, timeout=60)
    config = manifests.parsed(answer.out)
    if answer.exit_code != 0 or not config:
        raise GateError(f"`npm config list` failed, so the upstream registry is unknown:\n{last_lines(answer.both)}")
    # npm will not print a credential, or a URL that holds one, so those come from its files.
    written = _written_settings(config, config_dir)
    config |= {key: value for key, value in written.items() if key.endswith("registry") and "@" in value}
    credentials: dict[str, str] = {}
    registry = without_password(config["registry"], credentials)
    scopes = {
        key.removesuffix(":registry"): without_password(url, credentials)
        for key, url in config.items()
        if re.fullmatch(r"@[^:]+:registry", key)
    }
    in_use = {urlsplit(url).netloc.lower() for url in (registry, *scopes.values())}
    credentials |= {
        prefix: header for prefix, header in _credentials(written).items() if prefix.split("/")[2] in in_use
    }
    return Upstream(
        indexes=(registry,),
        scopes=scopes,
        credentials=credentials,
        ca_file=config.get("cafile"),
        unverified=() if config.get("strict-ssl", True) else ("*",),
        proxy=written.get("https-proxy") or written.get("proxy"),
        settings={
            key: value if isinstance(value, str) else json.dumps(value)
            for key, value in config.items()
            if _CARRIED.fullmatch(key) and value is not None
        },
    )


def _written_settings(config: dict[str, str], config_dir: Path) -> dict[str, str]:
    folders = [folder for folder in (config_dir, *config_dir.parents) if (folder / "package.json").is_file()]
    files = [
        config.get("globalconfig"),
        config.get("userconfig"),
        *(f / ".npmrc" for f in reversed(folders or [config_dir])),
    ]
    settings = {}
    for file in files:
        if file and os.path.isfile(file):
            for key, value in re.findall(
                r"^\s*([^#;=\s]+)\s*=\s*(.*?)\s*$", decode(Path(file).read_bytes()), re.MULTILINE
            ):
                settings[key] = re.sub(
                    r"\$\{(\w+)\??\}", lambda match: os.environ.get(match[1], ""), value.strip("\"'")
                )
    for name, value in os.environ.items():
        if name.lower().startswith("npm_config_"):
            key = name[len("npm_config_") :]
            settings[key if key.startswith("//") else key.lower().replace("_", "-")] = value
    return settings


def _credentials(settings: dict[str, str]) -> dict[str, str]:
    found = {}
    for key, value in settings.items():
        prefix, _, kind = key.rpartition(":")
        if prefix.startswith("//") and value:
            if kind == "_authToken":
                found[nerf(prefix)] = f"Bearer {value}"
            elif kind == "_auth":
                found.setdefault(nerf(prefix), f"Basic {value}")
            elif kind == "_password":
                found.setdefault(nerf(prefix), basic(settings.get(f"{prefix}:username", ""), value, encoded=True))
    return found


def point(workspace: Workspace, upstream: Upstream, url: str | None, names: Sequence[str]) -> dict[str, str]:
    """No one variable reaches every client, and only a file can set a scope's registry."""
    if not upstream.indexes:
        return {}
    registry = f"{url}/" if url else upstream.indexes[0]
    scopes = dict(upstream.scopes)
    if url:  # the machine-wide npmrc may name a registry for a scope
        scopes = dict.fromkeys([*scopes, *(name.partition("/")[0] for name in names if name.startswith("@"))], registry)
    settings = {
        **upstream.settings,
        "registry": registry,
        **{f"{scope}:registry": address for scope, address in scopes.items()},
        "update-notifier": "false",
        "fund": "false",
    }
    workspace.write_home(".npmrc", "".join(f"{key}={value}\n" for key, value in settings.items()))
    # As root, Yarn 1 would share a cache outside HOME. The variable for this would move Yarn 4's as well.
    workspace.write_home(".yarnrc", f"cache-folder {json.dumps(str(workspace.home / '.cache/yarn'))}\n")
    if scopes and not url:
        yarn_scopes = {scope[1:]: {"npmRegistryServer": address} for scope, address in scopes.items()}
        workspace.write_home(".yarnrc.yml", json.dumps({"npmScopes": yarn_scopes}))
    return {
        "npm_config_registry": registry,  # npm, pnpm 10, Yarn 1, Bun
        "pnpm_config_registry": registry,  # pnpm 12
        "YARN_REGISTRY": registry,  # Yarn 1
        "YARN_NPM_REGISTRY_SERVER": registry.rstrip("/"),  # Yarn 4
        "YARN_UNSAFE_HTTP_WHITELIST": urlsplit(registry).hostname or "",
        "YARN_ENABLE_GLOBAL_CACHE": "false",  # so that a prepared project carries its own zips
        "YARN_ENABLE_TELEMETRY": "false",
        "BUN_CONFIG_REGISTRY": registry,
        "COREPACK_NPM_REGISTRY": registry.rstrip("/"),
        "COREPACK_ENABLE_DOWNLOAD_PROMPT": "0",
    }


def repoint_project(project: Path, url: str) -> None:
    """A project's own entry for a scope beats every variable, and would fetch the published package."""
    for name in (".npmrc", ".yarnrc.yml"):
        if (file := project / name).is_file() and not file.is_symlink():
            before = decode(file.read_bytes())
            if (after := _REGISTRY_LINE.sub(lambda match: match[1] + url, before)) != before:
                file.write_text(after, encoding="utf-8")
