"""The npm ecosystem as the gate sees it. Each job is done by a module of its own."""

from collections.abc import Sequence
from pathlib import Path

from field_test.config.package import Package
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
from field_test.sandbox.workspace import Workspace


class Npm:
    """Implements `Ecosystem`."""

    default_fixture = "node-app"
    tools: Sequence[str] = ("node", "npm")
    self_check = "npm --version"
    archives: tuple[str, ...] = archive.ENDINGS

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
    locate = staticmethod(resolve.locate)
    locate_elsewhere = staticmethod(elsewhere.locate)
    strays = staticmethod(resolve.strays)
    neighbours = staticmethod(resolve.neighbours)
    declared = staticmethod(resolve.declared)
    source_in = staticmethod(resolve.source_in)
    requires = staticmethod(dependencies.of_release)

    def canonical(self, name: str) -> str:
        return name

    def prepare(self, workspace: Workspace, package: Package) -> None:
        """A Node project needs nothing beyond its fixture."""

    def bin_folders(self, project: Path) -> list[Path]:
        return []
