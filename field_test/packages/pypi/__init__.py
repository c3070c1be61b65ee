"""The Python ecosystem: pip, uv and Poetry."""

from __future__ import annotations

import os
import re
import shlex
import sys
from collections.abc import Iterator, Sequence
from email.parser import BytesHeaderParser
from pathlib import Path
from typing import TYPE_CHECKING

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import InvalidWheelFilename, canonicalize_name, parse_wheel_filename

from field_test.config.model import Package
from field_test.errors import GateError
from field_test.packages.archives import members, only_archive
from field_test.packages.protocol import Contents, Install, plain_words
from field_test.packages.pypi import clients, resolve
from field_test.sandbox.process import run_on_host
from field_test.sandbox.tree import Tree, matches
from field_test.sandbox.workspace import Workspace
from field_test.services.upstream import Release, Upstream
from field_test.text import last_lines

if TYPE_CHECKING:
    from field_test.services.registry import Registry

_CLIENT = re.compile(r"pip[\d.]*|uv|poetry|pdm|pipenv")


def _pip_wheel(wanted: str, out_dir: Path, package: Package, what: str) -> Path:
    # Left alone, setuptools builds in the source folder, and ships whatever an earlier build left in build/lib.
    (work := out_dir / "work").mkdir()
    (settings := work / "setuptools.cfg").write_text(f"[build]\nbuild_base = {work}\n[egg_info]\negg_base = {work}\n")
    python = ["--python", package.python] if package.python else []
    options = ["--no-deps", "--no-cache-dir", "--ignore-requires-python", "--disable-pip-version-check", "--no-input"]
    building = run_on_host(
        [sys.executable, "-m", "pip", *python, "wheel", *options, "--wheel-dir", str(out_dir), wanted],
        out_dir,
        timeout=1800,
        env={"DIST_EXTRA_CONFIG": str(settings), "PIP_REQUIRE_VIRTUALENV": "0"},
    )
    if building.exit_code != 0:
        raise GateError(f"{what} failed:\n{last_lines(building.err, 20)}")
    return only_archive(out_dir, (".whl",), what)


def _installed_path(path: str) -> str | None:
    """Where in site-packages a wheel's file lands, if it lands there unchanged."""
    top, _, rest = path.partition("/")
    if top.endswith(".data"):
        scheme, _, inner = rest.partition("/")
        return inner if scheme in ("purelib", "platlib") else None
    return None if top.endswith(".dist-info") and rest.startswith("RECORD") else path


