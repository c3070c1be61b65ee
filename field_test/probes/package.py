"""An installed version of the package, as the probes see it. `npm.py` and `pypi.py` fill in what differs."""

import posixpath
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

from field_test.ecosystems.protocol import Executable
from field_test.probes.code import Code, Import, Sample
from field_test.probes.outcome import ProbeOutcome, ReportedCrash, Target

_CODE = (".js", ".mjs", ".cjs", ".node", ".wasm", ".py", ".so")


@dataclass(frozen=True)
class Dependency:
    """What the manifest says of another package, which the package's code did not find."""

    name: str
    is_declared: bool
    extras: Sequence[str] = ()  # that seem to install it
    all_extras: Sequence[str] = ()


@dataclass(frozen=True)
class Installed(ABC):
    """One installed version. Paths are from `folder`: the package's own in node_modules, or site-packages."""

    languages: ClassVar[tuple[str, ...]]  # that mark a sample's block
    loader: ClassVar[str]  # the script in inside/ that loads modules
    has_extras: ClassVar[bool] = False  # as in `tide[cli]`
    is_open_to_plugins: ClassVar[bool] = False  # another package may put modules inside its own
    may_be_for_a_browser: ClassVar[bool] = False  # or for a bundler: they have other globals, and read other syntax
    has_linked_programs: ClassVar[bool] = False  # a program is installed as a link to its file

    name: str
    folder: str
    files: Collection[str]
    texts: Mapping[str, str]
    programs: Sequence[Executable]
    has_install_script: bool = False  # which may make files that the archive lacks

    @property
    def has_code(self) -> bool:
        return bool(self.programs) or any(self._holds_code(path) for path in self.files)

    def _holds_code(self, path: str) -> bool:
        return path.endswith(_CODE) and (path not in self.texts or bool(self.texts[path].strip()))

    def path_of(self, file: str) -> str | None:
        """Return an absolute path as one from the package's folder, if it lies in there and in no dependency."""
        path = posixpath.relpath(file, self.folder) if file.startswith("/") else ".."
        return None if path.startswith(("..", "node_modules/")) else path

    def named_files(self) -> dict[str, str]:
        """Return the path that each field of the manifest names: `{"bin tide": "cli.js", "main": "index.js"}`."""
        return {f"bin {program.name}": program.target for program in self.programs}

    def field_targets(self, samples: Sequence[Sample]) -> Iterable[Target]:
        """List the fields of `named_files` that are no program's."""
        return ()

    def known_names(self) -> dict[str, Import]:
        """Return the modules that a sample may use by name, with no import."""
        return {}

    @abstractmethod
    def read_sample(self, text: str, bound: dict[str, Import]) -> Code:
        """Read a sample. `bound` holds the names that the doc's samples have given to modules so far, and grows."""

    @abstractmethod
    def owns(self, module: str) -> bool:
        """Whether an import of this module means the package, be the module there or not."""

    @abstractmethod
    def ships(self, field: str, path: str) -> bool:
        """Whether the build has the file that a field names, under any of the names that would be tried for it."""

    @abstractmethod
    def entry_points(self) -> Iterable[Target]:
        """List the imports that should work in any project that has the package."""

    @abstractmethod
    def may_define_elsewhere(self, name: str, wanted: Import) -> bool:
        """Whether a name that the loaded module lacks may be there on another machine, or in a browser."""

    @abstractmethod
    def absent_module(self, wanted: Import, crash: ReportedCrash) -> ProbeOutcome | None:
        """Judge an import that reached no file of the package. Return None if the module is not what was missing."""

    @abstractmethod
    def own_file(self, crash: ReportedCrash) -> str | None:
        """Name the module that was not found, if it should be one of the package's own."""

    @abstractmethod
    def dependency(self, module: str) -> Dependency | ProbeOutcome:
        """Look up another package's module in the manifest. Return an outcome if an install need not bring it."""

    @abstractmethod
    def command_to_add(self, wanted: Sequence[str]) -> list[str]:
        """Return the command that installs these peers or extras beside it."""
