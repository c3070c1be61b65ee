"""`run --dry-run`."""

import shlex
from pathlib import Path
from typing import Any

from field_test.cli.output import out, print_text
from field_test.gate.attempt import make_brief
from field_test.gate.plan import Cell, Plan
from field_test.gate.preflight import secrets_of
from field_test.report import words
from field_test.store.atomic import as_json
from field_test.store.redaction import Redactor
from field_test.text import plural


def _describe(plan: Plan, cell: Cell, redactor: Redactor) -> dict[str, Any]:
    brief = make_brief(cell, plan.file.config.package, Path("{{home}}"), {}, None)
    transcript = cell.agent.transcript(redactor)
    transcript.begin_turn(brief.prompt)
    launch = cell.agent.launch(brief, transcript)
    transcript.close()
    return {
        **cell.planned.model_dump(),
        "command": shlex.join(launch.argv),
        "instructions": None if brief.persona in launch.stdin else brief.persona,
        "stdin": launch.stdin,
        "replies": cell.task.replies,
        "variables": sorted(
            {*cell.agent.setup(brief).env, *cell.agent.table.env, *cell.task.env, *plan.file.config.pass_env}
        ),
        "timeout": cell.task.timeout,
    }


def show_plan(plan: Plan, wants_json: bool) -> None:
    out.redactor = redactor = Redactor(secrets_of(plan))
    described = [_describe(plan, cell, redactor) for cell in plan.cells]
    if wants_json:
        print_text(
            as_json(redactor.tree({"cells": described, "most_attempts": plan.most_attempts, "warnings": plan.warnings}))
        )
        return
    axes = words.varying([cell.planned for cell in plan.cells])
    for cell, one in zip(plan.cells, described, strict=True):
        out.line((words.cell_name(cell.planned, axes), "bold"), (f"  {cell.planned.id}", "dim"))
        rounds = (
            f"{plural(one['rounds'], 'round')} and up to {one['retries']} retries, {words.seconds(one['timeout'])} each"
        )
        out.line(f"  fixture {one['fixture']}; source '{one['source']}'; {rounds}")
        shown = {
            "command": one["command"],
            "variables beyond the allowlist": " ".join(one["variables"]),
            "system instructions": one["instructions"],
            "stdin": one["stdin"],
            **{f"reply {number}": reply for number, reply in enumerate(one["replies"], 1)},
        }
        for title, text in shown.items():
            if text:
                out.line((f"  {title}", "dim"))
                out.quoted(text, "  ")
        out.line()
    for warning in plan.warnings:
        out.line(("warning: ", "yellow"), warning)
    out.line(
        f"{plural(len(plan.cells), 'cell')}, at most {plural(plan.most_attempts, 'attempt')}. Nothing was "
        "launched, so this is no verdict."
    )
