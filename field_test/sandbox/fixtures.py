"""The projects that agents start from."""

import errno
import os
import shlex
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from field_test import assets, limits
from field_test.config.files import ConfigFile
from field_test.errors import GateError
from field_test.sandbox.process import run_on_host
from field_test.sandbox.template import copy_file, copy_files
from field_test.sandbox.toolchains import is_within
from field_test.sandbox.tree import DEPENDENCY_FOLDERS, Tree, file_digest
from field_test.text import digest, suggestion

# Each built-in fixture's ecosystem, if it has one, and the commands that prepare it.
BUILT_IN: dict[str, tuple[str | None, tuple[str, ...]]] = {
    "empty": (None, ()),
    "node-app": ("npm", ()),
    "vite-app": ("npm", ("npm install --no-audit",)),
    "pnpm-workspace": ("npm", ("pnpm install",)),
    "python-app": ("pypi", ()),
    "uv-app": ("pypi", ("uv lock",)),
    "fastapi-app": ("pypi", ("test -d .venv || python3 -m venv .venv", ".venv/bin/pip install -r requirements.txt")),
}
# Each package manager's lock file, and the managers that would be wrong beside it.
_OWN_MANAGERS = {
    "pnpm": ("pnpm-lock.yaml", ("npm", "yarn", "bun")),
    "yarn": ("yarn.lock", ("npm", "pnpm", "bun")),
    "bun": ("bun.lock", ("npm", "pnpm", "yarn")),
    "uv": ("uv.lock", ("pip", "poetry")),
    "poetry": ("poetry.lock", ("pip", "uv")),
}
_NEVER_COPIED = (".git", ".field-test-empty", ".venv", "__pycache__")
_SYSTEM_FOLDERS = tuple(map(Path, ("/usr", "/bin", "/lib", "/etc", "/opt", "/nix", "/dev")))


class AddedFile(NamedTuple):
    """One of an arm's or a scenario's `files`."""

    path: str
    content: bytes
    is_executable: bool


class StartingBuild(NamedTuple):
    """The build that a project starts with, or whose `upgrade_from` it starts with."""

    source: str
    has_docs: bool


@dataclass(frozen=True)
class Fixture:
    """A folder to start from, and the commands that prepare it."""

    name: str
    folder: Path
    setup: tuple[str, ...]
    files: tuple[AddedFile, ...] = ()
    start: StartingBuild | None = None

    @property
    def key(self) -> str:
        """Its name, with a hash of what a task has added. Cells with the same key share one prepared project."""
        if not self.files and self.start is None:
            return self.name
        return f"{self.name}+{digest(repr((self.files, self.start)))[:8]}"

    @property
    def ruled_out(self) -> tuple[str, ...]:
        """The installs that would use another package manager than the project's own."""
        setup = {command.split()[0] for command in self.setup}
        for own, (lock_file, others) in _OWN_MANAGERS.items():
            if own in setup or (self.folder / lock_file).exists():
                return tuple(f"{other} install" for other in others)
        return ()


def find_fixture(file: ConfigFile, name: str) -> Fixture:
    """Return the built-in fixture of this name, or else the user's folder."""
    config = file.config
    if name.lower() in BUILT_IN:
        ecosystem, setup = BUILT_IN[name.lower()]
        if config.package and ecosystem not in (None, config.package.ecosystem):
            raise file.error(
                f"fixtures: '{name}' is a project for {ecosystem}, and the package is for {config.package.ecosystem}"
            )
        return Fixture(name.lower(), assets.folder("fixtures") / name.lower(), (*setup, *config.setup))
    folder = file.resolve(name)
    if not folder.is_dir():
        hint = "" if "/" in name else f" {suggestion(name, BUILT_IN)}"
        raise file.error(f"fixtures: '{name}' is not built in, and {folder} is not a folder.{hint}")
    return Fixture(name, folder, config.setup)


def read_added_file(file: ConfigFile, path: str, source: str) -> AddedFile:
    """Read the file that `files` names for a path of the project."""
    real = file.resolve(source)
    if ".git" in path.lower().split("/"):
        raise file.error(f"files: '{path}' lies in .git, which is made afresh for each project")
    if not real.is_file():
        raise file.error(f"files: {real} is not a file")
    if real.stat().st_size > limits.CHECKED_FILE:
        raise file.error(f"files: {real} is larger than the limit of {limits.size(limits.CHECKED_FILE)}")
    try:
        return AddedFile(path, real.read_bytes(), bool(real.stat().st_mode & 0o100))
    except OSError as error:
        raise file.error(f"files: cannot read {real}: {error.strerror}") from None


def add_files(fixture: Fixture, project: Path) -> None:
    """Write a task's files into the copy of a fixture, in place of any that it has."""
    for added in fixture.files:
        target = project / added.path
        problem = f"files: '{added.path}' cannot be put into the fixture '{fixture.name}'"
        if not target.parent.resolve().is_relative_to(project):
            raise GateError(f"{problem}: a link there leads out of the project")
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            target.unlink(missing_ok=True)
            target.write_bytes(added.content)
        except OSError as error:
            raise GateError(f"{problem}: {error.strerror}") from None
        target.chmod(0o755 if added.is_executable else 0o644)


