"""What a step is judged by, and what comes of that."""

from dataclasses import dataclass
from typing import Literal

from field_test.steps.own import Own
from field_test.steps.ran import Ran

Level = Literal[
    "fault",  # of the docs or the build: exit 1
    "doubt",  # the check cannot tell: exit 2
    "warning",
]


@dataclass(frozen=True)
class Blame:
    level: Level
    reason: str
    message: str
    advice: str = ""


@dataclass(frozen=True)
class Known:
    """What is known beside what was seen of the step."""

    own: Own = Own()  # noqa: RUF009
    manual: str | None = None  # the place of an earlier step that only a reader can do
    machine_fault: str | None = None
    variables: frozenset[str] = frozenset()  # those that were set, by the config or by a step
    is_engine_too_old: bool = False  # an install has warned of it
    is_chosen: bool = False  # by the maintainer, with `follow`


@dataclass(frozen=True)
class OnRelease:
    """The same step, with the last release in place of the build."""

    name: str  # "1.4.2, the latest release"
    ran: Ran
    is_engine_too_old: bool = False
