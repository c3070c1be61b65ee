"""What one page of `--help` says: its commands, its flags, and what else may follow the command."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from field_test.text import strip_escapes
from field_test.workflows.lint.help_commands import CHOICE, COMMAND_SLOT, Entry, find_commands
from field_test.workflows.lint.help_rows import USAGE, Row, read_rows

FLAG = re.compile(r"(?<![\w-])--?[A-Za-z][\w-]*")
_FOREIGN_ARGUMENTS = re.compile(r"(?i)\b(args|arguments|command|cmd)\b[\]>]?( ?\.\.|$)|\[--\]| -- ")
_OPTIONS_SLOT = re.compile(r"(?i)\[(-[^\]]*|[\w ]*(options?|flags)(\.\.\.)?)\]|<(options|flags)>")


@dataclass(frozen=True)
class Page:
    """The help of a program, or of one of its commands."""

    text: str
    commands: tuple[Entry, ...]
    flags: frozenset[str]
    switches: frozenset[str]  # the flags that are shown to take no value
    wants_command: bool  # its usage has a place for one
    takes_operands: bool  # so a word that is no command may be a file's name
    passes_on: bool  # the words after its first operand are another program's

    def entry(self, word: str) -> Entry | None:
        """The command that has this name or alias."""
        for entry in self.commands:
            if word in (entry.name, *entry.aliases):
                return entry
        return None


def plain(output: str) -> str:
    """A program's output as a terminal would leave it: no colour, overstrike, tabs or trailing space."""
    text = re.sub(r".\x08", "", strip_escapes(output)).replace("\r", "").expandtabs()
    return "\n".join(line.rstrip() for line in text.split("\n")).strip("\n") + "\n"


def parse_page(text: str, path: Sequence[str]) -> Page:
    """Read a page. `path` is the program and the commands that it is about."""
    rows = list(read_rows(text))
    own_name = re.compile(r"(?:\$ )?(?:npx )?" + r"(?: \[[^\]]*\])* ".join(map(re.escape, path)) + r"(?: |$)")
    usage = " ".join(row.text for row in rows if row.section == USAGE)
    commands = find_commands(rows, usage, own_name)
    return Page(
        text=text,
        commands=commands,
        flags=frozenset(FLAG.findall(re.sub(r"--\[no-?\]", "--", text))),
        switches=frozenset(flag for row in rows for flag in _switches(row.text)),
        wants_command=bool(COMMAND_SLOT.search(usage)),
        takes_operands=_shows_operand(rows, own_name) or any(entry.is_default for entry in commands),
        passes_on=not commands and bool(_FOREIGN_ARGUMENTS.search(usage)),
    )


def _switches(row: str) -> list[str]:
    """The row's flags, if it shows that they take no value. Only a long form is trusted to show its value."""
    names, *columns = re.split(r"\s\s+", row)
    if not columns or not re.fullmatch(r"(-\w, )?--[\w-]+", names):
        return []
    if any(re.match(r"-|[A-Z]{2}|[<\[{]", column) for column in columns):  # the value has a column of its own
        return []
    if re.search(r"\[(string|number|array|choi)", row):  # yargs shows a type instead
        return []
    return FLAG.findall(names)


def _shows_operand(rows: Sequence[Row], own_name: re.Pattern[str]) -> bool:
    """Whether any row but an example has an operand straight after the command's name."""
    for row in rows:
        prefix = own_name.match(row.text)
        if prefix and "example" not in row.section and _starts_with_operand(row.text[prefix.end() :]):
            return True
    return False


def _starts_with_operand(arguments: str) -> bool:
    rest = _OPTIONS_SLOT.sub("", arguments.split("  ")[0]).strip()
    if COMMAND_SLOT.match(rest) or re.match(r"\S+ \.\.\.$", rest):
        return False
    choice = CHOICE.match(rest)
    if choice and re.search(r"[|,{]", choice[0]):
        return False
    return bool(re.match(r"[<\[A-Z]", rest))
