"""The current checks, applied to a stored run's evidence. No agent runs, and nothing is guessed."""

import re
import shutil
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from field_test import checks, limits
from field_test.analysis.assessment import Assessment
from field_test.checks.check import Check, Scene
from field_test.checks.installed import built_in
from field_test.config.files import ConfigFile, load
from field_test.config.flags import parse_flags
from field_test.gate import rule
from field_test.gate.plan import Cell, Plan, make_plan
from field_test.gate.preflight import Ready, preflight, secrets_of
from field_test.gate.record import StoredBuilds
from field_test.gate.resume import config_of
from field_test.gate.stage import SandboxFault, Stage
from field_test.gate.summary import conclude
from field_test.gate.workers import Workers
from field_test.records.run import PlannedCell, Run
from field_test.records.scorecard import CheckResult, Scorecard
from field_test.records.trajectory import Trajectory
from field_test.report.progress import Progress
from field_test.sandbox.process import Captured
from field_test.sandbox.template import Baseline, Template
from field_test.sandbox.tree import DEPENDENCY_FOLDERS, Tree, matches
from field_test.sandbox.workspace import new_workspace, remove, scratch_folder
from field_test.store import runs
from field_test.store.redaction import Redactor, restore

NEEDS_KEEP = "needs a run made with --keep"
_PLACES = ("workspace", "registry_url", "api_url")


@dataclass(frozen=True)
class Rescored:
    concluded: Assessment
    # By check, what it lacks. An unchanged check keeps its result; any other makes its attempt void.
    carried: Mapping[str, str]
    unjudged: Mapping[str, str]


def rescore(origin: Path, config_path: Path | None, results: Path | None, progress: Progress) -> Rescored:
    stored = runs.load(origin)
    run = stored.run
    file = load(config_of(origin, run, config_path))
    _refuse_other_package(file, run)
    # Who ran does not matter here, and need not be installed or even be in the config any more.
    flags: dict[str, object] = {
        key: run.flags[key] for key in ("keep", "sandbox", "source", "fixture") if key in run.flags
    }
    flags |= {"agent": "stub:refusing", "persona": "standard"}
    flags |= {axis: list({getattr(cell, axis) for cell in run.cells}) for axis in ("scenario", "arm")}
    plan = make_plan(file, parse_flags(restore(flags), file.folder, rebase=False), origin.parent, sources_exist=False)
    current = {(cell.planned.scenario, cell.planned.arm): cell for cell in plan.cells}
    redactor = Redactor(secrets_of(plan))
    progress.guard(redactor)
    lacking: dict[bool, dict[str, str]] = defaultdict(dict)
    with scratch_folder() as scratch, Workers[None](1) as workers:
        runs_code = plan.flags.keep and any(check.runs_code for cell in plan.cells for check in cell.task.checks)
        ready = preflight(plan, workers, scratch, progress, StoredBuilds(origin, run)) if runs_code else None
        folder = runs.create_run_folder((results or origin.parent).resolve())
        try:
            shutil.copytree(origin / "build", folder / "build", symlinks=True)
            cells = {cell.id: cell for cell in run.cells}
            for card in stored.cards:
                shutil.copytree(origin / card.folder, folder / card.folder, symlinks=True)
                cell = cells[card.cell]
                judge = _Judge(folder, run, cell, current[cell.scenario, cell.arm], plan, ready, card, redactor)
                for name, why, is_carried in workers.call(judge.rewrite):
                    lacking[is_carried][name] = why
            runs.save(folder / "run.json", _record(folder, run, plan, current), redactor, durable=True)
        except BaseException:
            remove(folder)
            raise
    return Rescored(conclude(folder, redactor), lacking[True], lacking[False])


def _refuse_other_package(file: ConfigFile, run: Run) -> None:
    now = file.config.package.model_dump(mode="json")
    for key in ("name", "ecosystem", "docs", "may_change"):
        if now[key] != run.config["package"][key]:
            raise file.error(f"package.{key} is not what run {run.id} collected its evidence for. Start a new run")


