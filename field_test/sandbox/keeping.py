"""What is kept of a project: its files, redacted, and how they changed."""

import difflib
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from field_test import limits
from field_test.sandbox.template import Baseline, copy_file
from field_test.sandbox.tree import TooLarge, Tree, is_too_deep
from field_test.store.redaction import Redactor

_MOST_COMPARING = 10_000_000


def keep(project: Tree, target: Path, redactor: Redactor, *, dependencies: bool, move: bool = False) -> list[str]:
    """Returns the paths that it left out: too large or too deep, no regular file, or a link out."""
    target.mkdir()
    left_out, room = [], limits.KEPT_PROJECT
    found = list(project.walk(dependencies=dependencies))
    # Whatever uploads a run follows links, so one that leaves the project must not be in it.
    links = {path: project.resolve(path) for path, entry in found if entry.is_symlink()}
    for path, entry in found:
        kept = f"{target}/{redactor.text(path) if redactor else path}"
        if entry.is_dir(follow_symlinks=False):
            os.makedirs(kept, exist_ok=True)
            left_out += [path] if is_too_deep(path) else []
        elif (real := links.get(path)) and real.is_relative_to(project.root):
            os.symlink(os.path.relpath(real, os.path.dirname(entry.path)), kept)
        elif _is_keepable(entry, min(room, limits.KEPT_FILE)):
            room -= entry.stat().st_size
            _keep_file(entry, kept, redactor, move)
        else:
            left_out.append(path)
    return left_out


def _is_keepable(entry: os.DirEntry[str], room: int) -> bool:
    return entry.is_file(follow_symlinks=False) and os.access(entry.path, os.R_OK) and entry.stat().st_size <= room


def _keep_file(entry: os.DirEntry[str], kept: str, redactor: Redactor, move: bool) -> None:
    status = entry.stat()
    if redactor:
        with open(entry.path, "rb") as file:
            data = file.read(limits.MB)
            if status.st_size > limits.MB or redactor.data(data) != data:
                with open(os.open(kept, os.O_WRONLY | os.O_CREAT, status.st_mode & 0o777 | 0o600), "wb") as out:
                    held = b""
                    while data:
                        ready, held = redactor.split(held + data)
                        out.write(ready)
                        data = file.read(limits.MB)
                    out.write(redactor.data(held))
                return None
    if move and status.st_nlink == 1 and not status.st_mode & 0o7000:  # never a file that is also another's, or setuid
        with suppress(OSError):  # onto another disk, it has to be copied
            return os.rename(entry.path, kept)
    return copy_file(entry.path, kept)


def _stamps(tree: Tree) -> dict[str, tuple[int, int]]:
    found = ((path, entry.stat()) for path, entry in tree.walk() if entry.is_file(follow_symlinks=False))
    return {path: (status.st_size, status.st_mtime_ns) for path, status in found}


@cache
def _template_stamps(template: Path) -> dict[str, tuple[int, int]]:
    return _stamps(Tree(template))


def patch(baseline: Baseline, project: Tree) -> str:
    before, after = _template_stamps(baseline.tree.root), _stamps(project)
    pieces, room = [], limits.LOG_HEAD
    for path in sorted({path for path, _ in before.items() ^ after.items()}):
        if room <= 0:
            pieces.append(f"# more changes follow; this patch stops at {limits.size(limits.LOG_HEAD)}\n")
            break
        try:
            old = baseline.read(path) if path in before else None
            new = project.read(path) if path in after else None
            piece = "".join(_diff(path, old, new))
        except TooLarge:
            piece = f"Files a/{path} and b/{path} differ, and are too large to compare\n"
        pieces.append(piece)
        room -= len(piece)
    return "".join(pieces)


def _diff(path: str, old: bytes | None, new: bytes | None) -> Iterator[str]:
    if old == new:
        return
    names = "/dev/null" if old is None else f"a/{path}", "/dev/null" if new is None else f"b/{path}"
    yield f"diff --git a/{path} b/{path}\n"
    if old is None or new is None:
        yield f"{'new' if old is None else 'deleted'} file mode 100644\n"
    sides = [old or b"", new or b""]
    if any(b"\0" in side or len(side) > limits.DIFFED_FILE for side in sides):
        yield f"Binary files {names[0]} and {names[1]} differ\n"
        return
    lines = [[line.decode("utf-8", "replace") for line in side.splitlines(keepends=True)] for side in sides]
    before, after = lines
    if len(set(before) ^ set(after)) * min(len(before), len(after)) > _MOST_COMPARING:  # difflib would take minutes
        head = [f"--- {names[0]}\n", f"+++ {names[1]}\n", f"@@ -1,{len(before)} +1,{len(after)} @@\n"]
        hunks: Iterable[str] = [*head, *(f"-{line}" for line in before), *(f"+{line}" for line in after)]
    else:
        hunks = difflib.unified_diff(before, after, *names)
    for line in hunks:
        yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"
