"""`run --dry-run`: what each cell's agent would get, with nothing launched."""

import shlex
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from field_test.attempt.job import make_request
from field_test.cli.output import out, print_json
from field_test.plan.cells import Cell
from field_test.plan.plan import Plan
from field_test.records.run import PlannedCell
from field_test.report import words
from field_test.runner.session import SessionSpec
from field_test.store.redaction import Redactor
from field_test.subjects import subject_of
from field_test.text import plural
from field_test.verdict.wald import Wald


@dataclass(frozen=True)
class _PlannedLaunch:
    """How one cell's agent would be started."""

    cell: Cell
    command: str
    instructions: str | None  # None where the persona is part of stdin
    stdin: str
    variables: list[str]  # the names of those beyond the allowlist

    def as_document(self) -> dict[str, Any]:
        return {
            **self.cell.planned.model_dump(),
            "command": self.command,
            "instructions": self.instructions,
            "stdin": self.stdin,
            "replies": self.cell.task.replies,
            "variables": self.variables,
            "timeout": self.cell.task.timeout,
        }


def show_plan(plan: Plan, wants_json: bool) -> None:
    out.redactor = Redactor(SessionSpec.for_plan(plan).secrets)
    launches = [_launch_of(plan, cell) for cell in plan.cells]
    if wants_json:
        cells = [launch.as_document() for launch in launches]
        attempts = {"least_attempts": plan.least_attempts, "most_attempts": plan.most_attempts}
        print_json(out.redactor.tree({"cells": cells, **attempts, "warnings": plan.warnings}))
        return
    axes = words.varying([cell.planned for cell in plan.cells])
    gated_groups = {cell.planned.arm_group for cell in plan.cells if cell.planned.gate}
    for launch in launches:
        planned = launch.cell.planned
        is_following = not planned.gate and planned.arm_group in gated_groups
        _print_launch(launch, words.cell_name(planned, axes), _rounds(planned, is_following))
    for warning in plan.warnings:
        out.line(("warning: ", "yellow"), warning)
    out.line(f"{_extent(plan)}. Nothing was launched, so this is no verdict.")


def _extent(plan: Plan) -> str:
    attempts = f"at least {plan.least_attempts} and at most {plural(plan.most_attempts, 'attempt')}"
    if plan.file.config.pass_rate is not None:
        attempts += f"; {sum(cell.planned.rounds for cell in plan.cells)} if all pass"
    return f"{plural(len(plan.cells), 'cell')}, {attempts}"


def _rounds(cell: PlannedCell, is_following: bool) -> str:
    terms = cell.pass_rate
    if terms is None:
        return f"{plural(cell.rounds, 'round')} and up to {cell.retries} retries"
    if is_following:
        return "as many rounds as its gated partner"
    failures = Wald(terms.good, terms.bad, terms.gated_cells).failures_needed()
    return f"up to {plural(terms.max_rounds, 'round')} ({cell.rounds} in a row pass it, {failures} in a row fail it)"


def _launch_of(plan: Plan, cell: Cell) -> _PlannedLaunch:
    agent = cell.agent
    request = make_request(cell, subject_of(plan.file).any_version(), Path("{{home}}"), {})
    with closing(agent.transcript(out.redactor)) as transcript:
        transcript.begin_turn(request.prompt)
        launch = agent.launch(request, transcript)
    variables = {*agent.setup(request).env, *agent.table.env, *cell.task.env, *plan.file.config.pass_env}
    route = agent.route(cell.task.env)
    if route:
        variables |= {*route.keys, *route.url_variables}
    instructions = None if request.persona in launch.stdin else request.persona
    return _PlannedLaunch(cell, shlex.join(launch.argv), instructions, launch.stdin, sorted(variables))


def _print_launch(launch: _PlannedLaunch, name: str, rounds: str) -> None:
    planned = launch.cell.planned
    task = launch.cell.task
    out.line((name, "bold"), (f"  {planned.id}", "dim"))
    source = f"source '{planned.source}'" if planned.docs else f"source '{planned.source}' without its docs"
    out.line(f"  fixture {planned.fixture}; {source}; {rounds}, {words.seconds(task.timeout)} each")
    _print_part("command", launch.command)
    _print_part("variables beyond the allowlist", " ".join(launch.variables))
    _print_part("system instructions", launch.instructions)
    _print_part("stdin", launch.stdin)
    for number, reply in enumerate(task.replies, 1):
        _print_part(f"reply {number}", reply)
    out.line()


def _print_part(title: str, text: str | None) -> None:
    if text:
        out.line((f"  {title}", "dim"))
        out.quoted(text, "  ")
