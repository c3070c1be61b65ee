"""What a run planned, as stored in run.json."""

from typing import Any

from pydantic import Field

from field_test.records import FORMAT, Record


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
    every_attempt: bool = False
    source: str
    # What went in, mostly as hashes: prompt, persona, checks, fixture, build, agent and so on.
    inputs: dict[str, str] = Field(default_factory=dict)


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
