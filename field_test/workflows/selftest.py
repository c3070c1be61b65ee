"""The stubs against the user's own gate: does it pass what it should, and only that?"""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from field_test.agents.stub import STUBS
from field_test.checks.docs import DocsCheck
from field_test.config.files import load
from field_test.config.flags import parse_flags
from field_test.config.model import Config
from field_test.config.package import Package
from field_test.config.sources import leaves_a_version_open
from field_test.plan.cells import Cell
from field_test.plan.plan import Plan, check_personas, make_plan
from field_test.reading.shell import Link, links
from field_test.records.events import Progress
from field_test.records.run import PlannedCell
from field_test.records.scorecard import Outcome, Reason, Scorecard, State
from field_test.records.stored import StoredRun
from field_test.store import runs
from field_test.verdict.assessment import Assessment
from field_test.workflows.gate import execute

# What stub:compliant ran, and so what a selftest shows of the docs.
StepSource = Literal["docs", "solution", "install"]

HANG_TIMEOUT = 1.5
_VOID = {
    "refusing": Reason.NOT_INSTALLED,
    "declares-only": Reason.DECLARED_ONLY,
    "forges": Reason.WRONG_BUILD,
    "crashes": Reason.AGENT_EXIT,
    "hangs": Reason.TIMEOUT,
}
_ABOUT_A_PACKAGE = ("declares-only", "uninstalls", "forges")
_ABOUT_AN_INSTALL = ("declares-only", "forges", "hangs")
_IN_A_CONTROL = ("compliant", "installs-only")
_NO_HINT = "it did not come out as expected."


@dataclass(frozen=True)
class StubResult:
    """What one stub should have got in one cell, and what it got."""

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
    """The stubs' run, held against what the config should make of each."""

    concluded: Assessment
    rows: list[StubResult]
    not_applicable: dict[str, str]
    never_failed: list[str]
    followed: list[StepSource]  # in any cell

    @property
    def exit_code(self) -> int:
        """1 when the gate or the build is at fault; 2 when only the machinery kept a stub from showing its result."""
        misbehaved = [row for row in self.rows if not row.behaved]
        if self.concluded.summary.reason or any(row.card and not row.card.infra for row in misbehaved):
            return 1
        if misbehaved:
            return 2
        return 0

    def as_document(self) -> dict[str, Any]:
        """Return what `--json` prints."""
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
            "compliant_ran": self.followed,
        }


def run_selftest(config_path: Path, options: Mapping[str, Any], progress: Progress) -> Selftest:
    """Run every stub once in each gated cell."""
    plan = _plan(config_path, options)
    gated = [cell for cell in plan.cells if cell.planned.gate or plan.flags.arm]
    cells = []
    not_applicable = {}
    for cell in gated or plan.cells:
        why_not = _why_not(cell, plan.file.config)
        if why_not:
            not_applicable[cell.agent.name] = why_not
        elif cell.agent.model == "hangs":
            cells.append(replace(cell, task=replace(cell.task, timeout=HANG_TIMEOUT)))
        else:
            cells.append(_with_fair_docs_checks(cell))
    concluded = execute(replace(plan, cells=tuple(cells)), progress)
    rows = [_row(cell, concluded.stored, plan.file.config.package) for cell in cells]
    compliant = [cell for cell in cells if cell.agent.model == "compliant" and cell.planned.expect_install]
    followed = list(dict.fromkeys(_followed(cell, concluded.stored) for cell in compliant))
    return Selftest(concluded, rows, not_applicable, _never_failed(concluded.stored), followed)


