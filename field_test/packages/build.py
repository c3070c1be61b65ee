"""Getting the build under test from its source, and what is wrong with it that needs no install to see."""

import shutil
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from field_test import packages
from field_test.config.files import ConfigFile
from field_test.config.model import Package
from field_test.config.sources import Source
from field_test.errors import BuildFault, GateError
from field_test.packages.archives import only_archive
from field_test.packages.protocol import Contents
from field_test.sandbox.process import run_on_host
from field_test.sandbox.tree import Tree, is_glob, matches
from field_test.services.upstream import Release, Upstream
from field_test.text import digest, fill_shell, last_lines, suggestion


@dataclass(frozen=True)
class Build:
    source: str
    contents: Contents
    served: bool
    siblings: tuple[Release, ...] = ()
    volatile: frozenset[str] | None = None  # the files that installing changes; None until that has been tried
    warnings: tuple[str, ...] = ()

    @property
    def release(self) -> Release:
        return self.contents.release

    @property
    def releases(self) -> tuple[Release, ...]:
        """What the loopback registry serves."""
        return (self.release, *self.siblings) if self.served else self.siblings

    @property
    def fingerprint(self) -> str:
        """Of the files, not the archive, which differs from one packing to the next."""
        return digest(repr(sorted(self.contents.digests.items())))


class NotPublished(GateError):
    """The registry does not have the release, or cannot give it yet."""


def obtain(file: ConfigFile, source: Source, upstream: Upstream, scratch: Path) -> Build:
    return check_docs(file, *fetch_build(file, source, upstream, scratch))


def fetch_build(file: ConfigFile, source: Source, upstream: Upstream, scratch: Path) -> tuple[Build, Path | None]:
    """The build, and the folder that it was packed from, if any."""
    package = file.config.package
    ecosystem = packages.ecosystem(package.ecosystem)
    folder, served = None, True
    if source.kind == "published":
        archive, served = _download(package, source, upstream, scratch)
    else:
        path = source.path or _export(file, source, scratch)
        folder = path if path.is_dir() else None
        archive = pack(path, package, scratch)
    contents = ecosystem.read(archive, package.docs)
    if ecosystem.canonical(contents.release.name) != ecosystem.canonical(package.name):
        raise file.error(f"package.name is '{package.name}', but source '{source.text}' is '{contents.release.name}'")
    _refuse_results(contents)
    siblings = () if source.kind == "published" else _siblings(file, scratch)
    return Build(source.text, contents, served, siblings), folder


def _download(package: Package, source: Source, upstream: Upstream, scratch: Path) -> tuple[Path, bool]:
    from field_test.services.fetch import UpstreamFault

    ecosystem = packages.ecosystem(package.ecosystem)
    try:
        versions, latest = ecosystem.published(package.name, upstream)
        version = latest if source.ref in (None, "latest") else ecosystem.plain_version(source.ref or "")
        if version is None or version not in versions:
            has = f"Its newest are {', '.join(versions[-3:])}" if versions else "It has no version of it"
            raise NotPublished(
                f"source '{source.text}': the registry does not have that release of {package.name}. {has}"
            )
        return ecosystem.download(package, version, upstream, _new_folder(scratch)), version != latest
    except UpstreamFault as fault:
        raise NotPublished(f"source '{source.text}': the registry failed: {fault}") from None


def _new_folder(scratch: Path) -> Path:
    return Path(tempfile.mkdtemp(prefix="build-", dir=scratch))


def pack(path: Path, package: Package, scratch: Path) -> Path:
    """The result is the gate's own copy, which no later build can change."""
    ecosystem = packages.ecosystem(package.ecosystem)
    out_dir = _new_folder(scratch)
    if package.pack and path.is_dir():
        packing = run_on_host(["sh", "-c", fill_shell(package.pack, {"out_dir": str(out_dir)})], path, 1800)
        if packing.exit_code != 0:
            raise GateError(f"package.pack failed in {path}:\n{last_lines(packing.both, 15)}")
        path = only_archive(out_dir, ecosystem.archives, "package.pack, which must write into {{out_dir}},")
        out_dir = _new_folder(scratch)
    archive = ecosystem.pack(path, out_dir, package)
    if archive.parent == out_dir:
        return archive
    ecosystem.read(archive, ())  # refuses an archive past the limits before it is copied
    return Path(shutil.copy(archive, out_dir))


