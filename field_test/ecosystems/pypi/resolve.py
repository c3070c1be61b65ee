"""Finding a distribution in virtual environments, and in a project's manifests."""

import posixpath
import re
import tomllib
from collections.abc import Iterator
from email.parser import BytesHeaderParser
from functools import lru_cache
from typing import Any

from packaging.utils import canonicalize_name

from field_test.config.package import Place
from field_test.ecosystems import manifests
from field_test.ecosystems.folders import Folder, project_folders
from field_test.ecosystems.installed import Files, FolderFiles
from field_test.ecosystems.manifests import strings, table
from field_test.ecosystems.protocol import Install
from field_test.ecosystems.pypi.archive import plain_version, required_by, requirement_names
from field_test.sandbox.prefixes import PIPX_HOME, UV_TOOLS
from field_test.sandbox.tree import Tree
from field_test.sandbox.workspace import Workspace

# Environments, from HOME.
_ELSEWHERE: dict[str, Place] = {
    f"{UV_TOOLS}/*": "global",
    f"{PIPX_HOME}/venvs/*": "global",
    ".local": "global",  # pip install --user
    ".cache/uv/archive-v*/*": "run",
    f"{PIPX_HOME}/.cache/*": "run",
    ".cache/pipx/*": "run",
    "Library/Caches/pipx/*": "run",
}


def locate(project: Tree, name: str) -> Iterator[Install]:
    """Each copy of a distribution in a virtual environment, at any depth of the project.

    In an environment that is not at the top, an undeclared copy that another distribution brought does not count.
    """
    wanted = canonicalize_name(name)
    folders = project_folders(project)
    is_declared = wanted in _declared_in(project, folders)
    for environment in _environments(project, folders):
        for site in project.below(environment).glob("lib/*/site-packages"):
            location = f"{environment}/{site}"
            files = FolderFiles(project.below(location), location)
            transitive_too = is_declared or "/" not in environment
            for version in _versions(wanted, files, project.names(location), transitive_too):
                yield Install(is_declared, files, version, project.root / environment)
    if is_declared:
        yield Install(declared=True)


def locate_elsewhere(workspace: Workspace, name: str) -> Iterator[Install]:
    """Each copy in a tool's or a runner's environment. One that another distribution brought does not count."""
    home = Tree(workspace.home, workspace.root)
    for pattern, place in _ELSEWHERE.items():
        for site in home.glob(f"{pattern}/lib/*/site-packages"):
            files = FolderFiles(home.below(site), f"~/{site}")
            for version in _versions(canonicalize_name(name), files, home.names(site), transitive_too=False):
                yield Install(False, files, version, place=place)


def neighbours(site: Files, since: float) -> Iterator[tuple[str, str]]:
    """The name and version of each distribution that was put, since a time, into the site-packages of a copy."""
    assert isinstance(site, FolderFiles)
    for record in site.tree.names():
        if record.endswith(".dist-info") and site.tree.changed_at(record) > since:
            yield _release_of(record)


def declared(project: Tree) -> frozenset[str]:
    """The distributions that a project asks for, to run or to be built."""
    folders = project_folders(project)
    names = _declared_in(project, folders)
    for folder in folders:
        if "pyproject.toml" in folder.names:
            build_system = table(manifests.toml(project, folder.file("pyproject.toml")), "build-system")
            names |= requirement_names(strings(build_system.get("requires", ["setuptools"])))
    return frozenset(names)


def source_in(tree: Tree, folder: Folder) -> tuple[str, str | None] | None:
    """The name of the project whose source is in a folder, if there is one, and its version unless that is dynamic."""
    if "pyproject.toml" not in folder.names:
        return None
    manifest = manifests.toml(tree, folder.file("pyproject.toml"))
    about = {**table(manifest, "tool", "poetry"), **table(manifest, "project")}
    if not isinstance(about.get("name"), str):
        return None
    return canonicalize_name(about["name"]), plain_version(str(about.get("version", ""))) or None


def requirements_files(folder: Folder) -> list[str]:
    """The files of a folder that go by their names for pip's lists of requirements."""
    is_their_folder = posixpath.basename(folder.path) == "requirements"
    lists = [name for name in folder.names if name.endswith((".txt", ".in"))]
    return [folder.file(name) for name in sorted(lists) if is_their_folder or "requirements" in name]


def _environments(project: Tree, folders: list[Folder]) -> list[str]:
    at_top = [path.partition("/")[0] for path in project.glob("*/pyvenv.cfg")]  # one of these may be a link
    return at_top + [folder.path for folder in folders if folder.is_environment and "/" in folder.path]


def _versions(wanted: str, site: Files, names: list[str], transitive_too: bool) -> Iterator[str | None]:
    """The version of each copy in a site-packages folder, which holds these names."""
    records = [name for name in names if name.endswith(".dist-info")]
    own = [record for record in records if _release_of(record)[0] == wanted]
    others = (site.read(f"{record}/METADATA") or b"" for record in records if record not in own)
    if not own or (not transitive_too and any(wanted in required_by(metadata) for metadata in others)):
        return
    for metadata in (site.read(f"{record}/METADATA") for record in own):
        if metadata is not None:
            yield plain_version(str(BytesHeaderParser().parsebytes(metadata).get("Version", ""))) or None


def _release_of(record: str) -> tuple[str, str]:
    """Return ("tide-cli", "1.0") for the folder tide_cli-1.0.dist-info."""
    name, _, version = record.removesuffix(".dist-info").rpartition("-")
    return canonicalize_name(name), version


def _declared_in(project: Tree, folders: list[Folder]) -> set[str]:
    names: set[str] = set()
    for folder in folders:
        for manifest in folder.names.intersection(("pyproject.toml", "Pipfile")):
            names |= _in_toml(manifests.text(project, folder.file(manifest)))
        for path in requirements_files(folder):
            names |= _in_requirements(manifests.text(project, path))
    return names


@lru_cache(maxsize=256)
def _in_requirements(text: str) -> frozenset[str]:
    return frozenset(requirement_names(re.sub(r"\\\n", " ", text).splitlines()))


@lru_cache(maxsize=1024)
def _in_toml(text: str) -> frozenset[str]:
    """What a pyproject.toml or a Pipfile asks for."""
    manifest = manifests.parsed(text, tomllib.loads)
    return frozenset(requirement_names(_requirements(manifest)))


def _requirements(manifest: dict[str, Any]) -> Iterator[str]:
    for requirements in (
        table(manifest, "project").get("dependencies"),
        table(manifest, "tool", "uv").get("dev-dependencies"),
        *table(manifest, "project", "optional-dependencies").values(),
        *table(manifest, "dependency-groups").values(),
    ):
        yield from strings(requirements)
    poetry = table(manifest, "tool", "poetry")
    yield from table(poetry, "dev-dependencies")
    for group in (poetry, *table(poetry, "group").values()):
        yield from table(group, "dependencies")
    yield from table(manifest, "packages")
    yield from table(manifest, "dev-packages")
