"""From what was seen to problems, each at its line of the source tree. Nothing here starts a process."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from field_test.attempt.doc_steps import ADDED
from field_test.attempt.following import Failure, Followed, why_not_scripted
from field_test.config.model import Config
from field_test.docs import read_doc
from field_test.docs.origins import FileLine
from field_test.plan.cells import Cell
from field_test.reading.shell import uses_in
from field_test.records.scorecard import CheckResult, State
from field_test.steps.blame import after_a_manual_step, fails_alike, why_not_run
from field_test.steps.causes import looks_like_a_path
from field_test.steps.other_name import OtherName
from field_test.steps.ran import Ran
from field_test.steps.records import Blame
from field_test.steps.step import Step
from field_test.workflows.check.following import Seen
from field_test.workflows.check.records import CheckRecord, Level, Problem, ProjectRecord, StepRecord
from field_test.workflows.lint.examine import Examined
from field_test.workflows.lint.run import reason_to_accept
from field_test.workflows.origins import SourceMap

_LEVELS: dict[str, Level] = {"lacking": "fault", "doubtful": "doubt", "hidden": "warning"}


@dataclass(frozen=True)
class Judge:
    """Judges what was seen of one build."""

    config: Config
    docs: Mapping[str, str]
    sources: SourceMap
    has_read_help: bool = False  # lint has, and so has weighed each command and flag of the docs

    def place(self, doc: str, line: int, words: str = "") -> FileLine:
        return self.sources.place(doc, line, words)

    def problems(self, seen: Seen) -> list[Problem]:
        """List what is wrong in one project. No step is run after the first that does not work."""
        followed = seen.followed
        problems = [self._other_name(seen.other_name, followed)] if seen.other_name else []
        for ran in followed.ran:
            failure = self._judged(ran, seen)
            if failure is None:
                continue
            if not any(use.installs for use in uses_in(ran.step.text)):
                failure = replace(failure, blame=_unless_on_another_version(failure.blame, followed))
            return [*problems, self._at(ran.step, failure.blame, failure.output)]
        for step in followed.commands[len(followed.ran) :][:1]:
            obstacle = why_not_run(step)
            assert obstacle
            return [*problems, self._at(step, obstacle)]
        problems += self._failed_examples(seen)
        if self._lacks_steps(seen):
            return [*problems, self._no_step(followed)]
        return [*problems, *self._other_build(followed), *self._failed_checks(seen.cell, followed)]

    def record(self, seen: Seen, problems: Sequence[Problem]) -> ProjectRecord:
        """Record each step and check. A step that exited 0 has failed all the same if a problem says so."""
        followed, cell = seen.followed, seen.cell
        by_step = {ran.step: ran for ran in (*followed.ran, *followed.examples)}
        blamed = {(problem.place, problem.command) for problem in problems}
        steps = []
        for step in followed.steps:
            place = self.place(step.doc, step.line, step.text)
            status = "not-reached" if step.role == "run" else step.role
            record = StepRecord(file=place.file, line=place.line, text=step.text, status=status, why=step.why)
            if step in by_step:
                record = _as_it_ran(record, by_step[step], followed, (str(place), step.text) in blamed)
            steps.append(record)
        judged = {result.name: result for result in followed.checks}
        checks = []
        for check in cell.task.checks:
            why = why_not_scripted(check, cell.task) or "the steps did not all work"
            checks.append(_check_record(judged.get(check.name) or check.skip(why)))
        scenario, fixture = cell.planned.scenario, cell.planned.fixture
        return ProjectRecord(scenario=scenario, fixture=fixture, steps=tuple(steps), checks=tuple(checks))

    def lint_problems(self, examined: Examined) -> Iterator[Problem]:
        """Turn lint's findings into problems. Only a command or a flag that the build lacks is a fault."""
        for finding in examined.findings:
            if reason_to_accept(finding, self.config.lint.accept):
                continue
            level = _LEVELS[examined.certainties.get(finding, "hidden")]
            place = self.place(finding.file, finding.line, finding.subject.rpartition(" ")[2])
            table = f'[[lint.accept]] with rule = "{finding.rule}", subject = "{finding.subject}" and a reason'
            yield Problem(
                level=level,
                reason=finding.rule,
                file=place.file,
                line=place.line,
                command=finding.subject,
                message=finding.message,
                advice="" if level == "warning" else f"If the docs are right, add {table}",
            )
        for gap in examined.unchecked:
            yield Problem(level="warning", reason="not-linted", message=f"lint could not look: {gap}")

    def nothing_proved(self) -> Problem:
        """Return the doubt of a check in which nothing failed, and nothing of the build's ran."""
        place = self._top()
        message = "nothing of the build's own ran and worked, so a pass would say nothing of it"
        advice = "Give a command or a sample that uses it, or name the section that has one with `follow`"
        return Problem(
            level="doubt", reason="unproven", file=place.file, line=place.line, message=message, advice=advice
        )

    def _judged(self, ran: Ran, seen: Seen) -> Failure | None:
        return seen.followed.judged(ran, seen.on_release.get(ran.step), self._place_of)

    def _place_of(self, step: Step) -> str:
        return str(self.place(step.doc, step.line, step.text))

    def _at(self, step: Step, found: Blame, output: str = "") -> Problem:
        place = self.place(step.doc, step.line, step.text)
        return Problem(
            level=found.level,
            reason=found.reason,
            file=place.file,
            line=place.line,
            command=step.text,
            message=found.message,
            output=output,
            advice=found.advice,
        )

    def _failed_examples(self, seen: Seen) -> Iterator[Problem]:
        for ran in seen.followed.examples:
            failure = self._judged(ran, seen)
            if failure is None or _unless_on_another_version(failure.blame, seen.followed).level != "fault":
                continue
            if self._counts_against_an_example(failure.blame, ran, seen):
                yield self._at(ran.step, failure.blame, failure.output)

    def _counts_against_an_example(self, fault: Blame, ran: Ran, seen: Seen) -> bool:
        """Whether its reader would meet this failure too, although the example was run out of its place."""
        release = seen.on_release.get(ran.step)
        if release and release.ran.worked:
            return True
        if fault.reason.startswith("unknown-"):  # a plugin or the reader's own tasks may add the word
            return not self.has_read_help
        if ran.crash is None or fault.reason != "crash":
            return True
        if any(map(looks_like_a_path, ran.tests.absent)):
            return False
        lacks_its_own = bool(ran.crash.missing_file) or ran.crash.missing_module.startswith(".")
        return ran.crash.is_a_defect or lacks_its_own or release is None or not fails_alike(ran, release.ran)

    def _other_name(self, other: OtherName, followed: Followed) -> Problem:
        package = followed.known.own.package
        message = f"it installs {other.name}, and no step installs {package}, which is the build"
        if other.is_alike:
            return self._at(other.step, Blame("fault", "other-name", message))
        return self._at(other.step, Blame("doubt", "other-name", message, f"Give the install of {package}"))

    def _lacks_steps(self, seen: Seen) -> bool:
        """Whether the docs have no steps where some are needed: by `follow`, by a check, or for lack of a package."""
        followed = seen.followed
        if any(step.why != ADDED for step in followed.commands):
            return False
        if followed.known.is_chosen or not all(result.passed or result.skipped for result in followed.checks):
            return True
        return not followed.known.own.package and not any(ran.worked for ran in followed.examples)

    def _no_step(self, followed: Followed) -> Problem:
        place = self._top()
        message = "no step was found: no command in a shell block, and none that a sentence says to run"
        left_out = next((step for step in followed.steps if step.role != "run"), None)
        if left_out:
            place = self.place(left_out.doc, left_out.line)
            message = f"no step was found that a script can take. This one is left out: {left_out.why}"
        advice = 'Write the steps in a shell block, or name their section, as in follow = "README.md#Setup"'
        return Problem(
            level="doubt", reason="no-step", file=place.file, line=place.line, message=message, advice=advice
        )

    def _top(self) -> FileLine:
        doc = next(iter(self.docs), "")
        parts = read_doc(doc, self.docs.get(doc, "")).parts
        return self.place(doc, parts[0].line if parts else 1)

    def _other_build(self, followed: Followed) -> Iterator[Problem]:
        """Yield `wrong-build` if the steps worked, but not with the build under test."""
        evidence = followed.package_evidence
        if evidence is None or evidence.state is State.INTACT:
            return
        if evidence.state is not State.OTHER_VERSION and (evidence.downloaded or evidence.arrived):
            return
        package = followed.known.own.package
        getting = [step for step in followed.commands if any(use.spec_of(package) for use in uses_in(step.text))]
        message = f"the steps worked, but not with the build under test: {evidence.detail}"
        yield self._at((getting or followed.commands)[-1], _wrong_build(message))

    def _failed_checks(self, cell: Cell, followed: Followed) -> Iterator[Problem]:
        """Report each failed check at the last step, since a check has no doc line of its own."""
        for result in followed.checks:
            if result.passed or result.skipped:
                continue
            found = _unless_on_another_version(self._blame_for_check(cell, followed, result), followed)
            yield self._at(followed.commands[-1], found, result.detail).replace(command="")

    def _blame_for_check(self, cell: Cell, followed: Followed, result: CheckResult) -> Blame:
        if result.broken:
            return Blame("doubt", "broken-check", f"the check '{result.name}' could not do its job", "Mend the check")
        fails = f"every step ran, and the check '{result.name}' fails"
        if followed.known.machine_fault:
            return Blame("doubt", "machine", f"{fails}, but {followed.known.machine_fault}", "Try again")
        manual = next((step for step in reversed(followed.steps) if step.role == "manual"), None)
        if manual:
            return after_a_manual_step(fails, self._place_of(manual))
        server = next((step for step in followed.commands if step.server), None)
        path = next((check.needs().path for check in cell.task.checks if check.name == result.name), None)
        if server and path not in (None, ".mcp.json"):  # the reader may put the block into any client's file
            return after_a_manual_step(fails, self._place_of(server))
        if any(ran.was_cut_off for ran in followed.ran):
            host = next((host for ran in followed.ran for host in ran.blocked_hosts), "the network")
            advice = "Allow it with [sandbox] allow_hosts, or stand in for it with [api]"
            return Blame("doubt", "blocked-host", f"{fails}, but a step was kept from {host}", advice)
        if self._is_of_another_task(cell, result.name):
            message = f"{fails}, but its scenario '{cell.planned.scenario}' sets a task of its own"
            return Blame("doubt", "scenario", message, "Give that scenario a `follow`, or pick others with --scenario")
        return Blame("fault", "check-failed", fails)

    def _is_of_another_task(self, cell: Cell, name: str) -> bool:
        for scenario in self.config.scenarios:
            if scenario.name == cell.planned.scenario and name in [check.name for check in scenario.checks or ()]:
                has_own_task = scenario.prompt or scenario.prompt_file or scenario.prompt_append or scenario.solution
                return bool(has_own_task) and not scenario.follow
        return False