def _record(folder: Path, run: Run, plan: Plan, current: Mapping[tuple[str, str], Cell]) -> Run:
    def updated(cell: PlannedCell) -> PlannedCell:
        now = current[cell.scenario, cell.arm].planned
        return cell.model_copy(
            update={"check_hashes": now.check_hashes, "inputs": {**cell.inputs, "checks": now.inputs["checks"]}}
        )

    now = plan.file.config.model_dump(mode="json", by_alias=True, exclude_none=True)
    scenario_checks = {one["name"]: one.get("checks") for one in now["scenarios"]}
    scenarios = [{**one, "checks": scenario_checks.get(one["name"])} for one in run.config["scenarios"]]
    return run.model_copy(
        update={
            "id": folder.name,
            "created": runs.now(),
            "rescores": run.id,
            "config_path": runs.relative(plan.file.path, folder),
            "config": {**run.config, "checks": now.get("checks"), "scenarios": scenarios},
            "cells": tuple(map(updated, run.cells)),
            "warnings": tuple(
                dict.fromkeys([*(one for one in run.warnings if "no checks" not in one), *plan.warnings])
            ),
        }
    )


@dataclass(frozen=True)
class _Judge:
    """Judges one attempt again. It runs in a worker."""

    root: Path
    run: Run
    cell: PlannedCell
    now: Cell
    plan: Plan
    ready: Ready | None
    card: Scorecard
    redactor: Redactor

    @property
    def folder(self) -> Path:
        return self.root / self.card.folder

    def rewrite(self) -> list[tuple[str, str, bool]]:
        """Returns each check that could not be judged again: its name, why, and whether its result was carried over."""
        card, package = self.card, self.plan.file.config.package
        trajectory = runs.read_trajectory(self.folder)
        if not card.evidence.detail or trajectory is None:  # it ended before there was anything to judge
            return []
        facts = rule.Facts(card.evidence, card.faults, (), self.cell.expect_install, package.must_remain)
        earlier = {result.name: result for result in card.checks if not result.skipped}
        scene, lacking = self._scene(trajectory), []
        results: dict[str, CheckResult] = {}
        for check in self.now.task.checks:
            is_same = self.cell.check_hashes.get(check.name) == self.now.planned.check_hashes[check.name]
            why = self._lack(check) or (None if is_same or check.runs_code else self._blind_spot(check, scene))
            if check.runs_code and not facts.counts:
                results[check.name] = check.skip("the docs never arrived")
            # The first judgement saw the evidence before it was redacted or cut, so it stands.
            elif is_same and check.name in earlier and (why or not check.runs_code):
                results[check.name] = earlier[check.name].model_copy(update={"weight": check.weight})
                lacking += [(check.name, why, True)] if why else []
            elif why:
                detail = f"cannot be judged again: it {why}"
                results[check.name] = CheckResult(
                    name=check.name, passed=False, detail=detail, weight=check.weight, broken=True
                )
                lacking += [(check.name, why, False)] if facts.counts else []
            elif not check.runs_code:
                results[check.name] = check.run(scene)
        if commands := [check for check in self.now.task.checks if check.name not in results]:
            results |= {result.name: result for result in self._run_commands(commands, scene)}
        own = [results[check.name] for check in self.now.task.checks]
        facts = replace(facts, checks=[*built_in(card.evidence, package, self.cell.expect_install), *own])
        judged = rule.scorecard(card.cell, card.round, card.attempt, facts)
        update = {name: getattr(judged, name) for name in judged.model_fields_set}
        runs.save(self.folder / "scorecard.json", card.model_copy(update=update), self.redactor)
        return lacking

    def _scene(self, trajectory: Trajectory) -> Scene:
        def no_shell(command: str, timeout: float, readable: Sequence[Path]) -> Captured:
            raise SandboxFault("a stored project is never run in place")

        fixture, words = self.run.fixtures[self.cell.fixture], (self.folder / "report.md").read_bytes()
        return Scene(
            project=Tree((self.folder / "project").resolve()),
            baseline=Baseline(Tree((self.root / fixture.baseline).resolve()), fixture.variables, self.card.variables),
            variables={**self.card.variables, "config_dir": str(self.plan.file.folder)},
            requests=runs.read_requests(self.folder) if self.card.all_requests_logged else None,
            said=lambda: [words.decode("utf-8", "replace")],
            said_is_whole=len(words) < limits.LOG_TAIL // 4 or b"bytes cut\xe2\x80\xa6]" not in words,
            trajectory=trajectory,
            trace_rules=self.cell.trace_rules.model_copy(
                update=self.now.planned.trace_rules.model_dump(
                    include={"expected"} if self.now.task.ruled_out is None else None
                )
            ),
            shell=no_shell,
            redactor=self.redactor,
        )

    def _lack(self, check: Check) -> str | None:
        """What the check would look at that the stored run does not have."""
        written, path = check.model_dump_json(), "" if check.type == "request" else getattr(check, "path", "")
        parts = set(path.split("/"))
        if (check.runs_code or parts & {*DEPENDENCY_FOLDERS, "venv", ".yarn"}) and not self.plan.flags.keep:
            return NEEDS_KEEP
        if check.type == "unchanged" and parts & DEPENDENCY_FOLDERS:
            return "compares a dependency folder, whose baseline is never kept"
        if ".git" in parts or (check.runs_code and re.search(r"\bgit\b", written)):
            return "needs the project's .git, which is never kept"
        if "api_url" not in self.card.variables and (check.type == "request" or "{{api_url}}" in written):
            return "needs a stand-in API, which that run did not have"
        if check.needs_tool_calls and self.card.trace is None:
            return "needs tool calls, which that agent did not give"
        if self.redactor.text(written) != written:
            return "looks for a secret, which is redacted in the stored run"
        restored = self.ready.fixtures[self.cell.fixture].template.links if self.ready and check.runs_code else {}
        for lost in self.card.not_kept:
            if lost not in restored and (
                check.runs_code or (path and (matches(lost, path) or lost.startswith(f"{path}/")))
            ):
                return f"needs {lost}, which could not be kept"
        return None

    def _blind_spot(self, check: Check, scene: Scene) -> str | None:
        """To find something in what was stored is certain. To find nothing is not, where something was taken out."""
        result, path = check.run(scene), "" if check.type == "request" else getattr(check, "path", "")
        has_found = (result.passed != check.negate) == getattr(check, "exists", True)
        if (
            result.broken
            or check.type in ("unchanged", "trace")
            or (has_found and getattr(check, "count", None) is None)
        ):
            return None
        top, _, rest = path.partition("/")
        if rest and top != "**" and any(matches(name, top) for name in DEPENDENCY_FOLDERS) and not self.plan.flags.keep:
            return NEEDS_KEEP
        searched = [scene.project.read(one) or b"" for one in scene.project.glob(path)] if path else []
        if name := {"reply": "report.md", "request": "requests.jsonl"}.get(check.type):
            searched = [(self.folder / name).read_bytes()]
        reads_text = any(getattr(check, key, None) for key in ("contains", "matches", "equals"))
        return (
            "searches text from which a secret was redacted"
            if reads_text and any(b"[redacted:" in one for one in searched)
            else None
        )

    def _run_commands(self, commands: Sequence[Check], scene: Scene) -> list[CheckResult]:
        """On a copy, with the attempt's own token, and the links that the fixture gave it put back."""
        assert self.ready
        site, card, build = self.ready.site, self.card, self.ready.builds.get(self.cell.source)
        workspace = new_workspace(site.scratch)
        stage = Stage(site, workspace, build.releases if build else (), self.now.task.env)
        stage.variables["token"] = card.variables["token"]
        kept = Template.of(
            self.folder / "project", {name: card.variables[name] for name in _PLACES if name in card.variables}
        )
        links = self.ready.fixtures[self.cell.fixture].template.links
        with stage:
            stage.fill_from(replace(kept, links={**kept.links, **{path: links[path] for path in card.not_kept}}))
            variables = {**scene.variables, **stage.variables}
            return checks.run_all(
                commands, replace(scene, project=workspace.tree, variables=variables, shell=stage.shell), None
            )
