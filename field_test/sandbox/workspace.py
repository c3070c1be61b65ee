"""The throwaway folders in which agents work. No name here may tell an agent that it is being tested."""

import fcntl
import os
import secrets
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from field_test.errors import GateError
from field_test.sandbox.tree import Tree

# Agents read these from the folders above their project, and installers take them for the project's root.
_INHERITED = (
    *("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md", ".claude/rules", ".mcp.json"),
    *("AGENTS.md", "AGENTS.override.md", "GEMINI.md", "opencode.json", ".env", ".gemini/.env"),
    *("package.json", "pnpm-workspace.yaml", "node_modules", ".yarnrc.yml", "pyproject.toml", "uv.toml"),
)


@dataclass(frozen=True)
class Workspace:
    """The three folders that one attempt may write: its project, HOME and temp folder."""

    root: Path

    @cached_property
    def project(self) -> Path:
        return self.root / "app"

    @cached_property
    def home(self) -> Path:
        return self.root / "home"

    @cached_property
    def temp(self) -> Path:
        return self.root / "tmp"

    @property
    def tree(self) -> Tree:
        """The project, for safe reading. Its links may lead anywhere in the workspace."""
        return Tree(self.project, self.root)

    def write_home(self, path: str, content: str | bytes) -> Path:
        """Write a file in HOME. Call it only before an agent has run here: afterwards any path may be a link."""
        file = self.home / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return file


def temp_folder() -> Path:
    """Return the real path of the system's temp folder."""
    return Path(tempfile.gettempdir()).resolve()


def _new_folder(parent: Path) -> Path:
    """Create a private folder whose name says nothing."""
    while True:
        folder = parent / secrets.token_hex(4)
        with suppress(FileExistsError):
            folder.mkdir(0o700)
            return folder


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Yield a folder for everything temporary of one run, locked while in use and removed afterwards."""
    temp = temp_folder()
    for folder in (temp, *temp.parents):
        for name in _INHERITED:
            if os.path.lexists(folder / name):
                raise GateError(
                    f"the temp folder {temp} lies under {folder / name}, which would reach every agent. "
                    "Set TMPDIR to a folder with no instruction file or manifest above it"
                )
    folder = _new_folder(temp)
    try:
        with (folder / ".lock").open("w") as lock:
            fcntl.lockf(lock, fcntl.LOCK_EX)
            yield folder
    finally:
        remove(folder)


def is_abandoned(scratch: Path) -> bool:
    """Whether this is a scratch folder whose gate has died. Raises OSError if it is none at all."""
    with (scratch / ".lock").open("r+") as lock:
        try:
            fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            return False
    return True


def new_workspace(scratch: Path) -> Workspace:
    """Create an empty workspace in a run's scratch folder."""
    workspace = Workspace(_new_folder(scratch))
    for folder in (workspace.project, workspace.home, workspace.temp):
        folder.mkdir()
    return workspace


def remove(folder: Path) -> None:
    """Delete a folder. It never raises, even where an agent took permissions away or nested folders very deep."""
    with suppress(RecursionError):
        shutil.rmtree(folder, ignore_errors=True)
    if folder.is_dir() and not folder.is_symlink():
        for command in (["chmod", "-R", "u+rwx"], ["rm", "-rf"]):
            with suppress(OSError):
                subprocess.run([*command, folder], stderr=subprocess.DEVNULL, env={"PATH": os.defpath}, check=False)


def is_full(folder: Path) -> bool:
    """Whether a folder's disk is out of space or of inodes."""
    usage = os.statvfs(folder)
    if usage.f_blocks > 0 and usage.f_bavail * usage.f_frsize < 1024 * 1024:
        return True
    return usage.f_files > 0 and usage.f_favail < 16
