"""Installs by pip and its kin: where they go, how to try one, why one failed, and what one sets running."""

import re
import shlex
import sys
from collections.abc import Iterator, Mapping

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import parse_wheel_filename

from field_test.config.package import Package, Place
from field_test.ecosystems.protocol import Script
from field_test.errors import GateError
from field_test.net.upstream import Release
from field_test.sandbox.process import run_on_host
from field_test.sandbox.workspace import Workspace
from field_test.text import last_lines, line_of

_AT_START = "whenever Python starts"
_PRINT_VERSION = "import sys; print(*sys.version_info[:3], sep='.')"


def make_environment(workspace: Workspace, package: Package) -> None:
    """Give the project a .venv, with the package's interpreter."""
    make_venv(workspace, package.python)


def make_venv(workspace: Workspace, python: str | None) -> None:
    """Give the project a .venv.

    virtualenv seeds pip in a fraction of the time that venv takes, and needs no system package for it.
    """
    environment = workspace.project / ".venv"
    options = ["--no-periodic-update", "--no-download", "--no-setuptools", "--quiet"]
    if python:
        options += ["--python", python]
    making = run_on_host([sys.executable, "-m", "virtualenv", *options, str(environment)], workspace.temp)
    if making.exit_code != 0:
        raise GateError(f"the project's virtual environment could not be made:\n{last_lines(making.both)}")
    settings = environment / "pyvenv.cfg"  # `command` would name the gate's own installation
    settings.write_text(re.sub(r"(?m)^command\s*=.*\n", "", settings.read_text()))
    # Compiles pip once, here, and not once in every attempt.
    warm_up = [str(environment / "bin/python"), "-I", "-m", "pip", "--isolated", "install", "--no-index", "pip"]
    run_on_host(warm_up, workspace.temp)


def trial_command(release: Release, place: Place = "project") -> str:
    """Return a pip install, for any place: a tool's environment is like the project's, so needs no uv or pipx."""
    return f"python -m pip install {shlex.quote(f'{release.name}=={release.version}')}"


def incompatibility(release: Release, workspace: Workspace, output: str, package: Package) -> str | None:
    """Why a failed trial install is this machine's or this config's fault, if it is."""
    python = str(workspace.project / ".venv/bin/python")
    version = run_on_host([python, "-ISc", _PRINT_VERSION], workspace.temp).out.strip()
    wanted = release.metadata.get("requires_python") or ""
    try:
        if not SpecifierSet(wanted).contains(version, prereleases=True):
            return f"the package needs Python {wanted}, and the project has {version}. Set package.python"
    except InvalidSpecifier:
        return None
    supported = run_on_host([python, "-I", "-m", "pip", "debug", "--verbose"], workspace.temp).out.split()
    tags = parse_wheel_filename(release.archive.name)[3]
    if not any(str(tag) in supported for tag in tags):
        return f"{release.archive.name} is for another platform or Python than this machine's"
    return None


def install_scripts(texts: Mapping[str, str]) -> Iterator[Script]:
    """Find the code that Python runs at every start once the wheel is installed: .pth files and sitecustomize."""
    for path, text in texts.items():
        if path in ("sitecustomize.py", "usercustomize.py"):
            yield Script(path, path, path, 1, (path.removesuffix(".py"),), _AT_START)
        elif path.endswith(".pth") and "/" not in path:
            code = [line for line in text.split("\n") if line.startswith(("import ", "import\t"))]  # others are folders
            if code:
                yield Script(path, code[0], path, line_of(text, code[0]), (".pth",), _AT_START)
