"""Whether a build ships the docs that the config lists. This needs no install to see."""

import os
from contextlib import suppress
from pathlib import Path, PurePosixPath

from field_test import ecosystems
from field_test.config.files import ConfigFile
from field_test.config.sources import Source
from field_test.docs.origins import is_made_of, likely_sources
from field_test.docs.reading import is_metadata
from field_test.errors import BuildFault
from field_test.sandbox.tree import TooLarge, Tree, is_glob, matches
from field_test.subjects.package.build import Build, Fetched
from field_test.text import decode, digest, suggestion


def check_docs(file: ConfigFile, fetched: Fetched) -> list[str]:
    """Return warnings about what the build ships.

    A doc that was written and is not shipped is a `BuildFault`. One that exists nowhere is a mistake in the config.
    """
    package = file.package
    build, folder = fetched.build, fetched.folder
    warnings: list[str] = []
    faults: list[str] = []
    if _namesakes(build, file.path.name):
        warnings.append(f"the build ships {file.path.name}, so an agent can read the checks")
    for pattern in package.docs:
        shipped = [path for path in build.contents.docs if matches(path, pattern)]
        written = _in_source(folder, pattern, package.ecosystem)
        if not shipped:
            _refuse_mistaken_path(file, build, pattern, folder, written)
            fix = _how_to_ship(written[0], fetched, package.ecosystem)
            faults.append(f"{written[0]} is in the source folder, but the build does not ship {pattern}. {fix}")
            continue
        faults += [f"{path} is empty in the build" for path in shipped if not build.contents.docs[path].strip()]
        left_out = [path for path in written if not path.endswith(tuple(shipped))]
        if left_out and is_glob(pattern):
            warnings.append(f"'{pattern}' also matches {left_out[0]}, which is not shipped")
    if faults:
        raise BuildFault("doc-not-shipped", "; ".join([*faults, *fetched.notes]))
    return warnings


def origins(file: ConfigFile, source: Source, build: Build, folder: Path | None) -> dict[str, str]:
    """Find the file in `folder` that each doc is a copy of, and name it from the config's folder."""
    if folder is None:
        return {}
    in_the_tree = source.path or file.resolve(file.package.source or ".")  # a commit is packed in a clone
    found = {}
    for path, data in build.contents.docs.items():
        for written in _in_source(folder, path, file.package.ecosystem):
            if Tree(folder.resolve()).digest(written) == digest(data):
                found[path] = os.path.relpath(in_the_tree / written, file.folder)
                break
        readme = _readme_in(folder, path, decode(data)) if is_metadata(path) else None
        if readme:
            found[path] = os.path.relpath(in_the_tree / readme, file.folder)
    return found


def _readme_in(folder: Path, path: str, metadata: str) -> str | None:
    """Find the README that a wheel carries in its METADATA."""
    tree = Tree(folder.resolve(), Path("/"))
    for name in likely_sources(path, tree.names()):
        with suppress(TooLarge):
            if is_made_of(path, metadata, decode(tree.read(name) or b"")):
                return name
    return None


def _how_to_ship(path: str, fetched: Fetched, ecosystem: str) -> str:
    """Say what would get a file of the source folder into the build."""
    if fetched.is_from_sdist:
        return "Include it in the sdist, from which the wheel is built, and in the wheel"
    return ecosystems.ecosystem(ecosystem).how_to_ship(path, fetched.folder)


def _refuse_mistaken_path(
    file: ConfigFile, build: Build, pattern: str, folder: Path | None, written: list[str]
) -> None:
    """Raise if it is the config's fault that `pattern` matches nothing in the build."""
    namesakes = _namesakes(build, PurePosixPath(pattern).name)
    shared_folder = ecosystems.ecosystem(file.package.ecosystem).shared_folder
    if shared_folder:
        for path in namesakes:
            if f"/{path}".endswith(f"/{pattern}") or pattern.endswith(f"/{path}"):
                raise file.error(f"package.docs are relative to {shared_folder}. Did you mean '{path}'?")
    if written:
        return
    texts = [path for path in build.contents.digests if path.lower().endswith((".md", ".txt"))]
    where = "neither in the source folder nor in the build" if folder else f"not in '{build.source}'"
    raise file.error(f"package.docs: '{pattern}' is {where}. {suggestion(pattern, namesakes or texts[:20])}")


def _namesakes(build: Build, name: str) -> list[str]:
    return [path for path in build.contents.digests if PurePosixPath(path).name == name]


def _in_source(folder: Path | None, pattern: str, ecosystem: str) -> list[str]:
    """Find the files in the source folder that were meant to be shipped as `pattern`."""
    if folder is None:
        return []
    tree = Tree(folder.resolve(), Path("/"))  # the user's own folder, whose links may lead anywhere
    found = next(filter(None, map(tree.glob, ecosystems.ecosystem(ecosystem).source_patterns(pattern))), [])
    if not found and not is_glob(pattern) and (folder / pattern).is_symlink():
        return [pattern]
    return [path for path in found if not tree.is_dir(path)]
