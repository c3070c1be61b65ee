"""Reading one page of `--help`, as argparse, Click, Typer, Commander, yargs, clap, Cobra or a person lays it out."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from field_test.text import strip_escapes

NAME = r"[a-z][a-z0-9_]*(?:[-:.][a-z0-9_]+)*"
FLAG = re.compile(r"(?<![\w-])--?[A-Za-z][\w-]*")
_BOX = re.compile("[\u2500-\u257f]")
_CHOICE = re.compile(rf"[<{{(\[] ?({NAME}(?: ?[|,] ?{NAME})*) ?[>}})\]]")
_ENTRY = re.compile(rf"({NAME})((?:(?: ?\| ?|, ?){NAME})*)(?: \(({NAME}(?:, ?{NAME})*)\))?(?=[\s:*]|,?$)(.*)")
_COMMAND_SLOT = re.compile(r"(?i)[<\[](sub-?)?(command|cmd)s?[>\]]|\b(?-i:(SUB)?COMMAND)\b")
_NOT_COMMANDS = re.compile(r"example|option|flag|argument|positional|environment|variable")


@dataclass(frozen=True)
class Entry:
    name: str
    aliases: tuple[str, ...]
    line: int
    summary: str = ""
    is_default: bool = False  # it runs when no command is named
    is_guess: bool = False  # it may be the value of an operand


@dataclass(frozen=True)
class Page:
    text: str
    commands: tuple[Entry, ...]
    flags: frozenset[str]
    switches: frozenset[str]  # the flags that are shown to take no value
    wants_command: bool  # its usage has a place for one
    takes_operands: bool  # so a word that is no command may be a file's name
    passes_on: bool  # the words after its first operand are another program's

    def entry(self, word: str) -> Entry | None:
        return next((entry for entry in self.commands if word in (entry.name, *entry.aliases)), None)


@dataclass(frozen=True)
class _Row:
    number: int
    indent: int
    text: str
    section: str


def plain(output: str) -> str:
    text = re.sub(r".\x08", "", strip_escapes(output)).replace("\r", "").expandtabs()
    return "\n".join(line.rstrip() for line in text.split("\n")).strip("\n") + "\n"


def parse_page(text: str, path: Sequence[str]) -> Page:
    """`path` is the program and the commands that the page is about."""
    rows = list(_rows(text))
    own = re.compile(r"(?:\$ )?(?:npx )?" + r"(?: \[[^\]]*\])* ".join(map(re.escape, path)) + r"(?: |$)")
    usage = " ".join(row.text for row in rows if row.section == "usage")
    entries: dict[str, Entry] = {}
    for entry in (*_listed(rows, own), *_nested(rows, usage), *_in_usage(rows, own, usage)):
        entries.setdefault(entry.name, entry)
    wants_command = bool(_COMMAND_SLOT.search(usage))
    if not entries and (wants_command or not usage):
        entries = {entry.name: entry for entry in _untitled(rows)}
    aliases = {alias for entry in entries.values() for alias in entry.aliases}
    bare = [row.text[match.end() :] for row in rows if "example" not in row.section and (match := own.match(row.text))]
    return Page(
        text,
        tuple(entry for entry in entries.values() if entry.name not in aliases),
        frozenset(FLAG.findall(re.sub(r"--\[no-?\]", "--", text))),
        frozenset(flag for row in rows for flag in _switches(row.text)),
        wants_command,
        any(map(_starts_with_operand, bare)) or any(entry.is_default for entry in entries.values()),
        not entries and bool(re.search(r"(?i)\b(args|arguments|command|cmd)\b[\]>]?( ?\.\.|$)|\[--\]| -- ", usage)),
    )


def _rows(text: str) -> Iterator[_Row]:
    section, depth = "", 0
    for number, raw in enumerate(text.split("\n"), 1):
        line = _BOX.sub(" ", raw).rstrip()
        words, indent = line.strip(), len(line) - len(line.lstrip())
        if usage := re.match(r"(?i)(usage|synopsis)(:\s*|$|\s\s+)", words):
            section, depth = "usage", indent
            if rest := words[usage.end() :]:
                yield _Row(number, indent + usage.end(), rest, section)
        elif words and (raw.lstrip()[0] in "╭┌" or (_is_title(words, indent) and (indent <= depth or not section))):
            section, depth = words.lower().rstrip(":"), 0 if raw.lstrip()[0] in "╭┌" else indent
        elif words:
            if indent <= depth and section and not re.match(rf"{NAME}\s\s|-|\$ |or:", words):
                section = ""
            # "Commands: a, b, c" is a title and its list on one line.
            if inline := re.fullmatch(r"(?i)((?:\w+ )?(?:sub)?commands):\s+(\S.*)", words):
                yield _Row(number, indent, f"{inline[2]},", inline[1].lower())
            else:
                yield _Row(number, indent, words, section)


def _is_title(words: str, indent: int) -> bool:
    if words.startswith("-") or "  " in words or len(words) > 80:
        return False
    is_known = re.fullmatch(r"(?i)(\w+ ){0,2}((sub)?commands|options|flags|examples?|arguments)", words)
    return words.endswith(":") or bool(is_known or (not indent and re.fullmatch(r"[A-Z][A-Z &/]+", words)))


def _entries(row: _Row, text: str) -> Iterator[Entry]:
    if re.fullmatch(rf"{NAME}(, ?{NAME})*,|{NAME}(, ?{NAME}){{2,}}", text):  # a bare list of names
        yield from (Entry(name, (), row.number) for name in re.findall(NAME, text))
    elif (match := _ENTRY.match(text)) and not re.match(r" [a-z]+ [a-z]+ [a-z]", match[4]):  # not a sentence
        noted = re.search(r"[\[(]alias(?:es)?: ([^\])]*)", text)
        names = [match[1], *re.findall(NAME, f"{match[2]} {match[3] or ''} {noted[1] if noted else ''}")]
        name = max(names, key=len) if "," in match[2] else names[0]
        summary = [*re.split(r"\s\s+", match[4])[1:], ""][0]
        is_default = match[4].startswith("*") or bool(re.search(r"[\[(]default[\])]", text))
        yield Entry(name, tuple(other for other in names if other != name), row.number, summary, is_default)


def _listed(rows: Sequence[_Row], own: re.Pattern[str]) -> Iterator[Entry]:
    """Under a title such as "Commands". Deeper lines carry on a description."""
    for section in dict.fromkeys(row.section for row in rows):
        if re.search(r"commands?\b|^topics$", section) and not re.search(r"example|option|flag|line", section):
            inside = [row for row in rows if row.section == section]
            prefixed = [(row, match) for row in inside if (match := own.match(row.text))]
            for row, match in prefixed:
                yield from _entries(row, row.text[match.end() :])
            edge = min((row.indent for row in inside if re.match(NAME, row.text)), default=0)
            for row in () if prefixed else inside:
                if row.indent == edge:
                    yield from _entries(row, row.text)


def _nested(rows: Sequence[_Row], usage: str) -> Iterator[Entry]:
    """argparse lists its subparsers one step below a line that its usage follows with "..."."""
    for index, head in enumerate(rows):
        slot = head.text.split("  ")[0]
        if (
            head.section != "usage"
            and not slot.startswith("-")
            and re.search(rf"(?<!\S){re.escape(slot)} \.\.\.", usage)
        ):
            listed: list[Entry] = []
            for row in rows[index + 1 :]:
                if row.indent <= head.indent or row.section != head.section:
                    break
                listed += _entries(row, row.text) if row.indent == head.indent + 2 else ()
            yield from listed
            if slot.startswith("{"):  # a subparser with no help text is named only here
                yield from (Entry(name, (), head.number) for name in re.findall(NAME, slot))


def _in_usage(rows: Sequence[_Row], own: re.Pattern[str], usage: str) -> Iterator[Entry]:
    """`tool <setup|verify>`, or a line for each command."""
    spelled = []
    for row in rows:
        if (match := own.match(row.text)) and not _NOT_COMMANDS.search(row.section):
            rest = re.sub(r"^(\[(-[^\]]*|options|flags)\] )+", "", row.text[match.end() :])
            choice = _CHOICE.match(rest)
            if row.section == "usage" and choice and "|" in choice[1]:
                if not re.search(r"\b(file|dir|directory|path|glob|url)s?\b", choice[1]):
                    yield from (Entry(name, (), row.number) for name in re.findall(NAME, choice[1]))
            elif row.section == "usage" and choice and rest.startswith("{"):
                yield from (Entry(name, (), row.number, is_guess=True) for name in re.findall(NAME, choice[1]))
            elif row.section == "usage" or row.indent:
                spelled += [entry for entry in _entries(row, rest) if "." not in entry.name]
    if len({entry.name for entry in spelled}) > 1:  # one such word is as likely an operand's name
        yield from spelled


def _untitled(rows: Sequence[_Row]) -> Iterator[Entry]:
    for row in rows:
        if 0 < row.indent <= 6 and not _NOT_COMMANDS.search(row.section):
            yield from (entry for entry in _entries(row, row.text) if entry.summary)


def _switches(row: str) -> list[str]:
    names, *rest = re.split(r"\s\s+", row)
    is_typed = any(re.match(r"-|[A-Z]{2}|[<\[{]", part) for part in rest) or re.search(
        r"\[(string|number|array|choi)", row
    )
    # Only a long form is trusted to show its value, and yargs shows none unless it is typed.
    return FLAG.findall(names) if re.fullmatch(r"(-\w, )?--[\w-]+", names) and rest and not is_typed else []


def _starts_with_operand(arguments: str) -> bool:
    rest = re.sub(r"(?i)\[(-[^\]]*|[\w ]*(options?|flags)(\.\.\.)?)\]|<(options|flags)>", "", arguments.split("  ")[0])
    rest = rest.strip()
    choice = _CHOICE.match(rest)
    if _COMMAND_SLOT.match(rest) or (choice and re.search(r"[|,{]", choice[0])) or re.match(r"\S+ \.\.\.$", rest):
        return False
    return bool(re.match(r"[<\[A-Z]", rest))