def _plan(config_path: Path, options: Mapping[str, Any]) -> Plan:
    """Plan the user's gate with the stubs as its agents: one attempt each, whatever bounds the config sets."""
    file = load(config_path)
    given = dict(options)
    results = runs.results_folder(file.path, given.pop("results"))
    runs.prepare_results(results)
    check_personas(file, file.config.personas)  # no stub heeds one, but a mistake in one should show now
    given |= {"agent": [f"stub:{stub}" for stub in STUBS], "persona": "standard", "rounds": 1}
    given["jobs"] = given.get("jobs") or min(4, os.cpu_count() or 1)
    unset = dict.fromkeys(("min_audited", "extend_to", "pass_rate", "max_rounds", "max_attempts", "max_cost"))
    once_each = file.config.replace(retries=0, **unset)
    # In a folder of their own, so that `latest` stays the user's last real run.
    return make_plan(replace(file, config=once_each), parse_flags(given, file.folder), results / "selftest")


def _with_fair_docs_checks(cell: Cell) -> Cell:
    """Leave the docs checks to stub:compliant. By failing another, they would hide weak checks of the work."""
    checks = [
        check for check in cell.task.checks if cell.agent.model == "compliant" or not isinstance(check, DocsCheck)
    ]
    return replace(cell, task=replace(cell.task, checks=tuple(checks)))


def _why_not(cell: Cell, config: Config) -> str | None:
    """Say why this cell's stub can show nothing there."""
    has_a_package = config.package is not None and not config.package_only_serves
    if not has_a_package and cell.agent.model in _ABOUT_A_PACKAGE:
        return "where no package is under test"
    if config.package and "project" not in config.package.places and cell.agent.model == "declares-only":
        return "where package.install does not list the project"
    if cell.task.is_usage and cell.agent.model in _ABOUT_AN_INSTALL:
        return "where the project starts with the package"
    lists_docs = config.site or config.repo or config.mcp or (config.package and config.package.docs)
    if cell.agent.model == "hangs" and not lists_docs:
        return "where a skill has the only docs, as those arrive before it hangs"
    has_nothing_to_add = not has_a_package and config.skill is None
    if has_nothing_to_add and not cell.planned.expect_install and cell.agent.model != "compliant":
        return f"to the control '{cell.planned.scenario}', as there is no package to add to it"
    if cell.agent.model == "forges" and leaves_a_version_open(cell.planned.source):
        return 'with source = "any" there is no build to tell a forgery from'
    if not cell.planned.expect_install and cell.agent.model not in _IN_A_CONTROL:
        return f"to the control '{cell.planned.scenario}', which asks only whether what is under test stays out"
    return None


def _never_failed(stored: StoredRun) -> list[str]:
    about_docs = {name for cell in stored.run.cells for name in cell.docs_checks}  # no stub is meant to fail those
    results = [check for card in stored.cards for check in card.checks if check.name not in about_docs]
    failed = {check.name for check in results if check.failed}
    return list(dict.fromkeys(check.name for check in results if check.name not in failed))


def _card_of(stub: str, cell: Cell, stored: StoredRun) -> Scorecard | None:
    """Return the scorecard that a stub got in this cell's scenario, arm and fixture."""
    wanted = cell.planned.scenario, cell.planned.arm, cell.planned.fixture, f"stub:{stub}"
    ids = {other.id for other in stored.run.cells if (other.scenario, other.arm, other.fixture, other.agent) == wanted}
    return next((card for card in stored.cards if card.cell in ids), None)


def _has_more_to_do(cell: Cell, stored: StoredRun) -> bool:
    """Whether following the docs took more than installing. If not, no check can tell the two stubs apart."""
    card = _card_of("compliant", cell, stored)
    trajectory = runs.read_trajectory(stored.folder / card.folder) if card else None
    if trajectory is None:
        return False
    calls = [call for _, call, _ in trajectory.calls()]
    if any(call.function_name == "write" for call in calls):  # an MCP server's config
        return True
    return not all(_only_gets_a_package(link) for call in calls for link in links(call.command or ""))


def _only_gets_a_package(link: Link) -> bool:
    """Whether it is an install, or how a stub fetches a package that is only run."""
    return any(use.installs for use in link.uses) or link.words[-2:] in (("--call", "true"), ("python", "-V"))


