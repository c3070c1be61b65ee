"""Finding a package where the project would: a search of the disk also finds what an uninstall leaves behind."""

import posixpath
import re
from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import Any

from field_test.config.package import Place
from field_test.ecosystems import manifests
from field_test.ecosystems.folders import Folder, project_folders
from field_test.ecosystems.installed import Files, FolderFiles
from field_test.ecosystems.manifests import table
from field_test.ecosystems.npm import plug_n_play
from field_test.ecosystems.npm.archive import plain_version
from field_test.ecosystems.npm.dependencies import SECTIONS, real_name, required_by
from field_test.ecosystems.protocol import Install
from field_test.sandbox.tree import Tree
from field_test.text import decode


def locate(project: Tree, name: str) -> Iterator[Install]:
    """Each copy of a package that the root, or any folder with a package.json, resolves.

    A workspace's members are among those folders, so its globs are never read.
    """
    folders = project_folders(project)
    is_declared = False
    for folder in folders:
        if folder.path and "package.json" not in folder.names:
            continue
        keys = keys_for(name, manifests.text(project, folder.file("package.json")))
        is_declared = is_declared or bool(keys)
        for key in keys:
            yield from copy_in(_look_up(project, folder.path, key), name, declared=True)
        if not keys:
            yield from copy_in(_undeclared(project, folder, name), name, declared=False)
    for folder in folders:
        if ".pnp.cjs" in folder.names:
            for files in plug_n_play.direct_dependency(project, folder, name):
                yield from copy_in(files, name, is_declared)
    if is_declared:
        yield Install(declared=True)


def declared(project: Tree) -> frozenset[str]:
    """The packages that a project cannot do without, its own package manager included."""
    names: set[str] = set()
    for folder in project_folders(project):
        if "package.json" not in folder.names:
            continue
        manifest = manifests.parsed(manifests.text(project, folder.file("package.json")))
        names |= required_by(manifest)
        names |= {real_name(key, wanted) for key, wanted in table(manifest, "devDependencies").items()}
        manager = re.match(r"\w+", str(manifest.get("packageManager", "")))
        if manager:
            names |= {manager[0], "@yarnpkg/cli-dist"} if manager[0] == "yarn" else {manager[0]}
    return frozenset(names)


def source_in(tree: Tree, folder: Folder) -> tuple[str, str | None] | None:
    """The name and version of the package whose source is in a folder, if there is one."""
    if "package.json" not in folder.names:
        return None
    manifest = manifests.parsed(manifests.text(tree, folder.file("package.json")))
    if not isinstance(manifest.get("name"), str):
        return None
    return manifest["name"], _version(manifest)


def strays(files: Files, shipped: Collection[str], since: float) -> list[str]:
    """List the files in the package's folder that it does not ship. No other package writes there."""
    return [path for path in files.below("") if path not in shipped]


def neighbours(files: Files, since: float) -> Iterator[tuple[str, str]]:
    """The name and version of each package that was put, since a time, beside a copy or into its own node_modules."""
    if not isinstance(files, FolderFiles):
        return
    around = next((folder for folder in files.tree.root.parents if folder.name == "node_modules"), None)
    for folder in filter(None, (around, files.tree.root / "node_modules")):
        tree = Tree(folder, files.tree.boundary)
        scopes = [name for name in tree.names() if name.startswith("@")]
        for name in (*tree.names(), *(f"{scope}/{name}" for scope in scopes for name in tree.names(scope))):
            if name not in scopes and not name.startswith(".") and tree.changed_at(name) > since:
                yield name, _version(manifests.parsed(manifests.text(tree, f"{name}/package.json"))) or ""


@lru_cache(maxsize=1024)
def keys_for(name: str, manifest_text: str) -> tuple[str, ...]:
    """The names under which a manifest asks for a package: its own, or an alias."""
    manifest = manifests.parsed(manifest_text)
    keys = []
    for section in SECTIONS:
        for key, wanted in table(manifest, section).items():
            if name in (key, real_name(key, wanted)):
                keys.append(key)
    return tuple(keys)


def copy_in(files: Files | None, name: str, declared: bool = False, place: Place = "project") -> Iterator[Install]:
    """The copy of a package that these files are, if they are one."""
    if files is None:
        return
    data = files.read("package.json")
    if data is None:
        return
    manifest = manifests.parsed(decode(data))
    if manifest.get("name", name) == name:
        yield Install(declared, files, _version(manifest), place=place)


def _version(manifest: dict[str, Any]) -> str | None:
    return plain_version(str(manifest.get("version", ""))) or None


def _in_node_modules(project: Tree, folder: str, key: str) -> Files | None:
    location = posixpath.join(folder, "node_modules", key)
    if not project.is_dir(location):
        return None
    return FolderFiles(project.below(location), location)


def _look_up(project: Tree, folder: str, key: str) -> Files | None:
    """Node's own lookup, but no higher than the project: an install into a parent is not the project's."""
    while True:
        files = _in_node_modules(project, folder, key)
        if files or not folder:
            return files
        folder = posixpath.dirname(folder)


def _undeclared(project: Tree, folder: Folder, name: str) -> Files | None:
    """Return a copy in a folder's node_modules that its manifest omits. Below the root, not a transitive one."""
    if "node_modules" not in folder.names:
        return None
    files = _in_node_modules(project, folder.path, name)
    if files and folder.path and _is_transitive(project.below(folder.file("node_modules")), name):
        return None
    return files


def _is_transitive(node_modules: Tree, name: str) -> bool:
    for path in (*node_modules.glob("*/package.json"), *node_modules.glob("@*/*/package.json")):
        text = manifests.text(node_modules, path)
        if name in text and name in required_by(manifests.parsed(text)):
            return True
    return False
