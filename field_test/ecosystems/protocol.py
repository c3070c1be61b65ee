"""What the gate needs of an ecosystem."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from field_test.config.package import Package, Place
from field_test.ecosystems.folders import Folder
from field_test.ecosystems.installed import Files
from field_test.ecosystems.registry import Registry
from field_test.net.upstream import Release, Upstream
from field_test.sandbox.process import Captured
from field_test.sandbox.tree import Tree
from field_test.sandbox.workspace import Workspace

# Runs a command that may run a package's own code, given its folder and more variables.
RunCommand = Callable[[Sequence[str], Path, Mapping[str, str]], Captured]
ON_INSTALL = "on install"


@dataclass(frozen=True)
class Executable:
    """One name under which a package can be run, and the line that declares it."""

    name: str
    path: str  # from a project that has it installed
    target: str  # two with one target are two names for one program
    file: str
    line: int
    opens_a_window: bool = False


@dataclass(frozen=True)
class Script:
    """Code that runs because the package was installed, and the line that declares it."""

    name: str
    command: str
    file: str
    line: int
    names: tuple[str, ...]  # any of which discloses it
    when: str = ON_INSTALL


@dataclass(frozen=True)
class Contents:
    """An archive's files, by their paths once installed."""

    release: Release
    digests: Mapping[str, str]
    docs: Mapping[str, bytes]
    executables: tuple[Executable, ...] = ()
    requires: tuple[str, ...] = ()  # every package that it declares for its users, optional or not

    @property
    def programs(self) -> tuple[str, ...]:
        return tuple(executable.name for executable in self.executables)


@dataclass(frozen=True)
class Packed:
    """An installable archive, and what the user should be told of how it was made."""

    archive: Path
    notes: tuple[str, ...] = ()
    is_from_sdist: bool = False


@dataclass(frozen=True)
class Install:
    """One copy of the package. With no `files`, it is declared and no more."""

    declared: bool
    files: Files | None = None
    version: str | None = None
    environment: Path | None = None  # the project's virtual environment that holds it
    place: Place = "project"


class Ecosystem(Protocol):
    default_fixture: str
    tools: Sequence[str]  # must run inside the sandbox
    self_check: str  # a command that works wherever the installer itself does
    archives: tuple[str, ...]  # the endings of what a pack command writes
    url_variable: str  # the placeholder for its loopback registry's address, as in {{registry_url}}
    launcher: str  # fetches a package and runs its program
    shared_folder: str | None  # where all packages' files lie side by side, if they do. Paths of docs are from there
    abbreviates_flags: bool  # whether its programs tend to take any unambiguous start of a long flag

    def canonical(self, name: str) -> str: ...

    def plain_version(self, version: str) -> str:
        """As a registry lists it: a tag's v1.2.0 is 1.2.0."""

    def precedence(self, version: str) -> Any:
        """A key by which versions sort from old to new."""

    def upstream(self, config_dir: Path, fixtures: Sequence[Path] = ()) -> Upstream:
        """Ask the user's own clients where they install from, and add the registries that the fixtures name."""

    def require_client(self, upstream: Upstream) -> None:
        """Raise if this machine lacks the installer."""

    def manifest(self, source: Tree) -> dict[str, Any]:
        """The table that names the package in a source folder. It is empty if there is none."""

    def source_patterns(self, pattern: str) -> list[str]:
        """Where in a source folder to look for what ships as `pattern`, the likeliest first."""

    def how_to_ship(self, path: str, source: Path | None) -> str:
        """Advice on getting a file of the source folder into the build."""

    def pack(self, source: Path, out_dir: Path, package: Package, run: RunCommand) -> Packed:
        """The installable archive that a release of a folder would upload, or that an sdist gives."""

    def read(self, archive: Path, docs: Sequence[str]) -> Contents: ...

    def install_scripts(self, texts: Mapping[str, str]) -> Iterator[Script]:
        """All that an install sets running, given the text files that a build ships."""

    def published(self, name: str, upstream: Upstream) -> tuple[list[str], str | None]:
        """The versions that upstream has, and the one that an install would take."""

    def download(self, package: Package, version: str, upstream: Upstream, out_dir: Path, run: RunCommand) -> Path: ...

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

    def trial_command(self, release: Release, place: Place = "project") -> str:
        """Installs this release, from a prepared project that is otherwise empty."""

    def requirement(self, name: str, version: str) -> str:
        """What to ask a project's manager for, to install and declare a version that is the registry's latest."""

    def incompatibility(self, release: Release, workspace: Workspace, output: str, package: Package) -> str | None:
        """Why a failed trial install is this machine's or this config's fault, if it is."""

    def locate(self, project: Tree, name: str) -> Iterator[Install]:
        """Each copy of a package that a project resolves."""

    def locate_elsewhere(self, workspace: Workspace, name: str) -> Iterator[Install]:
        """Each copy that was installed globally, or fetched to be run."""

    def strays(self, files: Files, shipped: Collection[str], since: float) -> list[str]:
        """The files in an installed copy that no package ships. Where packages share a folder, those since a time."""

    def neighbours(self, files: Files, since: float) -> Iterator[tuple[str, str]]:
        """The name and version of each package that was put beside a copy since a time."""

    def declared(self, project: Tree) -> frozenset[str]:
        """The packages that a project asks for."""

    def requires(self, release: Release) -> set[str]:
        """The packages that a release depends on, by their canonical names."""

    def source_in(self, tree: Tree, folder: Folder) -> tuple[str, str | None] | None:
        """The canonical name and, if it is written there, the version of the package whose source a folder holds."""
