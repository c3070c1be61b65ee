"""What one attempt came to."""

from enum import StrEnum
from typing import Literal

from pydantic import Field

from field_test.records import FORMAT, Record
from field_test.records.trace import TraceReport


class Outcome(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    VOID = "void"


class Reason(StrEnum):
    CHECKS = "checks"
    REMOVED = "removed"
    TIMEOUT = "timeout"
    AGENT_EXIT = "agent-exit"
    NOT_INSTALLED = "not-installed"
    DECLARED_ONLY = "declared-only"
    EMPTY_DOC = "empty-doc"
    WRONG_BUILD = "wrong-build"
    PROVIDER = "provider"
    REGISTRY = "registry"
    WORKER_LOST = "worker-lost"
    AGENT_START = "agent-start"
    AUTH = "auth"
    SETUP = "setup"
    BROKEN_CHECK = "broken-check"
    INTERRUPTED = "interrupted"


class State(StrEnum):
    """What is found where the project resolves the package."""

    ABSENT = "absent"
    DECLARED_ONLY = "declared-only"
    EMPTY_DOC = "empty-doc"
    OTHER_VERSION = "other-version"
    ALTERED = "altered"
    INTACT = "intact"


class Fault(Record):
    """Why the agent's work ended badly, apart from anything that the checks say."""

    reason: Reason
    detail: str
    outlived: bool = False  # the agent went on after it, so it matters only if the attempt did not pass


class DocFile(Record):
    path: str
    bytes: int
    sha256: str


class Evidence(Record):
    arrived: Literal["on-disk", "earlier", "read"] | None = None
    state: State = State.ABSENT
    detail: str = ""
    declared: bool = False
    version: str | None = None
    location: str | None = None
    docs: tuple[DocFile, ...] = ()
    downloaded: bool = False
    installer_error: str | None = None


class CheckResult(Record):
    name: str
    passed: bool
    detail: str
    weight: float = 1.0
    score: float = 0.0
    broken: bool = False
    skipped: bool = False


class Usage(Record):
    """None is unknown, which is not 0."""

    turns: int | None = None
    input_tokens: int | None = None
    cached_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None


class HostAsked(Record):
    host: str
    allowed: bool
    count: int


class Scorecard(Record):
    format: int = FORMAT
    cell: str
    round: int
    attempt: int
    audited: bool
    outcome: Outcome
    reason: Reason | None
    infra: bool = False
    detail: str = ""
    score: float = 0.0
    checks: tuple[CheckResult, ...] = ()
    evidence: Evidence = Field(default_factory=Evidence)
    faults: tuple[Fault, ...] = ()
    docs_read: Literal["read", "unread", "unknown"] = "unknown"
    trace: TraceReport | None = None  # None for an agent that gives no tool calls
    model: str | None = None
    agent_exit: int | None = None
    user_turns: int = 0
    usage: Usage = Field(default_factory=Usage)
    started: str | None = None
    seconds: float = 0.0
    isolation: str | None = None
    ended_processes: tuple[str, ...] = ()
    hosts: tuple[HostAsked, ...] | None = None
    variables: dict[str, str] = Field(default_factory=dict)
    all_requests_logged: bool = True
    not_kept: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def folder(self) -> str:
        return attempt_folder(self.cell, self.round, self.attempt)


def attempt_folder(cell: str, round: int, attempt: int) -> str:
    return f"{cell}/round-{round}-attempt-{attempt}"
