"""What an agent changed in its project, as a patch that `git apply` takes."""

import base64
import difflib
import hashlib
import io
import os
import re
import stat
import zlib
from dataclasses import dataclass

from field_test import limits
from field_test.sandbox.template import Baseline, relocate
from field_test.sandbox.tree import TooLarge, Tree
from field_test.store import packed
from field_test.store.redaction import Redactor

_FILE, _PROGRAM, _LINK = "100644", "100755", "120000"  # the modes that git knows
_MOST_COMPARING = 10_000_000  # past this, difflib would take minutes


@dataclass(frozen=True)
class _Version:
    """One side of a change. A link's data is its target."""

    mode: str
    data: bytes


class _UnreadableFile(Exception):
    pass


def changes(baseline: Baseline, project: Tree, redactor: Redactor) -> str:
    """Return the patch from the baseline to the project, without dependency folders.

    Both sides are redacted first, as their kept copies are. A change that cannot be included is named in a comment.
    """
    before, after = _modes(baseline.tree, baseline.untouched), _modes(project, baseline.untouched)
    comments, sections, room = [], [], limits.LOG_HEAD
    for path in sorted(before.keys() | after.keys()):
        if room <= 0:
            comments.append(f"# more changes follow; this patch stops at {limits.size(limits.LOG_HEAD)}\n")
            break
        name = os.fsdecode(redactor.data(os.fsencode(path)))
        try:
            old = _version(baseline.tree, path, before.get(path))
            new = _version(project, path, after.get(path))
            section = _section(name, _redacted(_as_found(old, baseline), redactor), _redacted(new, redactor))
            sections.append(section)
            room -= len(section)
        except (TooLarge, _UnreadableFile):
            comments.append(
                f"# {_quoted(name)} changed, but is too large, cannot be read, or has a secret packed inside\n"
            )
            room -= len(comments[-1])
    return "".join([*comments, *sections])


def _modes(tree: Tree, left_out: frozenset[str]) -> dict[str, str]:
    """Return git's mode for each file and link."""
    modes = {}
    for path, entry in tree.walk():
        if path in left_out:
            continue
        try:
            mode = entry.stat(follow_symlinks=False).st_mode
        except OSError:  # in a folder that may be listed but not entered
            continue
        if stat.S_ISLNK(mode):
            modes[path] = _LINK
        elif stat.S_ISREG(mode):
            modes[path] = _PROGRAM if mode & stat.S_IXUSR else _FILE
    return modes


def _version(tree: Tree, path: str, mode: str | None) -> _Version | None:
    if mode is None:
        return None
    if mode == _LINK:
        return _Version(_LINK, os.readlink(os.fsencode(tree.root / path)))
    data = tree.read(path)
    if data is None:
        raise _UnreadableFile
    return _Version(mode, data)


def _as_found(old: _Version | None, baseline: Baseline) -> _Version | None:
    """Give a template's file the paths and addresses that this attempt's copy had."""
    if old is None or b"\0" in old.data:
        return old
    return _Version(old.mode, relocate(old.data, baseline.prepared_with, baseline.variables))


def _redacted(version: _Version | None, redactor: Redactor) -> _Version | None:
    if version is None:
        return None
    if packed.is_packed(version.data) and packed.hides_a_secret(io.BytesIO(version.data), redactor):
        raise _UnreadableFile
    return _Version(version.mode, redactor.data(version.data))


def _section(path: str, old: _Version | None, new: _Version | None) -> str:
    """Spell the change of one path. A file that became a link, or the reverse, is a deletion and a creation."""
    if old == new:
        return ""
    if old and new and (old.mode == _LINK) != (new.mode == _LINK):
        return _section(path, old, None) + _section(path, None, new)
    old_name, new_name = _quoted(f"a/{path}"), _quoted(f"b/{path}")
    header = f"diff --git {old_name} {new_name}\n"
    if old and new and old.mode != new.mode:
        header += f"old mode {old.mode}\nnew mode {new.mode}\n"
    if new and not old:
        header += f"new file mode {new.mode}\n"
        old_name = "/dev/null"
    if old and not new:
        header += f"deleted file mode {old.mode}\n"
        new_name = "/dev/null"
    old_data = old.data if old else b""
    new_data = new.data if new else b""
    if old_data == new_data:
        return header
    if max(len(old_data), len(new_data)) > limits.DIFFED_FILE:
        raise TooLarge
    if _is_text(old_data) and _is_text(new_data):
        return f"{header}--- {old_name}\n+++ {new_name}\n{_hunks(old_data.decode(), new_data.decode())}"
    return f"{header}index {_object_id(old)}..{_object_id(new)}\n{_binary_hunk(new_data)}"


def _quoted(name: str) -> str:
    """Spell a file name as git reads it: an odd one in quotes, with octal escapes."""
    if name.isprintable() and not re.search(r'[ "\\]', name):
        return name
    escaped = re.sub(rb'[^ -~]|["\\]', lambda match: b"\\%03o" % match[0][0], os.fsencode(name))
    return f'"{escaped.decode()}"'


def _is_text(data: bytes) -> bool:
    """Whether data is UTF-8 text. Anything else is written in git's binary form, so that the patch is UTF-8 too."""
    return b"\0" not in data and data.decode("utf-8", "replace").encode() == data


def _hunks(old: str, new: str) -> str:
    """Spell the differences between two texts. To git, only a line feed ends a line."""
    before, after = (re.findall(r"[^\n]*\n|[^\n]+", text) for text in (old, new))
    if len(set(before) ^ set(after)) * min(len(before), len(after)) > _MOST_COMPARING:
        lines = [f"@@ -1,{len(before)} +1,{len(after)} @@\n"]
        lines += [f"-{line}" for line in before]
        lines += [f"+{line}" for line in after]
    else:
        lines = list(difflib.unified_diff(before, after))[2:]  # without its own two lines of names
    return "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)


def _object_id(version: _Version | None) -> str:
    """Return git's id for this content, without which it applies no binary hunk."""
    if version is None:
        return "0" * 40
    return hashlib.sha1(b"blob %d\0" % len(version.data) + version.data, usedforsecurity=False).hexdigest()


def _binary_hunk(data: bytes) -> str:
    """Spell new content as git does: deflated, in lines of base 85 that each begin with a letter for their length."""
    lengths = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
    packed = zlib.compress(data)
    lines = ["GIT binary patch", f"literal {len(data)}"]
    for start in range(0, len(packed), len(lengths)):
        chunk = packed[start : start + len(lengths)]
        lines.append(lengths[len(chunk) - 1] + base64.b85encode(chunk, pad=True).decode())
    return "\n".join(lines) + "\n\n"
