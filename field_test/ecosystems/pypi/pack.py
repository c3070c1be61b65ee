"""Building the wheel that the user's own release would upload."""

import os
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from field_test.config.package import Package
from field_test.ecosystems import manifests
from field_test.ecosystems.archives import members, only_archive
from field_test.ecosystems.protocol import Packed, RunCommand
from field_test.ecosystems.pypi.registry import PypiRegistry
from field_test.errors import GateError
from field_test.net.upstream import Upstream
from field_test.sandbox.tree import Tree
from field_test.text import last_lines

_OWN_COMMAND = "To build it another way, set package.pack to a command that writes the wheel into {{out_dir}}"
_PIP_OPTIONS = ("--no-deps", "--no-cache-dir", "--ignore-requires-python", "--disable-pip-version-check", "--no-input")


def pack(source: Path, out_dir: Path, package: Package, run: RunCommand) -> Packed:
    """A wheel as it is, or one that is built from an sdist or a source folder."""
    if source.suffix == ".whl" and source.is_file():
        return Packed(source)
    if source.is_file():
        members(source, lambda path: False)  # refuses an archive that unpacks outside its folder
    elif not any((source / name).is_file() for name in ("pyproject.toml", "setup.py")):
        raise GateError(f"the source folder {source} has no pyproject.toml or setup.py")
    try:
        if source.is_file() or _is_poetry(source):
            return Packed(pip_wheel(str(source), out_dir, package, run, {}))
        return _by_way_of_sdist(source, out_dir, package, run)
    except GateError as error:
        raise GateError(f"building a wheel of {source} failed. {_OWN_COMMAND}\n{error}") from None


@contextmanager
def pip_variables(upstream: Upstream) -> Iterator[Mapping[str, str]]:
    """The variables for the user's own pip. Indexes that only uv knows reach it through a loopback registry."""
    plain = {"PIP_REQUIRE_VIRTUALENV": "0"}
    if not upstream.is_beyond_pip:
        yield plain
        return
    direct = os.environ.get("no_proxy", os.environ.get("NO_PROXY", ""))
    with PypiRegistry(upstream, ()) as registry:
        yield {
            **plain,
            **dict.fromkeys(("PIP_EXTRA_INDEX_URL", "PIP_FIND_LINKS", "PIP_NO_INDEX", "PIP_PROXY"), ""),
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_INDEX_URL": f"{registry.url}/simple/",
            "no_proxy": f"127.0.0.1,{direct}",
        }


def pip_wheel(wanted: str, out_dir: Path, package: Package, run: RunCommand, env: Mapping[str, str]) -> Path:
    """Have pip fetch or build one wheel. If it fails, the error holds only pip's last words."""
    command = [sys.executable, "-m", "pip"]
    if package.python:
        command += ["--python", package.python]
    command += ["wheel", *_PIP_OPTIONS, "--wheel-dir", str(out_dir), wanted]
    building = run(command, out_dir, env)
    if building.exit_code != 0:
        raise GateError(last_lines(building.err, 20))
    return only_archive(out_dir, (".whl",), "pip")


def _is_poetry(source: Path) -> bool:
    """Whether Poetry builds it. Poetry makes the wheel from the folder, and not by way of the sdist."""
    build_system = manifests.table(manifests.toml(Tree(source.resolve()), "pyproject.toml"), "build-system")
    return str(build_system.get("build-backend", "")).startswith("poetry")


def _by_way_of_sdist(source: Path, out_dir: Path, package: Package, run: RunCommand) -> Packed:
    """Build as `python -m build` and `uv build` do: a file that the sdist lacks is then missing from the wheel too.

    Where that cannot be done at all, the only wheel that the user could upload is one from the folder.
    """
    # Both steps share one work folder. Its SOURCES.txt tells the second which files git gave the first.
    both = _clean_setuptools(out_dir / "work")
    try:
        sdist = _sdist(source, out_dir / "sdist", run, both)
        return Packed(pip_wheel(str(sdist), out_dir, package, run, both), is_from_sdist=True)
    except GateError as error:
        wheel = pip_wheel(str(source), out_dir, package, run, _clean_setuptools(out_dir / "work"))
        problem = last_lines(str(error), 3)
        return Packed(wheel, (f"no wheel could be built from an sdist, so it was built from the folder: {problem}",))


def _sdist(source: Path, out_dir: Path, run: RunCommand, env: Mapping[str, str]) -> Path:
    command = [sys.executable, "-I", "-m", "build", "--sdist", "--outdir", str(out_dir), str(source)]
    out_dir.mkdir()
    building = run(command, out_dir, env)
    if building.exit_code != 0:
        raise GateError(last_lines(building.both, 20))
    return only_archive(out_dir, (".tar.gz",), "`python -m build`")


def _clean_setuptools(work: Path) -> dict[str, str]:
    """Return the variable that gives setuptools a new work folder.

    Left alone, it works in the source folder, and ships whatever an earlier build left there.
    """
    work.mkdir(parents=True, exist_ok=True)
    folder = Path(tempfile.mkdtemp(dir=work))
    settings = folder / "setuptools.cfg"
    settings.write_text(f"[build]\nbuild_base = {folder}\n[egg_info]\negg_base = {folder}\n")
    return {"DIST_EXTRA_CONFIG": str(settings)}
