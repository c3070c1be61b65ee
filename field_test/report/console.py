"""Printing in which nothing is interpreted: no markup, no escapes, no commands to a CI runner."""

import os
import sys
from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.text import Text

from field_test.report.escaping import harmless
from field_test.store.redaction import Redactor

Piece = str | tuple[str, str]  # text, or text and style

STYLES = {"pass": "bold green", "fail": "bold red", "void": "bold yellow", "inconclusive": "bold yellow"}


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """Drop further output once the reader has left, and go on. Rich would exit 1, which is a verdict."""
        os.dup2(os.open(os.devnull, os.O_WRONLY), self.file.fileno())


class Printer:
    """Writes to one stream. Whatever it is given is redacted and made harmless first."""

    def __init__(self, *, stderr: bool = False) -> None:
        # Never wrapped here: a wrapped line could begin with anything.
        self.console = _Console(
            file=sys.stderr if stderr else sys.stdout, soft_wrap=True, highlight=False, markup=False, emoji=False
        )
        self.redactor = Redactor({})

    def text(self, *pieces: Piece) -> Text:
        """Join pieces into text that is safe to print."""
        joined = Text()
        for piece in pieces:
            text, style = (piece, "") if isinstance(piece, str) else piece
            joined.append(harmless(self.redactor.text(text)), style)
        return joined

    def line(self, *pieces: Piece) -> None:
        self.console.print(self.text(*pieces))

    def quoted(self, text: str, indent: str = "    ") -> None:
        """Print someone else's text, set off by a bar. Blank text prints nothing."""
        if not text.strip():
            return
        for line in text.strip("\n").split("\n"):
            self.line((f"{indent}│ ", "dim"), line)

    def detail(self, lead: Sequence[Piece], text: str, indent: str = "    ", style: str = "") -> None:
        """Print the first line after `lead`, and any more set off below it."""
        first, _, rest = text.partition("\n")
        self.line(*lead, (first, style))
        self.quoted(rest, indent)

    def verdict(self, title: str, tone: str, cause: str = "") -> None:
        """Print a command's verdict, after a blank line."""
        self.detail(["\n", (title, STYLES.get(tone, "bold")), "  " if cause else ""], cause)

    def note(self, label: str, text: str, style: str = "") -> None:
        """Print one of the labelled lines under a verdict."""
        self.detail([(f"  {label:11}", "yellow" if label == "warning" else "dim")], text, style=style)

    def table(self, header: Sequence[str], rows: Iterable[Sequence[Piece]], indent: str = "  ") -> None:
        """Print aligned columns. However wide they are, no line is wrapped or cut."""
        lines = [[self.text((name, "dim")) for name in header]]
        for row in rows:
            lines.append([self.text(piece) for piece in row])
        widths = [max(line[column].cell_len for line in lines) for column in range(len(header))]
        for line in lines:
            for cell, width in zip(line[:-1], widths, strict=False):
                cell.append(" " * (width - cell.cell_len + 2))
            self.console.print(Text.assemble(indent, *line))
