"""Drills as cells of the gate: each is a scenario, with a project of its own and three arms."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

from field_test.agents.agent import Agent
from field_test.agents.stub import Stub
from field_test.config.drills import Drill
from field_test.config.explain import validate
from field_test.config.files import ConfigFile, load
from field_test.config.flags import parse_flags
from field_test.config.model import AgentTable, CheckTable, Scenario
from field_test.errors import GateError
from field_test.gate.plan import Cell, Plan, make_plan
from field_test.records.drill import DrillArm
from field_test.store import runs
from field_test.text import digest, slug, suggestion
from field_test.workflows.drill.messages import prompt
from field_test.workflows.drill.target import Target, find_target

HINT_STUB = "follows-hints"


@dataclass(frozen=True)
class Planned:
    drill: Drill
    target: Target
    cell: Cell  # what all its cells share


@dataclass(frozen=True)
class DrillPlan:
    gate: Plan  # for the preflight: the errors, and so the prompts, are not known yet
    drills: tuple[Planned, ...]
    arms: tuple[DrillArm, ...]
    agents: tuple[Agent, ...]


def stub(name: str) -> Stub:
    return Stub(f"stub:{name}", name, AgentTable())


def plan_drills(config_path: Path, options: Mapping[str, Any], *, launches: bool) -> DrillPlan:
    file, given = load(config_path), dict(options)
    config = file.config
    names = [drill.name for drill in config.drills]
    if not names:
        raise file.error("there are no drills. Add a [[drills]] table with name, task, mistake, error and fix")
    if twice := [name for name in names if names.count(name) > 1]:
        raise file.error(f"drills: two are named '{twice[0]}'")
    chosen = _chosen("drill", given.pop("drill", None), names)
    drills = {drill.name: drill for drill in config.drills if drill.name in chosen}
    arms = tuple(map(DrillArm, _chosen("arm", given.pop("arm", None), list(DrillArm))))
    results = runs.results_folder(file.path, given.pop("results", None))

    specs = (given.get("agent") or config.agents) if launches else ["stub:compliant"]
    if not specs:
        raise file.error(f"no agent is named. Pass --agent claude:sonnet, or --agent stub:{HINT_STUB} to spend nothing")
    known = [spec for spec in specs if spec.strip().lower() != f"stub:{HINT_STUB}"]
    flags = parse_flags({**given, "agent": known or ["stub:compliant"]}, file.folder)
    as_scenarios = {
        "scenarios": tuple(_scenario(drill, file) for drill in drills.values()),
        "arms": (),
        "checks": None,
        "personas": config.personas[:1],
        "fixtures": config.fixtures and config.fixtures[:1],
        "replies": (),  # "Yes, go ahead" would be help that is in no arm, and leave to retry in a control
        "require": "audited",
        "extend_to": None,
    }
    gate = make_plan(replace(file, config=config.model_copy(update=as_scenarios)), flags, results)
    agents = [*(gate.agents if known else ()), *([stub(HINT_STUB)] if len(known) < len(specs) else ())]
    if blind := [agent.name for agent in agents if not agent.gives_tool_calls]:
        raise GateError(f"agent '{blind[0]}' gives no tool calls, so a drill cannot see what it runs next")
    cells = {cell.planned.scenario: cell for cell in gate.cells}
    planned = tuple(Planned(drill, find_target(drill, file), cells[name]) for name, drill in drills.items())
    # A drill is judged by its commands, so it can do without checks; and a stub here may only stand in for another.
    warnings = tuple(warning for warning in gate.warnings if "no checks" not in warning and "'stub:" not in warning)
    return DrillPlan(replace(gate, file=file, warnings=warnings), planned, arms, tuple(agents))


def _chosen(kind: str, wanted: Sequence[str] | None, known: Sequence[str]) -> list[str]:
    for name in wanted or ():
        if name not in known:
            raise GateError(f"--{kind}: there is no {kind} '{name}'. {suggestion(name, known)}")
    return [name for name in known if not wanted or name in wanted]


def _scenario(drill: Drill, file: ConfigFile) -> Scenario:
    checks = () if drill.control else file.config.checks or ()
    if drill.checks is not None:
        origin = f"{file.path.name}: drill '{drill.name}': checks"
        checks = tuple(validate(CheckTable, table, origin) for table in drill.checks)
    return Scenario(name=drill.name, prompt=drill.task, solution=drill.fix, checks=checks)


def project_name(planned: Planned) -> str:
    return f"{planned.cell.fixture.name}+{planned.drill.name}"


def cells_of(planned: Planned, shown: Mapping[str, str], plan: DrillPlan) -> Iterator[Cell]:
    """The arms of one agent stand side by side, so that a provider's drift reaches them alike."""
    base, project = planned.cell, project_name(planned)
    for agent, arm in product(plan.agents, plan.arms):
        key, text = (planned.drill.name, arm.value, agent.name), prompt(planned.drill, shown[arm])
        own = {
            "id": "_".join([*filter(None, map(slug, key)), digest(json.dumps(key))[:8]]),
            "arm": arm.value,
            "agent": agent.name,
            "fixture": project,
            "gate": arm is DrillArm.FULL,
            "inputs": {"prompt": digest(text)[:16], **{key: base.planned.inputs[key] for key in ("persona", "checks")}},
        }
        yield replace(
            base,
            planned=base.planned.model_copy(update=own),
            task=replace(base.task, prompt=text),
            fixture=replace(base.fixture, name=project),
            agent=agent,
        )
