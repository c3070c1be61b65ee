"""Finding a package that was installed globally, or fetched to be run once."""

import fnmatch
import posixpath
from collections.abc import Iterator

from field_test.ecosystems import manifests
from field_test.ecosystems.folders import project_folders
from field_test.ecosystems.installed import FolderFiles, ZipFiles
from field_test.ecosystems.npm.resolve import copy_in, keys_for
from field_test.ecosystems.protocol import Install
from field_test.sandbox.prefixes import BUN_INSTALL, NPM_PREFIX, PNPM_HOME, YARN_GLOBAL
from field_test.sandbox.tree import Tree
from field_test.sandbox.workspace import Workspace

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
    yield from _run_by_yarn(home, workspace.tree, name)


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


def _run_by_yarn(home: Tree, project: Tree, name: str) -> Iterator[Install]:
    """Yield the zips that `yarn dlx` left in Yarn's cache, unless the project's own install explains them."""
    archives = home.glob(f"{YARN_GLOBAL}/cache/{name.replace('/', '-')}-npm-*.zip")
    if not archives or _is_locked(project, name):
        return
    for archive in archives:
        yield from copy_in(ZipFiles(home, archive, f"node_modules/{name}/", shown_under="~/"), name, place="run")


def _is_locked(project: Tree, name: str) -> bool:
    locks = [folder.file("yarn.lock") for folder in project_folders(project) if "yarn.lock" in folder.names]
    return any(f'"{name}@' in manifests.text(project, lock) for lock in locks)
