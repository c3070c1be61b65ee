"""One attempt, as a list of named steps. It runs in a worker."""

import os
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from field_test import checks
from field_test.agents.agent import Brief
from field_test.checks.check import Scene
from field_test.checks.installed import built_in
from field_test.config.model import Package
from field_test.errors import GateError, Interrupted
from field_test.gate import rule
from field_test.gate.conversation import Conversation
from field_test.gate.evidence import Collected, collect, direct_fault
from field_test.gate.plan import Cell
from field_test.gate.stage import Site, Stage
from field_test.packages.build import Build
from field_test.packages.evidence import Inspector, Watch
from field_test.packages.reading import Passage
from field_test.records.scorecard import CheckResult, Evidence, Fault, Reason, Scorecard
from field_test.sandbox import keeping
from field_test.sandbox.template import Baseline, Template
from field_test.sandbox.tree import Tree
from field_test.sandbox.workspace import Workspace, is_full, remove
from field_test.store import runs
from field_test.text import encode, fill, fill_shell
from field_test.trace.scores import analyse


@dataclass(frozen=True)
class Job:
    site: Site
    cell: Cell
    round: int
    attempt: int
    folder: Path
    workspace: Workspace
    template: Template
    build: Build | None
    lying_about: frozenset[Passage]  # the docs' passages that the fixture holds too
    agent_version: str
    keep: bool


def run_attempt(job: Job) -> Scorecard:
    """The scorecard is written last: a folder that has one is whole."""
    with runs.folder_lock(job.folder):
        attempt = _Attempt(job)
        try:
            card = attempt.run()
        except Interrupted:
            card = attempt.unjudged(Reason.INTERRUPTED, "the gate was stopped during this attempt")
        except GateError as error:
            card = attempt.unjudged(Reason.SETUP, str(error))
        except OSError as error:
            if is_full(job.folder):  # nothing more can be stored, so the whole run must stop
                raise
            card = attempt.unjudged(Reason.SETUP, str(error))
        card = card.model_copy(update=attempt.particulars())
        runs.save(job.folder / "scorecard.json", card, job.site.redactor, durable=card.seconds > 2)
        return card


def make_brief(cell: Cell, package: Package, home: Path, variables: Mapping[str, str], build: Build | None) -> Brief:
    solution = cell.task.solution
    return Brief(
        persona=fill(
            cell.persona,
            {name: value for name, value in variables.items() if name in ("token", "api_url", "project_dir")},
        ),
        prompt=cell.task.prompt,
        home=home,
        package=package,
        solution=solution and [fill_shell(command, variables) for command in solution],
        version=build.release.version if build else None,
        docs=list(build.contents.docs) if build else (),
    )


