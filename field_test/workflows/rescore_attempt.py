"""Judging one stored attempt again. It runs in a worker.

A stored attempt is not whole: secrets are redacted, and some files were never kept. So a check is judged again only
where that cannot change its result.
"""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

from field_test import checks, limits
from field_test.attempt.environment import RunContext, SandboxFault, open_environment
from field_test.attempt.grade_later import PLACES
from field_test.attempt.judge import NO_DOCS
from field_test.attempt.observe import docs_seen
from field_test.attempt.save import MOST_LISTED
from field_test.attempt.services import serving
from field_test.checks.check import Check, CheckContext
from field_test.config.files import ConfigFile
from field_test.config.sources import leaves_a_version_open
from field_test.plan.cells import trace_rules
from field_test.plan.task import Task
from field_test.records.mcp import CALLS_FILE, McpCall
from field_test.records.request import ApiRequest
from field_test.records.run import PlannedCell, StoredFixture
from field_test.records.scorecard import CheckResult, Scorecard
from field_test.records.trajectory import AgentInfo, Trajectory
from field_test.sandbox.contents import contents_of, untouched_in
from field_test.sandbox.globs import may_reach
from field_test.sandbox.process import Captured
from field_test.sandbox.template import Baseline, Template, relocate
from field_test.sandbox.tree import DEPENDENCY_FOLDERS, Tree, matches
from field_test.store import damage, runs
from field_test.store.redaction import MARK, Redactor
from field_test.subjects import subject_of
from field_test.subjects.subject import Artifact
from field_test.subjects.wanted_skills import as_wanted, refuse_unknown
from field_test.verdict import rule

NEEDS_KEEP = "needs a run made with --keep"
_KEPT_ONLY_ON_REQUEST = {*DEPENDENCY_FOLDERS, "venv", ".yarn"}


@dataclass(frozen=True)
class CommandSetting:
    """What it takes to run a command check on a kept project."""

    context: RunContext
    artifact: Artifact
    fixture_links: Mapping[str, str]  # a link that leaves the project is never kept, but the fixture has it still
    fixture_fingerprint: str


@dataclass(frozen=True)
class Lack:
    """Why one check could not be judged again."""

    check: str
    why: str
    is_carried: bool  # it is unchanged, so its earlier result stands


