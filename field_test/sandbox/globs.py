"""Patterns for paths: `*`, `?`, `[a-z]`, `**` and `{a,b}`."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import lru_cache

from field_test.errors import GateError

_MOST_ALTERNATIVES = 1024


def has_wildcard(pattern: str) -> bool:
    """Whether a pattern holds `*`, `?` or `[`."""
    return any(character in pattern for character in "*?[")


def is_glob(pattern: str) -> bool:
    """Whether a pattern can match any path other than itself."""
    return has_wildcard(pattern) or _first_choice(pattern) is not None


@lru_cache(maxsize=256)
def alternatives(pattern: str) -> tuple[str, ...]:
    """Expand braces as a shell does: `*.{js,ts}` gives `*.js` and `*.ts`. Braces with no comma are plain text."""
    choice = _first_choice(pattern)
    if choice is None:
        return (pattern,)
    before, options, after = choice
    expanded: list[str] = []
    for option in options:
        expanded += alternatives(before + option + after)
        if len(expanded) > _MOST_ALTERNATIVES:
            raise GateError(f"the braces in '{pattern}' give more than {_MOST_ALTERNATIVES} patterns")
    return tuple(dict.fromkeys(expanded))


def _first_choice(pattern: str) -> tuple[str, list[str], str] | None:
    """Split a pattern at the first `{a,b}` to close: the text before it, its options, and the text after it."""
    opened: list[int] = []
    for index, character in enumerate(pattern):
        if character == "{":
            opened.append(index)
        elif character == "}" and opened:
            start = opened.pop()
            options = re.split(r", *", pattern[start + 1 : index])
            if len(options) > 1:
                return pattern[:start], options, pattern[index + 1 :]
    return None


def segments(pattern: str) -> list[str]:
    """Split a pattern that has no braces at its slashes. An empty option, as in `{src,}/a`, leaves no empty name."""
    pattern = re.sub(r"(?<![^/])\*\*(?=[^/*])", "**/*", pattern)  # `**.js`, as GitHub's workflows spell it
    return [segment for segment in pattern.split("/") if segment not in ("", ".")]


def name_matches(name: str, segment: str) -> bool:
    """Whether one file name matches one segment. It is tried as typed first: `[id]` is a folder's name, too."""
    return name == segment or fnmatchcase(name, segment)


def matches(path: str, pattern: str) -> bool:
    """Whether a path matches a pattern. `*` stays within one folder, and `**` spans any number."""
    if path == pattern:
        return True
    names = segments(path)
    return any(_all_match(names, segments(alternative)) for alternative in alternatives(pattern))


def may_reach(path: str, pattern: str) -> bool:
    """Whether a pattern names this path, a folder that holds it, or something below it, were it a link to a folder."""
    names = path.split("/")
    for wanted in map(segments, alternatives(pattern)):
        if any(_all_match(names[:length], wanted) for length in range(len(names) + 1)):
            return True
        for length, segment in enumerate(wanted, 1):
            if segment != "**" and _all_match(names, wanted[:length]):  # `**` goes through no link
                return True
    return False


def _all_match(names: Sequence[str], wanted: Sequence[str]) -> bool:
    if not wanted:
        return not names
    if wanted[0] == "**":
        return any(_all_match(names[skip:], wanted[1:]) for skip in range(len(names) + 1))
    if not names:
        return False
    return name_matches(names[0], wanted[0]) and _all_match(names[1:], wanted[1:])


def path_matches(url_path: str, pattern: str) -> bool:
    """Whether the path of a URL matches a pattern. A closing slash makes no difference, but a doubled one does."""
    if url_path.strip("/") == pattern.strip("/"):
        return True
    names = url_path.strip("/").split("/")
    return any(_all_match(names, alternative.strip("/").split("/")) for alternative in alternatives(pattern))
