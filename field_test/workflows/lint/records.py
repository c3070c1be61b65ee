"""What a lint stores. docs/diagnosis.md describes the command."""

from typing import Literal

from field_test.config.lint import LintRule
from field_test.records import FORMAT, Record
from field_test.records.scorecard import Usage

Kind = Literal["doc", "code", "other"]


class LintFinding(Record):
    """A contradiction that a rule found, with no model."""

    rule: LintRule
    subject: str
    file: str
    line: int
    message: str
    accepted: str | None = None  # the config's reason


class EvidenceLine(Record):
    """A line of a shipped file, or the part of a very long one that starts at `column`."""

    file: str
    line: int
    column: int = 1
    kind: Kind
    text: str


class EvidenceStore(Record):
    """All that the final call is given."""

    format: int = FORMAT
    question: str
    lines: tuple[EvidenceLine, ...]


class Quote(Record):
    """Words that a model says are on a line."""

    file: str
    line: int
    quote: str


class ModelFinding(Record):
    """A contradiction that a model found, with a quote from each side."""

    summary: str
    doc: Quote
    code: Quote


class Dropped(Record):
    """A model's claim whose quotes did not hold."""

    summary: str
    why: str


class Conclusion(Record):
    """What a model has established while gathering, with the lines that it cites."""

    text: str
    citations: tuple[str, ...]


class Gathering(Record):
    """How a model's search for evidence went."""

    turns: int
    ended: Literal["done", "out-of-turns", "broke-off"]
    problem: str | None = None
    open_requirements: tuple[str, ...] = ()
    conclusions: tuple[Conclusion, ...] = ()
    rejected_conclusions: int = 0


class Review(Record):
    """A model's part. It is advisory: nothing in it bears on the exit code."""

    agent: str
    model_calls: int
    usage: tuple[Usage, ...]  # of each launch of the agent
    gathering: Gathering | None  # None when the final call was repeated alone
    lines_read: int
    problem: str | None  # why the final call gave no answer
    findings: tuple[ModelFinding, ...]
    dropped: tuple[Dropped, ...]


class LintResult(Record):
    """A whole lint, as stored in lint.json."""

    format: int = FORMAT
    id: str
    created: str
    exit_code: int
    package: str
    version: str
    source: str
    docs: tuple[str, ...]
    help_pages: int
    code_files: int
    findings: tuple[LintFinding, ...]
    unchecked: tuple[str, ...]  # what it could not look at
    warnings: tuple[str, ...]
    repeats: str | None = None  # the lint whose evidence was judged again
    review: Review | None = None
