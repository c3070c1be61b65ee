"""A build in a run's folder, from which the run can be resumed, rescored or held against its publication."""

import shutil
from dataclasses import replace
from pathlib import Path

from field_test import ecosystems
from field_test.config.package import Package
from field_test.errors import GateError
from field_test.records.run import StoredBuild
from field_test.sandbox.tree import file_digest
from field_test.subjects.package.build import Build, files_hash
from field_test.subjects.stored import stored_archive
from field_test.text import digest


def store_build(build: Build, run_folder: Path, place: Path) -> StoredBuild:
    """Copy the build's archive, and its siblings', to `place` in the run's folder."""
    (run_folder / place).mkdir(exist_ok=True)
    changed = build.changed_by_install or {}
    archives = []
    for release in (build.release, *build.siblings):
        path = place / release.archive.name
        shutil.copyfile(release.archive, run_folder / path)
        archives.append(str(path))
    return StoredBuild(
        source=build.source,
        name=build.release.name,
        version=build.release.version,
        archive=archives[0],
        sha256=file_digest(run_folder / archives[0]) or "",
        contents=build.fingerprint,
        docs={path: digest(data) for path, data in build.contents.docs.items()},
        served=build.served,
        volatile=tuple(sorted(changed.keys() & build.contents.digests.keys())),
        after_install={path: sha256 for path, sha256 in changed.items() if sha256},
        executables=None if build.executables is None else tuple(sorted(build.executables)),
        brings=None if build.brings is None else tuple(sorted(build.brings)),
        siblings=tuple(archives[1:]),
        earlier=_store_earlier(build, run_folder, place),
    )


def _store_earlier(build: Build, run_folder: Path, place: Path) -> str | None:
    if build.earlier is None:
        return None
    archive = build.earlier.release.archive
    path = place / archive.name
    if (run_folder / path).exists():  # a tarball may have any name
        path = place / f"earlier-{archive.name}"
    shutil.copyfile(archive, run_folder / path)
    return str(path)


def restore_build(run_folder: Path, stored: StoredBuild, package: Package) -> Build:
    """Read a stored build back, unless its archive has changed."""
    archive = stored_archive(run_folder, stored, "build")
    ecosystem = ecosystems.ecosystem(package.ecosystem)
    build = Build(
        source=stored.source,
        contents=ecosystem.read(archive, package.docs),
        served=stored.served,
        sibling_contents=tuple(ecosystem.read(run_folder / path, ()) for path in stored.siblings),
        changed_by_install={**dict.fromkeys(stored.volatile), **stored.after_install},
        executables=None if stored.executables is None else frozenset(stored.executables),
        brings=None if stored.brings is None else frozenset(stored.brings),
        earlier=ecosystem.read(run_folder / stored.earlier, package.docs) if stored.earlier else None,
    )
    if not stored.redacted and stored.contents not in (build.fingerprint, files_hash(build.contents)):
        raise GateError(f"a sibling that is stored beside {archive} has changed")
    return replace(build, stored_fingerprint=stored.contents)
