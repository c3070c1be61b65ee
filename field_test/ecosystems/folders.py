"""The folders of a project in which something may be installed or declared."""

import os
import posixpath
import time
from dataclasses import dataclass
from functools import lru_cache

from field_test.sandbox.tree import Tree, entries, is_too_deep

# Dependencies, caches and build output. They hold copies of packages, and keep them after an uninstall.
_PASSED_OVER = frozenset(
    (
        *(".git", "node_modules", "site-packages", "__pycache__", ".pnpm-store", ".yarn", ".bun", "_npx", "_cacache"),
        *(".cache", ".tox", ".nox", ".next", ".nuxt", ".output", ".svelte-kit", ".turbo", ".vercel", ".netlify"),
    )
)
# Two changes within one tick of a file system's clock leave the same time, so a younger listing is not kept.
_SETTLED_NS = 2_000_000_000


@dataclass(frozen=True)
class Folder:
    """One folder, by its path from the project's root, which is itself ''."""

    path: str
    names: frozenset[str]

    def file(self, name: str) -> str:
        return posixpath.join(self.path, name)

    @property
    def is_environment(self) -> bool:
        return "pyvenv.cfg" in self.names


def project_folders(project: Tree) -> list[Folder]:
    """The project's own folders at any depth, the root first. A virtual environment is listed, but not entered.

    This runs ten times a second while an agent works, so a folder that has not changed costs one `lstat`.
    """
    root = project.resolve(".")
    if root is None:
        return []
    found = []
    pending = [""]
    while pending:
        path = pending.pop()
        names, subfolders = _listing(f"{root}/{path}")
        folder = Folder(path, names)
        if path and "CACHEDIR.TAG" in names and not folder.is_environment:
            continue
        found.append(folder)
        if not (path and folder.is_environment) and not is_too_deep(path):
            pending += [folder.file(name) for name in subfolders]
    return found


def _listing(folder: str) -> tuple[frozenset[str], tuple[str, ...]]:
    try:
        status = os.lstat(folder)
    except OSError:
        return frozenset(), ()
    if time.time_ns() - status.st_ctime_ns < _SETTLED_NS:
        return _scan(folder)
    return _remembered(folder, status.st_ino, status.st_ctime_ns)


@lru_cache(maxsize=50_000)
def _remembered(folder: str, inode: int, changed: int) -> tuple[frozenset[str], tuple[str, ...]]:
    return _scan(folder)


def _scan(folder: str) -> tuple[frozenset[str], tuple[str, ...]]:
    """Every name in a folder, and the subfolders to enter, last first. No link is followed."""
    found = entries(folder)
    subfolders = [entry.name for entry in reversed(found) if entry.is_dir(follow_symlinks=False)]
    return frozenset(entry.name for entry in found), tuple(name for name in subfolders if name not in _PASSED_OVER)
