"""Reading a skill's folder."""

import os
import stat
from collections.abc import Collection
from pathlib import Path

from field_test import limits
from field_test.errors import BuildFault, GateError
from field_test.sandbox.tree import is_dependency_folder
from field_test.store.secrets import is_private_file
from field_test.subjects.folders import readable, shipped_files
from field_test.subjects.skill.archive import MAIN, File, SkillFiles, is_doc

_NEVER_SHIPPED = (".git", ".DS_Store", ".env")
_PLACES = ("*", "skills/*", "skills/*/*")  # of the skills of a set
_MOST_NAMED = 5


def skill_folders(folder: Path, shown_as: str) -> list[Path]:
    """List the skills that a folder is or holds. With none it is most likely the wrong one."""
    if _has_main(folder, shown_as):
        return [folder]
    for pattern in _PLACES:
        below = [path for path in sorted(folder.glob(f"{pattern}/")) if not is_dependency_folder(str(path))]
        shown = {path: os.path.join(shown_as, path.relative_to(folder)) for path in below}
        found = [path for path in below if not path.name.startswith(".") and _has_main(path, shown[path])]
        if found:
            return found
    deeper = sorted(path.parent for depth in (1, 2, 3) for path in folder.glob("*/" * depth + MAIN))
    named = [f'"{Path(shown_as, path.relative_to(folder))}"' for path in deeper if "node_modules" not in path.parts]
    hint = f"Did you mean {' or '.join(named[:_MOST_NAMED])}?" if named else "Name the folder that holds it"
    raise GateError(f"there is no {MAIN} in the skill's folder, '{shown_as}'. {hint}")


def read_skill(folder: Path, private: Collection[Path]) -> SkillFiles:
    """Read every file of a skill or a plugin, following the links that stay inside. `private` are the gate's own."""
    is_plugin = not (folder / MAIN).exists()  # which is often a whole repository

    def is_left_out(path: Path) -> bool:
        if is_plugin and is_private_file(path.name):
            return True
        return path.name in _NEVER_SHIPPED or path in private or is_dependency_folder(str(path))

    files: dict[str, File] = {}
    with readable("skill"):
        for name, path in shipped_files(folder, "skill", is_left_out, limits.SKILL, limits.SKILL_FILES).items():
            status = path.stat()
            if is_doc(name) and status.st_size > limits.TEXT_FILE:
                raise GateError(f"{path} is over the limit of {limits.size(limits.TEXT_FILE)} for a doc")
            files[name] = File(path.read_bytes(), is_program=bool(status.st_mode & stat.S_IXUSR))
    if MAIN not in files and not is_plugin:
        raise GateError(f"{folder / MAIN} is not a file")
    return files


def _has_main(folder: Path, shown_as: str) -> bool:
    """Whether a folder has a SKILL.md. Raise if it has one in the wrong case, which no agent finds."""
    with readable("skill"):
        names = os.listdir(folder)
    near = [name for name in names if name.upper() == MAIN.upper()]
    if near and MAIN not in names:
        raise BuildFault("doc-not-shipped", f"{shown_as} has {near[0]}, and agents look for {MAIN}. Rename it")
    return MAIN in names
