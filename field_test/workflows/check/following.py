"""Following one build's docs in a project, and the counter-tests that need a project of their own."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from field_test.attempt.doc_steps import ADDED
from field_test.attempt.following import Followed, commands_to_run, follow_docs, replay
from field_test.attempt.job import Job, PreparedFixture
from field_test.errors import GateError
from field_test.plan.cells import Cell
from field_test.records.scorecard import State
from field_test.runner.session import Session
from field_test.runner.workers import Pending
from field_test.sandbox.workspace import Workspace
from field_test.steps.causes import looks_like_a_path
from field_test.steps.other_name import OtherName, other_name
from field_test.steps.ran import Ran
from field_test.steps.records import OnRelease
from field_test.steps.step import Step
from field_test.subjects.subject import Artifact
from field_test.text import clip
from field_test.workflows.check.release import LastRelease

_FIRST_WORD, _NEXT_WORD = 5, 30  # seconds until it is said that a step is still running, and between two such lines


@dataclass(frozen=True)
class Seen:
    """What following the docs showed in one project, with its counter-tests."""

    cell: Cell
    followed: Followed
    on_release: Mapping[Step, OnRelease] = field(default_factory=dict)
    other_name: OtherName | None = None  # the docs install this, and that does not bring the build


@dataclass(frozen=True)
class Follower:
    """Follows the docs of one build."""

    session: Session
    artifact: Artifact
    release: LastRelease
    is_follow_chosen: bool  # by the maintainer, and not guessed for want of a config

    def commands(self, cell: Cell, fixture: PreparedFixture) -> list[str]:
        """List what `follow` may run."""
        return self.session.call(commands_to_run, self._job(cell, fixture))

    def _job(self, cell: Cell, fixture: PreparedFixture) -> Job:
        scratch = self.session.scratch
        return Job(self.session.context, cell, 1, 1, scratch, Workspace(scratch), fixture, self.artifact)

    def follow(self, cell: Cell, fixture: PreparedFixture) -> Seen:
        session = self.session
        session.progress.step(f"following the docs of {self.artifact.label} in '{cell.fixture.name}'")
        job = self._job(cell, fixture)
        followed = self._watch(follow_docs, job, run_checks=True, try_examples=True)
        is_chosen = followed.known.is_chosen and self.is_follow_chosen
        followed = replace(followed, known=replace(followed.known, is_chosen=is_chosen))
        return Seen(cell, followed, self._on_release(job, followed), self._other_name(job, followed))

    def _on_release(self, job: Job, followed: Followed) -> dict[Step, OnRelease]:
        """Run the same on the last release, if anything failed."""
        failed_steps = [ran for ran in followed.ran if not ran.worked]
        failed_examples = [ran for ran in followed.examples if _is_worth_comparing(ran)]
        if not (failed_steps or failed_examples) or followed.known.machine_fault:
            return {}
        release = self.release.get()
        if release is None:
            return {}
        before = followed
        if not self.release.is_the_build:
            self.session.progress.step(f"trying the same on {release.label}")
            steps, examples = _steps_of(followed.ran), _steps_of(followed.examples)
            try:
                before = self._watch(replay, replace(job, artifact=release), steps, examples)
            except GateError:
                return {}
        name = f"{release.label}, the last release"
        compared = (*before.ran, *before.examples)
        return {ran.step: OnRelease(name, ran, before.known.is_engine_too_old) for ran in compared}

    def _other_name(self, job: Job, followed: Followed) -> OtherName | None:
        """Find an install under another name, and replay it to make sure that it does not bring the build along."""
        own_steps = [step for step in followed.steps if step.why != ADDED]
        found = other_name(own_steps, followed.known.own)
        if found is None:
            return None
        ran = _steps_of(followed.ran)
        if found.step not in ran:
            return None
        steps = [step for step in ran[: ran.index(found.step) + 1] if step.why != ADDED]
        evidence = self._watch(replay, job, steps).package_evidence
        is_absent = evidence is not None and evidence.state is State.ABSENT and not evidence.downloaded
        return found if is_absent else None

    def _watch(self, work: Callable[..., Followed], *arguments: object, **options: object) -> Followed:
        """Have a worker follow the docs, and meanwhile say which step is taking long."""
        running = self.session.scratch / "running"
        running.write_text("")
        pending = self.session.workers.start(work, *arguments, running=running, **options)
        self._tell_of_long_steps(pending, running)
        return pending.result()

    def _tell_of_long_steps(self, pending: Pending[Followed], running: Path) -> None:
        command, since, due = "", time.monotonic(), _FIRST_WORD
        while not pending.ends_within(0.5):
            current = running.read_text("utf-8", "replace")
            if current != command:
                command, since, due = current, time.monotonic(), _FIRST_WORD
            elif command and time.monotonic() - since >= due:
                self.session.progress.still_running(clip(command.partition("\n")[0], 100), due)
                due += _NEXT_WORD


def _steps_of(ran: Sequence[Ran]) -> list[Step]:
    return [one.step for one in ran]


def _is_worth_comparing(example: Ran) -> bool:
    """Whether to try a failed example on the release. Not if it never ends, or lacks a file of the reader's."""
    if example.worked or example.result.ending != "exited":
        return False
    return example.crash is not None or not any(map(looks_like_a_path, example.tests.absent))
