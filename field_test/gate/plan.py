"""From the config and the flags to the cells of a run. Every mistake that shows here is found before anything runs."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any, TypeVar

from field_test import agents, limits, packages
from field_test.agents.agent import Agent
from field_test.agents.cli import CliAgent
from field_test.agents.command import CommandAgent
from field_test.config.files import ConfigFile
from field_test.config.flags import Flags
from field_test.config.model import AgentTable, Arm, Scenario, Variant
from field_test.config.sources import Source
from field_test.errors import GateError
from field_test.gate.inputs import check_hashes, input_hashes
from field_test.gate.task import DEFAULT, Task, make_task, override
from field_test.packages.fixtures import Fixture, find_fixture
from field_test.records.run import PlannedCell
from field_test.records.trace import TraceRules
from field_test.text import digest, fill_shell, slug, suggestion

V = TypeVar("V", bound=Variant)


@dataclass(frozen=True)
class Cell:
    planned: PlannedCell
    task: Task
    fixture: Fixture
    persona: str
    agent: Agent


@dataclass(frozen=True)
class Plan:
    file: ConfigFile
    flags: Flags
    results: Path
    cells: tuple[Cell, ...]
    warnings: tuple[str, ...]
    other_cells: tuple[PlannedCell, ...] = ()  # those of the other shards

    @property
    def agents(self) -> list[Agent]:
        return list({cell.agent.name: cell.agent for cell in self.cells}.values())

    @property
    def local_agents(self) -> list[Agent]:
        """Those that must be installed and logged in on this machine."""
        return [] if self.flags.scheduler else self.agents

    @property
    def sources(self) -> list[Source]:
        return list(dict.fromkeys(cell.task.source for cell in self.cells))

    @property
    def fixtures(self) -> list[Fixture]:
        return list(dict.fromkeys(cell.fixture for cell in self.cells))

    @property
    def most_attempts(self) -> int:
        most = sum(
            one.rounds + one.retries + one.added_rounds + one.added_retries
            for one in (cell.planned for cell in self.cells)
        )
        return min(most, self.setting("max_attempts") or most)

    def setting(self, name: str) -> Any:
        """A flag, or else the config's key of the same name."""
        return getattr(self.flags, name) or getattr(self.file.config, name)


def make_plan(file: ConfigFile, flags: Flags, results: Path, *, sources_exist: bool = True) -> Plan:
    """A run that has its builds stored no longer needs their sources to exist."""
    config = file.config
    rounds = flags.rounds or config.rounds
    if (config.min_audited or 0) > max(rounds, config.rounds):
        raise file.error(f"min_audited = {config.min_audited} is more than rounds = {rounds}")
    if config.extend_to is not None and config.extend_to < config.rounds:
        raise file.error(f"extend_to = {config.extend_to} is less than rounds = {config.rounds}")
    scenarios = _chosen(config.scenarios or (Scenario(name=DEFAULT),), flags.scenario, "scenario")
    arms = _chosen(config.arms or (Arm(name=DEFAULT),), flags.arm, "arm")
    tasks = {
        (scenario.name, arm.name): make_task(file, flags, scenario, arm, sources_exist)
        for scenario, arm in product(scenarios, arms)
    }
    personas = {name: file.persona(name) for name in flags.persona or config.personas}
    if config.api is None and any("{{api_url}}" in text for text in personas.values()):
        raise file.error("a persona uses {{api_url}}, which needs an [api] table")
    cast = _agents(file, flags)
    default_fixtures = (packages.ecosystem(config.package.ecosystem).default_fixture,)
    retries = 2 * rounds if config.retries is None else config.retries
    cells: list[Cell] = []
    for scenario, arm in product(scenarios, arms):
        task = tasks[scenario.name, arm.name]
        hashes = check_hashes(file, task)
        for check, agent in product(task.checks, cast):
            if check.needs_tool_calls and not agent.gives_tool_calls:
                raise file.error(
                    f"check '{check.name}' reads tool calls, and agent '{agent.name}' is a plain command, "
                    "which gives none"
                )
        names = flags.fixture or override("fixtures", config, scenario, arm) or default_fixtures
        fixtures = dict.fromkeys(find_fixture(file, name) for name in names)
        if (len(cells) + len(fixtures) * len(personas) * len(cast)) * (rounds + retries) * max(
            rounds, config.extend_to or 0
        ) / rounds > limits.ATTEMPTS:
            raise GateError(
                f"this run could make more than the limit of {limits.ATTEMPTS} attempts. Lower the rounds or split it"
            )
        for fixture, (persona, text), agent in product(fixtures, personas.items(), cast):
            key = {
                "scenario": scenario.name,
                "arm": arm.name,
                "fixture": fixture.name,
                "persona": persona,
                "agent": agent.name,
            }
            planned = PlannedCell(
                id=_cell_id(key),
                **key,
                expect_install=scenario.expect_install,
                gate=arm.gate,
                rounds=rounds,
                needed=min(rounds, config.min_audited or rounds),
                retries=retries,
                every_attempt=config.require == "every-attempt",
                source=task.source.text,
                extend_to=config.extend_to,
                inputs=input_hashes(file, task, hashes, text, agent),
                check_hashes=hashes,
                trace_rules=TraceRules(
                    expected=task.expected_calls,
                    ruled_out=fixture.ruled_out if task.ruled_out is None else task.ruled_out,
                ),
                hints=dict(task.hints),
            )
            cells.append(Cell(planned, task, fixture, text, agent))
    own, others = _sharded(cells, flags.shard)
    return Plan(file, flags, results, own, tuple(_warnings(file, flags, cells)), others)


