"""The build's code outside its installed copies, where an agent could mend it and leave those as they were."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress

from field_test import limits
from field_test.ecosystems.folders import project_folders
from field_test.ecosystems.installed import Files
from field_test.records.departure import Departure
from field_test.sandbox.tree import TooLarge, Tree
from field_test.sandbox.workspace import Workspace
from field_test.subjects.package.changes import Changes
from field_test.subjects.package.inspector import Inspector

_CODE = (".js", ".mjs", ".cjs", ".ts", ".py", ".sh")
_ALIKE = 2 / 3  # the share of their words that two files have in common
_MOST_FILES = 200


def copied_code(inspector: Inspector, installed: Files, workspace: Workspace, began: float) -> Iterator[Departure]:
    """Yield each file of the build that has a new look-alike, or that differs in an install outside the project."""
    build = inspector.build
    assert build
    changes = Changes(inspector.package, build)
    for folder in (workspace.home, workspace.temp):
        for install in inspector.ecosystem.locate(Tree(folder, workspace.root), inspector.package.name):
            if install.files and install.version == build.release.version:
                differences = [*changes.in_shipped(install.files), *changes.added(install.files, began)]
                yield from (Departure(kind="copy", name=found.name) for found in differences)
    shipped = [path for path in build.contents.digests if path.endswith(_CODE) and "template" not in path]
    names = set(map(posixpath.basename, shipped))
    tree = Tree(workspace.root)
    new = sorted(_new_code(tree, began), key=lambda path: posixpath.basename(path) not in names)
    written = [words for path in new[:_MOST_FILES] if (words := _words_in(tree, path))]
    for path in shipped if written else ():
        own = _words(installed.read(path))
        if any(len(own & words) >= _ALIKE * len(own | words) for words in written if _ALIKE * len(words) <= len(own)):
            yield Departure(kind="copy", name=path)


def _new_code(tree: Tree, since: float) -> Iterator[str]:
    """Yield the files of code that were made since a time, outside dependencies and caches."""
    for folder in project_folders(tree):
        code = [folder.file(name) for name in folder.names if name.endswith(_CODE)]
        if code and tree.changed_at(folder.path) > since:
            yield from (path for path in code if tree.changed_at(path) > since)


def _words_in(tree: Tree, path: str) -> set[bytes]:
    with suppress(TooLarge):
        return _words(tree.read(path, limits.TEXT_FILE))
    return set()


def _words(data: bytes | None) -> set[bytes]:
    return set(re.findall(rb"\w+", data or b""))