@dataclass(frozen=True)
class StoredAttempt:
    """One attempt in the new run's folder, and the task that it is now to be judged by."""

    file: ConfigFile
    run_folder: Path
    cell: PlannedCell
    fixture: StoredFixture
    card: Scorecard
    task: Task
    unchanged: frozenset[str]  # the names of the checks that are as they were
    was_kept_whole: bool  # with its dependency folders
    setting: CommandSetting | None
    redactor: Redactor

    @property
    def folder(self) -> Path:
        return self.run_folder / self.card.folder

    @cached_property
    def _trajectory(self) -> Trajectory | None:
        return runs.read_trajectory(self.folder)

    @cached_property
    def _requests(self) -> list[ApiRequest]:
        return list(runs.read_lines(self.folder / damage.REQUESTS, ApiRequest))

    @cached_property
    def _damaged(self) -> set[str]:
        parts = damage.damaged_parts(self.folder, self.card)
        if self._trajectory is None:
            parts.add(damage.TRAJECTORY)
        if damage.REQUESTS not in parts and not self._are_requests_readable():
            parts.add(damage.REQUESTS)
        if damage.is_damaged(self.run_folder / self.fixture.baseline, self.fixture.size):
            parts.add(self.fixture.baseline)
        return parts

    def _are_requests_readable(self) -> bool:
        lines = (self.folder / damage.REQUESTS).read_bytes().splitlines()
        return len(lines) == len(self._requests)

    def judge_again(self) -> list[Lack]:
        """Rewrite the scorecard, and return what could not be judged."""
        card = self.card
        if card.damage:  # however it had ended, today's checks might end it otherwise
            lost = damage.stand_in(card.key, card.damage.what, brief=None)
            runs.save(self.folder / "scorecard.json", lost, self.redactor)
            return []
        if not card.checks and not card.audited:  # it ended before there was anything to judge
            return []
        subject = subject_of(self.file)
        skills = card.evidence.parts.get("skill", card.evidence).skills
        if skills and self.cell.gate:
            refuse_unknown(self.task.loads, skills)
        card = card.replace(evidence=as_wanted(card.evidence, self.task.loads))
        facts = rule.Facts(card.evidence, card.faults, (), self.cell.expect_install, subject.must_remain)
        results, lacks = self._run_checks(self._check_context(), facts.is_auditable)
        built_in = subject.built_in_checks(card.evidence, self.cell.expect_install)
        judged = rule.judged_again(card, replace(facts, checks=[*built_in, *results]))
        runs.save(self.folder / "scorecard.json", judged, self.redactor)
        return lacks

    def _run_checks(self, context: CheckContext, is_auditable: bool) -> tuple[list[CheckResult], list[Lack]]:
        results: dict[str, CheckResult] = {}
        lacks: list[Lack] = []
        commands: list[Check] = []
        for check in self.task.checks:
            earlier = self._earlier_result(check)
            why = self._damaged_evidence(check) or self._missing_evidence(check) or self._blind_spot(check, context)
            if check.runs_code and not is_auditable and not check.critical:
                results[check.name] = check.skip(NO_DOCS)
            elif why and earlier:
                results[check.name] = earlier
                lacks.append(Lack(check.name, why, is_carried=True))
            elif why:
                results[check.name] = _not_judged(check, why)
                if is_auditable or check.critical:
                    lacks.append(Lack(check.name, why, is_carried=False))
            elif check.runs_code:
                commands.append(check)
            else:  # the first judgement saw the evidence before it was redacted or cut, so it stands
                results[check.name] = earlier or check.run(context)
        for result in self._run_commands(commands, context):
            results[result.name] = result
        return [results[check.name] for check in self.task.checks], lacks

    def _earlier_result(self, check: Check) -> CheckResult | None:
        """Return the stored result of a check that has not changed, for what it counts today."""
        if check.name not in self.unchanged:
            return None
        for result in self.card.checks:
            if result.name == check.name and not result.skipped:
                return check.weighed(result)
        return None

    def _check_context(self) -> CheckContext:
        """Lay the stored evidence out for the checks. What is damaged is left empty, and no check is run on it."""
        card = self.card
        words = b""
        if damage.REPLIES not in self._damaged:
            words = (self.folder / "report.md").read_bytes()
        were_words_cut = len(words) >= limits.LOG_TAIL // 4 and "bytes cut…]".encode() in words
        went_round_the_relay = card.route == "relay" and not card.usage.turns
        baseline = Tree((self.run_folder / self.fixture.baseline).resolve())
        project = Tree((self.folder / "project").resolve())
        untouched = untouched_in(project, contents_of(baseline))
        return CheckContext(
            project=project,
            baseline=Baseline(baseline, self.fixture.variables, card.variables, untouched),
            variables={**card.variables, "config_dir": str(self.file.folder)},
            requests=self._requests if card.all_requests_logged else None,
            replies=lambda: [words.decode("utf-8", "replace")],
            replies_are_whole=not (were_words_cut or went_round_the_relay),
            trajectory=self._trajectory or Trajectory(agent=AgentInfo(name=self.cell.agent, version="")),
            trace_rules=trace_rules(self.task, self.cell.trace_rules.ruled_out),
            shell=_no_shell,
            docs=docs_seen(self.cell, card.evidence, card.docs_read, card.doc_commands),
            redactor=self.redactor,
            has_tool_calls=card.trace is not None,
            server=card.evidence.server,
            server_calls=partial(runs.read_lines, self.folder / CALLS_FILE, McpCall),
        )

    def _damaged_evidence(self, check: Check) -> str | None:
        """Say what the check would read that is no longer as it was stored."""
        needs = check.needs()
        is_needed = {
            damage.PROJECT: needs.shell or needs.path is not None,
            damage.REPLIES: needs.replies,
            damage.REQUESTS: needs.requests,
            damage.TRAJECTORY: needs.tool_calls or needs.named_calls,
            CALLS_FILE: needs.named_calls,
            self.fixture.baseline: needs.baseline,
        }
        for part in sorted(self._damaged):
            if is_needed[part]:
                return f"needs {part}, which is damaged in the stored run. Put that back, or start a new run"
        return None

    def _missing_evidence(self, check: Check) -> str | None:
        """Say what the check would read that the stored run does not have."""
        needs = check.needs()
        written = check.model_dump_json()
        folders = set((needs.path or "").split("/"))
        if needs.model:
            return "needs a model's votes, and rescore calls no model"
        if needs.home:
            return "needs the attempt's HOME, which is never kept"
        if needs.shell and self.task.services:
            return "may need what its services held, which is never kept"
        if (needs.shell or folders & _KEPT_ONLY_ON_REQUEST) and not self.was_kept_whole:
            return NEEDS_KEEP
        if needs.shell and self.card.evidence.place == "global":
            return "may need the global install, which is never kept"
        if needs.baseline and folders & DEPENDENCY_FOLDERS:
            return "compares a dependency folder, whose baseline is never kept"
        if ".git" in folders or (needs.shell and re.search(r"\bgit\b", written)):
            return "needs the project's .git, which is never kept"
        if (needs.requests or "{{api_url}}" in written) and "api_url" not in self.card.variables:
            return "needs a stand-in API, which that run did not have"
        if needs.tool_calls and self.card.trace is None:
            return "needs tool calls, which that agent did not give"
        if needs.docs_read and leaves_a_version_open(self.cell.source):
            return 'needs docs that were known beforehand, and that run had source = "any"'
        if self.redactor.text(written) != written:
            return "looks for a secret, which is redacted in the stored run"
        if needs.shell and self._still_redacted:
            return f"would run with a secret missing from {self._still_redacted}, which cannot be put back"
        if len(self.card.not_kept) >= MOST_LISTED and (needs.shell or needs.path):
            return "needs a project of which too much could not be kept"
        for lost in self.card.not_kept:
            if self._would_miss(check, lost):
                return f"needs {lost}, which could not be kept"
        return None

    @cached_property
    def _revealed(self) -> dict[str, bytes]:
        """The kept files from which a secret was taken, with each put back that the user still has as it was."""
        redactor = Redactor({})
        if self.setting and self.setting.fixture_fingerprint == self.cell.inputs["fixture"]:
            redactor = self.redactor
        project = Tree((self.folder / "project").resolve())
        revealed = {}
        for path, entry in project.walk(dependencies=True):
            data = project.read(path, limits.KEPT_PROJECT) if entry.is_file(follow_symlinks=False) else None
            if MARK in os.fsencode(path):
                revealed[path] = MARK
            elif data and MARK in data:
                revealed[path] = redactor.reveal(data)
        return revealed

    @property
    def _still_redacted(self) -> str | None:
        return next((path for path, data in self._revealed.items() if MARK in data), None)

    def _would_miss(self, check: Check, lost: str) -> bool:
        needs = check.needs()
        if needs.shell:
            return self.setting is None or lost not in self.setting.fixture_links
        if needs.path is None:
            return False
        return may_reach(lost, needs.path.removeprefix("{{project_dir}}/"))

    def _blind_spot(self, check: Check, context: CheckContext) -> str | None:
        """Say why a new check's finding nothing would prove nothing: something was taken out where it looks."""
        if check.name in self.unchanged or check.runs_code:
            return None
        if not check.rests_on_absence(check.run(context)):
            return None
        needs = check.needs()
        top, _, rest = (needs.path or "").partition("/")
        enters_dependencies = rest and top != "**" and any(matches(name, top) for name in DEPENDENCY_FOLDERS)
        if enters_dependencies and not self.was_kept_whole:
            return NEEDS_KEEP
        if needs.searches_text and any(MARK in text for text in self._searched(check, context)):
            return "searches text from which a secret was redacted"
        if needs.path and any(MARK in os.fsencode(path) for path, _ in context.project.walk()):
            return "looks in a project in which a file's name was redacted"
        return None

    def _searched(self, check: Check, context: CheckContext) -> list[bytes]:
        needs = check.needs()
        if needs.replies:
            return [(self.folder / "report.md").read_bytes()]
        if needs.requests:
            return [(self.folder / "requests.jsonl").read_bytes()]
        if needs.named_calls:
            return [file.read_bytes() for name in (CALLS_FILE, damage.TRAJECTORY) for file in self.folder.glob(name)]
        if needs.path:
            return [context.project.read(path) or b"" for path in context.project.glob(needs.path)]
        return []

    def _run_commands(self, commands: Sequence[Check], context: CheckContext) -> list[CheckResult]:
        """Run them on a copy, with the attempt's own token, and with the links that the fixture gave it put back."""
        if not commands:
            return []
        setting = self.setting
        assert setting
        card = self.card
        places = {name: card.variables[name] for name in PLACES if name in card.variables}
        kept = Template.of(self.folder / "project", places)
        links = {**kept.links, **{path: setting.fixture_links[path] for path in card.not_kept}}
        token = card.variables["token"]
        with open_environment(setting.context, setting.artifact, self.task.env, token=token) as environment:
            environment.fill_from(replace(kept, links=links))
            for path, data in self._revealed.items():
                (environment.workspace.project / path).write_bytes(relocate(data, places, environment.variables))
            kept.copy_modes(environment.workspace.project)
            variables = {**context.variables, **environment.variables}
            live = replace(context, project=environment.workspace.tree, variables=variables, shell=environment.shell)
            with serving(environment, self.task):
                return checks.run_all(commands, live, None)


def _not_judged(check: Check, why: str) -> CheckResult:
    detail = f"cannot be judged again: it {why}"
    return check.weighed(CheckResult(name=check.name, passed=False, detail=detail, broken=True))


def _no_shell(command: str, timeout: float, readable: Sequence[Path]) -> Captured:
    raise SandboxFault("a stored project is never run in place")
