"""The private repository that a build is served from. Each ref is one new commit, so no history is in it."""

import fcntl
import os
import stat
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from field_test.errors import GateError
from field_test.subjects.repo.build import RepoBuild, files_in
from field_test.subjects.repo.git import objects_of, own_git, refs_in
from field_test.text import digest

_COMMIT = b"commit %b\nmark :%d\ncommitter Maintainer <maintainer@example.com> %d +0000\ndata 7\nUpdate\n"
_FIRST_DATE = 1_700_000_000
_UTF_8 = 0x800  # a flag of a zip's entry
_SHORTEST_HASH = 7


class Bare:
    """Reads a build with git. The repository is made once in a session, by whichever attempt comes first."""

    def __init__(self, build: RepoBuild, scratch: Path, local_folder: Path) -> None:
        self._build = build
        self._folder = scratch / f"git-{digest(repr((build.contents, build.manifest, build.emptied)))[:16]}"
        self._folder.mkdir(exist_ok=True)
        with (self._folder / "made").open("a") as made:
            fcntl.lockf(made, fcntl.LOCK_EX)
            if not os.fstat(made.fileno()).st_size:
                self._make(local_folder)
                made.write("yes")

    def git(self, *arguments: str, given: bytes = b"", env: Mapping[str, str] | None = None) -> bytes:
        return own_git(self._folder, *arguments, given=given, env=env)

    @cached_property
    def refs(self) -> dict[str, str]:
        """The commit of each branch and tag."""
        return refs_in(self.git("for-each-ref", "--sort=-committerdate", "--format=%(refname) %(objectname)"))

    @property
    def commit(self) -> str:
        """The one that is under test."""
        return self.refs[f"refs/heads/{self._build.manifest.branches[0]}"]

    def locate(self, at: str) -> tuple[str, str] | None:
        """Split `main/docs/a.md` into a commit and a path. A host takes `master` for the default branch."""
        names = {"": self.commit, "HEAD": self.commit, "master": self.commit}
        for ref, commit in self.refs.items():
            names |= dict.fromkeys([ref, ref.split("/", 2)[2], commit, commit[:_SHORTEST_HASH]], commit)
        name = max((name for name in names if f"{at}/".startswith(f"{name}/")), key=len, default=None)
        return None if name is None else (names[name], at[len(name) + 1 :])

    def read(self, commit: str, path: str, *, follow: bool = False) -> tuple[str, bytes]:
        """Return what is at a path, "blob", "tree" or something else, and its content."""
        if not path.isprintable() or {".", ".."} & set(path.split("/")):
            return "", b""
        options = ["--follow-symlinks"] if follow else []
        head, _, data = self.git("cat-file", "--batch", *options, given=f"{commit}:{path}\n".encode()).partition(b"\n")
        return "" if head.endswith(b" missing") else head.split()[1].decode(), data[:-1]

    def listing(self, commit: str, path: str, *options: str) -> list[dict[str, str]]:
        """List a folder: each entry's mode, type, hash and path."""
        lines = self.git("ls-tree", "-z", *options, f"{commit}:{path}").decode(errors="replace").split("\0")[:-1]
        return [dict(zip(("mode", "type", "sha", "path"), line.split(None, 3), strict=True)) for line in lines]

    def _make(self, local_folder: Path) -> None:
        """Create the bare repository. Other branches and tags are copied from the user's, or left out if that fails."""
        manifest = self._build.manifest
        self.git("init", "--quiet", "--bare", f"--initial-branch={manifest.branches[0]}")
        if manifest.others:
            with suppress(GateError):
                env = {"GIT_ALTERNATE_OBJECT_DIRECTORIES": str(self._build.objects or objects_of(local_folder))}
                self._import(manifest.others, env)
                self.git("repack", "-a", "-d", "-n", "--quiet", "--window=0", "--no-write-bitmap-index", env=env)
                return
            for ref in refs_in(self.git("for-each-ref", "--format=%(refname)")):
                (self._folder / ref).unlink()
            for file in (self._folder / "objects").glob("*/*"):
                file.unlink()
        self._import({}, {})

    def _import(self, others: Mapping[str, str], env: Mapping[str, str]) -> None:
        script = b"".join(self._script(others))
        in_a_pack = ("-c", "fastimport.unpackLimit=0", "-c", "pack.compression=1")  # loose, it would touch the user's
        self.git(*in_a_pack, "fast-import", "--quiet", "--depth=0", given=script, env=env)

    def _script(self, others: Mapping[str, str]) -> Iterator[bytes]:
        """Spell the commits for `git fast-import`. Each follows the last, so that `git describe` finds a tag."""
        build, manifest = self._build, self._build.manifest
        own = [*(f"refs/heads/{name}" for name in manifest.branches), *(f"refs/tags/{name}" for name in manifest.tags)]
        for mark, ref in enumerate([*others, own[0]], 1):
            yield _COMMIT % (os.fsencode(ref), mark, _FIRST_DATE + mark)
            yield b"from :%d\ndeleteall\n" % (mark - 1) if mark > 1 else b""
            if ref in others:
                yield b'M 040000 %b ""\n' % others[ref].encode()
                yield from (b"D %b\n" % _quoted(os.fsencode(path)) for path in (*manifest.left_out, *build.emptied))
        for path, commit in manifest.submodules.items():
            yield b"M 160000 %b %b\n" % (commit.encode(), _quoted(os.fsencode(path)))
        with zipfile.ZipFile(build.archive) as packed:
            for path, entry in files_in(packed):
                data = b"" if path in build.emptied else packed.read(entry)
                name = _quoted(path.encode("utf-8" if entry.flag_bits & _UTF_8 else "cp437"))
                yield b"M %b inline %b\ndata %d\n%b\n" % (_mode(entry), name, len(data), data)
        yield from (b"reset %b\nfrom :%d\n" % (os.fsencode(ref), mark) for ref in own[1:])


def _mode(entry: zipfile.ZipInfo) -> bytes:
    mode = entry.external_attr >> 16
    if stat.S_ISLNK(mode):
        return b"120000"
    return b"755" if mode & stat.S_IXUSR else b"644"


def _quoted(path: bytes) -> bytes:
    return b'"%b"' % path.replace(b"\\", b"\\\\").replace(b'"', b'\\"').replace(b"\n", b"\\n")
