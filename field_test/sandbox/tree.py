"""Reading files that an agent has had its hands on: no link is followed out, and nothing blocks."""

import hashlib
import os
import stat
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import IO, BinaryIO

from field_test import limits

DEPENDENCY_FOLDERS = frozenset({"node_modules", ".venv", "__pycache__", ".pnpm-store"})
# Reading with this flag leaves the access time alone, which tells whether the agent read a doc.
NO_ATIME: int = getattr(os, "O_NOATIME", 0)


class TooLarge(Exception):
    pass


def is_dependency_folder(path: str) -> bool:
    name = os.path.basename(path)
    return (
        name in DEPENDENCY_FOLDERS
        or path.endswith(("/.yarn/cache", "/.yarn/unplugged"))
        or os.path.lexists(f"{path}/pyvenv.cfg")
    )


def is_too_deep(path: str) -> bool:
    """Past any real project, and short of what the system or Python would refuse."""
    return path.count("/") >= 100 or len(os.fsencode(path)) > 2000


def is_glob(pattern: str) -> bool:
    return any(character in pattern for character in "*?[")


def matches(path: str, pattern: str) -> bool:
    """`*` stays within one folder; `**` spans any number."""

    def walk(parts: Sequence[str], wanted: Sequence[str]) -> bool:
        if not wanted:
            return not parts
        if wanted[0] == "**":
            return any(walk(parts[skip:], wanted[1:]) for skip in range(len(parts) + 1))
        return bool(parts) and fnmatchcase(parts[0], wanted[0]) and walk(parts[1:], wanted[1:])

    return path == pattern or walk(path.split("/"), pattern.split("/"))


def path_matches(url_path: str, pattern: str) -> bool:
    """The same for the path of a URL, where a closing slash makes no difference."""
    return matches(url_path.strip("/"), pattern.strip("/"))


def open_regular(path: str | Path) -> BinaryIO | None:
    """The file, unless it is a link, a pipe, a device or unreadable."""
    flags = os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW
    try:
        if not stat.S_ISREG(os.lstat(path).st_mode):
            return None
        try:
            descriptor = os.open(path, flags | NO_ATIME)
        except PermissionError:  # only a file's owner may use that flag
            descriptor = os.open(path, flags)
    except OSError:
        return None
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):  # swapped since the look above
        os.close(descriptor)
        return None
    return os.fdopen(descriptor, "rb")


def stream_digest(file: IO[bytes]) -> str:
    digest = hashlib.sha256()
    while data := file.read(1 << 18):
        digest.update(data)
    return digest.hexdigest()


def file_digest(path: str | Path) -> str | None:
    if (file := open_regular(path)) is None:
        return None
    with file:
        return stream_digest(file)


def entries(folder: str | Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as found:
            return sorted(found, key=lambda entry: entry.name)
    except OSError:
        return []


class Tree:
    """A folder whose links count only while they stay inside `boundary`, which must be a real path."""

    def __init__(self, root: Path, boundary: Path | None = None) -> None:
        self.root = root
        self.boundary = boundary or root

    def below(self, path: str) -> "Tree":
        return Tree(self.root / path, self.boundary)

    def resolve(self, path: str) -> Path | None:
        try:
            real = os.path.realpath(os.path.join(self.root, path), strict=True)
        except (OSError, ValueError):
            return None
        return Path(real) if f"{real}/".startswith(f"{self.boundary}/") else None

    def is_file(self, path: str) -> bool:
        return (real := self.resolve(path)) is not None and real.is_file()

    def is_dir(self, path: str) -> bool:
        return (real := self.resolve(path)) is not None and real.is_dir()

    def read(self, path: str, limit: int = limits.CHECKED_FILE) -> bytes | None:
        real = self.resolve(path)
        if real is None or (file := open_regular(real)) is None:
            return None
        with file:
            if os.fstat(file.fileno()).st_size > limit:
                raise TooLarge(f"{path} is larger than the limit of {limits.size(limit)}")
            return file.read()

    def digest(self, path: str) -> str | None:
        return file_digest(real) if (real := self.resolve(path)) else None

    def names(self, path: str = ".") -> list[str]:
        return [entry.name for entry in entries(real)] if (real := self.resolve(path)) else []

    def glob(self, pattern: str) -> list[str]:
        """Files and folders. `**` skips .git and dependency folders; name them to look inside."""
        if self.resolve(pattern):  # as typed first: `app/[id]/page.tsx` is a path, too
            return [pattern]
        return sorted({path for path in self._expand("", pattern.split("/")) if path and self.resolve(path)})

    def _expand(self, prefix: str, wanted: Sequence[str]) -> Iterator[str]:
        if not wanted:
            yield prefix
        elif wanted[0] == "**":
            yield from self._expand(prefix, wanted[1:] or ["*"])
            for entry in entries(real) if (real := self.resolve(prefix)) else ():
                if entry.is_dir(follow_symlinks=False) and not (_is_passed_over(entry) or is_too_deep(prefix)):
                    yield from self._expand(os.path.join(prefix, entry.name), wanted)
        else:
            for name in self.names(prefix) if is_glob(wanted[0]) else wanted[:1]:
                if name == wanted[0] or fnmatchcase(name, wanted[0]):
                    yield from self._expand(os.path.join(prefix, name), wanted[1:])

    def walk(self, *, dependencies: bool = False) -> Iterator[tuple[str, os.DirEntry[str]]]:
        """Every entry, a folder before its contents, following no link and leaving out .git."""
        pending = [("", str(real))] if (real := self.resolve(".")) else []
        while pending:
            prefix, folder = pending.pop()
            for entry in entries(folder):
                is_folder = entry.is_dir(follow_symlinks=False)
                if entry.name == ".git" or (is_folder and not dependencies and is_dependency_folder(entry.path)):
                    continue
                yield prefix + entry.name, entry
                if is_folder and not is_too_deep(prefix + entry.name):
                    pending.append((f"{prefix}{entry.name}/", entry.path))


def _is_passed_over(entry: os.DirEntry[str]) -> bool:
    return entry.name == ".git" or is_dependency_folder(entry.path)
