"""A page of help as rows of text, each under the title of its section."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

NAME = r"[a-z][a-z0-9_]*(?:[-:.][a-z0-9_]+)*"  # of a command
USAGE = "usage"

_BOX = re.compile("[\u2500-\u257f]")
_USAGE_TITLE = re.compile(r"(?i)(usage|synopsis)(:\s*|$|\s\s+)")
_KNOWN_TITLE = re.compile(r"(?i)(\w+ ){0,2}((sub)?commands|options|flags|examples?|arguments)")
_TITLE_WITH_LIST = re.compile(r"(?i)((?:\w+ )?(?:sub)?commands):\s+(\S.*)")  # "Commands: a, b, c"
_ITEM = re.compile(rf"{NAME}\s\s|-|\$ |or:")  # it belongs to its section even when it is not indented


@dataclass(frozen=True)
class Row:
    """A line that is no title, without its indent or the box around it."""

    number: int
    indent: int
    text: str
    section: str  # its title in lower case, or empty outside any section


def read_rows(text: str) -> Iterator[Row]:
    """The rows of a page. A section lasts until a line that is indented no further than its title."""
    section = ""
    title_indent = 0
    for number, raw in enumerate(text.split("\n"), 1):
        line = _BOX.sub(" ", raw).rstrip()
        words = line.strip()
        if not words:
            continue
        indent = len(line) - len(words)
        is_outside = not section or indent <= title_indent
        usage = _USAGE_TITLE.match(words)
        if usage:
            section, title_indent = USAGE, indent
            if usage.end() < len(words):
                yield Row(number, indent + usage.end(), words[usage.end() :], section)
        elif raw.lstrip()[0] in "╭┌":  # the top of a box holds its title
            section, title_indent = words.lower().rstrip(":"), 0
        elif is_outside and _is_title(words, indent):
            section, title_indent = words.lower().rstrip(":"), indent
        else:
            if is_outside and not _ITEM.match(words):
                section = ""
            yield _row(number, indent, words, section)


def _row(number: int, indent: int, words: str, section: str) -> Row:
    titled = _TITLE_WITH_LIST.fullmatch(words)
    if titled:  # the comma marks even a single name as a list
        return Row(number, indent, f"{titled[2]},", titled[1].lower())
    return Row(number, indent, words, section)


def _is_title(words: str, indent: int) -> bool:
    if words.startswith("-") or "  " in words or len(words) > 80:
        return False
    if words.endswith(":") or _KNOWN_TITLE.fullmatch(words):
        return True
    return indent == 0 and bool(re.fullmatch(r"[A-Z][A-Z &/]+", words))
