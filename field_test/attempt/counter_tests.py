"""The last step of an attempt: settling its doubts, by following the docs on an untouched copy in a fresh project.

There are three kinds. The agent may have mended the build. A command of the docs may have failed for it. A stub may
have failed for want of what a reader has (`stuck.py`). An attempt with none of these pays nothing.
"""

import shlex
from collections.abc import Sequence
from dataclasses import replace

from field_test import checks
from field_test.attempt.doc_steps import ADDED, line_of, named
from field_test.attempt.following import Failure, Followed, follow_docs
from field_test.attempt.job import Job
from field_test.attempt.judge import facts_of
from field_test.attempt.observe import Observed, docs_seen
from field_test.attempt.stuck import may_be_stuck, what_held_it_up
from field_test.checks.check import CheckContext
from field_test.errors import GateError
from field_test.records.departure import CounterResult, CounterTest
from field_test.records.doc_use import DocCommand
from field_test.records.scorecard import Evidence, Outcome, Scorecard
from field_test.subjects.departures import with_counter_test, without_departures
from field_test.text import clip
from field_test.trace.doc_commands import blanks_filled
from field_test.verdict import rule

_REFUSALS = ("unknown-flag", "unknown-command")
_AGAIN_SECONDS = 60


def has_doubts(job: Job, card: Scorecard) -> bool:
    """Whether the attempt shows anything that a counter-test might settle."""
    if not job.cell.planned.expect_install or card.evidence.arrived is None:
        return False
    has_departures = any(part.departures for part in (card.evidence, *card.evidence.parts.values()))
    return has_departures or may_be_stuck(job, card) or bool(_worth_trying(job, card.doc_commands or ()))


def counter_tested(job: Job, observed: Observed, card: Scorecard) -> Scorecard:
    """Run the counter-tests that could change the attempt's result, and judge it again."""
    if not has_doubts(job, card):
        return card
    context = observed.check_context
    job = _with_the_agents_values(job, context)
    evidence, commands = card.evidence, card.doc_commands
    if commands and (card.outcome is Outcome.PASS or job.cell.task.judges_doc_commands):
        commands = _settled(job, commands, context)
    seen = docs_seen(job.cell.planned, evidence, card.docs_read, commands)
    about_docs = [check for check in job.cell.task.checks if check.needs().doc_commands]
    results = {result.name: result for result in card.checks}
    results |= {result.name: result for result in checks.run_all(about_docs, replace(context, docs=seen), None)}
    if any(result.void_as for result in results.values()) or not any(result.failed for result in results.values()):
        evidence = _with_untouched_copy(job, evidence)
    subject = job.context.subject
    of_config = [result for name, result in results.items() if name not in subject.built_in_names]
    built_in = subject.built_in_checks(evidence, expect_install=True)
    facts = replace(facts_of(job, observed, [*built_in, *of_config], card.faults), evidence=evidence)
    card = rule.judged_again(card, facts).replace(doc_commands=commands)
    if not may_be_stuck(job, card):
        return card
    faults = (*card.faults, *what_held_it_up(job, card, context.trajectory))
    return rule.judged_again(card, replace(facts, faults=faults))


def _with_the_agents_values(job: Job, context: CheckContext) -> Job:
    """Return the job with the agent's values in the docs' blanks. Its token and addresses become `{{variables}}`."""
    filled = {}
    for blank, value in blanks_filled(context.trajectory, job.artifact.docs).items():
        value = shlex.quote(value)
        for name, own in sorted(context.variables.items(), key=lambda pair: -len(pair[1])):
            value = value.replace(own, f"{{{{{name}}}}}") if name != "config_dir" else value
        filled[blank] = value
    task = replace(job.cell.task, fill={**filled, **job.cell.task.fill})
    return replace(job, cell=replace(job.cell, task=task))


# Did the agent mend the build?


def _with_untouched_copy(job: Job, evidence: Evidence) -> Evidence:
    if not any(part.departures for part in (evidence, *evidence.parts.values())):
        return evidence
    if not job.cell.planned.docs:  # it has no steps to follow, and to void only its passes would flatter the docs
        return without_departures(evidence)
    try:
        followed = follow_docs(job, run_checks=True)
    except GateError as error:
        tried = CounterTest(finding="unknown", detail=f"the docs' steps could not be run: {error}")
        return with_counter_test(evidence, tried, None)
    return with_counter_test(evidence, _what_came_of(job, followed), followed.evidence)


