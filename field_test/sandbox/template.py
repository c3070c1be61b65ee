"""A project that is prepared once and copied for each attempt."""

import os
import re
import shutil
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from field_test import limits
from field_test.sandbox.tree import Tree, entries, open_regular


def relocate(data: bytes, old: Mapping[str, str], new: Mapping[str, str]) -> bytes:
    """Replace each value of `old` with its namesake in `new`."""
    for name, value in old.items():
        if name in new:
            replacement = os.fsencode(new[name])
            data = re.sub(re.escape(os.fsencode(value)) + rb"(?!\d)", replacement.replace(b"\\", rb"\\"), data)
    return data


@dataclass(frozen=True)
class Template:
    """Scripts' first lines, links and lock files name the place and the registry that they were made with.

    `variables` holds those names, and `bound` the files that hold them. A copy gets its own. Files are never
    hard-linked: one attempt could then change the next one's.
    """

    project: Path
    variables: Mapping[str, str]
    folders: tuple[str, ...]
    files: tuple[str, ...]
    links: Mapping[str, str]
    bound: frozenset[str]

    @classmethod
    def of(cls, project: Path, variables: Mapping[str, str]) -> "Template":
        folders, files, links = [], [], {}
        pending = [""]
        while pending:
            prefix = pending.pop()
            for entry in entries(project / prefix):
                path = prefix + entry.name
                if entry.is_symlink():
                    links[path] = os.readlink(entry.path)
                elif entry.is_dir():
                    folders.append(path)
                    pending.append(f"{path}/")
                elif entry.is_file():
                    files.append(path)
        names = [os.fsencode(value) for value in variables.values()]
        bound = frozenset(path for path in files if _is_bound(project / path, names))
        return cls(project, variables, tuple(folders), tuple(files), links, bound)

    def copy_to(self, project: Path, variables: Mapping[str, str]) -> None:
        for folder in self.folders:
            os.mkdir(f"{project}/{folder}")
        for path in self.files:
            copy_file(f"{self.project}/{path}", f"{project}/{path}")
        for path, link in self.links.items():
            os.symlink(link, project / path)
        self.rebind(project, variables)

    def rebind(self, project: Path, variables: Mapping[str, str]) -> None:
        for path in self.bound:
            (project / path).write_bytes(relocate((self.project / path).read_bytes(), self.variables, variables))
            shutil.copystat(self.project / path, project / path)
        for path, link in self.links.items():
            if link.startswith("/") and (
                moved := relocate(os.fsencode(link), self.variables, variables)
            ) != os.fsencode(link):
                (project / path).unlink()
                os.symlink(moved, os.fsencode(project / path))


def copy_file(source: str, target: str) -> None:
    """Content, mode and time, in fewer calls than shutil makes. Where the file system can, blocks are shared."""
    reader = os.open(source, os.O_RDONLY)
    try:
        found = os.fstat(reader)
        writer = os.open(target, os.O_WRONLY | os.O_CREAT | os.O_EXCL, found.st_mode & 0o777 | 0o200)
        try:
            left = found.st_size
            try:
                while left > 0 and (copied := os.copy_file_range(reader, writer, left)):
                    left -= copied
            except (AttributeError, OSError):
                with open(reader, "rb", closefd=False) as rest, open(writer, "wb", closefd=False) as out:
                    shutil.copyfileobj(rest, out)
            os.utime(writer, ns=(found.st_atime_ns, found.st_mtime_ns))
        finally:
            os.close(writer)
    finally:
        os.close(reader)


def _is_bound(path: Path, names: Iterable[bytes]) -> bool:
    if path.suffix == ".pyc" or (file := open_regular(path)) is None:
        return False
    with file:
        data = file.read(limits.CHECKED_FILE)
    return any(name in data for name in names) and b"\0" not in data


@dataclass(frozen=True)
class Baseline:
    """The project as one attempt found it."""

    tree: Tree
    prepared_with: Mapping[str, str]
    variables: Mapping[str, str]

    def read(self, path: str) -> bytes | None:
        data = self.tree.read(path)
        return data if not data or b"\0" in data else relocate(data, self.prepared_with, self.variables)
