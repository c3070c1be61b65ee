"""Reading a skill's folder."""

import os
import stat
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from field_test import limits
from field_test.errors import BuildFault, GateError
from field_test.sandbox.tree import is_dependency_folder
from field_test.subjects.folders import link_target
from field_test.subjects.skill.archive import MAIN, File, Files, is_doc

_NEVER_SHIPPED = (".git", ".DS_Store", ".env")
_MOST_NAMED = 5


def read_skill(folder: Path, shown_as: str, private: Collection[Path]) -> Files:
    """Read every file, following the links that stay inside. `private` are the gate's own files."""
    _require_main(folder, shown_as)
    files: dict[str, File] = {}
    room = limits.SKILL
    try:
        for name, path in _walk(folder, folder, private, ()):
            status = path.stat()
            room -= status.st_size
            if is_doc(name) and status.st_size > limits.TEXT_FILE:
                raise GateError(f"{path} is over the limit of {limits.size(limits.TEXT_FILE)} for a doc")
            if room < 0 or len(files) >= limits.SKILL_FILES:
                most = f"{limits.size(limits.SKILL)} or {limits.SKILL_FILES} files"
                raise GateError(f"with {name}, the skill in {folder} is over the limit of {most}")
            if name.endswith("/scorecard.json") and "-attempt-" in name:
                raise GateError(f"the skill holds the results of a run ({name}). Move them out of {folder}")
            files[name] = File(path.read_bytes(), is_program=bool(status.st_mode & stat.S_IXUSR))
    except OSError as error:
        raise GateError(f"cannot read {error.filename}, which is part of the skill: {error.strerror}") from None
    if MAIN not in files:
        raise GateError(f"{folder / MAIN} is not a file")
    return files


def _require_main(folder: Path, shown_as: str) -> None:
    """A folder with no SKILL.md is most likely the wrong one. One with a near miss is a skill that is not found."""
    try:
        names = os.listdir(folder)
    except OSError as error:
        raise GateError(f"cannot read the skill's folder {folder}: {error.strerror}") from None
    if MAIN in names:
        return
    for name in names:
        if name.upper() == MAIN.upper():
            raise BuildFault("doc-not-shipped", f"{shown_as} has {name}, and agents look for {MAIN}. Rename it")
    below = sorted(path.parent for depth in (1, 2, 3) for path in folder.glob("*/" * depth + MAIN))
    named = [f'"{Path(shown_as, path.relative_to(folder))}"' for path in below if "node_modules" not in path.parts]
    hint = f"Did you mean {' or '.join(named[:_MOST_NAMED])}?" if named else "Name the folder that holds it"
    raise GateError(f"there is no {MAIN} in the skill's folder, '{shown_as}'. {hint}")


def _walk(folder: Path, top: Path, private: Collection[Path], above: Sequence[Path]) -> Iterator[tuple[str, Path]]:
    """Yield each file below a folder, by its name from there. `above` are the real folders that led here."""
    for entry in sorted(folder.iterdir()):
        if entry.name in _NEVER_SHIPPED or entry in private or is_dependency_folder(str(entry)):
            continue
        path = link_target(entry, top, (*above, folder), "skill") if entry.is_symlink() else entry
        if not entry.name.isprintable():
            raise GateError(f"the name of {str(entry)!r}, in the skill's folder, is not printable text. Rename it")
        if path.is_dir():
            for name, inner in _walk(path, top, private, (*above, folder)):
                yield f"{entry.name}/{name}", inner
        elif path.is_file() and path not in private:
            yield entry.name, path
