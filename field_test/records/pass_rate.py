"""`pass_rate`: the terms of a cell's sequential test, and the way that it went."""

from enum import StrEnum

from field_test.records import Record


class PassRate(Record):
    """Pass docs that work as often as `good`, and fail those that work as seldom as `bad`."""

    good: float
    bad: float
    gated_cells: int  # of the whole plan, in a shard too: they share the risk of failing good docs
    max_rounds: int


class Stop(StrEnum):
    """Why a cell has no more rounds than it has."""

    PASS_LINE = "pass-line"
    FAIL_LINE = "fail-line"
    CRITICAL = "critical"  # a critical check failed
    EVERY_ATTEMPT = "every-attempt"  # an attempt was void, which `require` forbids
    MAX_ROUNDS = "max-rounds"
    NO_RETRIES = "no-retries"  # a round is still void, and the pool is spent
    BARRED = "barred"  # an attempt may hide a failure, so the cell cannot pass
    PARTNER = "partner"  # it is not gated, and ran as many rounds as its gated partner
    UNFINISHED = "unfinished"  # it is still running, or the run was cut short


class CourseRound(Record):
    """One round of a sequential test."""

    round: int
    passed: bool | None  # None for a round with no audited attempt, which moves nothing
    balance: float  # after this round; before the first it is 0


class Course(Record):
    """A cell's way toward its verdict. Each pass raises the balance and each failure lowers it, up to a line."""

    terms: PassRate
    pass_line: float
    fail_line: float
    steps: tuple[CourseRound, ...]  # from round 1 to the one that decided, or else to the last that was audited
    stop: Stop
    passes_needed: int | None  # so many more in a row would pass the cell; None once it has a verdict
    failures_needed: int | None  # the same, to fail it

    @property
    def passed(self) -> int:
        return sum(step.passed is True for step in self.steps)

    @property
    def audited(self) -> int:
        return sum(step.passed is not None for step in self.steps)

    @property
    def balance(self) -> float:
        return self.steps[-1].balance if self.steps else 0.0