class _Attempt:
    talk: Conversation | None = None
    collected: Collected | None = None

    def __init__(self, job: Job) -> None:
        self.job, self.task, self.package = job, job.cell.task, job.site.file.config.package
        self.started, self.begun = runs.now(), time.monotonic()
        releases = job.build.releases if job.build else ()
        self.stage = Stage(job.site, job.workspace, releases, self.task.env, job.cell.agent.provider_hosts())
        self.inspector = Inspector(self.package, job.build, job.workspace.tree)
        self.watch = Watch(self.inspector)
        self.baseline = Baseline(Tree(job.template.project), job.template.variables, self.stage.variables)
        self.not_kept: list[str] = []

    def run(self) -> Scorecard:
        job, has_commands = self.job, any(check.runs_code for check in self.task.checks)
        with self.stage:
            # A check between two turns moves the project aside, which a mount does not allow.
            self.stage.fill_from(job.template, may_overlay=not self.task.replies)
            brief = make_brief(job.cell, self.package, job.workspace.home, self.stage.variables, job.build)
            with Conversation(self.stage, job.cell.agent, brief, job.folder, job.agent_version) as talk:
                self.talk = talk
                try:
                    with self.watch:
                        talk.hold(self.task.timeout, self.task.replies, lambda: self._is_finished(talk))
                    self.collected = self._collect(talk)
                    scene = self._scene(talk, self.collected)
                    results = [] if has_commands else self._check(scene, self.collected.evidence)
                finally:
                    self._keep(is_needed_still=has_commands)  # before any command check changes the project
                if has_commands:
                    results = self._check(scene, self.collected.evidence)
                has_passed = (
                    talk.fault is None and rule.cause(self._facts(self.collected.evidence, (), results)) is None
                )
                faults = list(self._faults(talk, has_passed, has_docs=bool(self.collected.evidence.arrived)))
        facts = self._facts(self.collected.evidence, faults, results)
        return rule.scorecard(job.cell.planned.id, job.round, job.attempt, facts)

    def _facts(
        self, evidence: Evidence, faults: Sequence[Fault] = (), results: Sequence[CheckResult] = ()
    ) -> rule.Facts:
        return rule.Facts(evidence, faults, results, self.job.cell.planned.expect_install, self.package.must_remain)

    def _collect(self, talk: Conversation) -> Collected:
        return collect(
            self.stage, self.inspector, self.watch, talk.transcript, self.job.cell.persona, self.job.lying_about
        )

    def _scene(self, talk: Conversation, collected: Collected) -> Scene:
        api, install, env = self.stage.api, collected.look.install, {}
        if install and install.environment:  # the agent may have made a virtual environment of its own
            path = f"{install.environment / 'bin'}{os.pathsep}{self.stage.env['PATH']}"
            env = {"VIRTUAL_ENV": str(install.environment), "PATH": path}
        return Scene(
            project=self.job.workspace.tree,
            baseline=self.baseline,
            variables={**self.stage.variables, "config_dir": str(self.job.site.file.folder)},
            requests=None if api and api.overflowed else list(api.requests if api else ()),
            said=talk.transcript.said.pieces,
            said_is_whole=not talk.transcript.said.overflowed,
            trajectory=talk.transcript.trajectory,
            trace_rules=self.job.cell.planned.trace_rules,
            shell=lambda command, timeout, readable: self.stage.shell(command, timeout, readable, env),
            redactor=self.job.site.redactor,
        )

    def _check(self, scene: Scene, evidence: Evidence, *, commands: bool = True) -> list[CheckResult]:
        why_not = None if commands and self._facts(evidence).counts else "the docs never arrived"
        own = checks.run_all(self.task.checks, scene, why_not)
        return [*built_in(evidence, self.package, self.job.cell.planned.expect_install), *own]

    def _is_finished(self, talk: Conversation) -> bool:
        """Whether the checks pass already, found out without leaving a mark for the real ones to see."""
        collected = self._collect(talk)
        scene, evidence = self._scene(talk, collected), collected.evidence
        results = self._check(scene, evidence, commands=False)
        if not self._facts(evidence).counts or not all(result.passed or result.skipped for result in results):
            return False
        if any(result.skipped for result in results):
            with self._rehearsal():
                results = self._check(scene, evidence)
        return all(result.passed for result in results)

    @contextmanager
    def _rehearsal(self) -> Iterator[None]:
        project, requests = self.job.workspace.project, self.stage.api.requests if self.stage.api else []
        logged, original = len(requests), project.rename(project.with_name(".original"))
        try:
            project.mkdir()
            Template.of(original, {}).copy_to(project, {})
            yield
        finally:
            remove(project)
            original.rename(project)
            del requests[logged:]

    def _keep(self, is_needed_still: bool) -> None:
        job, redactor = self.job, self.job.site.redactor
        requests = list(self.stage.api.requests) if self.stage.api else []
        runs.save_lines(job.folder / "requests.jsonl", requests, redactor)
        (job.folder / "changes.patch").write_bytes(
            redactor.data(encode(keeping.patch(self.baseline, job.workspace.tree)))
        )
        self.not_kept = keeping.keep(
            job.workspace.tree, job.folder / "project", redactor, dependencies=job.keep, move=not is_needed_still
        )

    def _faults(self, talk: Conversation, has_passed: bool, has_docs: bool) -> Iterator[Fault]:
        if is_full(self.job.workspace.root):
            yield Fault(reason=Reason.SETUP, detail="the disk that holds the temp folder is full")
        if crash := self.stage.server_crash():
            yield Fault(reason=Reason.SETUP, detail=f"one of the gate's own servers failed: {crash}")
        yield from talk.transcript.faults(talk.fault, has_docs)
        own = self.job.cell.agent.own_packages
        if upstream := [fault for fault in self.stage.upstream_faults() if not any(name in fault for name in own)]:
            yield Fault(reason=Reason.REGISTRY, detail=f"the upstream registry failed: {upstream[0]}")
        elif not self.job.site.relayed and not has_passed and (fault := direct_fault(self.stage, talk.transcript)):
            yield Fault(reason=Reason.REGISTRY, detail=f"the upstream registry failed: {fault}")

    def unjudged(self, reason: Reason, detail: str) -> Scorecard:
        return rule.faulted(self.job.cell.planned.id, self.job.round, self.job.attempt, reason, detail)

    def particulars(self) -> dict[str, Any]:
        """What a scorecard tells beyond the rule's judgement."""
        found: dict[str, Any] = {
            "started": self.started,
            "seconds": round(time.monotonic() - self.begun, 3),
            "isolation": self.job.site.isolation.name,
            "variables": self.stage.variables,
            "hosts": self.stage.proxy.hosts() if self.stage.proxy else None,
            "docs_read": self.collected.docs_read if self.collected else "unknown",
            "not_kept": tuple(self.not_kept[:1000]),
            "all_requests_logged": not (self.stage.api and self.stage.api.overflowed),
        }
        if talk := self.talk:
            found |= {
                "model": talk.transcript.trajectory.agent.model_name,
                "usage": talk.transcript.usage(),
                "agent_exit": talk.exit_code,
                "user_turns": talk.user_turns,
                "ended_processes": tuple(talk.ended[:100]),
                "notes": tuple(talk.notes),
            }
            if self.job.cell.agent.gives_tool_calls:
                rules, project = self.job.cell.planned.trace_rules, str(self.job.workspace.project)
                found["trace"] = analyse(talk.transcript.trajectory, rules, project)
        return found
