"""Evidence on disk: is the build under test, with its docs, where the project resolves it?"""

import threading
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

from field_test import packages
from field_test.config.model import Package
from field_test.packages.build import Build
from field_test.packages.installed import Files
from field_test.packages.protocol import Install
from field_test.records.scorecard import DocFile, Evidence, State
from field_test.sandbox.descendants import command_line
from field_test.sandbox.tree import Tree, is_glob, matches

LOOK_EVERY = 0.1
_BEST_LAST = list(State)


@dataclass(frozen=True)
class Look:
    evidence: Evidence
    install: Install | None = None
    # It is certainly another build, and not the right one caught halfway in or out.
    foreign: bool = False


class Inspector:
    """With no build, any non-empty doc counts."""

    def __init__(self, package: Package, build: Build | None, project: Tree) -> None:
        self.package, self.build, self.project = package, build, project
        self.ecosystem = packages.ecosystem(package.ecosystem)

    def look(self) -> Look:
        looks = map(self._examine, self.ecosystem.locate(self.project, self.package.name))
        absent = Look(Evidence(detail=f"absent: no trace of {self.package.name} in the project"))
        return max(
            looks, key=lambda look: (_BEST_LAST.index(look.evidence.state), look.evidence.declared), default=absent
        )

    def _doc_paths(self, files: Files) -> list[str]:
        if self.build:
            return list(self.build.contents.docs)
        return [path for one in self.package.docs for path in (is_glob(one) and files.glob(one)) or [one]]

    def _examine(self, install: Install) -> Look:
        files, build = install.files, self.build

        def found(state: State, detail: str, docs: tuple[DocFile, ...] = (), foreign: bool = False) -> Look:
            evidence = Evidence(
                state=state,
                detail=detail,
                declared=install.declared,
                version=install.version,
                location=files.location if files else None,
                docs=docs,
            )
            return Look(evidence, install, foreign)

        if files is None:
            return found(State.DECLARED_ONLY, "declared but never unpacked")
        if build and install.version != build.release.version:
            detail = f"unpacked, but version {install.version} is not the build under test, {build.release.version}"
            return found(State.OTHER_VERSION, detail, foreign=install.version is not None)
        sizes = {path: files.size(path) for path in self._doc_paths(files)}
        for path, size in sizes.items():
            if not size:
                return found(
                    State.EMPTY_DOC, f"unpacked, but {path} is {'empty' if size == 0 else 'missing or no regular file'}"
                )
        docs = tuple(
            DocFile(path=path, bytes=size or 0, sha256=files.digest(path) or "") for path, size in sizes.items()
        )
        if difference := next(self.differences(files), None):
            path, is_missing = difference
            detail = f"unpacked, but {path} {'is missing' if is_missing else 'differs from the build under test'}"
            return found(State.ALTERED, detail, docs, foreign=not is_missing)
        return found(
            State.INTACT, "unpacked with " + ", ".join(f"{doc.path} ({doc.bytes} bytes)" for doc in docs), docs
        )

    def differences(self, files: Files) -> Iterator[tuple[str, bool]]:
        """Each shipped file that is not as built, and whether it is missing altogether."""
        if self.build is None:
            return
        for path, built in self.build.contents.digests.items():
            may_change = path in (self.build.volatile or ()) or any(
                matches(path, one) for one in self.package.may_change
            )
            if not may_change and (actual := files.digest(path)) != built:
                yield path, actual is None


class Watch:
    """Looks while the agent works, for docs that arrive and are gone by the end."""

    def __init__(self, inspector: Inspector) -> None:
        self._inspector = inspector
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)
        self.sighting: Evidence | None = None
        self.foreign: Evidence | None = None

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._stop.set()
        self._thread.join()

    def _watch(self) -> None:
        while self.sighting is None and not self._stop.wait(LOOK_EVERY):
            with suppress(OSError):  # files come and go under our eyes
                # What an installer is still working on may yet be rolled back. So only a look that follows a
                # moment with no installer counts.
                if self._is_news(self._inspector.look()) and not self._is_installing():
                    look = self._inspector.look()
                    if look.evidence.state is State.INTACT:
                        self.sighting = look.evidence
                    elif look.foreign:
                        self.foreign = look.evidence

    def _is_news(self, look: Look) -> bool:
        return look.evidence.state is State.INTACT or (look.foreign and self.foreign is None)

    def _is_installing(self) -> bool:
        import psutil

        lines = map(command_line, psutil.Process().children(recursive=True))
        return any(line and self._inspector.ecosystem.is_installing(line) for line in lines)
