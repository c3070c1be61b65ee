"""Installs by npm and its kin: how to try one, and why one failed."""

import json
import shlex

from field_test.config.package import Package, Place
from field_test.net.upstream import Release
from field_test.reading.symptoms import hint
from field_test.sandbox.workspace import Workspace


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
