"""Hashes of what goes into a cell, by which runs are resumed, compared, rescored and merged."""

import json
from collections.abc import Mapping

from field_test.agents.agent import Agent
from field_test.config.files import ConfigFile
from field_test.gate.task import Task
from field_test.sandbox.tree import file_digest
from field_test.store.redaction import looks_secret
from field_test.text import digest


def _hashed(*values: object) -> str:
    return digest(json.dumps(values, sort_keys=True))[:16]


def _public(env: Mapping[str, str]) -> dict[str, str]:
    """A new key is not a new input."""
    return {name: value for name, value in env.items() if not looks_secret(name)}


def check_hashes(file: ConfigFile, task: Task) -> dict[str, str]:
    """Of all that decides whether each check passes, which its weight does not."""
    return {
        check.name: _hashed(
            check.model_dump(exclude={"weight"}),
            [file_digest(path.resolve()) for path in check.graders(file)],
            (task.expected_calls, task.ruled_out) if check.needs_tool_calls else None,
        )
        for check in task.checks
    }


def input_hashes(file: ConfigFile, task: Task, checks: Mapping[str, str], persona: str, agent: Agent) -> dict[str, str]:
    config, table = file.config, agent.table
    judging = config.package.model_dump(
        include={"name", "ecosystem", "docs", "must_declare", "must_remain", "may_change"}
    )
    launching = table.model_dump(exclude={"env", "jobs", "login"})
    if table.command:  # the same config in another checkout is the same input
        launching["command"] = table.command.replace(str(file.folder), "")
    return {
        "prompt": _hashed(task.prompt, task.replies),
        "persona": _hashed(persona),
        "checks": _hashed(checks, [check.weight for check in task.checks], judging),
        "agent": _hashed(agent.name, launching, _public(table.env), task.solution if agent.family == "stub" else None),
        "settings": _hashed(task.timeout, _public(task.env), config.api and config.api.model_dump()),
    }
