"""Printing in which nothing is interpreted: no markup, no escapes, no commands to a CI runner."""

import os
import re
import sys
from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.text import Text

from field_test.store.redaction import Redactor
from field_test.text import inert

Piece = str | tuple[str, str]  # text, or text and style

STYLES = {"pass": "bold green", "fail": "bold red", "void": "bold yellow", "inconclusive": "bold yellow"}
_CI_COMMAND = re.compile(
    r"##(?=\w*\[)|^[ \t]*::|::(?=(?:error|warning|notice|debug|(?:end)?group|[a-z]+-[a-z]+)[ :])", re.MULTILINE
)


def harmless(text: str) -> str:
    return _CI_COMMAND.sub(lambda match: f"{match[0][:-1]} {match[0][-1]}", inert(text))


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """Rich would exit 1, which is a verdict. A run goes on when its reader has left."""
        os.dup2(os.open(os.devnull, os.O_WRONLY), self.file.fileno())


class Printer:
    def __init__(self, *, stderr: bool = False) -> None:
        # Never wrapped here: a wrapped line could begin with anything.
        self.console = _Console(
            file=sys.stderr if stderr else sys.stdout, soft_wrap=True, highlight=False, markup=False, emoji=False
        )
        self.redactor = Redactor({})

    def text(self, *pieces: Piece) -> Text:
        styled = [(piece, "") if isinstance(piece, str) else piece for piece in pieces]
        return Text.assemble(*((harmless(self.redactor.text(text)), style) for text, style in styled))

    def line(self, *pieces: Piece) -> None:
        self.console.print(self.text(*pieces))

    def quoted(self, text: str, indent: str = "    ") -> None:
        for line in text.strip("\n").split("\n") if text.strip() else ():
            self.line((f"{indent}│ ", "dim"), line)

    def detail(self, lead: Sequence[Piece], text: str, indent: str = "    ", style: str = "") -> None:
        """The first line after `lead`, and any more set off below it."""
        first, _, rest = text.partition("\n")
        self.line(*lead, (first, style))
        self.quoted(rest, indent)

    def table(self, header: Sequence[str], rows: Iterable[Sequence[Piece]], indent: str = "  ") -> None:
        lines = [[self.text((name, "dim")) for name in header], *([self.text(piece) for piece in row] for row in rows)]
        widths = [max(line[column].cell_len for line in lines) for column in range(len(header))]
        for line in lines:
            for cell, width in zip(line[:-1], widths, strict=False):
                cell.append(" " * (width - cell.cell_len + 2))
            self.console.print(Text.assemble(indent, *line))
