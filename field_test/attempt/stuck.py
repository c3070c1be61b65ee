"""Has a stub failed only because it is a script?

The docs say "Put your key in .env", and `stub:compliant` has no key. The check that then fails shows no fault of the
docs, so the attempt is void, just as `field-test check` would exit 2.
"""

from field_test.attempt.doc_steps import named
from field_test.attempt.following import follow_docs, planned_steps
from field_test.attempt.job import Job
from field_test.errors import GateError
from field_test.records.scorecard import Fault, Reason, Scorecard
from field_test.records.trajectory import Trajectory
from field_test.steps.step import FOR_A_READER

# The doubts in which a step lacks something that a reader would have.
_LACKS = ("blank", "login", "blocked-host", "missing-tool", "machine", "manual-step")


def may_be_stuck(job: Job, card: Scorecard) -> bool:
    """Whether the stub followed docs, and then failed only by checks that work left undone could fail."""
    if not job.cell.is_stub_following_docs or not job.artifact.docs or card.reason is not Reason.CHECKS:
        return False
    if any(command.doubt is None for command in card.doc_commands or ()):
        return False
    want_work = [check.name for check in job.cell.task.checks if not check.forbids]
    return all(name in want_work for name in _failed(card))


def what_held_it_up(job: Job, card: Scorecard, trajectory: Trajectory) -> list[Fault]:
    """Return the fault `stub-stuck`, if a step wants what no script has."""
    has_stopped = any(result and result.extra.failed for _, _, result in trajectory.calls())
    try:
        lack = _lack_at_the_failure(job) if has_stopped else _edit_left_out(job)
    except GateError as error:
        lack = f"what kept the docs' steps from being run again: {error}"
    if lack is None:
        return []
    detail = f"failed: {', '.join(_failed(card))}, perhaps because of {lack}"
    return [Fault(reason=Reason.STUB_STUCK, detail=detail, outlived=True)]


def _failed(card: Scorecard) -> list[str]:
    return [result.name for result in card.checks if result.failed]


def _lack_at_the_failure(job: Job) -> str | None:
    """Name what the failed step lacks. A missing file counts only after a step in which a reader may have made it."""
    followed = follow_docs(job)
    failure = followed.failure
    if failure is None or failure.blame.level != "doubt":
        return None
    lacks_a_readers_file = failure.blame.reason == "fixture" and followed.manual_before(failure.step)
    if failure.blame.reason not in _LACKS and not lacks_a_readers_file:
        return None
    return f"{named(job, failure.step)}: {failure.blame.message}\n{failure.blame.advice}"


def _edit_left_out(job: Job) -> str | None:
    steps, _ = planned_steps(job)
    for step in steps:
        if step.why == FOR_A_READER:
            return f"{named(job, step)}: {FOR_A_READER}"
    return None
