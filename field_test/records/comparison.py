"""Two runs, or two arms, set against each other."""

from typing import Literal

from field_test.records import FORMAT, Record
from field_test.records.mcp import ServerSummary
from field_test.records.summary import Efficiency, Rate

Metric = Literal["docs", "first-try"]
ComparisonResult = Literal["regression", "improvement", "no-difference", "too-few-rounds", "nothing-to-compare"]


class RateTest(Record):
    """The test, stratified by cell. The difference is new less base, with a 95% interval unless stopped early."""

    metric: Metric
    base: Rate
    new: Rate
    difference: float | None
    low: float | None
    high: float | None
    p: float


class ScenarioTest(Record):
    """The test within one scenario. `p_holm` is corrected for the number of scenarios."""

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
    """A check whose results differ between the two sides."""

    name: str
    base: Rate
    new: Rate


class Noise(Record):
    """The same test over the cells whose inputs are equal on both sides, which shows what chance alone does."""

    cells: int
    test: RateTest


class SideOrigin(Record):
    """The run that one side's rounds are from, and the name and version of each build that they tested."""

    run: str
    created: str
    builds: tuple[str, ...]


class Change(Record):
    """One thing that differs between the two sides, such as a doc or the prompt."""

    what: str
    diff: str = ""  # unified, where the text of both sides is stored


class Comparison(Record):
    """The whole result of `compare`. `metric` and `p` are those of the rate that decided it."""

    format: int = FORMAT
    base: str
    new: str
    result: ComparisonResult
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
    stopped_early: bool = False  # `pass_rate` chose the number of rounds by their results, and each p allows for that
    changes: tuple[Change, ...] = ()
    base_origin: SideOrigin | None = None
    new_origin: SideOrigin | None = None
    base_server: ServerSummary | None = None
    new_server: ServerSummary | None = None
