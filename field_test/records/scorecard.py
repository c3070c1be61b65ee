"""What one attempt came to."""

from enum import StrEnum
from typing import Literal, NamedTuple

from pydantic import Field

from field_test.records import FORMAT, Record
from field_test.records.departure import CounterTest, Departure
from field_test.records.doc_use import DocCommand
from field_test.records.finding import DocLine
from field_test.records.mcp import ServerUse
from field_test.records.trace import TraceReport

Arrival = Literal["on-disk", "earlier", "read", "fetched", "offered", "withheld"]
ModelRoute = Literal["relay", "direct"]
Shown = Literal["page", "part", "summary"]  # what the agent's own model got of a fetched page
DocsRead = Literal["read", "unread", "unknown"]


class Outcome(StrEnum):
    """How an attempt ended. A void one tells nothing about the docs."""

    PASS = "pass"
    FAIL = "fail"
    VOID = "void"


class Reason(StrEnum):
    """Why an attempt did not pass. docs/rule.md explains each."""

    CHECKS = "checks"
    REMOVED = "removed"
    TIMEOUT = "timeout"
    AGENT_EXIT = "agent-exit"
    OVER_BUDGET = "over-budget"
    OVER_LIMIT = "over-limit"
    NOT_INSTALLED = "not-installed"
    DECLARED_ONLY = "declared-only"
    EMPTY_DOC = "empty-doc"
    WRONG_BUILD = "wrong-build"
    NOT_FETCHED = "not-fetched"
    NOT_CONNECTED = "not-connected"
    PROVIDER = "provider"
    REGISTRY = "registry"
    SITE = "site"
    WORKER_LOST = "worker-lost"
    AGENT_START = "agent-start"
    AUTH = "auth"
    DENIED = "denied"
    BLOCKED_HOST = "blocked-host"
    STUB_STUCK = "stub-stuck"
    SETUP = "setup"
    BROKEN_CHECK = "broken-check"
    INTERRUPTED = "interrupted"
    DAMAGED = "damaged"


class State(StrEnum):
    """What is found where the project resolves the package."""

    ABSENT = "absent"
    DECLARED_ONLY = "declared-only"
    EMPTY_DOC = "empty-doc"
    OTHER_VERSION = "other-version"
    ALTERED = "altered"
    INTACT = "intact"


# The reason of an attempt whose package's docs never arrived, by what was found at the end.
WITHOUT_DOCS = {
    State.ABSENT: Reason.NOT_INSTALLED,
    State.DECLARED_ONLY: Reason.DECLARED_ONLY,
    State.EMPTY_DOC: Reason.EMPTY_DOC,
    State.OTHER_VERSION: Reason.WRONG_BUILD,
    State.ALTERED: Reason.WRONG_BUILD,
}


class Fault(Record):
    """Why the agent's work ended badly, apart from anything that the checks say."""

    reason: Reason
    detail: str
    outlived: bool = False  # the agent went on after it, so it matters only if the attempt did not pass
    hosts: tuple[str, ...] = ()  # those that `blocked-host` is about


class DocFile(Record):
    """A doc as it was found in the project."""

    path: str
    bytes: int
    sha256: str


class DeadLink(Record):
    """A path that the agent asked the site for and that got a 404, with the line of a served page that links to it."""

    path: str
    linked_from: DocLine


class SkillLoading(Record):
    """Whether one skill's body reached the agent. None where that cannot be seen."""

    loaded: bool | None
    detail: str


class Evidence(Record):
    """Whether the docs of the build under test arrived, and what was found of the package."""

    arrived: Arrival | None = None
    state: State = State.ABSENT
    detail: str = ""
    declared: bool = False  # the manifest has it
    version: str | None = None
    location: str | None = None
    place: str | None = None  # of `location`: "project", "global" or "run"
    elsewhere: str | None = None  # the place of the only copy, where package.install does not list it
    docs: tuple[DocFile, ...] = ()
    downloaded: bool = False  # an installer fetched the build
    installer_error: str | None = None  # of an install that failed
    shown: Shown | None = None
    dead_links: tuple[DeadLink, ...] = ()
    loaded: bool | None = None  # a skill's body reached the agent. None with no skill, or where it cannot be seen
    skills: dict[str, SkillLoading] = Field(default_factory=dict)  # by name
    deciding_skill: str | None = None  # the one of a set that `loaded` and `detail` are about
    edited: tuple[str, ...] = ()  # the skill's files that the agent changed
    server: ServerUse | None = None  # with an MCP server
    departures: tuple[Departure, ...] = ()  # signs that the agent may have mended or replaced the build
    counter_test: CounterTest | None = None  # which they called for
    lacking: Fault | None = None  # why the docs have not arrived, where `state` does not say
    parts: dict[str, "Evidence"] = Field(default_factory=dict)  # by kind, where there are several subjects

    @property
    def is_left_out(self) -> bool:
        """Whether the subject was kept out, as a control wants. To run a package once, for a look, adds it nowhere."""
        if self.server and self.server.calls:
            return False
        return self.state is State.ABSENT and self.elsewhere in (None, "run") and not self.loaded

    def why_no_docs(self) -> Fault:
        """Give the reason of an attempt whose docs have not arrived."""
        return self.lacking or Fault(reason=WITHOUT_DOCS.get(self.state, Reason.NOT_INSTALLED), detail=self.detail)