def copy_fixture(fixture: Fixture, project: Path, private: Sequence[Path]) -> str:
    """Copy a fixture, without the gate's `private` files, its history or its .venv. Return a hash of the copy."""
    try:
        _copy_folder(fixture.folder.resolve(), project, private, ())
    except OSError as error:
        raise GateError(f"fixture '{fixture.name}' cannot be copied: {error.filename}: {error.strerror}") from None
    except _LinkLoop as error:
        raise GateError(
            f"fixture '{fixture.name}' cannot be copied: the link {error} leads to a folder that holds it. "
            "Remove it, or link to the files that are needed"
        ) from None
    files = [(path, file_digest(entry.path)) for path, entry in Tree(project).walk() if _is_file(entry)]
    return digest(repr((sorted(files), fixture.setup, *fixture.files)))[:16]


def _is_file(entry: os.DirEntry[str]) -> bool:
    if entry.is_symlink():
        return os.path.isfile(entry.path)  # unlike the entry's own answer, this is False for a loop of links
    return entry.is_file()


class _LinkLoop(Exception):
    """A link leads out of a folder to one of its parents, so following it would never end."""


def _copy_folder(source: Path, target: Path, private: Sequence[Path], outer: Sequence[Path]) -> None:
    """Copy a folder so that its links work in the new place. `outer` are the folders whose links led here.

    A link within the folder stays a link. One that leads out becomes a copy of what it leads to.
    """

    target.mkdir(exist_ok=True)
    files, links = [], []
    for path, entry in _wanted(source, private):
        if entry.is_symlink():
            os.symlink(os.readlink(entry.path), f"{target}/{path}")
            links.append(path)
        elif entry.is_dir():
            os.mkdir(f"{target}/{path}")
        elif entry.is_file():
            files.append(path)
        else:
            raise OSError(errno.EINVAL, "it is a pipe, a socket or a device", entry.path)
    copy_files(source, target, files)
    for path in links:
        original, copy = source / path, target / path
        if not os.path.exists(original) or _works_anywhere(original, source):
            continue
        real = original.resolve()
        copy.unlink()
        if is_within(real, private):
            continue
        if real.is_relative_to(source):
            copy.symlink_to(os.path.relpath(real, original.parent))
        elif not real.is_dir():
            copy_file(str(real), str(copy))
        elif any(folder.is_relative_to(real) for folder in (*outer, source)):
            raise _LinkLoop(original)
        else:
            _copy_folder(real, copy, private, (*outer, source))


def _wanted(folder: Path, private: Sequence[Path]) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Yield what is to be copied of a folder, each with its path there, and a folder before its contents."""
    left_out = set(map(str, private))
    pending = [""]
    while pending:
        prefix = pending.pop()
        for entry in list(os.scandir(folder / prefix)):
            if entry.name in _NEVER_COPIED or entry.path in left_out:
                continue
            yield prefix + entry.name, entry
            if entry.is_dir(follow_symlinks=False):
                pending.append(f"{prefix}{entry.name}/")


def _works_anywhere(link: Path, folder: Path) -> bool:
    """Whether a link needs no help when its folder is copied: it names a system file, or never leaves the folder."""
    written = Path(os.readlink(link))
    if written.is_absolute():
        return is_within(written, _SYSTEM_FOLDERS) and not link.resolve().is_relative_to(folder)
    from_folder = os.path.normpath(link.parent.relative_to(folder) / written)
    return Path(from_folder).parts[:1] != ("..",)


def commit(project: Path) -> None:
    """Make the project a git repository with one commit.

    Agents expect one, and some look no further up for instructions than its root. Files go straight into one
    pack, as big ones would: a file for each object is ten times slower to write, and to copy for each attempt.
    """
    if not shutil.which("git"):
        return
    script = f"""
        git init -q --template= -b main && mkdir .git/info &&
        printf '%s/\\n' {" ".join(sorted(DEPENDENCY_FOLDERS))} > .git/info/exclude &&
        git -c core.bigFileThreshold=0 -c core.compression=1 add -A &&
        git -c maintenance.auto=false -c core.logAllRefUpdates=false commit -q --allow-empty -m 'Initial commit' &&
        git repack -adqn --window=0 && rm -f .git/COMMIT_EDITMSG && rmdir .git/objects/info .git/refs/tags
    """
    _run_git(script, project)


def add_to_commit(project: Path, folders: Sequence[Path]) -> None:
    """Make folders part of a fresh project's commit, as if its owner had put them there."""
    if not folders or not (project / ".git").is_dir():
        return
    script = f"""
        git --literal-pathspecs add -f {shlex.join(map(str, folders))} &&
        git -c maintenance.auto=false -c core.logAllRefUpdates=false -c core.hooksPath=/dev/null \\
            commit -q --amend --allow-empty --no-edit
    """
    _run_git(script, project)


def _run_git(script: str, project: Path) -> None:
    """Run git commands with none of the user's own settings."""
    env = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    env["MALLOC_TOP_PAD_"] = str(8 * limits.MB)  # or glibc gives zlib's memory back to the kernel after every file
    for role in ("AUTHOR", "COMMITTER"):
        env |= {f"GIT_{role}_NAME": "Dev", f"GIT_{role}_EMAIL": "dev@example.com"}
    run_on_host(["sh", "-c", f"unset $(git rev-parse --local-env-vars)\n{script}"], project, env=env)
