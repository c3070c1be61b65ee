"""Fits Markdown into the summary of a GitHub Actions step. GitHub drops one that is too large, whole."""

from collections.abc import Sequence

from field_test.text import encode, plural

LIMIT = 1024 * 1024
_NOTE_ROOM = 500


def addition(markdown: str, used: int) -> bytes:
    """What to append to a summary that has `used` bytes: as many lines as fit, and a note of what is left out."""
    whole = encode(f"{markdown}\n")
    room = LIMIT - used
    if len(whole) <= room:
        return whole
    if room < _NOTE_ROOM:
        return b""
    end = whole.rfind(b"\n", 0, room - _NOTE_ROOM) + 1
    kept, rest = whole[:end], whole[end:]
    return kept + encode(_note(kept.decode().split("\n"), rest.decode().strip("\n").split("\n")))


def _note(kept: Sequence[str], rest: Sequence[str]) -> str:
    sections = _sections(rest)
    if not rest[0].startswith("## "):  # the cut falls inside a section
        sections = _sections(kept)[-1:] + sections
    left_out = plural(len(rest), "more line")
    if sections:
        left_out += f" ({', '.join(dict.fromkeys(sections))})"
    return f"\n**Cut to fit GitHub's limit of 1 MiB.** Left out: {left_out}. The run's SUMMARY.md has them all.\n"


def _sections(lines: Sequence[str]) -> list[str]:
    """The titles of the sections that begin in these lines. Only a comparison's has names in it, of any length."""
    titles = [line.removeprefix("## ") for line in lines if line.startswith("## ")]
    return ["Comparisons" if "`" in title else title for title in titles]
