"""What a run planned, as stored in run.json."""

from typing import Any, Literal

from pydantic import Field

from field_test.records import FORMAT, Record
from field_test.records.mcp import McpTool
from field_test.records.pass_rate import PassRate
from field_test.records.scorecard import Outcome, Scorecard
from field_test.records.trace import TraceRules

AXES = ("scenario", "arm", "fixture", "persona", "agent")


def is_stub(agent: str) -> bool:
    """Whether an agent's name, such as `stub:compliant`, is that of a script with no model behind it."""
    return agent.partition(":")[0] == "stub"


class CellKey(Record):
    """What identifies a cell: one scenario, arm, fixture, persona and agent."""

    id: str
    scenario: str
    arm: str
    fixture: str
    persona: str
    agent: str
    expect_install: bool = True
    gate: bool = True
    docs: bool = True  # False in an arm from which they are withheld
    rounds: int


class PlannedCell(CellKey):
    """A cell with its terms: the audited rounds that it needs, its pool of retries, and its inputs."""

    needed: int
    retries: int
    extend_to: int | None = None
    # With it, `rounds` and `needed` are the fewest rounds that can pass, and `retries` is the pool for so many.
    pass_rate: PassRate | None = None
    every_attempt: bool = False
    calibrate: bool = False  # its failures count only if its agent has shown that it can follow some docs
    source: str
    # What went in, mostly as hashes: prompt, persona, checks, fixture, build, agent and so on.
    inputs: dict[str, str] = Field(default_factory=dict)
    check_hashes: dict[str, str] = Field(default_factory=dict)
    docs_checks: tuple[str, ...] = ()  # the names of those that are about the docs, and not about the work
    trace_rules: TraceRules = Field(default_factory=TraceRules)
    hints: dict[str, bool] = Field(default_factory=dict)  # each conditional addition to the prompt, and if it fired
    project: str | None = None  # its key in `Run.fixtures`, where its task adds to the fixture

    @property
    def arm_group(self) -> tuple[str, ...]:
        """A key that is shared by the cells which differ only in their arm."""
        return self.scenario, self.fixture, self.persona, self.agent

    @property
    def added_rounds(self) -> int:
        """The rounds that `extend_to` may add."""
        return max(0, (self.extend_to or 0) - self.rounds)

    @property
    def added_retries(self) -> int:
        """The size of the separate pool of retries for the rounds that `extend_to` adds."""
        return self.retries_for(self.added_rounds)

    def retries_for(self, rounds: int) -> int:
        """The pool of retries for so many rounds, in the proportion of the planned ones."""
        return self.retries * rounds // self.rounds

    def is_added(self, round: int) -> bool:
        """Whether `extend_to` added this round."""
        return self.pass_rate is None and round > self.rounds

    def is_failed_by(self, card: Scorecard) -> bool:
        """Whether this attempt fails a cell in which every round must pass."""
        return card.outcome is Outcome.FAIL or self.is_failed_outright_by(card)

    def is_failed_outright_by(self, card: Scorecard) -> bool:
        """Whether this attempt fails the cell whatever its pass rate: by a critical check, or by `every_attempt`."""
        if card.critical_failures:
            return True
        return self.every_attempt and not card.audited and not card.infra


class StoredBuild(Record):
    """One build under test. Its `archives` are relative to the run.

    With several subjects it is the first one's, `source` names them all, and `others` has the rest.
    """

    source: str
    name: str
    version: str
    archive: str
    sha256: str
    contents: str
    docs: dict[str, str]
    served: bool
    volatile: tuple[str, ...] = ()
    after_install: dict[str, str] = Field(default_factory=dict)  # the hashes of what the trial changed or added
    executables: tuple[str, ...] | None = None  # the shipped files that the trial left executable
    brings: tuple[str, ...] | None = None  # the packages that the trial put beside it, each as "name version"
    siblings: tuple[str, ...] = ()
    earlier: str | None = None  # the archive of `upgrade_from`
    subject: str = "package"  # the name of its table in the config
    origins: dict[str, str] = Field(default_factory=dict)  # each doc's source file, from the config's folder
    redacted: tuple[str, ...] = ()  # the files in its archives from which a secret was taken
    tools: tuple[McpTool, ...] = ()  # of an MCP server
    others: tuple["StoredBuild", ...] = ()

    @property
    def archives(self) -> list[str]:
        return [self.archive, *self.siblings, *filter(None, [self.earlier])]

    def each(self) -> tuple["StoredBuild", ...]:
        """List this build and the other subjects'."""
        return (self, *self.others)


class StoredFixture(Record):
    """A prepared fixture. `baseline` is the folder of its copy, relative to the run."""

    baseline: str
    # The paths and addresses of its preparation, which each attempt's copy has replaced with its own.
    variables: dict[str, str] = Field(default_factory=dict)
    size: int = 0  # by which damage is noticed


class BuildFinding(Record):
    """A fault of the build itself, found before any agent was launched."""

    reason: str
    detail: str
    source: str


class Calibration(Record):
    """How an agent that had passed nowhere did on a setup of one obvious step."""

    agent: str
    result: Literal["able", "unable", "unknown"]  # unknown: a fault of the machinery, or a budget, stopped it
    cause: str
    folder: str  # of the run that tried it, relative to this one
    cost_usd: float | None = None


class Run(Record):
    """The content of run.json: all that is needed to judge, resume or repeat the run."""

    format: int = FORMAT
    id: str
    created: str
    package: str
    config_path: str
    config: dict[str, Any]
    flags: dict[str, Any]
    texts: dict[str, str] = Field(default_factory=dict)
    cells: tuple[PlannedCell, ...]
    builds: tuple[StoredBuild, ...] = ()
    fixtures: dict[str, StoredFixture] = Field(default_factory=dict)
    findings: tuple[BuildFinding, ...] = ()
    versions: dict[str, str] = Field(default_factory=dict)
    commit: str | None = None
    dirty: bool | None = None
    isolation: str | None = None
    network: Literal["open", "closed", "each worker's own"] | None = None  # None in an older run
    earlier_isolations: tuple[str, ...] = ()  # in words, where a resumed run was given another
    warnings: tuple[str, ...] = ()
    repeats: str | None = None
    rescores: str | None = None
    against: str | None = None  # the earlier run's folder, from this one's
    shard: tuple[int, int] | None = None
    other_cells: tuple[PlannedCell, ...] = ()  # those of the other shards
    merges: tuple[str, ...] = ()
    stops: tuple[str, ...] = ()  # why it launched less than its cells wanted: a budget, or a fault
    calibrations: tuple[Calibration, ...] = ()
    partial: str | None = None  # why this run is not the whole gate, and so cannot pass

    @property
    def is_network_closed(self) -> bool:
        """Whether attempts had a closed network. Runs that do not record it had one only with `allow_hosts`."""
        if self.network:
            return self.network == "closed"
        return self.config.get("sandbox", {}).get("allow_hosts") is not None

    @property
    def isolation_in_words(self) -> str:
        """Such as "bwrap, network closed"."""
        if self.isolation in (None, "each worker's own"):
            return self.isolation or "unknown"
        return f"{self.isolation}, network {'closed' if self.is_network_closed else 'open'}"

    def every_build(self) -> list[StoredBuild]:
        """List the build of each subject from each source."""
        return [build for first in self.builds for build in first.each()]
