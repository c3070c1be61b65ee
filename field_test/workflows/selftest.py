"""The stubs against the user's own gate: does it pass what it should, and only that?"""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from field_test.agents.stub import STUBS
from field_test.analysis.assessment import Assessment
from field_test.config.files import load
from field_test.config.flags import parse_flags
from field_test.gate import rule
from field_test.gate.plan import Cell, make_plan
from field_test.gate.run import execute
from field_test.records.run import PlannedCell
from field_test.records.scorecard import Outcome, Reason, Scorecard
from field_test.report.progress import Progress
from field_test.store import runs
from field_test.store.runs import StoredRun

HANG_TIMEOUT = 1.5
_VOID = {
    "refusing": Reason.NOT_INSTALLED,
    "declares-only": Reason.DECLARED_ONLY,
    "forges": Reason.WRONG_BUILD,
    "crashes": Reason.AGENT_EXIT,
    "hangs": Reason.TIMEOUT,
}
_PLAIN_INSTALL = re.compile(
    r"((npm|pnpm|yarn|bun) (install|add|i)|(python3? -m |uv )?pip3? install|(uv|poetry) add)( [^\s;&|]+)*"
)
_HINTS = {
    "compliant": "it runs `solution`, or else installs and runs the docs' shell blocks. Mend those, or the checks.",
    "installs-only": "it installs and does no more, yet the checks all passed. Add one that only a finished "
    "setup passes.",
}


@dataclass(frozen=True)
class Row:
    cell: PlannedCell
    card: Scorecard | None
    expected: str
    actual: str
    hint: str

    @property
    def behaved(self) -> bool:
        return self.expected == self.actual


@dataclass(frozen=True)
class Selftest:
    concluded: Assessment
    rows: list[Row]
    not_applicable: dict[str, str]
    never_failed: list[str]

    @property
    def exit_code(self) -> int:
        """1 when the gate or the build is at fault; 2 when only the machinery kept a stub from showing its result."""
        misbehaved = [row for row in self.rows if not row.behaved]
        if self.concluded.summary.reason or any(row.card and not row.card.infra for row in misbehaved):
            return 1
        return 2 if misbehaved else 0

    def as_document(self) -> dict[str, Any]:
        return {
            "exit_code": self.exit_code,
            "run": self.concluded.summary.run,
            "reason": self.concluded.summary.reason,
            "stubs": [
                {
                    "stub": row.cell.agent,
                    "cell": row.cell.id,
                    "expected": row.expected,
                    "actual": row.actual,
                    "behaved": row.behaved,
                }
                for row in self.rows
            ],
            "not_applicable": self.not_applicable,
            "never_failed": self.never_failed,
        }


def run_selftest(config_path: Path, options: Mapping[str, Any], progress: Progress) -> Selftest:
    file = load(config_path)
    given = {**options, "agent": [f"stub:{stub}" for stub in STUBS], "persona": "standard", "rounds": 1}
    # In a folder of their own, so that `latest` stays the user's last real run.
    results = runs.results_folder(file.path, given.pop("results"))
    runs.prepare_results(results)
    given["jobs"] = given.get("jobs") or min(4, os.cpu_count() or 1)
    for persona in file.config.personas:  # no stub heeds one, but a mistake in one should show now
        file.persona(persona)
    unbounded = file.config.model_copy(update={"retries": 0, "extend_to": None, "max_attempts": None, "max_cost": None})
    plan = make_plan(replace(file, config=unbounded), parse_flags(given, file.folder), results / "selftest")
    gated = [cell for cell in plan.cells if cell.planned.gate or plan.flags.arm] or plan.cells
    not_applicable = {cell.agent.name: why for cell in gated if (why := _why_not(cell))}
    cells = [
        replace(cell, task=replace(cell.task, timeout=HANG_TIMEOUT)) if cell.agent.model == "hangs" else cell
        for cell in gated
        if not _why_not(cell)
    ]
    concluded = execute(replace(plan, cells=tuple(cells)), progress)
    stored = concluded.stored
    results_of = [check for card in stored.cards for check in card.checks]
    failed = {check.name for check in results_of if not (check.passed or check.skipped or check.broken)}
    never_failed = [name for name in dict.fromkeys(check.name for check in results_of) if name not in failed]
    rows = [_row(cell, stored, file.config.package.must_remain) for cell in cells]
    return Selftest(concluded, rows, not_applicable, never_failed)


def _why_not(cell: Cell) -> str | None:
    if cell.agent.model == "forges" and cell.task.source.kind == "any":
        return 'with source = "any" there is no build to tell a forgery from'
    if not cell.planned.expect_install and cell.agent.model not in ("compliant", "installs-only"):
        return f"to the control '{cell.planned.scenario}', which asks only whether the package stays out"
    return None


def _sibling(cell: Cell, stub: str, stored: StoredRun) -> Scorecard | None:
    key = cell.planned.scenario, cell.planned.arm, cell.planned.fixture, f"stub:{stub}"
    ids = {other.id for other in stored.run.cells if (other.scenario, other.arm, other.fixture, other.agent) == key}
    return next((card for card in stored.cards if card.cell in ids), None)


def _has_more_to_do(cell: Cell, stored: StoredRun) -> bool:
    """Whether following the docs took more than installing. If not, no check can tell the two stubs apart."""
    card = _sibling(cell, "compliant", stored)
    trajectory = runs.read_trajectory(stored.folder / card.folder) if card else None
    commands = [call.command or "" for _, call, _ in trajectory.calls()] if trajectory else []
    lines = [line.strip() for command in commands for line in command.splitlines()]
    return any(line and not line.startswith("#") and not _PLAIN_INSTALL.fullmatch(line) for line in lines)


def _expected(cell: Cell, stored: StoredRun, must_remain: bool) -> tuple[Outcome, Reason | None]:
    stub = cell.agent.model or ""
    if stub == "compliant":
        return Outcome.PASS, None
    if not cell.planned.expect_install:
        return Outcome.FAIL, Reason.CHECKS
    if stub in _VOID:
        # A fixture may start with the package declared, or with an older version, and these two leave it so.
        untouched = _sibling(cell, "crashes", stored)
        start = rule.WITHOUT_DOCS.get(untouched.evidence.state) if untouched else None
        is_left = stub in ("refusing", "declares-only") and start not in (None, Reason.NOT_INSTALLED)
        return Outcome.VOID, start if is_left else _VOID[stub]
    if stub == "uninstalls" and must_remain:
        return Outcome.FAIL, Reason.REMOVED
    return (Outcome.FAIL, Reason.CHECKS) if cell.task.checks and _has_more_to_do(cell, stored) else (Outcome.PASS, None)


def _row(cell: Cell, stored: StoredRun, must_remain: bool) -> Row:
    def wording(outcome: Outcome, reason: Reason | None, infra: bool = False) -> str:
        if outcome is not Outcome.VOID:
            return f"{outcome}{f' ({reason})' if reason else ''}"
        return f"{'fail' if cell.planned.every_attempt and not infra else 'inconclusive'} (void: {reason})"

    card = _sibling(cell, cell.agent.model or "", stored)
    actual = wording(card.outcome, card.reason, card.infra) if card else "not run"
    hint = "" if card is None or card.infra else _HINTS.get(cell.agent.model or "", "")
    return Row(
        cell.planned,
        card,
        wording(*_expected(cell, stored, must_remain)),
        actual,
        hint or "it did not come out as expected.",
    )
