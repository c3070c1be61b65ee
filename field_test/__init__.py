"""A release gate that asks whether a coding agent can set a package up from the docs it ships."""

from __future__ import annotations

from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from field_test.errors import GateError

if TYPE_CHECKING:
    from field_test.records.summary import Summary

__version__ = "0.1.0"
__all__ = ["GateError", "__version__", "run_gate"]


def run_gate(config_path: str | PathLike[str], **options: Any) -> Summary:
    """Run the gate and return its summary, which reads as `summary.verdict` or as `summary["verdict"]`.

    The options are the flags of `field-test run`, with underscores: `agent="stub:compliant", rounds=3`.
    Raises `GateError` where the command would exit 2 before launching any agent.
    """
    # By name, as this module is the first that every other one loads, and the gate is the last.
    summary: Summary = import_module("field_test.workflows.gate").run_gate(Path(config_path), options)
    return summary
