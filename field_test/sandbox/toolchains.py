"""Keeping the tools on PATH working when the folder that holds them is hidden or is no longer HOME."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from field_test.sandbox.tree import entries

# Version managers find themselves through HOME unless a variable says where they are.
_MANAGERS = {
    "PYENV_ROOT": ".pyenv",
    "NVM_DIR": ".nvm",
    "ASDF_DIR": ".asdf",
    "ASDF_DATA_DIR": ".asdf",
    "MISE_DATA_DIR": ".local/share/mise",
    "MISE_CONFIG_DIR": ".config/mise",
    "VOLTA_HOME": ".volta",
    "NODENV_ROOT": ".nodenv",
    "RBENV_ROOT": ".rbenv",
    "RUSTUP_HOME": ".rustup",
}
_SELECTORS = re.compile(r"(PYENV|NODENV|RBENV|(ASDF|MISE)_[A-Z]+)_VERSION|RUSTUP_TOOLCHAIN")
# Beside a `bin` folder. Never `share` or the parent itself, where logins and tokens live.
_PREFIX_PARTS = ("lib", "lib64", "libexec", "include", "pyvenv.cfg", "install/global")


def toolchain_variables() -> dict[str, str]:
    """Return the variables that tell version managers where they are, and which versions are chosen."""
    variables = {name: value for name, value in os.environ.items() if _SELECTORS.fullmatch(name)}
    for name, default in _MANAGERS.items():
        root = os.environ.get(name) or str(Path.home() / default)
        if os.path.isdir(root):
            variables[name] = root
    return variables


def home_files() -> dict[str, bytes]:
    """Return the files to copy into each HOME. asdf and mise read their default versions from nowhere else."""
    versions = Path.home() / ".tool-versions"
    if not versions.is_file():
        return {}
    return {versions.name: versions.read_bytes()}


def is_within(path: Path, folders: Iterable[Path]) -> bool:
    """Whether a path is one of these folders, or lies below one."""
    return any(path.is_relative_to(folder) for folder in folders)


def toolchain_paths(search_path: Iterable[str], hidden: Iterable[Path]) -> list[Path]:
    """List what must be readable for the programs on the search path to run."""
    hidden = list(hidden)
    found = [Path(root) for name, root in toolchain_variables().items() if name in _MANAGERS]
    for folder in map(Path, search_path):
        is_hidden = is_within(folder.resolve(), hidden)
        if is_hidden:
            found += [folder, *_installation(folder.resolve())]
        if is_hidden or folder.parts[1:3] in (("usr", "local"), ("opt", "bin")):  # where people put links
            for entry in entries(folder):
                if entry.is_symlink() and is_within(Path(os.path.realpath(entry.path)), hidden):
                    found += program_paths(Path(entry.path))
    return found


def program_paths(program: Path) -> list[Path]:
    """List a program, each link on the way to it, and the installations that those belong to."""
    found = [program]
    for _ in range(16):
        program = program.parent.resolve() / program.name
        found += [program, *_installation(program.parent)]
        if not program.is_symlink():
            break
        program = program.parent / os.readlink(program)
    return found


def _installation(folder: Path) -> Iterator[Path]:
    """Yield what the programs in a folder need around them."""
    if "node_modules" in folder.parts:
        yield Path(*folder.parts[: folder.parts.index("node_modules") + 1])
    elif folder.name == "bin":
        yield from (folder.parent / part for part in _PREFIX_PARTS)
        yield from _base_interpreter(folder)


def _base_interpreter(folder: Path) -> Iterator[Path]:
    """If this is the `bin` of a virtual environment, yield it and the Python installation that it was made from."""
    settings = folder.parent / "pyvenv.cfg"
    if not settings.is_file():
        return
    yield folder
    line = re.search(r"^home\s*=\s*(.+)$", settings.read_text(errors="replace"), re.MULTILINE)
    if line is None:
        return
    home = Path(line[1].strip())
    if home != folder:
        yield home
        yield from (home.parent / part for part in _PREFIX_PARTS)
