"""How an installed copy differs from the build, and whether the agent made it so."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from field_test import ecosystems
from field_test.config.model import Package
from field_test.ecosystems.installed import Files
from field_test.sandbox.tree import matches
from field_test.subjects.package.authorship import is_supplied
from field_test.subjects.package.build import MISSING, Build

_WORDING = {
    "missing": "is missing",
    "changed": "differs from the build under test",
    "added": "was added, and the build under test does not ship it",
}


@dataclass(frozen=True)
class Difference:
    """A file that is not as it was built."""

    path: str
    kind: Literal["missing", "changed", "added"]
    may_be_the_installs: bool = False  # it was written while the package's own install script may have been running

    def __str__(self) -> str:
        return f"{self.path} {_WORDING[self.kind]}"


def _not_yet(files: Files) -> float:
    return math.inf


@dataclass(frozen=True)
class Circumstances:
    """What is known of an attempt, apart from its files. Times are the clock's, in seconds."""

    began: float = math.inf  # told only at the end: until then, an installer may be halfway through another package
    installed_at: Callable[[Files], float] = _not_yet  # when the last install that could touch a copy had ended
    not_found: tuple[str, ...] = ()  # the agent's errors that say a file was not there


class Changes:
    """Compares installed copies with one build."""

    def __init__(self, package: Package, build: Build) -> None:
        self._package = package
        self._build = build
        self._ecosystem = ecosystems.ecosystem(package.ecosystem)
        self._shipped = build.contents.digests
        self._by_trial = build.changed_by_install or {}

    def by_install(self, files: Files) -> dict[str, str]:
        """Return the hash of each file that a fresh install has changed or added."""
        paths = [*self._shipped, *self._ecosystem.strays(files, self._shipped, math.inf)]
        found = {path: files.digest(path) or MISSING for path in paths}
        return {path: digest for path, digest in found.items() if digest != self._shipped.get(path)}

    def differences(self, files: Files, circumstances: Circumstances) -> Iterator[Difference]:
        """Yield each difference that neither an install nor the package's ordinary use explains."""
        installed_at = circumstances.installed_at(files) if self._build.has_install_script else -math.inf
        for path, built in self._shipped.items():
            actual = files.digest(path) or MISSING
            if actual == built or self._is_expected(path, actual):
                continue
            during_install = files.written_at(path) <= installed_at
            if during_install and path in self._by_trial:  # a script may write something else in each project
                continue
            if actual == MISSING:
                yield Difference(path, "missing")
            else:
                yield Difference(path, "changed", during_install)
        for path in self._ecosystem.strays(files, self._shipped, circumstances.began):
            if files.written_at(path) <= installed_at:
                continue
            is_needed = is_supplied(path, self._build.release.archive, circumstances.not_found)
            if is_needed and not self._is_expected(path, files.digest(path) or MISSING):
                yield Difference(path, "added")

    def _is_expected(self, path: str, actual: str) -> bool:
        if path in self._by_trial and self._by_trial[path] in (actual, None):
            return True
        return any(matches(path, pattern) for pattern in self._package.may_change)
