"""What of the machine's files an attempt sees, as bubblewrap's options."""

from collections.abc import Container, Iterable
from dataclasses import dataclass
from pathlib import Path

from field_test.sandbox.workspace import Workspace

_TEMP_FOLDERS = (Path("/tmp"), Path("/var/tmp"))

Mounts = dict[Path, tuple[str, ...]]  # each mount point, with the option that makes it


@dataclass(frozen=True)
class View:
    """What of the machine an attempt sees, beyond a read-only system."""

    hidden: tuple[Path, ...]
    readable: tuple[Path, ...] = ()
    writable: tuple[Path, ...] = ()


def mount_options(view: View, workspace: Workspace) -> list[str]:
    """Return the options that give this view. Shallow paths come first, so that the deepest rule holds."""
    mounts = _hiding(view)
    _replace_temp_folders(mounts, view, workspace)
    _reveal(mounts, view)
    mounts[workspace.root] = ("--tmpfs", str(workspace.root))
    for path in (workspace.project, workspace.home, workspace.temp):
        mounts[path] = ("--bind", str(path), str(path))
    options: list[str] = []
    sealing: list[str] = []  # last, since mount points must first be made in each tmpfs
    for path in sorted(mounts, key=lambda path: len(path.parts)):
        options += mounts[path]
        if mounts[path][0] == "--tmpfs":
            sealing += ["--remount-ro", str(path)]
    return options + sealing


def _hiding(view: View) -> Mounts:
    """Cover each hidden path. An agent can read the list of mounts, so one that its folder hides gets none."""
    shown = (*view.readable, *view.writable)
    mounts: Mounts = {}
    for path in view.hidden:
        above = _first_among(path.parents, (*view.hidden, *shown))
        if above is not None and above not in shown:
            continue
        if path.is_dir():
            mounts[path] = ("--tmpfs", str(path))
        elif path.exists():
            mounts[path] = ("--ro-bind", "/dev/null", str(path))
    return mounts


def _replace_temp_folders(mounts: Mounts, view: View, workspace: Workspace) -> None:
    """Put the attempt's own temp folder in place of the shared ones, for tools that ignore TMPDIR."""
    for shared in map(Path.resolve, _TEMP_FOLDERS):
        if shared.is_dir():
            mounts[shared] = ("--bind", str(workspace.temp), str(shared))
    # Mount points go on a fresh tmpfs, never in the temp folder, where an earlier command may have put links.
    for path in (*view.hidden, *view.readable, *view.writable, workspace.root):
        for top in (path, *path.parents):
            if top.parent in _TEMP_FOLDERS and top.is_dir() and not top.is_symlink():
                mounts.setdefault(top, ("--tmpfs", str(top)))


def _reveal(mounts: Mounts, view: View) -> None:
    """Bring back the readable paths that are covered, and make the writable ones so."""
    covers = set(mounts)
    for option, paths in (("--ro-bind", view.readable), ("--bind", view.writable)):
        for path in _with_real_names(paths):
            is_covered = _first_among((path, *path.parents), mounts) in covers
            must_be_writable = option == "--bind" and path == path.resolve()
            if is_covered or must_be_writable:
                mounts[path] = ("--symlink" if path.is_symlink() else option, str(path.resolve()), str(path))
                covers.discard(path)


def _with_real_names(paths: Iterable[Path]) -> list[Path]:
    """List each existing path as it was given and, if a link leads there, where it really is."""
    names: set[Path] = set()
    for path in paths:
        if path.exists():
            names |= {path, path.resolve()}
    return sorted(names)


def _first_among(candidates: Iterable[Path], known: Container[Path]) -> Path | None:
    return next((path for path in candidates if path in known), None)
