"""Installs by npm and its kin: how to try one, why one failed, and what one sets running."""

import json
import shlex
from collections.abc import Iterator, Mapping

from field_test.config.package import Package, Place
from field_test.ecosystems import manifests
from field_test.ecosystems.protocol import Script
from field_test.net.upstream import Release
from field_test.reading.shell import links
from field_test.reading.symptoms import hint
from field_test.sandbox.workspace import Workspace
from field_test.text import line_of

# `prepare` is not here: it does not run on an install from a registry. Each has the words that disclose it.
_HOOKS = {
    "preinstall": ("preinstall", "pre-install"),
    "install": ("scripts.install",),
    "postinstall": ("postinstall", "post-install"),
}


def trial_command(release: Release, place: Place = "project") -> str:
    wanted = shlex.quote(f"{release.name}@{release.version}")
    if place == "global":
        return f"npm install --global --no-audit {wanted}"
    if place == "run":
        return f"npm exec --yes --no-audit --package {wanted} --call true"
    manifest = json.dumps({"name": "app", "version": "1.0.0", "private": True})
    return f"echo '{manifest}' > package.json && npm install --no-audit {wanted}"


def incompatibility(release: Release, workspace: Workspace, output: str, package: Package) -> str | None:
    """Why a failed trial install is this machine's or this config's fault, if it is."""
    if hint(output, "other-platform"):
        return "the package is for another platform or Node version than this machine's"
    if hint(output, "workspace-version") and package.pack is None:
        return (
            "`npm pack` leaves workspace: and catalog: versions unresolved. Set package.pack to your own command, "
            'such as "pnpm pack --pack-destination {{out_dir}}", and list unreleased siblings in package.also_serve'
        )
    return None


def install_scripts(texts: Mapping[str, str]) -> Iterator[Script]:
    text = texts["package.json"]
    manifest = manifests.parsed(text)
    scripts = manifests.table(manifest, "scripts")
    for hook, names in _HOOKS.items():
        command = str(scripts.get(hook) or "").strip()
        if not command:
            continue
        words = [word.removeprefix("./") for link in links(command) for word in link.words]
        files = [word for word in words if word.endswith((".js", ".cjs", ".mjs", ".sh", ".py")) and word != "index.js"]
        yield Script(hook, command, "package.json", line_of(text, '"scripts"', f'"{hook}"'), (*names, *files))
    has_own_install = "install" in scripts or "preinstall" in scripts
    is_gyp_off = manifest.get("gypfile") is False
    if "binding.gyp" in texts and not has_own_install and not is_gyp_off:
        yield Script("binding.gyp", "node-gyp rebuild", "binding.gyp", 1, ("gyp", "native addon", "native add-on"))
