"""What the agent is told in each arm. The arms differ in the error and in nothing else."""

import re

from field_test.config.drills import Drill
from field_test.records.drill import DrillArm


def messages(drill: Drill, output: str) -> dict[str, str]:
    plain = "\n".join(line for line in output.splitlines() if not re.search(drill.hints, line))
    return {DrillArm.FULL: output, DrillArm.NO_HINTS: plain.strip("\n"), DrillArm.GENERIC: "the command failed"}


def prompt(drill: Drill, message: str) -> str:
    """It does not ask for another try: whether to make one is what a control finds out."""
    return (
        f"{drill.task.strip()}\n\nThe package is already installed. You ran:\n\n{_fenced(drill.mistake.strip(), 'sh')}"
        f"\n\nIt exited with an error:\n\n{_fenced(message, 'text')}\n\nTake it from here."
    )


def _fenced(text: str, language: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"
