"""The two shapes of a report's parts. The terminal, Markdown and HTML each lay them out in one place."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from field_test.records.finding import DocLine


class ReportTable(NamedTuple):
    """The title, the header and the first column may hold untrusted text. The rest are our own figures."""

    header: list[str]
    rows: list[list[str]]
    title: str = ""
    note: str = ""  # how to read it, where there is room
    tones: Mapping[str, str] = {}  # the verdict by which a figure is coloured


class Entry(NamedTuple):
    """One item of a section, such as a finding, a request or a changed file. All but `remark` is untrusted."""

    text: str
    remark: str = ""
    body: str = ""
    lines: Mapping[DocLine, str] = {}  # of the docs, each with what follows its place
    quotes: Sequence[str] = ()  # of the agent


class Section(NamedTuple):
    """A list under a title. With no entry and no note, it is not shown."""

    title: str
    entries: Sequence[Entry]
    note: str = ""
    is_diff: bool = False
    is_folded: bool = False  # on a page, since few readers want it


def shortened(title: str, entries: Sequence[Entry], most: int, whole_in: str) -> Section:
    """Make a section of the first entries, with a note that counts the rest."""
    rest = len(entries) - most
    return Section(title, entries[:most], f"And {rest} more, in {whole_in}." if rest > 0 else "")


def text(title: str, body: str) -> Section:
    return Section(title, [Entry("", body=body)] if body else [])
