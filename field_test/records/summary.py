"""The verdict and its figures, computed from run.json and the scorecards."""

from enum import StrEnum
from typing import Any

from pydantic import Field

from field_test.records import FORMAT, Record
from field_test.records.doc_use import Passes
from field_test.records.mcp import ServerSummary
from field_test.records.pass_rate import Course
from field_test.records.run import BuildFinding, CellKey


class Verdict(StrEnum):
    """The answer for a cell or a run: exit 0, 1 or 2."""

    PASS = "pass"
    FAIL = "fail"
    INCONCLUSIVE = "inconclusive"


class Counts(Record):
    """How many attempts ended in each way."""

    attempts: int
    audited: int
    passed: int
    failed: int
    void: int
    infra: int


class Rate(Record):
    """A share with its 95% Wilson interval. `rate` is None when there was nothing to count."""

    passed: int
    total: int
    rate: float | None
    low: float
    high: float


class MeasuredRates(Record):
    """Passes among the audited attempts (`docs`), and among the first tries of rounds (`first_try`)."""

    docs: Rate
    first_try: Rate


class LoadRates(Record):
    """How often a skill was loaded: for its task, and in controls. In both, `passed` counts the loads."""

    loaded: Rate
    false_triggers: Rate
    by_scenario: dict[str, dict[str, Rate]] = Field(default_factory=dict)  # for each skill, where there are several


class Efficiency(Record):
    """Means over the attempts that were not infra. None where no attempt reported the figure."""

    attempts: int
    turns: float | None
    tokens: float | None
    cost_usd: float | None
    seconds: float | None


class CellSummary(CellKey):
    """The verdict and figures of one cell."""

    verdict: Verdict
    counts: Counts
    rates: MeasuredRates
    reasons: dict[str, int]
    pass_k: dict[str, float | None]
    score: float | None
    score_sd: float | None
    efficiency: Efficiency
    course: Course | None = None  # with `pass_rate`
    skill: LoadRates | None = None


class ArmSummary(Record):
    """The figures of one arm, over all its cells."""

    name: str
    gate: bool
    counts: Counts
    rates: MeasuredRates
    score: float | None
    skill: LoadRates | None = None


class DocsEffect(Record):
    """What the docs add to an arm's rate, with its 95% interval. None where no cell has audited rounds on both sides.

    The rates leave out the checks about the docs, so that both sides are judged alike.
    """

    arm: str
    baseline: str
    with_docs: Rate
    without_docs: Rate
    added: float | None = None
    low: float | None = None
    high: float | None = None
    baseline_does_as_well: bool = False
    stopped_early: bool = False  # by `pass_rate`, which skews the rate with the docs


class HintUse(Record):
    """How often a conditional addition to an arm's prompt was made."""

    arm: str
    text: str
    fired: int
    attempts: int


class Summary(Record):
    """The content of summary.json, and what `run_gate` returns."""

    format: int = FORMAT
    run: str
    verdict: Verdict
    exit_code: int
    cause: str
    advice: tuple[str, ...]
    reason: str | None
    findings: tuple[BuildFinding, ...]
    counts: Counts
    rates: MeasuredRates
    score: float | None
    cost_usd: float | None
    cells: tuple[CellSummary, ...]
    arms: tuple[ArmSummary, ...]
    hints: tuple[HintUse, ...]
    warnings: tuple[str, ...]
    repeats: str | None
    rescores: str | None
    proves: str | None = None  # what a pass shows, in plain words
    does_not_prove: str | None = None
    stops: tuple[str, ...] = ()  # as in run.json
    skill: LoadRates | None = None  # over the cells of `rates`, and their controls
    passing_rounds: Passes = Passes()
    docs_add: tuple[DocsEffect, ...] = ()
    servers: tuple[ServerSummary, ...] = ()  # the MCP server of each arm

    def __getitem__(self, key: str) -> Any:
        """The field as summary.json has it."""
        return self.model_dump(mode="json", include={key})[key]
