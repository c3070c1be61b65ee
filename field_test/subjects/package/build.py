"""Getting the build under test from its source: a folder, an archive, a commit or the registry."""

import shutil
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from field_test import ecosystems
from field_test.config.files import ConfigFile
from field_test.config.package import Package
from field_test.config.sources import Source, parse_source
from field_test.ecosystems.archives import only_archive
from field_test.ecosystems.protocol import Contents, Packed
from field_test.errors import GateError
from field_test.net.fetch import UpstreamFault
from field_test.net.upstream import Release, Upstream
from field_test.sandbox.tree import matches
from field_test.subjects.commits import check_out
from field_test.subjects.package.workshop import Workshop
from field_test.subjects.published import NotPublished
from field_test.text import digest, fill_shell, last_lines

MISSING = "missing"  # in place of a file's hash
_RESULT_FILES = ("**/round-*-attempt-*/scorecard.json", "**/????????-??????-????/run.json")


@dataclass(frozen=True)
class Build:
    """One archive of the package, with the unreleased siblings that it needs."""

    source: str
    contents: Contents
    served: bool  # false for upstream's own latest version, which needs no help to be installed
    sibling_contents: tuple[Contents, ...] = ()
    # What the trial install changed or added, each with its hash then, where that is known. None until the trial.
    changed_by_install: Mapping[str, str | None] | None = None
    executables: frozenset[str] | None = None  # the shipped files that the trial left executable
    brings: frozenset[str] | None = None  # the packages that the trial put beside it, each as "name version"
    stored_fingerprint: str | None = None  # an older release hashed no siblings
    earlier: Contents | None = None  # of `upgrade_from`

    @property
    def siblings(self) -> tuple[Release, ...]:
        return tuple(sibling.release for sibling in self.sibling_contents)

    @property
    def has_install_script(self) -> bool:
        return bool(self.release.metadata.get("hasInstallScript"))

    @property
    def release(self) -> Release:
        return self.contents.release

    @property
    def label(self) -> str:
        return f"{self.release.name} {self.release.version}"

    @property
    def releases(self) -> tuple[Release, ...]:
        """What the loopback registry serves."""
        if self.earlier:
            return (replace(self.release, earlier=self.earlier.release), *self.siblings)
        if self.served:
            return (self.release, *self.siblings)
        return self.siblings

    @property
    def fingerprint(self) -> str:
        """A hash of the files, the siblings' included. An archive itself differs from one packing to the next."""
        if self.stored_fingerprint:
            return self.stored_fingerprint
        if not self.sibling_contents:
            return files_hash(self.contents)
        return digest(repr([files_hash(self.contents), *sorted(map(files_hash, self.sibling_contents))]))


def files_hash(contents: Contents) -> str:
    return digest(repr(sorted(contents.digests.items())))


@dataclass(frozen=True)
class Fetched:
    """A build, and how it was made."""

    build: Build
    folder: Path | None = None  # that it was packed from
    notes: tuple[str, ...] = ()
    is_from_sdist: bool = False


def fetch_build(file: ConfigFile, source: Source, upstream: Upstream, scratch: Path) -> Fetched:
    """Download the build that a source names, or pack it and its siblings."""
    package = file.package
    if source.kind == "published":
        archive, is_latest = _download(package, source, upstream, Workshop(file, upstream, scratch))
        return Fetched(Build(source.text, _read(file, source, archive), served=not is_latest))
    path = source.path or _check_out(file, source, scratch)
    packed = pack(file, path, upstream, scratch)
    contents = _read(file, source, packed.archive)
    build = Build(source.text, contents, served=True, sibling_contents=_siblings(file, scratch, upstream))
    return Fetched(build, path if path.is_dir() else None, packed.notes, packed.is_from_sdist)


