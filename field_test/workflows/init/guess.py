"""Guessing a config's values from a package's folder. Nothing here starts a process."""

import os
from pathlib import Path
from typing import Any, cast

from field_test.config.package import EcosystemName
from field_test.ecosystems import ECOSYSTEMS, manifests
from field_test.ecosystems.folders import project_folders
from field_test.ecosystems.protocol import Contents
from field_test.errors import GateError
from field_test.sandbox.tree import Tree
from field_test.text import words_of

_MOST_MEMBERS = 20
_MCP_LIBRARIES = ("@modelcontextprotocol/sdk", "@modelcontextprotocol/server", "mcp", "fastmcp")


def is_a_server(contents: Contents) -> bool:
    """Whether a build seems to be an MCP server: it has one program, is named so, and is made with such a library."""
    is_named = not words_of(contents.release.name.replace("-", " ").replace("_", " ")).isdisjoint(("mcp", "server"))
    return is_named and len(contents.programs) == 1 and any(name in _MCP_LIBRARIES for name in contents.requires)


def ecosystem(source: Tree, archive: str | None, chosen: str | None) -> EcosystemName:
    """Return the one that the user chose, or else the archive's or the folder's."""
    if chosen:
        if chosen.lower() not in ECOSYSTEMS:
            raise GateError(f"--ecosystem is {' or '.join(ECOSYSTEMS)}, not '{chosen}'")
        return cast(EcosystemName, chosen.lower())
    if archive:
        return "npm" if archive.lower().endswith(".tgz") else "pypi"
    is_python = source.is_file("pyproject.toml") or source.is_file("setup.py")
    is_node = source.is_file("package.json")
    if not is_python and not is_node:
        raise GateError(
            f"{source.root} has no package.json or pyproject.toml, and is not the top of a git repository. "
            "Go to your package's folder, or pass --source. For a docs site, first run `field-test init --site URL`. "
            "For an MCP server, write a config with an [mcp] table"
        )
    if is_python and is_node and not _manifest(source, "npm").get("private"):  # a private one is only tooling
        raise GateError("this folder has both a package.json and a Python project. Choose with --ecosystem npm or pypi")
    return "pypi" if is_python else "npm"


def is_a_package(source: Tree) -> bool:
    """Whether a folder is published. The package.json of a site or of a workspace is private, or has no version."""
    node = _manifest(source, "npm")
    is_node = node.get("name") and node.get("version") and not node.get("private")
    return bool(is_node or _manifest(source, "pypi")) or source.is_file("setup.py")


def has_a_manifest(source: Tree) -> bool:
    """Whether a folder is a package or a workspace, published or not. Some manifests only set up tools."""
    is_python_workspace = manifests.table(manifests.toml(source, "pyproject.toml"), "tool", "uv", "workspace")
    is_node = {"version", "workspaces"} & set(_manifest(source, "npm")) or source.is_file("pnpm-workspace.yaml")
    return bool(is_node or is_python_workspace) or is_a_package(source)


def refuse_a_workspace(source: Tree, ecosystem: EcosystemName, config_folder: Path) -> None:
    """Raise at the root of a workspace, which is not itself published, and name its packages."""
    is_root = "workspaces" in _manifest(source, "npm") or source.is_file("pnpm-workspace.yaml")
    is_root |= bool(manifests.table(manifests.toml(source, "pyproject.toml"), "tool", "uv", "workspace"))
    if not is_root or is_a_package(source):
        return
    members = []
    for folder in project_folders(source)[1:]:
        member = _manifest(source.below(folder.path), ecosystem)
        if member.get("name") and not member.get("private"):
            members.append(os.path.relpath(source.root / folder.path, config_folder))
    if members:
        raise GateError(
            f"{source.root} is the root of a workspace, and is not published itself. Name one of its packages, as in "
            f"--source {min(members, key=len)}. It has {', '.join(sorted(members)[:_MOST_MEMBERS])}"
        )


def name(source: Tree, ecosystem: EcosystemName) -> str:
    """The package's name as its manifest has it, by which a published build is asked for."""
    written = _manifest(source, ecosystem).get("name")
    if not isinstance(written, str):
        raise GateError(f"the manifest in {source.root} does not name the package. Give a folder or an archive")
    return written


def _manifest(source: Tree, ecosystem: EcosystemName) -> dict[str, Any]:
    """The table that names the package in a folder."""
    return ECOSYSTEMS[ecosystem].manifest(source)
