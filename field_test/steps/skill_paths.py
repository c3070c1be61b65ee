"""A skill names its own files from its own folder. An agent knows where that is, and a shell has to be told."""

import posixpath
import re
from collections.abc import Sequence

from field_test.steps.step import Reader

_FOLDER = re.compile(r"\$\{CLAUDE_SKILL_DIR\}|\$CLAUDE_SKILL_DIR\b|\{baseDir\}")
_MOVES = re.compile(r"\b(cd|pushd) ")
# A word that is a relative path, or the name of a script.
_PATH = re.compile(r"""(?<![^\s"'=(])(?:\./)?((?:[\w.-]+/)+[\w.-]+|[\w.-]+\.(?:py|sh|[cm]?[jt]s))(?![^\s"';)|&])""")


def with_skill_paths(command: str, earlier: Sequence[str], reader: Reader) -> str:
    """Spell out each path that names a file of the skill, and none of the project."""
    if not reader.skill:
        return command
    folder = reader.skill
    if any(_MOVES.search(text) for text in (*earlier, command)):
        folder = posixpath.join(reader.project, folder)

    def in_the_skill(found: re.Match[str]) -> str:
        if reader.has_file(f"{reader.skill}/{found[1]}") and not reader.has_file(found[1]):
            return f"{folder}/{found[1]}"
        return found[0]

    return _FOLDER.sub(lambda _: folder, _PATH.sub(in_the_skill, command))
