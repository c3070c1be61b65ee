"""Finding, in the source tree, the lines that a build's docs were made from."""

import os
from collections.abc import Mapping
from pathlib import Path

from field_test import limits
from field_test.config.files import ConfigFile
from field_test.config.sources import Source
from field_test.docs.origins import Origin, find_origin, likely_sources
from field_test.sandbox.tree import TooLarge, Tree
from field_test.text import decode

_MOST_SOURCES = 20  # of one doc


def origins_of(
    docs: Mapping[str, str], known: Mapping[str, str], file: ConfigFile, source: Source
) -> dict[str, Origin]:
    """Return each doc's origin, with paths from the config's folder. `known` has those that are plain copies."""
    origins = {}
    files: list[str] | None = None
    for path, text in docs.items():
        if path in known:
            candidates = [known[path]]
        else:
            files = files or _files_of(file, source)
            candidates = likely_sources(path, files)[:_MOST_SOURCES]
        origins[path] = find_origin(path, text, {name: _text(file.folder / name) for name in candidates})
    return origins


def _files_of(file: ConfigFile, source: Source) -> list[str]:
    """List the files of the source folders. An archive that is checked beside its sources was likely made of them."""
    folders = [path for path in source.paths if path.is_dir()]
    if not folders:
        return Tree(file.folder).names()
    return [os.path.relpath(folder / path, file.folder) for folder in folders for path, _ in Tree(folder).walk()]


def _text(path: Path) -> str:
    try:
        return decode(Tree(path.resolve().parent).read(path.resolve().name, limits.TEXT_FILE) or b"")
    except TooLarge:
        return ""