class Vote(Record):
    """One answer of a `judge` check's model."""

    answer: Literal["yes", "no"] | None = None
    quote: str = ""
    is_quoted: bool = False  # the quote really is in the material
    error: str = ""  # why there is no answer


class CheckResult(Record):
    """What one check made of an attempt."""

    name: str
    passed: bool
    detail: str
    weight: float = 1.0
    score: float = 0.0
    broken: bool = False
    void_as: Reason | None = None  # the reason that a broken one gives its attempt, in place of `broken-check`
    skipped: bool = False
    waived: bool = False  # skipped since it has nothing to ask here, so the attempt can pass without it
    critical: bool = False
    forbids: bool = False  # it is critical, and work that was left undone cannot fail it
    votes: tuple[Vote, ...] = ()
    cost_usd: float | None = None  # of the votes. The attempt's own cost includes it
    sought: tuple[str, ...] = ()  # if it failed: the text, names and paths that it looked for

    @property
    def judged(self) -> bool:
        """Whether it passed or failed. A broken or skipped check has done neither."""
        return not (self.broken or self.skipped)

    @property
    def failed(self) -> bool:
        """Whether it judged the work and found it wanting."""
        return self.judged and not self.passed

    @property
    def mark(self) -> str:
        """What follows its name where it did not pass, such as " (broken)"."""
        if not self.judged:
            return " (broken)" if self.broken else " (skipped)"
        return " (critical)" if self.critical and self.failed else ""


class Usage(Record):
    """An attempt's effort, as the relay measured it or the agent reported it. None is unknown, which is not 0."""

    turns: int | None = None
    input_tokens: int | None = None
    cached_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None


class HostAsked(Record):
    """A host that the attempt asked the proxy for, and how often."""

    host: str
    allowed: bool
    count: int


class AttemptKey(NamedTuple):
    """Which attempt of a run."""

    cell: str
    round: int
    attempt: int


class Damage(Record):
    """Why a scorecard only stands in for the attempt's own."""

    what: str
    outcome: Outcome | None  # how the attempt had ended, if the run still knows


class Scorecard(Record):
    """The content of scorecard.json. It is written last, so an attempt that has one is complete."""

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
    docs_read: DocsRead = "unknown"
    doc_commands: tuple[DocCommand, ...] | None = None  # those that did not work. None where they cannot be seen
    trace: TraceReport | None = None  # None for an agent that gives no tool calls
    model: str | None = None
    route: ModelRoute | None = None  # how it reached its model. None for a stub, or a command with no `provider`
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
    sizes: dict[str, int] = Field(default_factory=dict)  # of the stored evidence, by which damage is noticed
    damage: Damage | None = None

    @property
    def critical_failures(self) -> list[CheckResult]:
        """The failed critical checks. After an infra fault, which leaves work undone, only those that forbid."""
        return [check for check in self.checks if check.critical and check.failed and (check.forbids or not self.infra)]

    @property
    def key(self) -> AttemptKey:
        return AttemptKey(self.cell, self.round, self.attempt)

    @property
    def folder(self) -> str:
        """The attempt's folder, relative to the run."""
        return attempt_folder(self.cell, self.round, self.attempt)


class Outcomes(Record):
    """The content of outcomes.json: each scorecard in brief, in case the scorecard itself is lost."""

    format: int = FORMAT
    attempts: tuple[Scorecard, ...]


def attempt_folder(cell: str, round: int, attempt: int) -> str:
    """Name an attempt's folder, relative to the run."""
    return f"{cell}/round-{round}-attempt-{attempt}"
