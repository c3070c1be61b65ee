"""From the config and the flags to the cells of a run. Every mistake that shows here is found before anything runs."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any, TypeVar

from field_test import agents, checks, limits, packages
from field_test.agents.agent import Agent
from field_test.agents.cli import CliAgent
from field_test.agents.command import CommandAgent
from field_test.checks.check import Check
from field_test.config.files import ConfigFile
from field_test.config.flags import Flags
from field_test.config.model import AgentTable, Arm, Overridable, Scenario, Variant
from field_test.config.sources import Source, parse_source
from field_test.errors import GateError
from field_test.packages.fixtures import Fixture, find_fixture
from field_test.records.run import PlannedCell
from field_test.sandbox.tree import file_digest
from field_test.store.redaction import looks_secret
from field_test.text import digest, fill_shell, slug, suggestion

V = TypeVar("V", bound=Variant)

DEFAULT = "default"
DEFAULT_TIMEOUT = 900.0


@dataclass(frozen=True)
class Task:
    """One scenario under one arm."""

    prompt: str
    source: Source
    checks: tuple[Check, ...]
    solution: tuple[str, ...] | None
    replies: tuple[str, ...]
    timeout: float
    env: Mapping[str, str]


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

    @property
    def agents(self) -> list[Agent]:
        return list({cell.agent.name: cell.agent for cell in self.cells}.values())

    @property
    def sources(self) -> list[Source]:
        return list(dict.fromkeys(cell.task.source for cell in self.cells))

    @property
    def fixtures(self) -> list[Fixture]:
        return list(dict.fromkeys(cell.fixture for cell in self.cells))

    @property
    def most_attempts(self) -> int:
        most = sum(cell.planned.rounds + cell.planned.retries for cell in self.cells)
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
    scenarios = _chosen(config.scenarios or (Scenario(name=DEFAULT),), flags.scenario, "scenario")
    arms = _chosen(config.arms or (Arm(name=DEFAULT),), flags.arm, "arm")
    tasks = {
        (scenario.name, arm.name): _task(file, flags, scenario, arm, sources_exist)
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
        names = flags.fixture or _override("fixtures", config, scenario, arm) or default_fixtures
        fixtures = dict.fromkeys(find_fixture(file, name) for name in names)
        if (len(cells) + len(fixtures) * len(personas) * len(cast)) * (rounds + retries) > limits.ATTEMPTS:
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
                inputs=_inputs(file, task, text, agent),
            )
            cells.append(Cell(planned, task, fixture, text, agent))
    return Plan(file, flags, results, _interleaved(cells), tuple(_warnings(file, flags, cells)))


def _chosen(variants: Sequence[V], names: Sequence[str], kind: str) -> list[V]:
    known = [variant.name for variant in variants]
    for name in names:
        if name not in known:
            raise GateError(f"--{kind}: there is no {kind} '{name}'. {suggestion(name, known)}")
    return [variant for variant in variants if not names or variant.name in names]


def _override(key: str, *layers: Overridable) -> Any:
    return next((value for layer in reversed(layers) if (value := getattr(layer, key, None)) is not None), None)


def _overridden(variant: Variant) -> set[str]:
    keys = {
        key
        for key in ("prompt", "source", "fixtures", "solution", "replies", "timeout")
        if getattr(variant, key) is not None
    }
    return keys | {f"env.{name}" for name in variant.env} | ({"prompt"} if variant.prompt_file else set())


def _task(file: ConfigFile, flags: Flags, scenario: Scenario, arm: Arm, source_exists: bool) -> Task:
    config = file.config
    if both := sorted(_overridden(scenario) & _overridden(arm)):
        raise file.error(f"scenario '{scenario.name}' and arm '{arm.name}' both override '{both[0]}'")
    layers = (config, scenario, arm)
    prompts = [file.prompt(layer.prompt_file) if layer.prompt_file else layer.prompt for layer in layers]
    if (prompt := next(filter(None, reversed(prompts)), None)) is None:
        raise file.error("the key 'prompt' (or 'prompt_file') is missing")
    if (source := flags.source or _override("source", scenario, arm) or config.package.source) is None:
        raise file.error(
            'the key \'package.source\' is missing. Say which build to test: "." for this folder, or "published"'
        )
    if config.checks is None and scenario.checks is None and scenario.expect_install:
        where = "there are" if scenario.name == DEFAULT else f"scenario '{scenario.name}' has"
        raise file.error(
            f"{where} no checks, so an agent that installs, reads and then refuses would pass. "
            "Add a [[checks]] table, or write checks = [] at the top to accept that"
        )
    return Task(
        prompt="\n\n".join(part.strip() for part in (prompt, scenario.prompt_append, arm.prompt_append) if part),
        source=parse_source(source, file.folder, must_exist=source_exists),
        checks=checks.parse((*(config.checks or ()), *(scenario.checks or ())), file),
        # The gate's own solution installs the package, which is the wrong move in a control.
        solution=_override("solution", *layers) if scenario.expect_install else scenario.solution or (),
        replies=(_override("replies", *layers) or ())[: config.max_replies],
        timeout=flags.timeout or _override("timeout", *layers) or DEFAULT_TIMEOUT,
        env={**config.env, **scenario.env, **arm.env},
    )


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


def _interleaved(cells: Sequence[Cell]) -> tuple[Cell, ...]:
    """The arms of one cell stand side by side."""
    groups: dict[tuple[str, ...], list[Cell]] = {}
    for cell in cells:
        key = cell.planned
        groups.setdefault((key.scenario, key.fixture, key.persona, key.agent), []).append(cell)
    return tuple(cell for group in groups.values() for cell in group)


def _inputs(file: ConfigFile, task: Task, persona: str, agent: Agent) -> dict[str, str]:
    def hashed(*values: object) -> str:
        return digest(json.dumps(values, sort_keys=True))[:16]

    def public(env: Mapping[str, str]) -> dict[str, str]:  # a new key is not a new input
        return {name: value for name, value in env.items() if not looks_secret(name)}

    config, table = file.config, agent.table
    package = config.package.model_dump(
        include={"name", "ecosystem", "docs", "must_declare", "must_remain", "may_change"}
    )
    graders = [file_digest(path.resolve()) for check in task.checks for path in check.graders(file)]
    solution = task.solution if agent.family == "stub" else None
    return {
        "prompt": hashed(task.prompt, task.replies),
        "persona": hashed(persona),
        "checks": hashed([check.model_dump() for check in task.checks], graders, package),
        "agent": hashed(agent.name, table.model_dump(exclude={"env", "jobs", "login"}), public(table.env), solution),
        "settings": hashed(task.timeout, public(task.env), config.api and config.api.model_dump()),
    }


def _warnings(file: ConfigFile, flags: Flags, cells: Sequence[Cell]) -> Iterable[str]:
    if any(not cell.task.checks and cell.planned.expect_install for cell in cells):
        yield "this gate has no checks of its own: an agent that installs, reads and then refuses passes"
    if any(cell.task.source.kind == "any" for cell in cells):
        yield 'source = "any": the build under test is unknown, and any non-empty doc counts'
    if flags.max_cost or file.config.max_cost:
        for name in dict.fromkeys(cell.agent.name for cell in cells if not cell.agent.reports_cost):
            yield f"agent '{name}' reports no cost, so --max-cost cannot stop it. Use --max-attempts"
