"""The copies of the skills in one attempt's project."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import mkdtemp

from field_test.ecosystems.installed import FolderFiles
from field_test.errors import GateError
from field_test.records.departure import Departure
from field_test.sandbox.workspace import Workspace, remove
from field_test.subjects.skill.archive import MAIN, SkillFiles
from field_test.subjects.skill.bundle import PLUGIN_MANIFEST, Bundle
from field_test.text import digest

PLUGIN_FOLDER = ".claude/plugins"  # in the project


class Copies:
    """Puts skills into a project, and takes them out for a while. An agent may have made any path there a link."""

    def __init__(self, workspace: Workspace, bundle: Bundle) -> None:
        self.workspace = workspace
        self._bundle = bundle
        self._made: list[Path] = []  # the folders above the copies that the project did not have
        self.folders: dict[Path, tuple[str, SkillFiles]] = {}  # each with where in the bundle it begins, and its files

    def add(self, skill_folders: Sequence[str]) -> None:
        """Write each skill into each of these folders of the project. Where one links to another, there is one copy."""
        for parent in dict.fromkeys(map(self._real_place, skill_folders)):
            for start, (name, files) in zip(self._bundle.names, self._bundle.skills().items(), strict=True):
                self._write(parent / name, start, files)

    def add_plugin(self) -> None:
        self._write(self._real_place(PLUGIN_FOLDER) / self._bundle.name, "", self._bundle.files)

    def _write(self, folder: Path, start: str, files: SkillFiles) -> None:
        self._made += [above for above in folder.parents if not above.exists()]
        if folder.is_symlink():
            folder.unlink()
        remove(folder)
        for path, file in files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(file.data)
            (folder / path).chmod(file.mode)
        self.folders[folder] = start, files

    def departures(self) -> Iterator[Departure]:
        """Yield each way in which a copy is not as it was put there. One that was removed whole has mended nothing."""
        for folder, (start, files) in self.folders.items():
            tree = self.workspace.tree.below(str(folder))
            if tree.is_file(MAIN) or tree.is_file(PLUGIN_MANIFEST):
                for found in _departures(FolderFiles(tree, folder.name), files):
                    yield found.replace(name=self._bundle.known_as(start + found.name))

    @contextmanager
    def set_aside(self) -> Iterator[None]:
        """Leave the project as it would be had the skill never been in it."""
        shelf = Path(mkdtemp(dir=self.workspace.root))
        moved = {}
        for number, folder in enumerate(filter(_has_no_link, self.folders)):
            with suppress(OSError):  # the agent has removed it, or locked it in
                moved[folder] = folder.rename(shelf / str(number))
        for folder in filter(_has_no_link, sorted(self._made, reverse=True)):
            with suppress(OSError):  # the agent has put something of its own there
                folder.rmdir()
        try:
            yield
        finally:
            for folder, shelved in moved.items():
                folder.parent.mkdir(parents=True, exist_ok=True)
                shelved.rename(folder)
            shelf.rmdir()

    def _real_place(self, path: str) -> Path:
        real = Path(os.path.realpath(self.workspace.project / path))
        if not real.is_relative_to(self.workspace.project):
            raise GateError(f"the skill cannot be put into {path}, which leads out of the project")
        return real


def _departures(copy: FolderFiles, files: SkillFiles) -> Iterator[Departure]:
    for path, file in files.items():
        actual = copy.digest(path)
        if actual != digest(file.data):
            yield Departure(kind="changed" if actual else "missing", name=path, sha256=actual)
        elif copy.is_executable(path) and not file.is_program:
            yield Departure(kind="mode", name=path)
    added = sorted(set(copy.below("")).difference(files))
    yield from (Departure(kind="added", name=path, sha256=copy.digest(path)) for path in added)


def _has_no_link(path: Path) -> bool:
    return os.path.realpath(path) == str(path)