def _chosen(variants: Sequence[V], names: Sequence[str], kind: str) -> list[V]:
    known = [variant.name for variant in variants]
    for name in names:
        if name not in known:
            raise GateError(f"--{kind}: there is no {kind} '{name}'. {suggestion(name, known)}")
    return [variant for variant in variants if not names or variant.name in names]


def _agents(file: ConfigFile, flags: Flags) -> list[Agent]:
    agents.check_tables(file.config.agent, file.path.name)
    place = {"config_dir": str(file.folder)}
    tables = {
        name: table.model_copy(update={"command": fill_shell(table.command, place)}) if table.command else table
        for name, table in file.config.agent.items()
    }
    specs = flags.agent or (() if flags.agent_cmd else file.config.agents)
    cast = {agent.name: agent for agent in (agents.resolve(spec, tables) for spec in specs)}
    if flags.agent_cmd:
        cast["command"] = CommandAgent("command", None, AgentTable(command=fill_shell(flags.agent_cmd, place)))
    if not cast:
        raise file.error('no agent is named. Set agents = ["claude:sonnet"], or pass --agent or --agent-cmd')
    for agent in cast.values():
        if isinstance(agent, CliAgent) and (problem := agent.problem()):
            raise GateError(f"agent '{agent.name}': {problem}")
    return list(cast.values())


def _cell_id(key: Mapping[str, str]) -> str:
    """Readable, safe as a folder's name, and distinct by its hash however alike two names look."""
    names = {**key, "fixture": Path(key["fixture"]).name, "persona": Path(key["persona"]).stem}
    words = [slug(name) for name in names.values() if name != DEFAULT]
    return "_".join([*filter(None, words), digest(json.dumps(list(key.values())))[:8]])


def _sharded(cells: Sequence[Cell], shard: str | None) -> tuple[tuple[Cell, ...], tuple[PlannedCell, ...]]:
    """This shard's cells, and the rest. The arms of one cell stand side by side, and go to the same shard."""
    groups: dict[tuple[str, ...], list[Cell]] = {}
    for cell in cells:
        groups.setdefault(cell.planned.partners, []).append(cell)
    index, count = map(int, (shard or "1/1").split("/"))
    own = set(sorted(groups)[index - 1 :: count])  # sorted, so that the order of flags does not matter
    return (
        tuple(cell for key, group in groups.items() if key in own for cell in group),
        tuple(cell.planned for cell in cells if cell.planned.partners not in own),
    )


def _warnings(file: ConfigFile, flags: Flags, cells: Sequence[Cell]) -> Iterable[str]:
    if any(not cell.task.checks and cell.planned.expect_install for cell in cells):
        yield "this gate has no checks of its own: an agent that installs, reads and then refuses passes"
    if any(cell.task.source.kind == "any" for cell in cells):
        yield 'source = "any": the build under test is unknown, and any non-empty doc counts'
    if flags.max_cost or file.config.max_cost:
        for name in dict.fromkeys(cell.agent.name for cell in cells if not cell.agent.reports_cost):
            yield f"agent '{name}' reports no cost, so --max-cost cannot stop it. Use --max-attempts"
