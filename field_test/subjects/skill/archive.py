"""A skill's files in one zip, which is what is hashed, offered and stored. No later edit of the source changes it."""

import tempfile
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from field_test.text import digest

NAME = "skill.zip"
MAIN = "SKILL.md"


@dataclass(frozen=True)
class File:
    """One file of a skill."""

    data: bytes
    is_program: bool = False

    @property
    def mode(self) -> int:
        return 0o755 if self.is_program else 0o644


SkillFiles = Mapping[str, File]  # by path, from the skill's folder


def pack(files: SkillFiles, scratch: Path) -> Path:
    """Write a new archive."""
    archive = Path(tempfile.mkdtemp(prefix="build-", dir=scratch), NAME)
    with zipfile.ZipFile(archive, "w") as out:
        for path, file in files.items():
            entry = zipfile.ZipInfo(path)
            entry.external_attr = file.mode << 16
            out.writestr(entry, file.data)
    return archive


def unpack(archive: Path) -> SkillFiles:
    """Read an archive whole."""
    with zipfile.ZipFile(archive) as packed:
        return {
            entry.filename: File(packed.read(entry), is_program=bool(entry.external_attr >> 16 & 0o100))
            for entry in packed.infolist()
        }


def contents_of(files: SkillFiles) -> str:
    """Return a hash of all the files."""
    return digest(repr(sorted((path, digest(file.data), file.is_program) for path, file in files.items())))


def is_doc(path: str) -> bool:
    """Whether a file of a skill is there to be read, as SKILL.md and its references are, rather than run or copied."""
    return path.lower().endswith((".md", ".mdx", ".markdown"))