def _as_it_ran(record: StepRecord, ran: Ran, followed: Followed, is_blamed: bool) -> StepRecord:
    """Fill in how a step ended. An example that failed with no evidence against it counts as not run."""
    record = record.replace(exit_code=ran.result.exit_code, seconds=ran.result.seconds)
    is_an_example = ran.step.role != "run"
    if ran.worked and not is_blamed:
        why = f"{ran.step.why}, so tried last" if is_an_example else ran.step.why
        return record.replace(status="served" if ran.result.ending == "served" else "passed", why=why)
    if is_blamed or not is_an_example:
        return record.replace(status="failed")
    failure = followed.judged(ran)
    assert failure
    return record.replace(why=f"{ran.step.why}. Tried last: {failure.blame.message.partition(', and ')[0]}")


def _check_record(result: CheckResult) -> CheckRecord:
    record = CheckRecord(name=result.name, status="passed", detail=result.detail)
    if result.skipped:
        return record.replace(status="skipped")
    if result.broken:
        return record.replace(status="broken")
    return record if result.passed else record.replace(status="failed")


def _unless_on_another_version(found: Blame, followed: Followed) -> Blame:
    """Turn a fault into `wrong-build` if the step ran on another version than the build."""
    evidence = followed.package_evidence
    if found.level != "fault" or evidence is None or evidence.state is not State.OTHER_VERSION:
        return found
    return _wrong_build(f"{found.message}, but not with the build under test: {evidence.detail}")


def _wrong_build(message: str) -> Blame:
    advice = "Let the docs pin no other version. npm also takes an older one if the build's `engines` bar this Node"
    return Blame("doubt", "wrong-build", message, advice)