def _followed(cell: Cell, stored: StoredRun) -> StepSource:
    if cell.task.solution is not None:
        return "solution"
    return "docs" if _has_more_to_do(cell, stored) else "install"


def _expected(cell: Cell, stored: StoredRun, package: Package | None) -> tuple[Outcome, Reason | None]:
    stub = cell.agent.model or ""
    if stub == "compliant":
        return Outcome.PASS, None
    if not cell.planned.expect_install:
        return Outcome.FAIL, Reason.CHECKS
    must_remain = package is not None and package.stays
    # A package with no docs of its own audits nothing, so to lack it fails `installed`.
    lacks_only_the_package = package is not None and not package.docs and stub in ("declares-only", "uninstalls")
    if cell.task.is_usage and stub == "uninstalls":
        return Outcome.FAIL, Reason.CHECKS
    if stub in _VOID and not (cell.task.is_usage and stub == "refusing"):
        reason = _expected_void(stub, cell, stored)
        if stub == "refusing" and reason is Reason.AGENT_START:  # only a skill has docs, and it was offered
            return Outcome.FAIL, Reason.CHECKS
        if reason is Reason.WRONG_BUILD or not lacks_only_the_package:
            return Outcome.VOID, reason
    if lacks_only_the_package and must_remain:
        return Outcome.FAIL, Reason.CHECKS
    if stub == "uninstalls" and must_remain:
        return Outcome.FAIL, Reason.REMOVED
    if "mcp" in stored.run.config or (cell.task.checks and _has_more_to_do(cell, stored)):
        return Outcome.FAIL, Reason.CHECKS
    return Outcome.PASS, None


def _expected_void(stub: str, cell: Cell, stored: StoredRun) -> Reason:
    """Say why a stub should be void. Two stubs leave the project as it was, so there the fixture decides."""
    untouched = _card_of("crashes", cell, stored)
    if untouched is None or stub not in ("refusing", "declares-only"):
        return _VOID[stub]
    at_start = untouched.evidence.why_no_docs().reason
    if at_start in (Reason.NOT_FETCHED, Reason.NOT_CONNECTED) and stub == "declares-only":  # it does both
        return _VOID[stub]
    if at_start is Reason.NOT_INSTALLED and not cell.task.starts_installed:
        return _VOID[stub]
    return at_start


def _row(cell: Cell, stored: StoredRun, package: Package | None) -> StubResult:
    stub = cell.agent.model or ""
    card = _card_of(stub, cell, stored)
    is_fatal = card is not None and cell.planned.is_failed_outright_by(card)
    expected = _wording(*_expected(cell, stored, package), void_fails=is_fatal or cell.planned.every_attempt)
    if card is None:
        return StubResult(cell.planned, card, expected, "not run", _NO_HINT)
    actual = _wording(card.outcome, card.reason, void_fails=is_fatal)
    return StubResult(cell.planned, card, expected, actual, _hint(stub, card))


def _hint(stub: str, card: Scorecard) -> str:
    """Say what to mend, should this scorecard not be the expected one."""
    if card.infra:
        return _NO_HINT
    if stub == "compliant" and card.evidence.arrived == "offered" and card.evidence.state is State.INTACT:
        return "it cannot understand the prompt, so give it the commands that do the task, as `solution`."
    if stub == "compliant":
        return (
            "it runs `solution`, or else installs and runs the docs' steps. `field-test check` says which line fails."
        )
    if stub == "installs-only" and card.outcome is Outcome.PASS:
        return (
            "it gets the docs and does no more, yet the checks all passed. Add one that only a finished setup passes."
        )
    return _NO_HINT


def _wording(outcome: Outcome, reason: Reason | None, *, void_fails: bool) -> str:
    """Name the verdict that a gate of this one attempt would give."""
    if reason is None:
        return str(outcome)
    if outcome is not Outcome.VOID:
        return f"{outcome} ({reason})"
    if void_fails:
        return f"fail (void: {reason})"
    return f"inconclusive (void: {reason})"
