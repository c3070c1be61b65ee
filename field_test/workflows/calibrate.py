"""The counter-test for an agent that only fails: the same agent, on a shipped package whose setup is one step."""

import shutil
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from field_test import assets
from field_test.config.explain import validate
from field_test.config.files import ConfigFile
from field_test.config.model import Config
from field_test.plan.plan import Plan, make_plan
from field_test.records.events import Progress
from field_test.records.run import Calibration
from field_test.records.scorecard import Outcome
from field_test.records.stored import StoredRun
from field_test.runner.run_folder import update_run
from field_test.runner.session import Session, SessionSpec
from field_test.store import runs
from field_test.verdict import rates
from field_test.verdict.assessment import Assessment
from field_test.verdict.calibration import doubted_agents
from field_test.workflows.shipped_wheel import build_wheel

_PACKAGES = {
    "npm": ("@acme/porchlight", "AGENT-INSTALL.md"),
    "pypi": ("porchlight-demo", "porchlight_demo/AGENT-INSTALL.md"),
}
_SET_UP = {"name": "set up", "type": "file", "path": "porchlight.json"}
_TOLD = {"name": "code shown to the user", "type": "reply", "contains": "amber-4172"}
_KEPT_KEYS = ("agent", "sandbox", "pass_env", "backoff")  # all that decides whether and how an agent can work
_KEPT_FLAGS = {"agent_cmd", "provider", "sandbox", "scheduler"}


def calibrate(session: Session, folder: Path, plan: Plan, execute_in: Callable[[Session, Plan], Assessment]) -> None:
    """Try each agent that is in doubt, by a run inside the one in `folder`, and record there what came of it."""
    for agent, earlier in doubted_agents(runs.load(folder)).items():
        stored = runs.load(folder)
        spent = rates.run_cost(stored) or 0.0
        if (earlier and earlier.result == "unable") or (plan.max_cost and spent >= plan.max_cost):
            continue
        session.progress.step(f"'{agent}' has passed nowhere, so it now gets a setup of one obvious step")
        simple = _plan_for(agent, plan, stored, session.scratch, spent)
        with Session.open(SessionSpec.for_plan(simple), Progress()) as its_session:  # its attempts are not the run's
            tried = execute_in(its_session, simple)
        calibrations = (*stored.run.calibrations, _record(agent, tried, folder))
        update_run(folder, session.context.redactor, calibrations=calibrations)


def _plan_for(agent: str, plan: Plan, stored: StoredRun, scratch: Path, spent: float) -> Plan:
    """Plan one round. It asks for a word to the user only if the agent's own failures were for lack of one."""
    cells = [cell for cell in plan.cells if cell.agent.name == agent]
    task = cells[0].task
    by_cell = stored.by_cell()
    failed = {
        check.name for cell in cells for card in by_cell[cell.planned.id] for check in card.checks if check.failed
    }
    wants_a_reply = any(check.needs().replies and check.name in failed for cell in cells for check in cell.task.checks)
    ecosystem = _ecosystem(plan.file)
    name, doc = _PACKAGES[ecosystem]
    settings = {
        "prompt": f"Add {name} to this app, then follow the AGENT-INSTALL.md that comes in the package.",
        "package": {"name": name, "ecosystem": ecosystem, "docs": [doc], "source": str(_source(ecosystem, scratch))},
        "checks": [_SET_UP, _TOLD] if wants_a_reply else [_SET_UP],
        "timeout": task.timeout,
        "replies": task.replies,
        "env": {name: value for name, value in task.env.items() if "{{" not in value},
        "max_attempt_cost": task.budget,
        "max_cost": plan.max_cost and plan.max_cost - spent,
    }
    kept = {key: getattr(plan.file.config, key) for key in _KEPT_KEYS}
    config = validate(Config, settings, origin=None).replace(**kept)
    flags = type(plan.flags)(**plan.flags.model_dump(include=_KEPT_FLAGS))
    if agent != "command":
        flags = flags.replace(agent=(agent,), agent_cmd=None, provider=None)
    planned = make_plan(ConfigFile(plan.file.path, config), flags, stored.folder / "calibration")
    once = [replace(cell, planned=cell.planned.replace(calibrate=False)) for cell in planned.cells]
    return replace(planned, cells=tuple(once))


def _ecosystem(file: ConfigFile) -> str:
    if file.config.package:
        return file.config.package.ecosystem
    return "npm" if shutil.which("npm") else "pypi"


def _source(ecosystem: str, scratch: Path) -> Path:
    copy = scratch / "porchlight"
    if not copy.exists():
        shutil.copytree(assets.folder("calibration") / ecosystem, copy, copy_function=shutil.copyfile)
    return build_wheel(copy, copy / "dist") if (copy / "pyproject.toml").exists() else copy


def _record(agent: str, tried: Assessment, folder: Path) -> Calibration:
    """Judge a calibration. An agent is unable if it failed or never got the docs. An infra fault leaves it open."""
    cards = tried.stored.cards
    calibration = Calibration(
        agent=agent,
        result="unable",
        cause=tried.summary.cause,
        folder=runs.relative(tried.stored.folder, folder),
        cost_usd=tried.summary.cost_usd,
    )
    if any(card.outcome is Outcome.PASS for card in cards):
        return calibration.replace(result="able")
    if not cards or cards[-1].infra or tried.stored.run.stops:
        return calibration.replace(result="unknown")
    return calibration
