"""Reading archives without unpacking them, within limits."""

import hashlib
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO

from field_test import limits
from field_test.errors import GateError
from field_test.sandbox.tree import stream_digest


@dataclass(frozen=True)
class Member:
    sha256: str
    data: bytes | None


def _escapes(path: str) -> bool:
    depth = 0
    for part in PurePosixPath(path.replace("\\", "/")).parts:
        depth += -1 if part == ".." else 1
        if part == "/" or depth < 0:
            return True
    return False


def _entries(archive: Path) -> Iterator[tuple[str, int, str | None, IO[bytes] | None]]:
    """Name, size, link target and content. Only regular files have content."""
    if archive.suffix in (".whl", ".zip"):
        with zipfile.ZipFile(archive) as bundle:
            for info in bundle.infolist():
                yield info.filename, info.file_size, None, None if info.is_dir() else bundle.open(info)
    else:
        with tarfile.open(archive) as tar:
            for entry in tar:
                target = str(PurePosixPath(entry.name).parent / entry.linkname) if entry.issym() else entry.linkname
                yield entry.name, entry.size, target or None, tar.extractfile(entry) if entry.isreg() else None


def members(archive: Path, wanted: Callable[[str], bool]) -> dict[str, Member]:
    """The hash of every regular file, and the content of the wanted ones."""
    if archive.stat().st_size > limits.ARCHIVE:
        raise GateError(f"{archive.name} is larger than the limit of {limits.size(limits.ARCHIVE)}")
    found, total = {}, 0
    try:
        for count, (name, size, link, content) in enumerate(_entries(archive), 1):
            if ".." in name.replace("\\", "/").split("/") or _escapes(name) or (link and _escapes(link)):
                raise GateError(f"{archive.name} would unpack outside its folder: it holds '{name}'")
            total += size
            if total > limits.UNPACKED or count > limits.ARCHIVE_FILES:
                most = f"{limits.size(limits.UNPACKED)} or {limits.ARCHIVE_FILES} files"
                raise GateError(f"{archive.name} unpacks to more than the limit of {most}")
            if content is None:
                continue
            path = str(PurePosixPath(name))
            if wanted(path):
                if size > limits.TEXT_FILE:
                    raise GateError(f"{archive.name}: {name} is over the limit of {limits.size(limits.TEXT_FILE)}")
                data = content.read()
                found[path] = Member(hashlib.sha256(data).hexdigest(), data)
            else:
                found[path] = Member(stream_digest(content), None)
    except (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError, OSError) as error:
        raise GateError(f"{archive.name} is not a readable archive: {str(error).splitlines()[0]}") from None
    return found


def only_archive(out_dir: Path, endings: tuple[str, ...], made_by: str) -> Path:
    """The earlier an ending stands, the better: a build that leaves a wheel and an sdist gives the wheel."""
    for ending in endings:
        if len(found := sorted(out_dir.glob(f"*{ending}"))) == 1:
            return found[0]
        if found:
            raise GateError(f"{made_by} wrote several archives: {', '.join(path.name for path in found)}")
    raise GateError(f"{made_by} wrote no {' or '.join(endings)} file")
