"""How the files of an installed copy differ from the build's."""

import math
from collections.abc import Iterator

from field_test import ecosystems
from field_test.config.package import Package
from field_test.ecosystems.installed import Files
from field_test.records.departure import Departure
from field_test.subjects.departures import is_allowed
from field_test.subjects.package.build import MISSING, Build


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

    def in_shipped(self, files: Files) -> list[Departure]:
        """List the shipped files that are neither as they were built, nor as the trial install left them."""
        return [it for it in self._in_shipped(files) if not is_allowed(it, self._package.may_change)]

    def added(self, files: Files, since: float) -> list[Departure]:
        """List the files that no package ships. Where packages share a folder, only those written since a time."""
        paths = self._ecosystem.strays(files, self._shipped, since)
        added = [Departure(kind="added", name=path, sha256=files.digest(path)) for path in paths]
        new = [it for it in added if not self._is_as_in_the_trial(it.name, it.sha256)]
        return [it for it in new if not is_allowed(it, self._package.may_change)]

    def _in_shipped(self, files: Files) -> Iterator[Departure]:
        executables = self._build.executables
        for path, built in self._shipped.items():
            actual = files.digest(path)
            if actual != built and not self._is_as_in_the_trial(path, actual):
                yield Departure(kind="changed" if actual else "missing", name=path, sha256=actual)
            elif executables is not None and path not in executables and files.is_executable(path):
                yield Departure(kind="mode", name=path)

    def _is_as_in_the_trial(self, path: str, actual: str | None) -> bool:
        return path in self._by_trial and self._by_trial[path] in (actual or MISSING, None)
