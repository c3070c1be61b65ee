"""An attempt's changes.patch, a file at a time, without the files that nobody reads."""

import posixpath
import re
from dataclasses import dataclass

from field_test.text import clip, strip_escapes

_HEADER = re.compile(r'^diff --git "?a/(.+?)"? "?b/.*\n', re.MULTILINE)
_FIRST_HUNK = re.compile(r"^@@ ", re.MULTILINE)
_LOCK_FILE = re.compile(r".*\.lockb?|.*-lock\.(json|yaml)|npm-shrinkwrap\.json|pylock\..*toml|\.pnp\..*js")
_LEAST_ROOM = 300


@dataclass(frozen=True)
class FileChange:
    """What the agent did to one file. `hunks` is empty for a lock file, a binary file and a change of mode."""

    path: str
    kind: str  # such as "new file"; empty for an ordinary edit
    added: int
    removed: int
    hunks: str

    @property
    def tally(self) -> str:
        """Its kind, and how many lines came and went."""
        lines = f"+{self.added} -{self.removed}" if self.added or self.removed else ""
        return ", ".join(filter(None, (self.kind, lines)))


@dataclass(frozen=True)
class Changes:
    files: list[FileChange]
    files_left_out: int
    remarks: str  # the patch's own, on changes that it could not hold


def read_changes(patch: str, room: int) -> Changes:
    """Split a patch. Its files share `room` characters."""
    remarks, *parts = _HEADER.split(patch)
    sections = list(zip(parts[::2], parts[1::2], strict=True))
    shown = sections[: room // _LEAST_ROOM]
    readable = sum(not _is_lock_file(path) for path, _ in shown)
    files = [_file_change(path, section, room // max(1, readable)) for path, section in shown]
    return Changes(files, len(sections) - len(shown), clip(remarks.strip(), room))


def _is_lock_file(path: str) -> bool:
    return _LOCK_FILE.fullmatch(posixpath.basename(path)) is not None


def _file_change(path: str, section: str, room: int) -> FileChange:
    first_hunk = _FIRST_HUNK.search(section)
    start = first_hunk.start() if first_hunk else len(section)
    header, hunks = section[:start], section[start:]
    added, removed = hunks.count("\n+"), hunks.count("\n-")
    if _is_lock_file(path):
        return FileChange(path, "lock file, not shown", added, removed, "")
    return FileChange(path, _kind(header), added, removed, clip(strip_escapes(hunks).rstrip("\n"), room))


def _kind(header: str) -> str:
    if header.startswith("deleted file"):
        return "deleted"
    if "GIT binary patch" in header:
        return "binary file"
    if header.startswith("new file"):
        return "new file"
    if header.startswith("old mode"):
        return "mode changed"
    return ""