class Pypi:
    default_fixture = "python-app"
    tools: Sequence[str] = ()
    self_check = "python -m pip --version"
    archives: tuple[str, ...] = (".whl", ".tar.gz")

    def canonical(self, name: str) -> str:
        return canonicalize_name(name)

    def plain_version(self, version: str) -> str:
        return resolve.plain_version(version)

    def upstream(self, config_dir: Path) -> Upstream:
        return clients.ask_pip(config_dir)

    def pack(self, source: Path, out_dir: Path, package: Package) -> Path:
        if source.suffix == ".whl" and source.is_file():
            return source
        if source.is_file():
            members(source, lambda path: False)  # refuses an archive that unpacks outside its folder
        elif not any((source / name).is_file() for name in ("pyproject.toml", "setup.py")):
            raise GateError(f"the source folder {source} has no pyproject.toml or setup.py")
        return _pip_wheel(str(source), out_dir, package, f"building a wheel of {source}")

    def read(self, archive: Path, docs: Sequence[str]) -> Contents:
        def is_doc(path: str) -> bool:
            return any(matches(_installed_path(path) or "", pattern) for pattern in docs)

        found = members(archive, lambda path: matches(path, "*.dist-info/METADATA") or is_doc(path))
        try:
            _, version, _, _ = parse_wheel_filename(archive.name)
        except InvalidWheelFilename as error:
            raise GateError(f"{archive.name} is not named as a wheel must be: {error}") from None
        metadata = next((one.data for path, one in found.items() if matches(path, "*.dist-info/METADATA")), None)
        headers = BytesHeaderParser().parsebytes(metadata or b"")
        if not headers["Name"]:
            raise GateError(f"{archive.name} is not a wheel: it has no METADATA with a name")
        placed = {target: (path, one) for path, one in found.items() if (target := _installed_path(path))}
        return Contents(
            Release(headers["Name"], str(version), archive, {"requires_python": headers["Requires-Python"]}),
            {target: one.sha256 for target, (_, one) in placed.items()},
            {target: one.data or b"" for target, (path, one) in placed.items() if is_doc(path)},
        )

    def published(self, name: str, upstream: Upstream) -> tuple[list[str], str | None]:
        from field_test.services.fetch import Fetcher
        from field_test.services.pypi_listing import listing

        links = [(link.release[1], link.yanked) for link in listing(Fetcher(upstream), name, []) if link.release]
        offered = [version for version, yanked in links if not yanked]
        latest = max(offered, key=lambda version: (not version.is_prerelease, version), default=None)
        return [str(version) for version in sorted({version for version, _ in links})], str(latest) if latest else None

    def download(self, package: Package, version: str, upstream: Upstream, out_dir: Path) -> Path:
        wanted = f"{package.name}=={version}"
        return _pip_wheel(wanted, out_dir, package, f"fetching {wanted}")

    def registry(self, upstream: Upstream, releases: Sequence[Release]) -> Registry:
        from field_test.services.pypi_registry import PypiRegistry

        return PypiRegistry(upstream, releases)

    def point_clients(
        self, workspace: Workspace, upstream: Upstream, url: str | None, names: Sequence[str]
    ) -> dict[str, str]:
        return clients.point(workspace, upstream, url)

    def prepare(self, workspace: Workspace, package: Package) -> None:
        """virtualenv seeds pip in a fraction of the time that venv takes, and needs no system package for it."""
        environment = workspace.project / ".venv"
        python = ["--python", package.python] if package.python else []
        options = ["--no-periodic-update", "--no-download", "--no-setuptools", "--quiet"]
        making = run_on_host([sys.executable, "-m", "virtualenv", *options, *python, str(environment)], workspace.temp)
        if making.exit_code != 0:
            raise GateError(f"the project's virtual environment could not be made:\n{last_lines(making.both)}")
        settings = environment / "pyvenv.cfg"  # `command` would name the gate's own installation
        settings.write_text(re.sub(r"(?m)^command\s*=.*\n", "", settings.read_text()))
        # Compiles pip once, here, and not once in every attempt.
        warm_up = [str(environment / "bin/python"), "-I", "-m", "pip", "--isolated", "install", "--no-index", "pip"]
        run_on_host(warm_up, workspace.temp)

    def repoint(self, project: Path, url: str) -> None:
        pass

    def bin_folders(self, project: Path) -> list[Path]:
        return [project / ".venv/bin"]

    def trial_command(self, release: Release) -> str:
        return f"python -m pip install {shlex.quote(f'{release.name}=={release.version}')}"

    def unfit(self, release: Release, workspace: Workspace, output: str, package: Package) -> str | None:
        python = str(workspace.project / ".venv/bin/python")
        version = run_on_host([python, "-ISc", "import sys; print(*sys.version_info[:3], sep='.')"], workspace.temp).out
        wanted = release.metadata.get("requires_python") or ""
        try:
            if not SpecifierSet(wanted).contains(version.strip(), prereleases=True):
                return f"the package needs Python {wanted}, and the project has {version.strip()}. Set package.python"
        except InvalidSpecifier:
            return None
        tags = run_on_host([python, "-I", "-m", "pip", "debug", "--verbose"], workspace.temp).out.split()
        if not {str(tag) for tag in parse_wheel_filename(release.archive.name)[3]} & set(tags):
            return f"{release.archive.name} is for another platform or Python than this machine's"
        return None

    def locate(self, project: Tree, name: str) -> Iterator[Install]:
        return resolve.locate(project, name)

    def is_installing(self, command_line: Sequence[str]) -> bool:
        words = plain_words(
            [os.path.basename(word) for word in command_line], ("--python", "--project", "--directory", "-C")
        )
        if words and words[0].startswith("python"):
            words = words[1:]
        verbs = words[2:3] if words[1:2] == ["pip"] else words[1:2]
        return bool(verbs and _CLIENT.fullmatch(words[0]) and verbs[0] in ("install", "add", "sync"))
