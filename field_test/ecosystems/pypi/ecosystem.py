"""The Python ecosystem as the gate sees it. Each job is done by a module of its own."""

import posixpath
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from packaging.utils import canonicalize_name
from packaging.version import Version

from field_test.ecosystems import manifests
from field_test.ecosystems.pypi import archive, clients, installing, pack, published, repoint, resolve, settings
from field_test.ecosystems.pypi.registry import PypiRegistry
from field_test.ecosystems.pypi.strays import strays
from field_test.net.upstream import Upstream
from field_test.sandbox.tree import Tree, is_glob


class Pypi:
    """Implements `Ecosystem`."""

    default_fixture = "python-app"
    tools: Sequence[str] = ()
    self_check = "python -m pip --version"
    archives: tuple[str, ...] = (".whl", ".tar.gz")
    url_variable = "index_url"
    launcher = "uvx"
    shared_folder: str | None = "site-packages"
    abbreviates_flags = True  # as argparse does

    plain_version = staticmethod(archive.plain_version)
    precedence = staticmethod(Version)
    read = staticmethod(archive.read)
    pack = staticmethod(pack.pack)
    upstream = staticmethod(settings.ask_clients)
    download = staticmethod(published.download)
    published = staticmethod(published.versions)
    registry = staticmethod(PypiRegistry)
    point_clients = staticmethod(clients.point)
    prepare = staticmethod(installing.make_environment)
    trial_command = staticmethod(installing.trial_command)
    incompatibility = staticmethod(installing.incompatibility)
    install_scripts = staticmethod(installing.install_scripts)
    locate = staticmethod(resolve.locate)
    locate_elsewhere = staticmethod(resolve.locate_elsewhere)
    strays = staticmethod(strays)
    neighbours = staticmethod(resolve.neighbours)
    repoint = staticmethod(repoint.repoint)
    declared = staticmethod(resolve.declared)
    source_in = staticmethod(resolve.source_in)
    requires = staticmethod(archive.requires)

    def canonical(self, name: str) -> str:
        return canonicalize_name(name)

    def require_client(self, upstream: Upstream) -> None:
        """Do nothing, since pip is installed with field-test."""

    def manifest(self, source: Tree) -> dict[str, Any]:
        project = manifests.toml(source, "pyproject.toml")
        return manifests.table(project, "project") or manifests.table(project, "tool", "poetry")

    def source_patterns(self, pattern: str) -> list[str]:
        """Add the same path under src/ or the like, and the bare name at the top, which a build may move."""
        at_the_top = [] if is_glob(pattern) else [posixpath.basename(pattern)]
        return [pattern, f"*/{pattern}", *at_the_top]

    def how_to_ship(self, path: str, source: Path | None) -> str:
        return "Include it in the wheel, inside the package's folder"

    def requirement(self, name: str, version: str) -> str:
        return name  # uv and Poetry would write a version into the manifest as a pin

    def bin_folders(self, project: Path) -> list[Path]:
        return [project / ".venv/bin"]
