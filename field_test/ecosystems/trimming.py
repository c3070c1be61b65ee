"""Copying an npm tarball or a wheel without some of its files."""

import csv
import hashlib
import io
import re
import tarfile
import zipfile
from base64 import urlsafe_b64encode
from collections.abc import Callable, Collection
from pathlib import Path

from field_test.ecosystems.pypi.archive import installed_path
from field_test.sandbox.tree import matches

# Given a file's path once installed and its content, returns what is to take its place, or None to leave it out.
Edit = Callable[[str, bytes], bytes | None]

_DESCRIPTION = re.compile(rb"^Description:.*\n?([ \t].*\n?)*", re.MULTILINE | re.IGNORECASE)


def trim(archive: Path, copy: Path, edit: Edit) -> None:
    """Write a copy of an archive with each file edited. The files that make it installable are always kept."""
    if archive.suffix == ".whl":
        _trim_wheel(archive, copy, edit)
    else:
        _trim_tarball(archive, copy, edit)


def headers_of(metadata: bytes) -> bytes:
    """Return a wheel's METADATA without its README, which is its body or, from old tools, one of its headers."""
    headers = re.split(rb"\r?\n\r?\n", metadata, maxsplit=1)[0]
    return _DESCRIPTION.sub(b"", headers).rstrip() + b"\n"


def _trim_tarball(archive: Path, copy: Path, edit: Edit) -> None:
    with tarfile.open(archive) as old, tarfile.open(copy, "w:gz", compresslevel=1) as new:
        for entry in old:
            content = old.extractfile(entry) if entry.isreg() else None
            if content is None:  # clients unpack nothing but regular files
                continue
            path = entry.name.removeprefix("./").partition("/")[2]
            data = content.read()
            edited = data if path == "package.json" else edit(path, data)
            if edited is not None:
                entry.size = len(edited)
                new.addfile(entry, io.BytesIO(edited))


def _trim_wheel(archive: Path, copy: Path, edit: Edit) -> None:
    rows = []
    record = None
    with zipfile.ZipFile(archive) as old, zipfile.ZipFile(copy, "w") as new:
        for entry in old.infolist():
            if matches(entry.filename, "*.dist-info/RECORD"):
                record = entry
            if entry.is_dir() or matches(entry.filename, "*.dist-info/RECORD*"):  # a signature no longer fits
                continue
            edited: bytes | None = old.read(entry)
            if not matches(entry.filename, "*.dist-info/{WHEEL,entry_points.txt}"):
                edited = edit(installed_path(entry.filename) or entry.filename, edited or b"")
            if edited is not None:
                new.writestr(entry, edited)
                rows.append(_record_row(entry.filename, edited))
        if record:
            new.writestr(record, _as_csv([*rows, (record.filename, "", "")]))


def _record_row(path: str, data: bytes) -> tuple[str, str, str]:
    digest = urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
    return path, f"sha256={digest}", str(len(data))


def _as_csv(rows: Collection[tuple[str, str, str]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()
