"""Telling which files of a project are still as they were. It goes by content: an edit may keep both size and time."""

import os
import stat
from collections.abc import Mapping

from field_test.sandbox.tree import Tree, file_digest

# A file's SHA-256, and whether it is a program. A class would take four times as long to send to a worker.
Content = tuple[str, bool]


def contents_of(tree: Tree) -> dict[str, Content]:
    """Read each regular file outside .git and the dependency folders."""
    contents = {}
    for path, entry in tree.walk():
        content = _content(entry)
        if content:
            contents[path] = content
    return contents


def untouched_in(project: Tree, before: Mapping[str, Content]) -> frozenset[str]:
    """Name the files that have the content which they had before. No other file is opened."""
    return frozenset(path for path, entry in project.walk() if path in before and _content(entry) == before[path])


def _content(entry: os.DirEntry[str]) -> Content | None:
    sha256 = file_digest(entry.path)
    if sha256 is None:
        return None
    mode = entry.stat(follow_symlinks=False).st_mode
    return sha256, bool(mode & stat.S_IXUSR)
