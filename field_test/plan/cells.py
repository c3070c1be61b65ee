"""A cell: one scenario, arm, fixture, persona and agent, with the rounds that it is to run."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from field_test.agents.agent import Agent
from field_test.config.files import ConfigFile
from field_test.config.model import Arm, Scenario
from field_test.plan.inputs import check_hashes, input_hashes
from field_test.plan.quota import Quota
from field_test.plan.scope import refuse_unseen
from field_test.plan.task import DEFAULT, Task, for_task, in_fixture
from field_test.records.run import PlannedCell
from field_test.records.trace import TraceRules
from field_test.sandbox.fixtures import Fixture
from field_test.text import digest, slug


@dataclass(frozen=True)
class Cell:
    """What a run stores of a cell, and what it takes to launch one."""

    planned: PlannedCell
    task: Task
    fixture: Fixture
    persona: str  # its text
    agent: Agent

    @property
    def is_stub_following_docs(self) -> bool:
        """Whether its agent is the script that runs the docs' own steps."""
        return self.agent.name == "stub:compliant" and self.task.solution is None


def make_cell(
    file: ConfigFile,
    quota: Quota,
    scenario: Scenario,
    arm: Arm,
    task: Task,
    fixture: Fixture,
    persona: str,
    agent: Agent,
) -> Cell:
    """Put one cell together. `persona` is a name or a path."""
    persona_text = file.persona(persona)
    task = in_fixture(file, task, scenario, fixture.name)
    fixture = for_task(file, fixture, task, has_docs=arm.docs)
    for check in task.checks:
        if arm.docs or not check.is_about_docs:
            refuse_unseen(file, check, agent, task.source.text)
    inputs = input_hashes(file, task, persona_text, agent)
    if not arm.docs:  # only then, so that the inputs of stored runs hold
        inputs["docs"] = "withheld"
    words = [scenario.name, arm.name, Path(fixture.name).name, Path(persona).stem, agent.name]
    planned = PlannedCell(
        id=cell_id(
            words=[word for word in words if word != DEFAULT],
            identity=[scenario.name, arm.name, fixture.name, persona, agent.name],
        ),
        scenario=scenario.name,
        arm=arm.name,
        fixture=fixture.name,
        persona=persona,
        agent=agent.name,
        expect_install=scenario.expect_install,
        gate=arm.gate,
        docs=arm.docs,
        rounds=quota.rounds,
        needed=quota.needed,
        retries=quota.retries,
        extend_to=quota.extend_to,
        pass_rate=quota.pass_rate,
        every_attempt=quota.every_attempt,
        calibrate=agent.is_calibrated,
        source=task.source.text,
        inputs=inputs,
        check_hashes=check_hashes(file, task),
        docs_checks=task.docs_checks,
        trace_rules=trace_rules(task, fixture.ruled_out),
        hints=dict(task.hints),
        project=None if fixture.key == fixture.name else fixture.key,
    )
    return Cell(planned, task, fixture, persona_text, agent)


def cell_id(words: Sequence[str], identity: Sequence[str]) -> str:
    """Name a cell's folder: readable by its `words`, and distinct by a hash however alike two names look."""
    slugs = filter(None, map(slug, words))
    return "_".join([*slugs, digest(json.dumps(list(identity)))[:8]])


def trace_rules(task: Task, ruled_out_by_fixture: tuple[str, ...]) -> TraceRules:
    """Return what a trajectory is held against. The config's `ruled_out` beats the fixture's."""
    ruled_out = ruled_out_by_fixture if task.ruled_out is None else task.ruled_out
    return TraceRules(expected=task.expected_calls, ruled_out=ruled_out)
