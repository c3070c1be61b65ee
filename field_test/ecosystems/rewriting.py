"""Editing the settings files in the gate's own copy of a fixture."""

from collections.abc import Callable
from pathlib import Path

from field_test.text import decode


def rewrite(file: Path, edit: Callable[[str], str]) -> None:
    """Pass a file's text through `edit`. A file that needs no change keeps its bytes, and a link is left alone."""
    if file.is_symlink() or not file.is_file():
        return
    before = decode(file.read_bytes())
    after = edit(before)
    if after != before:
        file.write_text(after, encoding="utf-8")