def _what_came_of(job: Job, followed: Followed) -> CounterTest:
    failure = followed.failure
    if failure:
        detail = f"{_told(job, failure)}\n{failure.output}".strip()
        return CounterTest(finding=_finding(failure), detail=detail, doc_line=line_of(job, failure.step))
    unmet = [result.name for result in followed.checks if not result.passed]
    manual = followed.manual_before(None)
    if unmet and manual:
        return CounterTest(finding="unknown", detail=f"only a reader can do the step at {named(job, manual)}")
    if unmet:
        return CounterTest(finding="falls-short", detail=f"the docs' steps do not pass the check '{unmet[0]}'")
    if not followed.checks:
        return CounterTest(finding="unknown", detail="no check shows what the docs' steps come to")
    return CounterTest(finding="works", detail="the docs' steps work without that")


def _finding(failure: Failure) -> CounterResult:
    if failure.blame.level == "fault":
        return "refusal" if failure.blame.reason in _REFUSALS else "fault"
    return "unexplained" if failure.blame.reason == "unexplained" else "unknown"


def _told(job: Job, failure: Failure) -> str:
    return f"{named(job, failure.step)} does not work: {failure.blame.message}"


# Do the docs' commands work?


def _worth_trying(job: Job, commands: Sequence[DocCommand]) -> list[DocCommand]:
    """Choose the commands to run again: all with a `docs` check, and else only doubted ones that printed an error."""
    known = [command for command in commands if command.doc_line.path in job.artifact.docs]
    if job.cell.task.judges_doc_commands:
        return known
    return [command for command in known if command.doubt and command.error]


def _settled(job: Job, commands: Sequence[DocCommand], context: CheckContext) -> tuple[DocCommand, ...]:
    """Follow the docs up to each of these commands. The last goes first, since the others may lie on its way."""
    settled: dict[DocCommand, DocCommand | None] = {}
    waiting = sorted(_worth_trying(job, commands), key=_place)
    while waiting:
        last = waiting.pop()
        try:
            followed = follow_docs(job, up_to=_place(last))
        except GateError as error:
            settled[last] = last.replace(doubt=last.doubt and f"the docs' steps could not be run: {error}")
            continue
        reached = {(ran.step.doc, ran.step.line) for ran in followed.ran if ran.step.why != ADDED}
        on_the_way = [command for command in waiting if _place(command) in reached]
        waiting = [command for command in waiting if command not in on_the_way]
        settled |= {command: _judged(job, command, followed, context) for command in (*on_the_way, last)}
    left = [settled.get(command, command) for command in commands]
    return tuple(sorted(filter(None, left), key=lambda command: command.doubt is not None))


def _place(command: DocCommand) -> tuple[str, int]:
    return command.doc_line.path, command.doc_line.line


def _judged(job: Job, command: DocCommand, followed: Followed, context: CheckContext) -> DocCommand | None:
    """Judge a command by its run in a fresh project. Return it as a fault or a doubt, or None if it works."""
    own = [ran for ran in followed.ran if (ran.step.doc, ran.step.line) == _place(command) and ran.step.why != ADDED]
    failure = followed.judged(own[-1]) if own else followed.failure
    if failure is None:
        manual = followed.manual_before(own[-1].step) if own else None
        if manual and command.hidden is None:
            return command.replace(doubt=f"it failed for the agent, and works without the step at {named(job, manual)}")
        return None if own else command
    if own and failure.blame.level == "fault":
        return command.replace(doubt=None, error=clip(failure.output, 600) or failure.blame.message)
    if not own and command.doubt is None:
        return command
    is_barred = failure.blame.reason == "missing-tool"
    if command.hidden and not is_barred and context.shell(command.hidden, _AGAIN_SECONDS, ()).exit_code == 0:
        return None  # in the agent's own project, which has had the steps that no script can do
    why = failure.blame.message if own else _told(job, failure)
    return command.replace(doubt=f"in a fresh project {why}", error=command.error or clip(failure.output, 600))
