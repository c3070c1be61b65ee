"""What a run of drills came to, as stored in drill.json."""

from enum import StrEnum
from typing import Literal

from field_test.records import FORMAT, Record
from field_test.records.scorecard import Reason
from field_test.records.summary import Rate, Verdict

DrillFlaw = Literal["setup-fails", "no-error", "wrong-error", "local-path", "fix-fails", "not-checked"]
Measure = Literal["succeeded", "strict"]  # a strict success passes the checks too


class DrillArm(StrEnum):
    """How much of the error the agent is shown."""

    FULL = "full"
    NO_HINTS = "no-hints"
    GENERIC = "generic"


class Move(StrEnum):
    """What a use of the package's command came to."""

    RECOVERED = "recovered"
    IDENTICAL_RETRY = "identical-retry"
    SAME_ERROR = "same-error"
    DIFFERENT_ERROR = "different-error"
    OTHER_COMMAND = "other-command"
    NONE = "none"
    UNCLEAR = "unclear"


class Accepted(Record):
    """A drill whose mistake and fix did what it says."""

    name: str
    category: str
    control: bool
    command: str
    messages: dict[str, str]  # by arm: the error as the agent is shown it


class Rejected(Record):
    """A drill that did not hold when it was tried, so that no agent was given it."""

    name: str
    reason: DrillFlaw
    detail: str


class DrillRound(Record):
    """One audited round. None stands for what its trajectory does not show."""

    drill: str
    category: str
    control: bool
    arm: DrillArm
    agent: str
    cell: str
    folder: str
    move: Move
    line: str | None  # the shell line of that move; in a control, the one that tried again
    succeeded: bool | None  # recovered with its next use; in a control, never tried again
    in_the_end: bool | None  # the same, but by any use, or by passing the checks
    checks_passed: bool


class Group(Record):
    """The rounds of one agent in one arm. `category` is None for all of them together."""

    agent: str
    control: bool
    category: str | None
    arm: DrillArm
    succeeded: Rate
    strict: Rate
    moves: dict[str, int]
    unclear: int


class ArmComparison(Record):
    """McNemar's exact test. A pair is a drill; `better` and `worse` count those where `arm` differed from `against`."""

    agent: str
    control: bool
    category: str | None
    measure: Measure
    arm: DrillArm
    against: DrillArm
    pairs: int
    better: int
    worse: int
    p: float | None
    identical: tuple[str, ...]  # left out: both arms show the same message


class Void(Record):
    """The void attempts that share a reason, with the first one's detail."""

    reason: Reason
    infra: bool
    count: int
    detail: str


class DrillReport(Record):
    """A whole run of drills."""

    format: int = FORMAT
    run: str | None = None  # None when no agent was launched
    verdict: Verdict | None  # None for a dry run that found nothing wrong
    exit_code: int
    cause: str
    accepted: tuple[Accepted, ...] = ()
    rejected: tuple[Rejected, ...] = ()
    groups: tuple[Group, ...] = ()
    comparisons: tuple[ArmComparison, ...] = ()
    trials: tuple[DrillRound, ...] = ()
    void: tuple[Void, ...] = ()
    cost_usd: float | None = None
    warnings: tuple[str, ...] = ()
