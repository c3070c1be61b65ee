"""Finding a package that was installed globally, or fetched to be run once."""

import fnmatch
import posixpath
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from field_test.ecosystems import manifests
from field_test.ecosystems.folders import project_folders
from field_test.ecosystems.installed import FolderFiles, ZipFiles
from field_test.ecosystems.needs import reached
from field_test.ecosystems.npm.resolve import copy_in, keys_for
from field_test.ecosystems.protocol import Install
from field_test.sandbox.prefixes import BUN_INSTALL, NPM_PREFIX, PNPM_HOME, YARN_GLOBAL
from field_test.sandbox.tree import Tree
from field_test.sandbox.workspace import Workspace
from field_test.text import decode

# Folders from HOME. In each, a client keeps a small project whose package.json names what it was asked for.
_GLOBAL = (f"{PNPM_HOME}/global/*", f"{PNPM_HOME}/global/*/*", f"{BUN_INSTALL}/install/global", YARN_GLOBAL)
_RUN = (
    ".npm/_npx/*",
    ".cache/pnpm/dlx/*/pkg",
    "Library/Caches/pnpm/dlx/*/pkg",
    f"{BUN_INSTALL}/install/cache/.bunx-*/*",
    f"{BUN_INSTALL}/install/cache/.bunx-*/@*/*",
)
_RUN_IN_TEMP = ("bunx-*", "bunx-*-@*/*")  # Bun up to 1.3


def locate(workspace: Workspace, name: str) -> Iterator[Install]:
    """Each copy of a package outside the project. One that another package brought along does not count."""
    home = Tree(workspace.home, workspace.root)
    in_prefix = f"{NPM_PREFIX}/lib/node_modules/{name}"
    yield from copy_in(FolderFiles(home.below(in_prefix), f"~/{in_prefix}"), name, place="global")
    for files in _asked_for(home, _GLOBAL, name):
        yield from copy_in(files, name, place="global")
    runners: tuple[str, ...] = _RUN
    if posixpath.basename(name).startswith("create"):  # Yarn 1's `yarn create` installs globally to run
        runners += (YARN_GLOBAL,)
    for files in _asked_for(home, runners, name):
        yield from copy_in(files, name, place="run")
    for files in _asked_for(Tree(workspace.temp, workspace.root), _RUN_IN_TEMP, name, "$TMPDIR"):
        yield from copy_in(files, name, place="run")
    yield from _run_by_yarn(home, workspace, name)


def _asked_for(top: Tree, patterns: tuple[str, ...], name: str, shown: str = "~") -> Iterator[FolderFiles]:
    """Yield the package's folder in each project, such as npx makes in its cache, whose manifest lists it."""
    present = top.names()
    for pattern in patterns:
        if not fnmatch.filter(present, pattern.partition("/")[0]):  # as with most: this runs ten times a second
            continue
        for manifest in top.glob(f"{pattern}/package.json"):
            for key in keys_for(name, manifests.text(top, manifest)):
                folder = f"{posixpath.dirname(manifest)}/node_modules/{key}"
                yield FolderFiles(top.below(folder), f"{shown}/{folder}")


def _run_by_yarn(home: Tree, workspace: Workspace, name: str) -> Iterator[Install]:
    """Yield the zips that `yarn dlx` left in Yarn's mirror, unless the project or another package explains them."""
    archives = home.glob(f"{YARN_GLOBAL}/cache/{name.replace('/', '-')}-npm-*.zip")
    if not archives or _is_locked(workspace.tree, name) or _is_fetching(workspace) or _was_brought_along(home, name):
        return
    for archive in archives:
        yield from copy_in(ZipFiles(home, archive, f"node_modules/{name}/", shown_under="~/"), name, place="run")


def _is_fetching(workspace: Workspace) -> bool:
    """Whether the mirror may yet get more zips: `yarn dlx` has an empty lock file until its install is done."""
    temp = Tree(workspace.temp, workspace.root)
    return any(not manifests.text(temp, lock) for lock in temp.glob("xfs-*/dlx-*/yarn.lock"))


def _was_brought_along(home: Tree, name: str) -> bool:
    """Whether the mirror has a package that depends on this one, and that is none of its own dependencies."""
    mirror = home.below(f"{YARN_GLOBAL}/cache")
    zips = [archive for archive in mirror.names() if archive.endswith(".zip")]
    needs = dict(_needs_of(mirror.root, mirror.boundary, archive, mirror.changed_at(archive)) for archive in zips)
    dependents = {other for other, needed in needs.items() if name in needed}
    return bool(dependents - reached([name], dependents, lambda other: needs.get(other, ())))


@lru_cache(maxsize=10_000)
def _needs_of(mirror: Path, boundary: Path, archive: str, changed_at: float) -> tuple[str, frozenset[str]]:
    """Return the package in a zip, and those that Yarn installs with it."""
    files = ZipFiles(Tree(mirror, boundary), archive, "node_modules/")
    top = min((path for path in files.below("") if path.endswith("/package.json")), key=len, default="")
    manifest = manifests.parsed(decode(files.read(top) or b""))
    needed = {*manifests.table(manifest, "dependencies"), *manifests.table(manifest, "optionalDependencies")}
    return posixpath.dirname(top), frozenset(needed)


def _is_locked(project: Tree, name: str) -> bool:
    locks = [folder.file("yarn.lock") for folder in project_folders(project) if "yarn.lock" in folder.names]
    return any(f'"{name}@' in manifests.text(project, lock) for lock in locks)
