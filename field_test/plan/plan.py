"""From the config and the flags to the cells of a run. Every mistake that shows here is found before anything runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from field_test import limits
from field_test.agents.agent import Agent
from field_test.config.files import ConfigFile
from field_test.config.flags import Flags
from field_test.errors import GateError
from field_test.plan import shards, warnings
from field_test.plan.agents import choose_agents
from field_test.plan.baseline import chosen_arms, with_baseline
from field_test.plan.cells import Cell, make_cell
from field_test.plan.quota import Quota, quota_of
from field_test.plan.task import arms_of, make_task, scenarios_of
from field_test.records.run import PlannedCell
from field_test.sandbox.fixtures import find_fixture
from field_test.verdict import stopping


@dataclass(frozen=True)
class Plan:
    """The cells that a run is to launch, and the settings that bound it."""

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
    def jobs(self) -> int:
        return self.flags.jobs or self.file.config.jobs

    @property
    def max_cost(self) -> float | None:
        return self.flags.max_cost or self.file.config.max_cost

    @property
    def max_attempts(self) -> int | None:
        return self.flags.max_attempts or self.file.config.max_attempts

    @property
    def least_attempts(self) -> int:
        """Unless something stops the run early: a fault, a critical check or `--fail-fast`."""
        least = sum(stopping.rule_for(cell.planned).attempts(cell.planned).least for cell in self.cells)
        return min(least, self.max_attempts or least)

    @property
    def most_attempts(self) -> int:
        most = sum(stopping.rule_for(cell.planned).attempts(cell.planned).most for cell in self.cells)
        return min(most, self.max_attempts or most)


def make_plan(file: ConfigFile, flags: Flags, results: Path, *, sources_exist: bool = True) -> Plan:
    """Plan a run of the gate. One that has its builds stored no longer needs their sources to exist."""
    file = with_baseline(file, flags)
    cells = _all_cells(file, flags, sources_exist)
    index, count = flags.shard_numbers or (1, 1)
    own, others = shards.split(cells, index, count)
    planned = [cell.planned for cell in cells]
    max_cost = flags.max_cost or file.config.max_cost
    found = [
        *file.warnings,
        *warnings.no_checks(planned),
        *warnings.unknown_build(planned),
        *warnings.critical_work(check for cell in cells for check in cell.task.checks),
        *warnings.unbound_cost(
            choose_agents(file, flags), max_cost, flags.max_attempt_cost or file.config.max_attempt_cost
        ),
    ]
    return Plan(file, flags, results, tuple(own), tuple(found), tuple(cell.planned for cell in others))


def _all_cells(file: ConfigFile, flags: Flags, sources_exist: bool) -> list[Cell]:
    variants = list(product(scenarios_of(file, flags.scenario), arms_of(file, chosen_arms(flags))))
    tasks = [make_task(file, flags, scenario, arm, source_exists=sources_exist) for scenario, arm in variants]
    personas = list(dict.fromkeys(flags.persona or file.config.personas))
    check_personas(file, personas)
    agents = choose_agents(file, flags)
    settings = []
    for (scenario, arm), task in zip(variants, tasks, strict=True):
        fixtures = dict.fromkeys(find_fixture(file, name) for name in task.fixtures)
        settings += [(scenario, arm, task, fixture) for fixture in fixtures]
    cells_each = len(personas) * len(agents)
    quota = quota_of(file, flags, gated_cells=cells_each * sum(arm.gate for _, arm, _, _ in settings))
    _refuse_too_many(cells_each * len(settings), quota)
    return [
        make_cell(file, quota, scenario, arm, task, fixture, persona, agent)
        for (scenario, arm, task, fixture), persona, agent in product(settings, personas, agents)
    ]


def check_personas(file: ConfigFile, names: Sequence[str]) -> None:
    """Raise unless each persona can be read and filled in."""
    for name in names:
        if "{{api_url}}" in file.persona(name) and file.config.api is None:
            raise file.error("a persona uses {{api_url}}, which needs an [api] table")


def _refuse_too_many(cells: int, quota: Quota) -> None:
    attempts_a_round = (quota.rounds + quota.retries) / quota.rounds
    if cells * quota.most_rounds * attempts_a_round > limits.ATTEMPTS:
        raise GateError(
            f"this run could make more than the limit of {limits.ATTEMPTS} attempts. Lower the rounds or split it"
        )
