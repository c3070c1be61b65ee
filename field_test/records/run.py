"""What a run planned, as stored in run.json."""

from typing import Any

from pydantic import Field

from field_test.records import FORMAT, Record
from field_test.records.scorecard import Outcome, Scorecard
from field_test.records.trace import TraceRules

AXES = ("scenario", "arm", "fixture", "persona", "agent")


class CellKey(Record):
    id: str
    scenario: str
    arm: str
    fixture: str
    persona: str
    agent: str
    expect_install: bool = True
    gate: bool = True
    rounds: int


class PlannedCell(CellKey):
    needed: int
    retries: int
    extend_to: int | None = None
    every_attempt: bool = False
    source: str
    # What went in, mostly as hashes: prompt, persona, checks, fixture, build, agent and so on.
    inputs: dict[str, str] = Field(default_factory=dict)
    check_hashes: dict[str, str] = Field(default_factory=dict)
    trace_rules: TraceRules = Field(default_factory=TraceRules)
    hints: dict[str, bool] = Field(default_factory=dict)  # each conditional addition to the prompt, and if it fired

    @property
    def partners(self) -> tuple[str, ...]:
        """The same for the cells that differ in their arm alone."""
        return self.scenario, self.fixture, self.persona, self.agent

    @property
    def added_rounds(self) -> int:
        return max(0, (self.extend_to or 0) - self.rounds)

    @property
    def added_retries(self) -> int:
        """Rounds added by `extend_to` have a pool of their own, in the same proportion."""
        return self.retries * self.added_rounds // self.rounds

    def is_failed_by(self, card: Scorecard) -> bool:
        return card.outcome is Outcome.FAIL or (self.every_attempt and not card.audited and not card.infra)


class StoredBuild(Record):
    """One build under test. `archive` and `siblings` are relative to the run."""

    source: str
    name: str
    version: str
    archive: str
    sha256: str
    contents: str
    docs: dict[str, str]
    served: bool
    volatile: tuple[str, ...] = ()
    siblings: tuple[str, ...] = ()


class StoredFixture(Record):
    baseline: str
    # The paths and addresses of its preparation, which each attempt's copy has replaced with its own.
    variables: dict[str, str] = Field(default_factory=dict)


class BuildFinding(Record):
    reason: str
    detail: str
    source: str


class Run(Record):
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
    warnings: tuple[str, ...] = ()
    repeats: str | None = None
    rescores: str | None = None
    against: str | None = None  # the earlier run's folder, from this one's
    shard: tuple[int, int] | None = None
    other_cells: tuple[PlannedCell, ...] = ()  # those of the other shards
    merges: tuple[str, ...] = ()
    partial: str | None = None  # why this run is not the whole gate, and so cannot pass
