"""Who wrote a file that has appeared in the installed package: the package itself, or the agent?

No system tells an ordinary user which process wrote a file, so this goes by what the file is.
"""

import posixpath
import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import Literal

from field_test.ecosystems.archives import prose_and_code

Use = Literal["writes", "reads"]

_CODE = (".js", ".cjs", ".mjs", ".jsx", ".ts", ".cts", ".mts", ".tsx", ".py", ".pth", ".sh")
_PASSING = re.compile(r"cache|generated|(?<![a-z])(te?mp|logs?|lock|pid)(?![a-z])", re.IGNORECASE)
# How Node, Python and a shell say that a file is not there.
_NOT_FOUND = re.compile(r"ENOENT|Cannot find module|No such file or directory|No module named")
_MISSING_MODULE = re.compile(r"""Cannot find module ['"](?P<path>[^'"]+)|No module named '(?P<dotted>[\w.]+)""")
_MISSING_INSTALLED = re.compile(r"(?:ENOENT|Errno 2\]).*/(?:node_modules|site-packages)(/[^']+)'")
# A verb counts in the name of a function that is called, and not inside `downloadPath` or `readyMarker`.
_VERB = re.compile(
    r"(?:(?<![A-Za-z])|(?=[A-Z]))(?i:(?P<writes>write|append|save|mkdir|makedirs)|read|require|import|load|open|copy)(?![a-z])\w*\("
    r"|\bimport\b|(?:readdir|listdir|loads|readlines?)\w*\("
)
_ASSIGNED = re.compile(r"([\w$]+)(?:: *\w+)? *=(?![=>])[^=]*$")
_IN_THE_PROJECT = re.compile(r"""cwd|\b(?:write\w*|open|Path)\(\s*["'`](?:\./)?$""")
_WRITTEN_AFTER = re.compile(r"""["')\s]*(\.write_|\.mkdir|\.touch|(\.open\(|,)\s*(mode=)?["'][wax]b?\+?["'])""")
_READ_AFTER = re.compile(r"""["')\s]*\.(read_|open\()""")
_NEARBY = 120  # characters


def not_found_lines(output: Iterable[str]) -> tuple[str, ...]:
    """Pick out the errors that say a file was not there."""
    lines: dict[str, None] = {}
    for piece in output:
        if _NOT_FOUND.search(piece):
            lines |= {line[:1000]: None for line in piece.splitlines() if _NOT_FOUND.search(line)}
    return tuple(lines)


def is_supplied(path: str, archive: Path, not_found: Iterable[str] = ()) -> bool:
    """Whether an added file is one that the build needs and lacks, and not one that it writes for itself."""
    folder, name = posixpath.split(path)
    is_code = name.endswith(_CODE)
    was_missed = any(_misses(line, path) for line in not_found)
    is_passing = bool(_PASSING.search(folder) or (not is_code and _PASSING.search(name)))
    if is_passing and not was_missed:
        return False
    uses = _uses(archive, name, posixpath.basename(folder))
    if "writes" in uses:
        return False
    if is_passing:  # a forgotten `generated/`, unless the build has code that fills such a folder
        is_filled = any(_uses(archive, part) - {"reads"} for part in folder.split("/") if _PASSING.search(part))
        return not is_filled and (is_code or "reads" in uses)
    if is_code or "reads" in uses:
        return True
    return was_missed and not (folder and "writes" in _uses(archive, posixpath.basename(folder)))


def _misses(error: str, path: str) -> bool:
    """Whether an error says that a file is not there: by its path, its folder, or its name as a module."""
    if f"/{path}" in error:
        return True
    folder = posixpath.dirname(path)
    missing = _MISSING_INSTALLED.search(error)
    if missing and folder and missing[1].endswith(f"/{folder}"):
        return True
    module = _MISSING_MODULE.search(error)
    if module is None:
        return False
    stem = posixpath.splitext(path)[0].removesuffix("/index")
    if module["dotted"]:
        return f"{stem}/".startswith(module["dotted"].replace(".", "/") + "/")
    relative = re.sub(r"^(\.\.?/)+", "/", module["path"])
    return relative.startswith("/") and (f"/{stem}".endswith(relative) or f"/{path}".endswith(relative))


@lru_cache(maxsize=256)
def _uses(archive: Path, name: str, folder: str = "") -> frozenset[Use | None]:
    """What the build's code does, in the places where it spells out a file's name. None is an unknown use.

    A template often has the name of the file that is made from it. So a statement that names the file's folder too
    outweighs the others, and one about the current directory does not count.
    """
    mention = re.compile(rf"""(?<=["'`/]){re.escape(name)}(?=["'`])""")
    anywhere: set[Use | None] = set()
    in_its_folder: set[Use | None] = set()
    for text in _texts_of(archive):
        for found in mention.finditer(text) if name in text else ():
            before = _statement_before(text, found.start())
            if _IN_THE_PROJECT.search(before[-_NEARBY // 3 :]):
                continue
            uses = _uses_at(before, text, found.end())
            anywhere |= uses
            if folder and before.rstrip("\"'`/, ").endswith(folder):
                in_its_folder |= uses
    return frozenset((in_its_folder - {None}) or anywhere)


def _statement_before(text: str, position: int) -> str:
    return re.split(r"[;\n]", text[max(0, position - _NEARBY) : position])[-1]


def _uses_at(before: str, text: str, end: int) -> set[Use | None]:
    """Tell what is done with one mention of a file. A path that is put into a variable is followed there."""
    use = use_between(before, text[end : end + _NEARBY])
    variable = _ASSIGNED.search(before)
    if use or variable is None:
        return {use}
    uses: set[Use | None] = {None}
    for found in re.compile(rf"(?<![\w$]){re.escape(variable[1])}(?![\w$])").finditer(text, end):
        after = text[found.end() : found.end() + _NEARBY]
        if re.match(r" *=(?![=>])", after):  # it is another variable from here on
            break
        statement = _statement_before(text, found.start())
        is_first_argument = statement.rstrip().endswith("(")
        uses.add(use_between(statement if is_first_argument else "", after))
    return uses


@lru_cache(maxsize=1)
def _texts_of(archive: Path) -> tuple[str, ...]:
    return tuple(text for text in prose_and_code(archive) if "\0" not in text)


def use_between(before: str, after: str) -> Use | None:
    """Tell what a statement does with a file, from the text on each side of the file's name."""
    if _WRITTEN_AFTER.match(after):
        return "writes"
    if _READ_AFTER.match(after):
        return "reads"
    verbs = list(_VERB.finditer(re.sub(r"""require\(["'][\w:/]+["']\)""", "", before)))
    if not verbs:
        return None
    return "writes" if verbs[-1]["writes"] else "reads"
