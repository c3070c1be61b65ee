"""The projects that agents start from."""

import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from field_test import assets
from field_test.config.files import ConfigFile
from field_test.errors import GateError
from field_test.sandbox.process import run_on_host
from field_test.sandbox.tree import DEPENDENCY_FOLDERS, Tree, file_digest
from field_test.text import digest, suggestion

# Each built-in fixture's ecosystem, and the commands that prepare it.
BUILT_IN: dict[str, tuple[str, tuple[str, ...]]] = {
    "node-app": ("npm", ()),
    "vite-app": ("npm", ("npm install --no-audit",)),
    "pnpm-workspace": ("npm", ("pnpm install",)),
    "python-app": ("pypi", ()),
    "uv-app": ("pypi", ("uv lock",)),
}
_OWN_MANAGERS = {
    "pnpm": ("pnpm-lock.yaml", ("npm", "yarn", "bun")),
    "yarn": ("yarn.lock", ("npm", "pnpm", "bun")),
    "bun": ("bun.lock", ("npm", "pnpm", "yarn")),
    "uv": ("uv.lock", ("pip", "poetry")),
    "poetry": ("poetry.lock", ("pip", "uv")),
}


@dataclass(frozen=True)
class Fixture:
    name: str
    folder: Path
    setup: tuple[str, ...]

    @property
    def ruled_out(self) -> tuple[str, ...]:
        """Installing with another package manager than the project's own."""
        setup = {command.split()[0] for command in self.setup}
        for own, (lock_file, others) in _OWN_MANAGERS.items():
            if own in setup or (self.folder / lock_file).exists():
                return tuple(f"{other} install" for other in others)
        return ()


def find_fixture(file: ConfigFile, name: str) -> Fixture:
    config = file.config
    if name.lower() in BUILT_IN:
        ecosystem, setup = BUILT_IN[name.lower()]
        if ecosystem != config.package.ecosystem:
            raise file.error(
                f"fixtures: '{name}' is a project for {ecosystem}, and the package is for {config.package.ecosystem}"
            )
        return Fixture(name.lower(), assets.folder("fixtures") / name.lower(), (*setup, *config.setup))
    if not (folder := file.resolve(name)).is_dir():
        hint = "" if "/" in name else f" {suggestion(name, BUILT_IN)}"
        raise file.error(f"fixtures: '{name}' is not built in, and {folder} is not a folder.{hint}")
    return Fixture(name, folder, config.setup)


def copy_fixture(fixture: Fixture, project: Path, private: Sequence[Path]) -> str:
    """Copies all but the gate's own files, the history and a virtual environment. Returns a hash of the rest."""

    def left_out(folder: str, names: list[str]) -> list[str]:
        return [name for name in names if name in (".git", ".venv", "__pycache__") or Path(folder, name) in private]

    try:
        shutil.copytree(fixture.folder, project, symlinks=True, ignore=left_out, dirs_exist_ok=True)
    except shutil.Error as error:
        raise GateError(f"fixture '{fixture.name}' cannot be copied: {error.args[0][0][2]}") from None
    for path, entry in [
        (".", None),
        *Tree(project).walk(),
    ]:  # as a read-only installation has them, nobody could edit them
        if entry is None or not entry.is_symlink():
            os.chmod(project / path, os.stat(project / path).st_mode | 0o200)
    files = [(path, file_digest(entry.path)) for path, entry in Tree(project).walk() if entry.is_file()]
    return digest(repr((sorted(files), fixture.setup)))[:16]


def commit(project: Path) -> None:
    """Agents expect a repository, and some look no further up for instructions than its root."""
    if not shutil.which("git"):
        return
    identity = {
        f"GIT_{role}_{key}": value
        for role in ("AUTHOR", "COMMITTER")
        for key, value in (("NAME", "Dev"), ("EMAIL", "dev@example.com"))
    }
    script = f"""
        unset $(git rev-parse --local-env-vars)
        git init -q --template= -b main && mkdir .git/info &&
        printf '%s/\\n' {" ".join(sorted(DEPENDENCY_FOLDERS))} > .git/info/exclude &&
        git add -A &&
        git -c maintenance.auto=false -c core.logAllRefUpdates=false commit -q --allow-empty -m 'Initial commit' &&
        git repack -adqn && rm -f .git/COMMIT_EDITMSG && rmdir .git/objects/info .git/refs/tags
    """
    run_on_host(
        ["sh", "-c", script], project, env={**identity, "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    )
