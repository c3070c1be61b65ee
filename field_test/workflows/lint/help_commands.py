"""The commands on a page of help, as argparse, Click, Typer, Commander, yargs, clap, Cobra or a person lists them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from field_test.workflows.lint.help_rows import NAME, USAGE, Row

CHOICE = re.compile(rf"[<{{(\[] ?({NAME}(?: ?[|,] ?{NAME})*) ?[>}})\]]")
_ENTRY = re.compile(rf"({NAME})((?:(?: ?\| ?|, ?){NAME})*)(?: \(({NAME}(?:, ?{NAME})*)\))?(?=[\s:*]|,?$)(.*)")
COMMAND_SLOT = re.compile(r"(?i)[<\[](sub-?)?(command|cmd)s?[>\]]|\b(?-i:(SUB)?COMMAND)\b")
_NOT_COMMANDS = re.compile(r"example|option|flag|argument|positional|environment|variable")
_BARE_LIST = re.compile(rf"{NAME}(, ?{NAME})*,|{NAME}(, ?{NAME}){{2,}}")
_SENTENCE = re.compile(r" [a-z]+ [a-z]+ [a-z]")
_LEADING_OPTIONS = re.compile(r"^(\[(-[^\]]*|options|flags)\] )+")
_OPERAND_NAME = re.compile(r"\b(file|dir|directory|path|glob|url)s?\b")


@dataclass(frozen=True)
class Entry:
    """A command that a page lists."""

    name: str
    aliases: tuple[str, ...]
    line: int
    summary: str = ""
    is_default: bool = False  # it runs when no command is named
    is_guess: bool = False  # it may be the value of an operand


def find_commands(rows: Sequence[Row], usage: str, own_name: re.Pattern[str]) -> tuple[Entry, ...]:
    """Each command once, under its main name. `own_name` matches the command that the page is about."""
    entries: dict[str, Entry] = {}
    for entry in (*_under_titles(rows, own_name), *_subparsers(rows, usage), *_in_usage(rows, own_name)):
        entries.setdefault(entry.name, entry)
    if not entries and (not usage or COMMAND_SLOT.search(usage)):
        entries = {entry.name: entry for entry in _untitled(rows)}
    aliases = {alias for entry in entries.values() for alias in entry.aliases}
    return tuple(entry for entry in entries.values() if entry.name not in aliases)


def _under_titles(rows: Sequence[Row], own_name: re.Pattern[str]) -> Iterator[Entry]:
    """Those under a title such as "Commands"."""
    for section in dict.fromkeys(row.section for row in rows):
        is_of_commands = re.search(r"commands?\b|^topics$", section)
        if is_of_commands and not re.search(r"example|option|flag|line", section):
            yield from _in_section([row for row in rows if row.section == section], own_name)


def _in_section(rows: Sequence[Row], own_name: re.Pattern[str]) -> Iterator[Entry]:
    """The rows that repeat the program's name, or else the outermost. Deeper ones carry on a description."""
    if any(own_name.match(row.text) for row in rows):
        for row in rows:
            prefix = own_name.match(row.text)
            if prefix:
                yield from _entries(row, row.text[prefix.end() :])
        return
    edge = min((row.indent for row in rows if re.match(NAME, row.text)), default=0)
    for row in rows:
        if row.indent == edge:
            yield from _entries(row, row.text)


def _subparsers(rows: Sequence[Row], usage: str) -> Iterator[Entry]:
    """argparse lists its subparsers one step below a line that its usage follows with "..."."""
    for index, head in enumerate(rows):
        slot = head.text.split("  ")[0]
        if head.section == USAGE or slot.startswith("-"):
            continue
        if not re.search(rf"(?<!\S){re.escape(slot)} \.\.\.", usage):
            continue
        for row in rows[index + 1 :]:
            if row.indent <= head.indent or row.section != head.section:
                break
            if row.indent == head.indent + 2:
                yield from _entries(row, row.text)
        if slot.startswith("{"):  # a subparser with no help text is named only here
            yield from _names(head, slot)


def _in_usage(rows: Sequence[Row], own_name: re.Pattern[str]) -> Iterator[Entry]:
    """Those in `tool <setup|verify>`, or in a line of usage for each."""
    spelled_out: list[Entry] = []
    for row in rows:
        prefix = own_name.match(row.text)
        if not prefix or _NOT_COMMANDS.search(row.section):
            continue
        rest = _LEADING_OPTIONS.sub("", row.text[prefix.end() :])
        choice = CHOICE.match(rest) if row.section == USAGE else None
        if choice and "|" in choice[1]:
            if not _OPERAND_NAME.search(choice[1]):
                yield from _names(row, choice[1])
        elif choice and rest.startswith("{"):
            yield from _names(row, choice[1], is_guess=True)
        elif row.section == USAGE or row.indent:
            spelled_out += [entry for entry in _entries(row, rest) if "." not in entry.name]
    if len({entry.name for entry in spelled_out}) > 1:  # one such word is as likely an operand's name
        yield from spelled_out


def _untitled(rows: Sequence[Row]) -> Iterator[Entry]:
    """The last resort: any slightly indented name with a summary beside it."""
    for row in rows:
        if 0 < row.indent <= 6 and not _NOT_COMMANDS.search(row.section):
            yield from (entry for entry in _entries(row, row.text) if entry.summary)


def _names(row: Row, text: str, *, is_guess: bool = False) -> list[Entry]:
    return [Entry(name, (), row.number, is_guess=is_guess) for name in re.findall(NAME, text)]


def _entries(row: Row, text: str) -> list[Entry]:
    """What one row lists: several bare names, one command with its aliases and summary, or nothing."""
    if _BARE_LIST.fullmatch(text):
        return _names(row, text)
    match = _ENTRY.match(text)
    if not match:
        return []
    first, further, bracketed, rest = match.groups("")
    if _SENTENCE.match(rest):
        return []
    names = [first, *re.findall(NAME, f"{further} {bracketed}")]
    noted = re.search(r"[\[(]alias(?:es)?: ([^\])]*)", text)
    if noted:
        names += re.findall(NAME, noted[1])
    name = max(names, key=len) if "," in further else first  # with commas, the short form may come first
    aliases = tuple(other for other in names if other != name)
    columns = re.split(r"\s\s+", rest)
    summary = columns[1] if len(columns) > 1 else ""
    is_default = rest.startswith("*") or bool(re.search(r"[\[(]default[\])]", text))
    return [Entry(name, aliases, row.number, summary, is_default)]
