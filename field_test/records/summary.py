"""The verdict and its figures, computed from run.json and the scorecards."""

from enum import StrEnum
from typing import Any

from field_test.records import FORMAT, Record
from field_test.records.run import BuildFinding, CellKey


class Verdict(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    INCONCLUSIVE = "inconclusive"


class Counts(Record):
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


class Rates(Record):
    docs: Rate
    first_try: Rate


class Efficiency(Record):
    """Means over the attempts that were not infra. None where no attempt reported the figure."""

    attempts: int
    turns: float | None
    tokens: float | None
    cost_usd: float | None
    seconds: float | None


class CellSummary(CellKey):
    verdict: Verdict
    counts: Counts
    rates: Rates
    reasons: dict[str, int]
    pass_k: dict[str, float | None]
    score: float | None
    score_sd: float | None
    efficiency: Efficiency


class ArmSummary(Record):
    name: str
    gate: bool
    counts: Counts
    rates: Rates
    score: float | None


class HintUse(Record):
    """How often a conditional addition to an arm's prompt was made."""

    arm: str
    text: str
    fired: int
    attempts: int


class Summary(Record):
    format: int = FORMAT
    run: str
    verdict: Verdict
    exit_code: int
    cause: str
    advice: tuple[str, ...]
    reason: str | None
    findings: tuple[BuildFinding, ...]
    counts: Counts
    rates: Rates
    score: float | None
    cost_usd: float | None
    cells: tuple[CellSummary, ...]
    arms: tuple[ArmSummary, ...]
    hints: tuple[HintUse, ...]
    warnings: tuple[str, ...]
    repeats: str | None
    rescores: str | None

    def __getitem__(self, key: str) -> Any:
        """The field as summary.json has it."""
        return self.model_dump(mode="json", include={key})[key]