def _siblings(file: ConfigFile, scratch: Path) -> tuple[Release, ...]:
    package = file.config.package
    found = []
    for name in package.also_serve:
        if not (path := file.resolve(name)).exists():
            raise file.error(f"package.also_serve: {path} does not exist")
        found.append(packages.ecosystem(package.ecosystem).read(pack(path, package, scratch), ()).release)
    return tuple(found)


def _export(file: ConfigFile, source: Source, scratch: Path) -> Path:
    """The package's folder in a clean checkout of a commit. A clone, because versions may come from tags."""

    def git(cwd: Path, *arguments: str) -> str:
        answer = run_on_host(["git", *arguments], cwd)
        if answer.exit_code != 0:
            raise GateError(f"source '{source.text}': {last_lines(answer.err, 2) or 'there is no such commit'}")
        return answer.out.strip()

    own = file.resolve(file.config.package.source or ".")
    folder = own if own.is_dir() else file.folder
    top, prefix = git(folder, "rev-parse", "--show-toplevel"), git(folder, "rev-parse", "--show-prefix")
    commit = git(folder, "rev-parse", "--verify", "--quiet", f"{source.ref}^{{commit}}")
    checkout = _new_folder(scratch)
    git(checkout, "clone", "--quiet", "--shared", "--no-checkout", top, ".")
    git(checkout, "-c", "core.hooksPath=/dev/null", "checkout", "--quiet", "--detach", commit)
    if not (checkout / prefix).is_dir():
        raise GateError(f"source '{source.text}': that commit has no folder {prefix}")
    return checkout / prefix


def _refuse_results(contents: Contents) -> None:
    for path in contents.digests:
        if matches(path, "**/round-*-attempt-*/scorecard.json") or matches(path, "**/????????-??????-????/run.json"):
            raise GateError(f"the build holds the results of a run ({path}). Leave that folder out of the package")


def _in_source(folder: Path, pattern: str, ecosystem: str) -> list[str]:
    tree = Tree(folder.resolve())
    found = tree.glob(pattern)
    if not found and ecosystem == "pypi":  # under src/ or the like, or at the top for the build to move
        found = tree.glob(f"*/{pattern}") or ([] if is_glob(pattern) else tree.glob(PurePosixPath(pattern).name))
    if not found and not is_glob(pattern) and (folder / pattern).is_symlink():
        return [pattern]
    return [path for path in found if not tree.is_dir(path)]


def check_docs(file: ConfigFile, build: Build, folder: Path | None) -> Build:
    package, contents = file.config.package, build.contents
    warnings, faults = [], []
    if any(PurePosixPath(path).name == file.path.name for path in contents.digests):
        warnings.append(f"the build ships {file.path.name}, so an agent can read the checks")
    for pattern in package.docs:
        shipped: Mapping[str, bytes] = {path: data for path, data in contents.docs.items() if matches(path, pattern)}
        written = _in_source(folder, pattern, package.ecosystem) if folder else []
        elsewhere = [path for path in contents.digests if PurePosixPath(path).name == PurePosixPath(pattern).name]
        if (
            not shipped
            and package.ecosystem == "pypi"
            and (
                meant := [
                    path for path in elsewhere if f"/{path}".endswith(f"/{pattern}") or pattern.endswith(f"/{path}")
                ]
            )
        ):
            raise file.error(f"package.docs are relative to site-packages. Did you mean '{meant[0]}'?")
        if not shipped and not written:
            similar = elsewhere or [path for path in contents.digests if path.lower().endswith((".md", ".txt"))][:20]
            where = "neither in the source folder nor in the build" if folder else f"not in '{build.source}'"
            raise GateError(f"{file.path.name}: package.docs: '{pattern}' is {where}. {suggestion(pattern, similar)}")
        if not shipped:
            fix = 'Add it to "files" in package.json' if package.ecosystem == "npm" else "Include it in the wheel"
            faults.append(f"{written[0]} is in the source folder, but the build does not ship {pattern}. {fix}")
        faults += [f"{path} is empty in the build" for path, data in shipped.items() if not data.strip()]
        if shipped and (left_out := [one for one in written if not any(one.endswith(path) for path in shipped)]):
            warnings += [f"'{pattern}' also matches {left_out[0]}, which is not shipped"] if is_glob(pattern) else []
    if faults:
        raise BuildFault("doc-not-shipped", "; ".join(faults))
    return replace(build, warnings=tuple(warnings))
