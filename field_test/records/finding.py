"""Why attempts failed, merged across a run. Each finding is one line of findings.jsonl."""

from typing import Literal

from pydantic import Field

from field_test.records import FORMAT, Record

# Where an unsuccessful attempt went wrong. With `arrived`, it is not known whether the docs were read.
FailureStage = Literal["never-arrived", "unread", "read", "arrived"]


class DocLine(Record):
    """One line of a shipped doc."""

    path: str
    line: int
    text: str
    origin: str | None = None  # the doc's source file, from the config's folder
    origin_line: int | None = None  # the line there. A build may add lines above it

    @property
    def file(self) -> str:
        """The file to edit."""
        return self.origin or self.path

    @property
    def file_line(self) -> int:
        """The line to edit."""
        return self.origin_line or self.line

    @property
    def place(self) -> str:
        """Such as "README.md:6"."""
        return f"{self.file}:{self.file_line}"


class Finding(Record):
    """One cause of failure, with the attempts that share it. Equal causes have equal signatures."""

    format: int = FORMAT
    signature: str
    kind: Literal["command", "link", "void", "unread", "mode", "failure"]
    title: str
    detail: str = ""
    doc_line: DocLine | None = None
    count: int = 0
    attempts: tuple[str, ...] = ()
    places: dict[FailureStage, int] = Field(default_factory=dict)
    quotes: tuple[str, ...] = ()
    checks: tuple[str, ...] = ()  # the names of those that failed
    leads: dict[str, DocLine] = Field(default_factory=dict)  # by check: the line that names what it looked for


class Diagnosis(Record):
    """All the findings of a run, the most useful first."""

    attempts: int  # those that were not infra
    findings: tuple[Finding, ...]
