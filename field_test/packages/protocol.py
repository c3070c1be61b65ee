"""What the gate needs of an ecosystem."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from field_test.config.model import Package
from field_test.sandbox.tree import Tree
from field_test.sandbox.workspace import Workspace
from field_test.services.upstream import Release, Upstream

if TYPE_CHECKING:
    from field_test.packages.installed import Files
    from field_test.services.registry import Registry


@dataclass(frozen=True)
class Contents:
    """An archive's files, by their paths once installed."""

    release: Release
    digests: Mapping[str, str]
    docs: Mapping[str, bytes]


@dataclass(frozen=True)
class Install:
    """One place where the project resolves the package. With no `files`, it is declared and no more."""

    declared: bool
    files: Files | None = None
    version: str | None = None
    environment: Path | None = None  # the virtual environment that holds it


def plain_words(arguments: Sequence[str], with_value: Sequence[str]) -> list[str]:
    """A client's arguments without its options, and without the value after each of `with_value`."""
    pairs = zip(("", *arguments), arguments, strict=False)
    return [word for before, word in pairs if not (word.startswith("-") or word in with_value or before in with_value)]


class Ecosystem(Protocol):
    default_fixture: str
    tools: Sequence[str]  # must run inside the sandbox
    self_check: str  # a command that works wherever the installer itself does
    archives: tuple[str, ...]  # the endings of what a pack command writes

    def canonical(self, name: str) -> str: ...

    def plain_version(self, version: str) -> str:
        """As a registry lists it: a tag's v1.2.0 is 1.2.0."""

    def upstream(self, config_dir: Path) -> Upstream:
        """Asks the user's own client where it installs from."""

    def pack(self, source: Path, out_dir: Path, package: Package) -> Path:
        """An installable archive of a folder, or of an archive that is not yet one."""

    def read(self, archive: Path, docs: Sequence[str]) -> Contents: ...

    def published(self, name: str, upstream: Upstream) -> tuple[list[str], str | None]:
        """The versions that upstream has, and the one that an install would take."""

    def download(self, package: Package, version: str, upstream: Upstream, out_dir: Path) -> Path: ...

    def registry(self, upstream: Upstream, releases: Sequence[Release]) -> Registry: ...

    def point_clients(
        self, workspace: Workspace, upstream: Upstream, url: str | None, names: Sequence[str]
    ) -> dict[str, str]:
        """Writes settings into HOME and returns variables, for the loopback registry at `url` or else for upstream."""

    def prepare(self, workspace: Workspace, package: Package) -> None:
        """Puts into an empty project what every project needs."""

    def repoint(self, project: Path, url: str) -> None:
        """Makes a project's own settings name the loopback registry, where they would beat the variables."""

    def bin_folders(self, project: Path) -> list[Path]:
        """What goes first on PATH."""

    def trial_command(self, release: Release) -> str:
        """Installs this release in a prepared project that is otherwise empty."""

    def unfit(self, release: Release, workspace: Workspace, output: str, package: Package) -> str | None:
        """Why a failed trial install is this machine's or this config's fault, if it is."""

    def locate(self, project: Tree, name: str) -> Iterator[Install]: ...

    def is_installing(self, command_line: Sequence[str]) -> bool: ...
