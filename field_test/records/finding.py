"""Why attempts failed, merged across a run. Each finding is one line of findings.jsonl."""

from typing import Literal

from pydantic import Field

from field_test.records import FORMAT, Record

# Where an unsuccessful attempt went wrong. With `arrived`, it is not known whether the docs were read.
Place = Literal["never-arrived", "unread", "read", "arrived"]


class DocLine(Record):
    path: str
    line: int
    text: str


class Finding(Record):
    format: int = FORMAT
    signature: str
    kind: Literal["command", "void", "unread", "mode", "failure"]
    title: str
    detail: str = ""
    doc_line: DocLine | None = None
    count: int = 0
    attempts: tuple[str, ...] = ()
    places: dict[Place, int] = Field(default_factory=dict)
    quotes: tuple[str, ...] = ()


class Diagnosis(Record):
    attempts: int  # those that were not infra
    places: dict[Place, int]
    findings: tuple[Finding, ...]
