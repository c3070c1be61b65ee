"""Reading archives without unpacking them, within limits."""

import hashlib
import posixpath
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO

from field_test import limits
from field_test.errors import GateError
from field_test.sandbox.tree import stream_digest

# These name every optional and development dependency, which an install can do without.
_MANIFESTS = ("package.json", "package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "pnpm-lock.yaml", "RECORD")


@dataclass(frozen=True)
class Member:
    """A regular file in an archive. `data` is None unless it was asked for."""

    sha256: str
    data: bytes | None


@dataclass(frozen=True)
class _ArchiveItem:
    name: str
    size: int
    link_target: str = ""  # from the archive's top
    content: IO[bytes] | None = None  # only a regular file has any


def members(archive: Path, wanted: Callable[[str], bool]) -> dict[str, Member]:
    """The hash of every regular file, and the content of the wanted ones."""
    found = {}
    with _readable(archive):
        for entry in _checked_entries(archive):
            if entry.content is None:
                continue
            path = str(PurePosixPath(entry.name))
            if not wanted(path):
                found[path] = Member(stream_digest(entry.content), None)
                continue
            if entry.size > limits.TEXT_FILE:
                raise GateError(f"{archive.name}: {entry.name} is over the limit of {limits.size(limits.TEXT_FILE)}")
            data = entry.content.read()
            found[path] = Member(hashlib.sha256(data).hexdigest(), data)
    return found


def prose_and_code(archive: Path) -> Iterator[str]:
    """The text of each file that is no manifest, to search for names in."""
    with _readable(archive):
        for entry in _checked_entries(archive):
            if entry.content and entry.size <= limits.CHECKED_FILE and posixpath.basename(entry.name) not in _MANIFESTS:
                yield entry.content.read().decode("utf-8", "replace")


def only_archive(out_dir: Path, endings: tuple[str, ...], made_by: str) -> Path:
    """The one archive that a command wrote. An earlier ending wins: of a wheel and an sdist, this is the wheel."""
    for ending in endings:
        found = sorted(out_dir.glob(f"*{ending}"))
        if len(found) == 1:
            return found[0]
        if found:
            raise GateError(f"{made_by} wrote several archives: {', '.join(path.name for path in found)}")
    raise GateError(f"{made_by} wrote no {' or '.join(endings)} file")


@contextmanager
def _readable(archive: Path) -> Iterator[None]:
    try:
        yield
    except (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError, OSError) as error:
        reason = str(error).partition("\n")[0]
        raise GateError(f"{archive.name} is not a readable archive: {reason}") from None


def _checked_entries(archive: Path) -> Iterator[_ArchiveItem]:
    """Each entry, for as long as the archive stays within its folder and the limits."""
    if archive.stat().st_size > limits.ARCHIVE:
        raise GateError(f"{archive.name} is larger than the limit of {limits.size(limits.ARCHIVE)}")
    entries = _zip_entries if archive.suffix in (".whl", ".zip") else _tar_entries
    total = 0
    for count, entry in enumerate(entries(archive), 1):
        if ".." in entry.name.replace("\\", "/").split("/") or _escapes(entry.name) or _escapes(entry.link_target):
            raise GateError(f"{archive.name} would unpack outside its folder: it holds '{entry.name}'")
        total += entry.size
        if total > limits.UNPACKED or count > limits.ARCHIVE_FILES:
            most = f"{limits.size(limits.UNPACKED)} or {limits.ARCHIVE_FILES} files"
            raise GateError(f"{archive.name} unpacks to more than the limit of {most}")
        yield entry


def _zip_entries(archive: Path) -> Iterator[_ArchiveItem]:
    with zipfile.ZipFile(archive) as bundle:
        for info in bundle.infolist():
            if info.is_dir():
                yield _ArchiveItem(info.filename, info.file_size)
                continue
            with bundle.open(info) as content:
                yield _ArchiveItem(info.filename, info.file_size, content=content)


def _tar_entries(archive: Path) -> Iterator[_ArchiveItem]:
    with tarfile.open(archive) as tar:
        for info in tar:
            if info.isreg():
                yield _ArchiveItem(info.name, info.size, content=tar.extractfile(info))
            elif info.issym():
                yield _ArchiveItem(info.name, info.size, str(PurePosixPath(info.name).parent / info.linkname))
            else:
                yield _ArchiveItem(info.name, info.size, info.linkname)


def _escapes(path: str) -> bool:
    normal = posixpath.normpath(path.replace("\\", "/"))
    return normal.split("/")[0] in ("", "..")
