"""The npm ecosystem as the gate sees it. Each job is done by a module of its own."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from field_test.config.package import Package
from field_test.ecosystems import manifests
from field_test.ecosystems.npm import (
    archive,
    clients,
    dependencies,
    elsewhere,
    installing,
    pack,
    published,
    repoint,
    resolve,
    settings,
)
from field_test.ecosystems.npm.registry import NpmRegistry, precedence
from field_test.errors import GateError
from field_test.net.upstream import Upstream
from field_test.sandbox.tree import Tree
from field_test.sandbox.workspace import Workspace


class Npm:
    """Implements `Ecosystem`."""

    default_fixture = "node-app"
    tools: Sequence[str] = ("node", "npm")
    self_check = "npm --version"
    archives: tuple[str, ...] = archive.ENDINGS
    url_variable = "registry_url"
    launcher = "npx -y"
    shared_folder: str | None = None
    abbreviates_flags = False

    plain_version = staticmethod(archive.plain_version)
    precedence = staticmethod(precedence)
    read = staticmethod(archive.read)
    pack = staticmethod(pack.pack)
    upstream = staticmethod(settings.ask_npm)
    download = staticmethod(published.download)
    published = staticmethod(published.versions)
    registry = staticmethod(NpmRegistry)
    point_clients = staticmethod(clients.point)
    repoint = staticmethod(repoint.repoint)
    trial_command = staticmethod(installing.trial_command)
    incompatibility = staticmethod(installing.incompatibility)
    install_scripts = staticmethod(installing.install_scripts)
    locate = staticmethod(resolve.locate)
    locate_elsewhere = staticmethod(elsewhere.locate)
    strays = staticmethod(resolve.strays)
    neighbours = staticmethod(resolve.neighbours)
    declared = staticmethod(resolve.declared)
    source_in = staticmethod(resolve.source_in)
    requires = staticmethod(dependencies.of_release)

    def canonical(self, name: str) -> str:
        return name

    def require_client(self, upstream: Upstream) -> None:
        if not upstream.indexes:
            raise GateError("npm is needed to gate an npm package, but is not on PATH. Install Node.js")

    def manifest(self, source: Tree) -> dict[str, Any]:
        return manifests.parsed(manifests.text(source, "package.json"))

    def source_patterns(self, pattern: str) -> list[str]:
        return [pattern]

    def how_to_ship(self, path: str, source: Path | None) -> str:
        for part in (Path(path), *Path(path).parents[:-1]):
            if source and (source / part).is_symlink():
                return f"{part} is a link, which npm leaves out of a package. Copy the files there in a prepack script"
        return 'Add it to "files" in package.json'

    def requirement(self, name: str, version: str) -> str:
        return f"{name}@{version}"

    def prepare(self, workspace: Workspace, package: Package) -> None:
        """A Node project needs nothing beyond its fixture."""

    def bin_folders(self, project: Path) -> list[Path]:
        return []