def fetch_earlier(file: ConfigFile, build: Build, upstream: Upstream, scratch: Path) -> Contents | None:
    """Get the version that `upgrade_from` names, if any, and refuse one that is not older than the build."""
    package = file.package
    if package.upgrade_from is None:
        return None
    source = parse_source(package.upgrade_from, file.folder)
    if source.path and not source.path.exists():
        raise file.error(f"package.upgrade_from: there is no such folder or file as {source.path}")
    alone = replace(file, config=file.config.replace(package=package.replace(also_serve=())))
    earlier = fetch_build(alone, source, upstream, scratch).build
    order = ecosystems.ecosystem(package.ecosystem).precedence
    if order(earlier.release.version) >= order(build.release.version):
        raise file.error(f"package.upgrade_from is {earlier.label}, which is not older than the build, {build.label}")
    return earlier.contents


def pack(file: ConfigFile, path: Path, upstream: Upstream, scratch: Path) -> Packed:
    """Make an installable archive of a folder or an archive. It is the gate's own copy: no later build changes it."""
    package = file.package
    ecosystem = ecosystems.ecosystem(package.ecosystem)
    workshop = Workshop(file, upstream, scratch, path)
    if package.pack and path.is_dir():
        out_dir = workshop.new_folder()
        packing = workshop.run(["sh", "-c", fill_shell(package.pack, {"out_dir": str(out_dir)})], path, {})
        if packing.exit_code != 0:
            raise GateError(f"package.pack failed in {path}:\n{last_lines(packing.both, 15)}")
        path = only_archive(out_dir, ecosystem.archives, "package.pack, which must write into {{out_dir}},")
    out_dir = workshop.new_folder()
    packed = ecosystem.pack(path, out_dir, package, workshop.run)
    packed = replace(packed, notes=(*packed.notes, *dict.fromkeys(workshop.notes)))
    if packed.archive.parent == out_dir:
        return packed
    ecosystem.read(packed.archive, ())  # refuses an archive past the limits before it is copied
    return replace(packed, archive=Path(shutil.copy(packed.archive, out_dir)))


def _read(file: ConfigFile, source: Source, archive: Path) -> Contents:
    """Read an archive, and refuse one that is another package's or that holds results."""
    package = file.package
    ecosystem = ecosystems.ecosystem(package.ecosystem)
    contents = ecosystem.read(archive, package.docs)
    if ecosystem.canonical(contents.release.name) != ecosystem.canonical(package.name):
        raise file.error(f"package.name is '{package.name}', but source '{source.text}' is '{contents.release.name}'")
    for path in contents.digests:
        if any(matches(path, pattern) for pattern in _RESULT_FILES):
            raise GateError(f"the build holds the results of a run ({path}). Leave that folder out of the package")
    return contents


def _download(package: Package, source: Source, upstream: Upstream, workshop: Workshop) -> tuple[Path, bool]:
    """Return a published archive, and whether it is the one that a plain install would take."""
    ecosystem = ecosystems.ecosystem(package.ecosystem)
    try:
        versions, latest = ecosystem.published(package.name, upstream)
        version = latest
        if source.ref and source.ref != "latest":
            version = ecosystem.plain_version(source.ref)
        if version is None or version not in versions:
            raise _no_such_release(package, source, versions)
        return ecosystem.download(package, version, upstream, workshop.new_folder(), workshop.run), version == latest
    except UpstreamFault as fault:
        raise NotPublished(f"source '{source.text}': the registry failed: {fault}") from None


def _no_such_release(package: Package, source: Source, versions: list[str]) -> NotPublished:
    problem = f"source '{source.text}': the registry does not have that release of {package.name}"
    if not versions:
        return NotPublished(f"{problem}. It has no version of it")
    return NotPublished(f"{problem}. Its newest are {', '.join(versions[-3:])}")


def _siblings(file: ConfigFile, scratch: Path, upstream: Upstream) -> tuple[Contents, ...]:
    package = file.package
    ecosystem = ecosystems.ecosystem(package.ecosystem)
    siblings = []
    for name in package.also_serve:
        path = file.resolve(name)
        if not path.exists():
            raise file.error(f"package.also_serve: {path} does not exist")
        siblings.append(ecosystem.read(pack(file, path, upstream, scratch).archive, ()))
    return tuple(siblings)


def _check_out(file: ConfigFile, source: Source, scratch: Path) -> Path:
    """Return the package's folder in a clean checkout of a commit."""
    folder = file.resolve(file.package.source or ".")
    if not folder.is_dir():
        folder = file.folder
    return check_out(folder, source, scratch)
