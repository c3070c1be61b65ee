"""What `doctor` found, on the terminal."""

from collections.abc import Sequence
from itertools import groupby

from field_test.report.console import Piece, Printer
from field_test.text import plural
from field_test.workflows.doctor import Item

_MARKS = {"ok": ("✓", "green"), "absent": ("–", "dim"), "problem": ("✗", "red")}


def print_items(out: Printer, items: Sequence[Item], problems: int) -> None:
    """Print each item under its group, and then how many of them would stop the gate."""
    width = max(len(item.name) for item in items)
    for group, members in groupby(items, key=lambda item: item.group):
        out.line((group, "bold"))
        for item in members:
            pieces: list[Piece] = ["  ", _MARKS[item.state], f" {item.name:{width}}  {item.detail}"]
            if item.fix:
                pieces.append((f"  fix: {item.fix}", "dim"))
            out.line(*pieces)
    out.line()
    if problems:
        out.line((f"{plural(problems, 'problem')} would stop this gate.", "bold red"))
    else:
        out.line("Nothing is in the way.")
