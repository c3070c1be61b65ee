"""Guessing a config's values from a package's folder. Nothing here starts a process."""

import os
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

from field_test.ecosystems import manifests
from field_test.errors import GateError
from field_test.sandbox.tree import Tree

EcosystemName = Literal["npm", "pypi"]

_DEPENDENCY_TABLES = ("dependencies", "optionalDependencies", "peerDependencies", "devDependencies")
_LOCAL_PROTOCOLS = ("workspace:", "catalog:")
_PNPM_PACK = "pnpm pack --pack-destination {{out_dir}}"
_MOST_MEMBERS = 20
_AGENTS = {
    "claude": "claude:sonnet",
    "codex": "codex",
    "gemini": "gemini",
    "opencode": "opencode:anthropic/claude-sonnet-4-5",
}


def ecosystem(source: Tree, chosen: str | None) -> EcosystemName:
    """The one that the user chose, or else the folder's. A private package.json beside Python is only tooling."""
    if chosen:
        return _named_ecosystem(chosen)
    is_python = source.is_file("pyproject.toml") or source.is_file("setup.py")
    is_node = source.is_file("package.json")
    if not is_python and not is_node:
        raise GateError(
            f"{source.root} has no package.json or pyproject.toml. Go to your package's folder, or pass --source. "
            "For a docs site, first run `field-test init --site URL`"
        )
    if not is_python:
        return "npm"
    if is_node and not manifests.parsed(manifests.text(source, "package.json")).get("private"):
        raise GateError("this folder has both a package.json and a Python project. Choose with --ecosystem npm or pypi")
    return "pypi"


def ecosystem_of_archive(archive: str, chosen: str | None) -> EcosystemName:
    """npm writes .tgz, and Python's builders write .whl and .tar.gz."""
    if chosen:
        return _named_ecosystem(chosen)
    return "npm" if archive.lower().endswith(".tgz") else "pypi"


def refuse_a_workspace(source: Tree, ecosystem: EcosystemName, config_folder: Path) -> None:
    """Raise at the root of a workspace, which is not itself published, and name its packages."""
    if ecosystem == "npm":
        manifest_name = "package.json"
        manifest = _manifest(source, "", ecosystem)
        is_root = "workspaces" in manifest or source.is_file("pnpm-workspace.yaml")
        is_package = manifest.get("name") and manifest.get("version") and not manifest.get("private")
    else:
        manifest_name = "pyproject.toml"
        is_root = bool(manifests.table(manifests.toml(source, manifest_name), "tool", "uv", "workspace"))
        is_package = bool(_manifest(source, "", ecosystem))
    if not is_root or is_package:
        return
    members = []
    for path, entry in source.walk():
        folder = path.removesuffix(manifest_name)
        member = _manifest(source, folder, ecosystem) if folder and entry.name == manifest_name else {}
        if member.get("name") and not member.get("private"):
            members.append(os.path.relpath(source.root / folder, config_folder))
    if members:
        raise GateError(
            f"{source.root} is the root of a workspace, and is not published itself. Name one of its packages, as in "
            f"--source {min(members, key=len)}. It has {', '.join(sorted(members)[:_MOST_MEMBERS])}"
        )


def name(source: Tree, ecosystem: EcosystemName) -> str:
    """The package's name as its manifest has it, by which a published build is asked for."""
    written = _manifest(source, "", ecosystem).get("name")
    if not isinstance(written, str):
        raise GateError(f"the manifest in {source.root} does not name the package. Give a folder or an archive")
    return written


def _manifest(source: Tree, folder: str, ecosystem: EcosystemName) -> dict[str, Any]:
    """The table that names the package in a folder."""
    if ecosystem == "npm":
        return manifests.parsed(manifests.text(source, f"{folder}package.json"))
    project = manifests.toml(source, f"{folder}pyproject.toml")
    return manifests.table(project, "project") or manifests.table(project, "tool", "poetry")


def _named_ecosystem(name: str) -> EcosystemName:
    if name.lower() == "npm":
        return "npm"
    if name.lower() == "pypi":
        return "pypi"
    raise GateError(f"--ecosystem is npm or pypi, not '{name}'")


def pack(source: Tree, ecosystem: EcosystemName, warnings: list[str]) -> str | None:
    """A command that packs the package, where the ecosystem's own would not do.

    `npm pack` leaves workspace: and catalog: versions as they are, and no user could install those.
    """
    if ecosystem != "npm":
        return None
    protocols = _local_protocols(source)
    if not protocols:
        return None
    if "workspace:" in protocols:
        warnings.append("the package has workspace: dependencies. List any that are unreleased in package.also_serve")
    if shutil.which("pnpm"):
        return _PNPM_PACK
    warnings.append(
        f"`npm pack` leaves {' and '.join(protocols)} versions unresolved, and pnpm is not on PATH. "
        f'Set package.pack to the command that packs your releases, such as "{_PNPM_PACK}"'
    )
    return None


def _local_protocols(source: Tree) -> list[str]:
    """The kinds of version in package.json that mean something only inside its workspace."""
    manifest = manifests.parsed(manifests.text(source, "package.json"))
    versions = [str(version) for key in _DEPENDENCY_TABLES for version in manifests.table(manifest, key).values()]
    return [protocol for protocol in _LOCAL_PROTOCOLS if any(version.startswith(protocol) for version in versions)]


def agents() -> list[str]:
    """An agent for each CLI on PATH."""
    return [agent for program, agent in _AGENTS.items() if shutil.which(program)]


def proof_command(ecosystem: EcosystemName, shipped: Iterable[str]) -> str:
    """A command that would show that a setup works, for the user to start from."""
    if ecosystem == "npm":
        return "npm run build"
    modules = (path.partition("/")[0] for path in shipped if path.endswith("/__init__.py"))
    return f"python -c 'import {next(modules, 'your_module')}'"
