"""One attempt, from top to bottom. It runs in a worker."""

import time
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial

from field_test.attempt import checkpoint
from field_test.attempt.conversation import CUT_SHORT, Dialogue, Replies, converse
from field_test.attempt.counter_tests import counter_tested, has_doubts
from field_test.attempt.environment import Environment, open_environment
from field_test.attempt.job import Job, make_request
from field_test.attempt.judge import (
    facts_of,
    is_finished,
    judge_the_arrival,
    needs_command_checks,
    run_command_checks,
    run_reading_checks,
    skip_command_checks,
    with_results,
)
from field_test.attempt.observe import Observed, baseline_of, find_faults, observe
from field_test.attempt.save import save_project
from field_test.attempt.services import serving
from field_test.errors import Interrupted
from field_test.records.scorecard import ModelRoute, Reason, Scorecard
from field_test.sandbox.workspace import is_full, remove
from field_test.store import damage, runs
from field_test.subjects.subject import Observer
from field_test.trace.scores import analyse
from field_test.verdict import rule

_WORTH_A_SYNC = 2.0  # seconds; a shorter attempt is cheaper to repeat than to force onto the disk
_MOST_PROCESSES = 100


@dataclass(frozen=True)
class _Start:
    time: str
    clock: float


def run_attempt(job: Job) -> Scorecard:
    """Run an attempt and store it. The scorecard is written last: a folder that has one is whole."""
    with runs.folder_lock(job.folder):
        start = _Start(runs.now(), time.monotonic())
        was_stopped = False
        try:
            card = _attempt(job, start)
        except CUT_SHORT as error:
            card = _cut_short_scorecard(job, error)
            was_stopped = isinstance(error, Interrupted)
        card = _stamped(card, job, start)
        runs.save(job.folder / "scorecard.json", card, job.context.redactor, durable=card.seconds > _WORTH_A_SYNC)
        if not was_stopped:  # or else a resumed run may yet grade it
            checkpoint.discard(job.folder)
        return card


def remove_workspace(job: Job) -> None:
    """Remove an attempt's workspace, unless it still waits for its command checks."""
    if checkpoint.read(job.folder) is None:
        remove(job.workspace.root)


def _attempt(job: Job, start: _Start) -> Scorecard:
    task = job.cell.task
    with (
        open_environment(
            job.context,
            job.artifact,
            task.env,
            agent=job.cell.agent,
            budget=task.budget,
            workspace=job.workspace,
            stays=True,
        ) as environment,
        ExitStack() as services,
    ):
        offered = environment.fill_from(job.fixture.template)
        environment = services.enter_context(serving(environment, task, job.folder))
        with environment.offer.watch() as observer:
            dialogue = _converse(environment, job, observer)
        try:
            observed, card = _observe_and_read(environment, job, observer, dialogue)
        except CUT_SHORT as error:
            return _with_metadata(_cut_short_scorecard(job, error), environment, job, dialogue)
        card = _with_metadata(card, environment, job, dialogue)
        if not needs_command_checks(job, observed) and not has_doubts(job, card):
            return card
        checkpoint.save(job.folder, _stamped(card, job, start), observed.delivery, offered, environment.redactor)
        results = run_command_checks(job, observed)
        if any(check.may_fetch_the_build for check in task.checks):
            observed = observe(environment, job, observer, dialogue.transcript, baseline_of(environment, job))
            results += judge_the_arrival(job, observed)
            card = card.replace(docs_read=observed.delivery.docs_read)
        card = with_results(job, observed, card, results, find_faults(environment, job, dialogue, observed))
        services.close()  # a counter-test starts its own, at the same ports
        return counter_tested(job, observed, card.replace(hosts=environment.hosts()))


def _converse(environment: Environment, job: Job, observer: Observer) -> Dialogue:
    cell = job.cell
    request = make_request(cell, job.artifact, environment.workspace.home, environment.variables)
    replies = Replies(cell.task.replies, partial(is_finished, environment, job, observer))
    return converse(
        environment,
        cell.agent,
        request,
        job.folder,
        cell.task.timeout,
        replies=replies,
        agent_version=job.agent_version,
        repeat=cell.task.repeat,
    )


def _observe_and_read(
    environment: Environment, job: Job, observer: Observer, dialogue: Dialogue
) -> tuple[Observed, Scorecard]:
    """Judge all that needs no command, and store the project before a command can change it."""
    baseline = baseline_of(environment, job)
    try:
        dialogue.raise_if_cut_short()
        observed = observe(environment, job, observer, dialogue.transcript, baseline)
        with environment.offer.set_aside():
            results = [*run_reading_checks(job, observed), *skip_command_checks(job, observed)]
    finally:
        with environment.offer.set_aside():
            not_kept = save_project(environment, job, baseline)
    facts = facts_of(job, observed, results, find_faults(environment, job, dialogue, observed))
    card = rule.scorecard(*job.key, facts)
    seen = observed.check_context.docs
    return observed, card.replace(docs_read=seen.read, doc_commands=seen.commands, not_kept=not_kept)


def _cut_short_scorecard(job: Job, error: BaseException) -> Scorecard:
    if isinstance(error, OSError) and is_full(job.folder):
        raise error  # nothing more can be stored, so the whole run must stop
    if isinstance(error, Interrupted):
        reason, detail = Reason.INTERRUPTED, "the gate was stopped during this attempt"
    else:
        reason, detail = Reason.SETUP, str(error)
    return checkpoint.cut_short_scorecard(job.folder, job.key, reason, detail)


def _stamped(card: Scorecard, job: Job, start: _Start) -> Scorecard:
    return card.replace(
        started=start.time,
        seconds=round(time.monotonic() - start.clock, 3),
        isolation=job.context.isolation.name,
        sizes=damage.sizes_of_parts(job.folder),
    )


def _route(environment: Environment, job: Job) -> ModelRoute | None:
    if environment.relay:
        return "relay"
    if job.cell.agent.is_cli:
        return "direct"
    return None


def _with_metadata(card: Scorecard, environment: Environment, job: Job, dialogue: Dialogue) -> Scorecard:
    """Add what a scorecard tells beyond the rule's judgement."""
    trajectory = dialogue.transcript.trajectory
    trace = None
    if dialogue.transcript.has_tool_calls:
        trace = analyse(trajectory, job.cell.planned.trace_rules, str(job.workspace.project))
    return card.replace(
        variables=dict(environment.variables),
        hosts=environment.hosts(),
        all_requests_logged=environment.api is None or not environment.api.overflowed,
        model=trajectory.agent.model_name,
        route=_route(environment, job),
        usage=dialogue.usage,
        agent_exit=dialogue.exit_code,
        user_turns=dialogue.user_turns,
        ended_processes=dialogue.ended_processes[:_MOST_PROCESSES],
        notes=dialogue.notes,
        trace=trace,
    )
