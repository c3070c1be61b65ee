"""Renames the files that GitHub's artifacts refuse, and gives them their names back. action.yml runs it.

    python3 file_names.py hide|restore FOLDER

An agent may name a kept file `app/[id]:edit.ts`, and one such name fails the whole upload. Each refused character is
swapped for its twin in Unicode's private use area, U+F000 higher, as Cygwin and WSL do on Windows.
"""

import os
import sys

_HIDE = {ord(character): 0xF000 + ord(character) for character in '":<>|*?\r\n'}
_TABLES = {"hide": _HIDE, "restore": {twin: character for character, twin in _HIDE.items()}}


def rename_all(root: str, table: dict[int, int]) -> None:
    """Translate each name under `root`, and the target of each link. Nothing is overwritten."""
    for parent, folders, files in os.walk(root, topdown=False):
        for name in (*folders, *files):
            path = os.path.join(parent, name)
            if os.path.islink(path):
                _retarget(path, table)
            renamed = os.path.join(parent, name.translate(table))
            if not os.path.lexists(renamed):
                os.rename(path, renamed)


def _retarget(link: str, table: dict[int, int]) -> None:
    target = os.readlink(link)
    if target.translate(table) != target:
        os.unlink(link)
        os.symlink(target.translate(table), link)


if __name__ == "__main__":
    direction, folder = sys.argv[1:]
    rename_all(folder, _TABLES[direction])
