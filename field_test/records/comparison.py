"""Two runs, or two arms, set against each other."""

from typing import Literal

from field_test.records import FORMAT, Record
from field_test.records.summary import Efficiency, Rate

Metric = Literal["docs", "first-try"]
Result = Literal["regression", "improvement", "no-difference", "too-few-rounds", "nothing-to-compare"]


class RateTest(Record):
    """The exact test, stratified by cell. The difference is new less base, with its 95% interval."""

    metric: Metric
    base: Rate
    new: Rate
    difference: float | None
    low: float | None
    high: float | None
    p: float


class ScenarioTest(Record):
    scenario: str
    test: RateTest
    p_holm: float


class McNemar(Record):
    """Rounds paired by their numbers. `b` passed in the base alone, `c` in the new alone."""

    pairs: int
    b: int
    c: int
    p: float


class FlippedCheck(Record):
    name: str
    base: Rate
    new: Rate


class Noise(Record):
    cells: int
    test: RateTest


class Comparison(Record):
    format: int = FORMAT
    base: str
    new: str
    result: Result
    exit_code: int
    cause: str
    metric: Metric
    p: float
    cells: int
    docs: RateTest
    first_try: RateTest
    rounds_needed: int | None
    mcnemar: McNemar
    scenarios: tuple[ScenarioTest, ...]
    flipped: tuple[FlippedCheck, ...]
    base_effort: Efficiency
    new_effort: Efficiency
    noise: Noise | None
    warnings: tuple[str, ...]
