"""The commands on a page of help, as argparse, Click, Typer, Commander, yargs, clap, Cobra or a person lists them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from field_test.reading.help_rows import NAME, USAGE, HelpRow, columns, is_name, names_in

CHOICE = re.compile(rf"[<{{(\[] ?({NAME}(?: ?[|,] ?{NAME})*) ?[>}})\]]")
_ENTRY = re.compile(rf"({NAME})((?:(?: ?\| ?|, ?){NAME})*)(?: \(({NAME}(?:, ?{NAME})*)\))?(?=[\s:*]|,?$)(.*)")
COMMAND_SLOT = re.compile(r"(?i)[<\[](sub-?)?(command|cmd)s?[>\]]|\b(?-i:(SUB)?COMMAND)\b")
OPTIONS_SLOT = re.compile(r"(?i)\[(-[^\]]*|[\w ]*(options?|flags)(\.\.\.)?)\]|<(options|flags)>")
_NOT_COMMANDS = ("example", "option", "flag", "argument", "positional", "environment", "variable")
_OPERANDS = ("file", "dir", "directory", "path", "glob", "url")


@dataclass(frozen=True)
class ListedCommand:
    """A command that a page lists."""

    name: str
    aliases: tuple[str, ...]
    line: int
    summary: str = ""
    is_default: bool = False  # it runs when no command is named
    is_guess: bool = False  # it may be the value of an operand


def find_commands(rows: Sequence[HelpRow], usage: str, own_name: re.Pattern[str]) -> tuple[ListedCommand, ...]:
    """Each command once, under its main name. `own_name` matches the command that the page is about."""
    entries: dict[str, ListedCommand] = {}
    for entry in (*_under_titles(rows, own_name), *_subparsers(rows, usage), *_in_usage(rows, own_name)):
        entries.setdefault(entry.name, entry)
    if not entries and (not usage or COMMAND_SLOT.search(usage)):
        entries = {entry.name: entry for entry in _untitled(rows)}
    aliases = {alias for entry in entries.values() for alias in entry.aliases}
    return tuple(entry for entry in entries.values() if entry.name not in aliases)


def _under_titles(rows: Sequence[HelpRow], own_name: re.Pattern[str]) -> Iterator[ListedCommand]:
    """Yield the commands that are listed under a title such as "Commands"."""
    for section in dict.fromkeys(row.section for row in rows):
        is_of_commands = "command" in section or section == "topics"
        if is_of_commands and not _says(section, ("example", "option", "flag", "line")):
            yield from _in_section([row for row in rows if row.section == section], own_name)


def _in_section(rows: Sequence[HelpRow], own_name: re.Pattern[str]) -> Iterator[ListedCommand]:
    """Yield a section's commands: the rows that start with the program's name, or else the least indented."""
    if any(own_name.match(row.text) for row in rows):
        for row in rows:
            prefix = own_name.match(row.text)
            if prefix:
                yield from _entries(row, row.text[prefix.end() :])
        return
    edge = min((row.indent for row in rows if row.text[:1].islower()), default=0)
    for row in rows:
        if row.indent == edge:
            yield from _entries(row, row.text)


def _subparsers(rows: Sequence[HelpRow], usage: str) -> Iterator[ListedCommand]:
    """Yield argparse's subcommands. They are indented below a row that the usage line follows with "..."."""
    for index, head in enumerate(rows):
        slot = head.text.split("  ")[0]
        if head.section == USAGE or slot.startswith("-"):
            continue
        if f" {slot} ..." not in f" {usage}":
            continue
        for row in rows[index + 1 :]:
            if row.indent <= head.indent or row.section != head.section:
                break
            if row.indent == head.indent + 2:
                yield from _entries(row, row.text)
        if slot.startswith("{"):  # a subparser with no help text is named only here
            yield from _names(head, slot)


def _in_usage(rows: Sequence[HelpRow], own_name: re.Pattern[str]) -> Iterator[ListedCommand]:
    """Yield the commands that the usage names, as in `tool <setup|verify>` or in one usage line for each."""
    spelled_out: list[ListedCommand] = []
    for row in rows:
        prefix = own_name.match(row.text)
        if not prefix or _says(row.section, _NOT_COMMANDS):
            continue
        rest = row.text[prefix.end() :]
        while (options := OPTIONS_SLOT.match(rest)) and rest[options.end() :].startswith(" "):
            rest = rest[options.end() + 1 :]
        choice = CHOICE.match(rest) if row.section == USAGE else None
        if choice and "|" in choice[1]:
            if not any(name.removesuffix("s") in _OPERANDS for name in names_in(choice[1])):
                yield from _names(row, choice[1])
        elif choice and rest.startswith("{"):
            yield from _names(row, choice[1], is_guess=True)
        elif row.section == USAGE or row.indent:
            spelled_out += [entry for entry in _entries(row, rest) if "." not in entry.name]
    if len({entry.name for entry in spelled_out}) > 1:  # one such word is as likely an operand's name
        yield from spelled_out


def _untitled(rows: Sequence[HelpRow]) -> Iterator[ListedCommand]:
    """The last resort: any slightly indented name with a summary beside it."""
    for row in rows:
        if 0 < row.indent <= 6 and not _says(row.section, _NOT_COMMANDS):
            yield from (entry for entry in _entries(row, row.text) if entry.summary)


def _names(row: HelpRow, text: str, *, is_guess: bool = False) -> list[ListedCommand]:
    return [ListedCommand(name, (), row.number, is_guess=is_guess) for name in names_in(text)]


def _entries(row: HelpRow, text: str) -> list[ListedCommand]:
    """What one row lists: several bare names, one command with its aliases and summary, or nothing."""
    listed = [name.strip() for name in text.removesuffix(",").split(",")]
    if all(map(is_name, listed)) and (text.endswith(",") or len(listed) > 2):
        return _names(row, text)
    match = _ENTRY.match(text)
    if not match:
        return []
    first, further, bracketed, rest = match.groups("")
    if _is_a_sentence(rest):
        return []
    noted = (text.partition("alias: ")[2] or text.partition("aliases: ")[2]).replace(")", "]").partition("]")[0]
    names = [first, *names_in(f"{further} {bracketed} {noted}")]
    name = max(names, key=len) if "," in further else first  # with commas, the short form may come first
    aliases = tuple(other for other in names if other != name)
    summary = "".join(columns(rest)[1:2])
    is_default = rest.startswith("*") or _says(text, ("[default]", "(default)"))
    return [ListedCommand(name, aliases, row.number, summary, is_default)]


def _is_a_sentence(rest: str) -> bool:
    """Whether three plain words follow the first, with single spaces."""
    gap, first, second, third, *_ = f"{rest}   ".split(" ")
    return not gap and all(word.isalpha() and word.islower() for word in (first, second, third[:1]))


def _says(text: str, words: Sequence[str]) -> bool:
    return any(word in text for word in words)
