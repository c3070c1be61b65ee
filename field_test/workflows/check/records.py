"""The records of a `check` report. docs/check.md explains each reason."""

from typing import Literal

from field_test.records import FORMAT, Record
from field_test.steps.records import Level as Level

StepStatus = Literal["passed", "served", "failed", "not-reached", "manual", "skipped"]


class Problem(Record):
    """Something wrong, or unknown, at a line of the source tree."""

    level: Level
    reason: str  # one word, for scripts
    file: str = ""  # empty for a warning about no line
    line: int = 0
    command: str = ""
    message: str
    output: str = ""  # the end of what the command printed
    advice: str = ""

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.file else ""


class StepRecord(Record):
    """One step of the docs, and what became of it."""

    file: str
    line: int
    text: str
    status: StepStatus
    why: str = ""  # it was not run, or was run though the docs do not have it
    exit_code: int | None = None
    seconds: float = 0.0

    @property
    def is_left_out(self) -> bool:
        return self.status in ("manual", "skipped")


class CheckRecord(Record):
    """What one of the config's checks found."""

    name: str
    status: Literal["passed", "failed", "broken", "skipped"]
    detail: str


class ProjectRecord(Record):
    """One fresh project in which the steps were followed."""

    scenario: str
    fixture: str
    steps: tuple[StepRecord, ...]
    checks: tuple[CheckRecord, ...]


class Proved(Record):
    """How much ran and worked."""

    steps: int = 0
    entry_points: int = 0
    programs: int = 0
    tools: int = 0  # that the server of [mcp] listed
    imports: int = 0
    samples: int = 0
    samples_found: int = 0  # whether they ran or not

    def __add__(self, other: "Proved") -> "Proved":
        return Proved(**{name: count + getattr(other, name) for name, count in self})


class LeftOut(Record):
    """A sample of the docs, or a part of the build, that a probe did not run."""

    file: str
    line: int
    text: str
    why: str


class CheckReport(Record):
    """A whole check, as in check.json."""

    format: int = FORMAT
    exit_code: int
    verdict: Literal["pass", "fail", "inconclusive"]
    subject: str
    docs: tuple[str, ...]
    is_inferred: bool  # there was no config
    isolation: str
    is_network_closed: bool
    problems: tuple[Problem, ...]  # faults first, then doubts, then warnings
    projects: tuple[ProjectRecord, ...]
    seconds: float
    proved: Proved = Proved()
    left_out: tuple[LeftOut, ...] = ()  # the commands that were left out are among each project's steps
    release: str = ""  # the one that the build was compared with, or why there is none. Empty if none was needed

    @property
    def all_left_out(self) -> list[LeftOut]:
        """The commands that were left out in any project, those that were tried first, and then the samples."""
        steps = [step for project in self.projects for step in project.steps if step.is_left_out]
        steps.sort(key=lambda step: not step.seconds)
        commands = [LeftOut(file=step.file, line=step.line, text=step.text, why=step.why) for step in steps]
        return list(dict.fromkeys([*commands, *self.left_out]))

    def at(self, level: Level) -> list[Problem]:
        return [problem for problem in self.problems if problem.level == level]
