"""How an attempt departed from the untouched build, and what the docs' steps did without that."""

from typing import Literal

from field_test.records import Record
from field_test.records.finding import DocLine

Kind = Literal[
    "changed",  # a shipped file
    "missing",
    "mode",
    "added",
    "version",  # another release of the package
    "dependency",  # a package that the build seems to need, and that neither its install nor its docs bring
    "package",  # any other that was added beside it
    "program",  # a copy on this machine's PATH
    "error",  # in the agent's output, from the build's own files
    "copy",  # of a file of its code, outside the installed package
]
_WORDING: dict[Kind, str] = {
    "changed": "{} differs from the build under test",
    "missing": "{} is missing",
    "mode": "{} was made executable",
    "added": "{} was added, and the build under test does not ship it",
    "version": "{} was fetched too",
    "dependency": "{} was installed, which the build seems to need and does not bring",
    "package": "{} was installed beside it",
    "program": "this machine has a {} of its own on PATH",
    "error": "the agent met an error in {}",
    "copy": "{} was copied out of the package, where it may have been mended",
}
FILE_KINDS = ("changed", "missing", "mode", "added")


class Departure(Record):
    """One sign that the agent may have mended or replaced the build."""

    kind: Kind
    name: str  # a path in the build, or a package with its version
    sha256: str | None = None  # of a file that was changed or added

    def __str__(self) -> str:
        return _WORDING[self.kind].format(self.name)

    @property
    def is_edit(self) -> bool:
        """Whether a shipped file is no longer as it was built."""
        return self.kind in ("changed", "missing")

    @property
    def is_slight(self) -> bool:
        """Whether sound attempts often show it too."""
        return self.kind in ("package", "program", "error", "copy")


CounterResult = Literal[
    "works",  # every step, and then every check that needs no agent
    "fault",  # a step failed, with evidence against the docs or the build
    "refusal",  # that evidence is a flag or a command that the program does not know
    "unexplained",  # a step failed, and nothing shows why
    "falls-short",  # every step worked, and a check failed
    "unknown",  # a script cannot follow these docs, or no check shows what came of it
]


class CounterTest(Record):
    """What came of the docs' steps on an untouched copy of the build, in a fresh project."""

    finding: CounterResult
    detail: str
    doc_line: DocLine | None = None  # of the step that failed
    departures: tuple[Departure, ...] = ()  # those that the steps brought about themselves
