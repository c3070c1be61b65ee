"""From the config's drills to cells: each drill is a scenario, with a project of its own and three arms."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

from field_test.agents.agent import Agent
from field_test.agents.stub import Stub
from field_test.config.agent import AgentTable
from field_test.config.drills import Drill
from field_test.config.explain import validate
from field_test.config.files import ConfigFile, load
from field_test.config.flags import Flags, parse_flags
from field_test.config.model import Arm, CheckTable, Scenario
from field_test.errors import GateError
from field_test.plan import warnings
from field_test.plan.agents import resolve_agents
from field_test.plan.cells import Cell, cell_id, make_cell
from field_test.plan.plan import check_personas
from field_test.plan.quota import fixed_quota
from field_test.plan.task import DEFAULT, choose, make_task
from field_test.records.run import is_stub
from field_test.sandbox.fixtures import find_fixture
from field_test.store import runs
from field_test.text import digest
from field_test.workflows.drill.messages import prompt
from field_test.workflows.drill.records import DrillArm
from field_test.workflows.drill.target import WatchedCommand, find_target

HINT_STUB = "follows-hints"


@dataclass(frozen=True)
class PlannedDrill:
    """A drill whose error is not known yet, and so neither are its prompts."""

    drill: Drill
    target: WatchedCommand
    cell: Cell  # in which the compliant stub tries the fix; the agents' cells are made from it

    @property
    def project_name(self) -> str:
        """The name of the fixture as this drill's mistake leaves it."""
        return f"{self.cell.fixture.name}+{self.drill.name}"


@dataclass(frozen=True)
class DrillPlan:
    """The drills, arms and agents that the config and the flags ask for."""

    file: ConfigFile
    flags: Flags
    results: Path
    drills: tuple[PlannedDrill, ...]
    arms: tuple[DrillArm, ...]
    agents: tuple[Agent, ...]

    @property
    def warnings(self) -> list[str]:
        """The gate's warnings on the build and the cost. A drill needs no checks, so there is none on those."""
        paid = [agent for agent in self.agents if not is_stub(agent.name)]
        max_cost = self.flags.max_cost or self.file.config.max_cost
        return [
            *warnings.unknown_build(planned.cell.planned for planned in self.drills),
            *warnings.unbound_cost(paid, max_cost, self.flags.max_attempt_cost or self.file.config.max_attempt_cost),
        ]


def stub(name: str) -> Stub:
    return Stub(f"stub:{name}", name, AgentTable())


def plan_drills(config_path: Path, options: Mapping[str, Any], *, launches: bool) -> DrillPlan:
    """Read the config and plan its drills. A plan that `launches` nothing needs no agent."""
    file = load(config_path)
    given = dict(options)
    drills = _chosen_drills(file, given.pop("drill", None) or ())
    arms = choose("arm", given.pop("arm", None) or (), list(DrillArm))
    results = runs.results_folder(file.path, given.pop("results", None))
    flags = parse_flags(given, file.folder)
    agents = _agents(file, flags.agent or file.config.agents) if launches else []
    planned = [PlannedDrill(drill, find_target(drill, file), _cell(file, flags, drill)) for drill in drills]
    return DrillPlan(file, flags, results, tuple(planned), tuple(map(DrillArm, arms)), tuple(agents))


def cells_of(planned: PlannedDrill, messages: Mapping[str, str], plan: DrillPlan) -> Iterator[Cell]:
    """Make a drill's cells. The arms of one agent stand side by side, so that a provider's drift reaches them alike."""
    base = planned.cell
    for agent, arm in product(plan.agents, plan.arms):
        names = [planned.drill.name, arm.value, agent.name]
        text = prompt(planned.drill, messages[arm])
        inputs = {name: base.planned.inputs[name] for name in ("persona", "checks")}
        yield Cell(
            planned=base.planned.replace(
                id=cell_id(words=names, identity=names),
                arm=arm.value,
                agent=agent.name,
                fixture=planned.project_name,
                gate=arm is DrillArm.FULL,
                inputs={"prompt": digest(text)[:16], **inputs},
            ),
            task=replace(base.task, prompt=text),
            fixture=replace(base.fixture, name=planned.project_name),
            persona=base.persona,
            agent=agent,
        )


def _chosen_drills(file: ConfigFile, wanted: Sequence[str]) -> list[Drill]:
    names = [drill.name for drill in file.config.drills]
    if not names:
        raise file.error("there are no drills. Add a [[drills]] table with name, task, mistake, error and fix")
    for name in names:
        if names.count(name) > 1:
            raise file.error(f"drills: two are named '{name}'")
    chosen = choose("drill", wanted, names)
    return [drill for drill in file.config.drills if drill.name in chosen]


def _agents(file: ConfigFile, specs: Sequence[str]) -> list[Agent]:
    """Resolve the gate's agents, and the one stub that only drills have."""
    if not specs:
        raise file.error(f"no agent is named. Pass --agent claude:sonnet, or --agent stub:{HINT_STUB} to spend nothing")
    of_the_gate = [spec for spec in specs if spec.lower() != f"stub:{HINT_STUB}"]
    agents = resolve_agents(file, of_the_gate)
    if len(of_the_gate) < len(specs):
        agents.append(stub(HINT_STUB))
    for agent in agents:
        if not agent.gives_tool_calls:
            raise GateError(
                f"agent '{agent.name}' gives no tool calls, so a drill cannot see what it runs next. "
                "Set 'provider' in its table"
            )
    return agents


def _cell(file: ConfigFile, flags: Flags, drill: Drill) -> Cell:
    """Make the cell of a drill, in the gate's first fixture and under its first persona."""
    scenario = Scenario(
        name=drill.name,
        prompt=drill.task,
        solution=drill.fix,
        replies=(),  # "Yes, go ahead" would be help that is in no arm, and leave to retry in a control
    )
    arm = Arm(name=DEFAULT)
    task = replace(make_task(file, flags, scenario, arm, check_tables=_check_tables(file, drill)), is_drill=True)
    quota = replace(fixed_quota(file, flags), extend_to=None, every_attempt=False)
    persona = (flags.persona or file.config.personas)[0]
    check_personas(file, [persona])
    return make_cell(file, quota, scenario, arm, task, find_fixture(file, task.fixtures[0]), persona, stub("compliant"))


def _check_tables(file: ConfigFile, drill: Drill) -> Sequence[CheckTable]:
    if drill.checks is not None:
        origin = f"{file.path.name}: drill '{drill.name}': checks"
        return [validate(CheckTable, table, origin) for table in drill.checks]
    if drill.control:
        return []
    return [table for table in file.config.checks or () if table.type not in ("docs", "judge")]  # of the gate's task
