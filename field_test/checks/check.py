"""What every check type shares."""

import re
import signal
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from pydantic import ConfigDict

from field_test import limits
from field_test.config.files import ConfigFile
from field_test.config.model import CheckTable
from field_test.config.values import Many, Regex, Text
from field_test.records.request import ApiRequest
from field_test.records.scorecard import CheckResult
from field_test.records.trace import TraceRules
from field_test.records.trajectory import Trajectory
from field_test.sandbox.process import Captured
from field_test.sandbox.template import Baseline
from field_test.sandbox.tree import TooLarge, Tree
from field_test.store.redaction import Redactor
from field_test.text import fill


@dataclass(frozen=True)
class Scene:
    """All that an attempt left behind. The same whether the attempt has just ended or is read from a stored run."""

    project: Tree
    baseline: Baseline
    variables: Mapping[str, str]
    requests: Sequence[ApiRequest] | None  # None when there were more than the log holds
    said: Callable[[], Iterable[str]]
    said_is_whole: bool
    trajectory: Trajectory
    trace_rules: TraceRules
    # Runs a shell command with a time limit and more paths to read. A timeout leaves no exit code.
    shell: Callable[[str, float, Sequence[Path]], Captured]
    redactor: Redactor

    def fill(self, text: str) -> str:
        return fill(text, self.variables)

    def quote(self, text: str) -> str:
        return repr(self.redactor.excerpt(text.strip()))


@dataclass(frozen=True)
class Seen:
    """Reads as: expected {subject} to {claim}; found {found}."""

    holds: bool
    subject: str
    claim: str
    found: str
    score: float | None = None
    fails_either_way: bool = False  # nothing could be seen, so `negate` must not turn that into a pass


class Broken(Exception):
    """The check could not do its job, which says nothing about the agent's work."""


@contextmanager
def _time_limit(seconds: float) -> Iterator[None]:
    """A regular expression can take for ever on the wrong text, and only a signal stops it. Checks run in a worker."""

    def expire(signum: int, frame: object) -> None:
        raise Broken(f"the check was still searching after {seconds:g} s. Simplify its pattern")

    before = signal.signal(signal.SIGALRM, expire)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)


class Check(CheckTable):
    model_config = ConfigDict(extra="forbid")

    runs_code: ClassVar[bool] = False
    needs_tool_calls: ClassVar[bool] = False

    def look(self, scene: Scene) -> Seen:
        raise NotImplementedError

    def problem(self, file: ConfigFile) -> str | None:
        """What keeps it from working with this config."""
        if file.config.api is None and "{{api_url}}" in self.model_dump_json():
            return "{{api_url}} needs an [api] table"
        return None

    def graders(self, file: ConfigFile) -> list[Path]:
        """Files outside the config that are part of the check."""
        return []

    def run(self, scene: Scene) -> CheckResult:
        try:
            with _time_limit(0 if self.runs_code else limits.CHECK_SECONDS):
                seen = self.look(scene)
        except (Broken, TooLarge) as error:
            return CheckResult(name=self.name, passed=False, detail=str(error), weight=self.weight, broken=True)
        passed = seen.holds != self.negate and not seen.fails_either_way
        expected = f"expected {seen.subject} {'not ' if self.negate else ''}to {seen.claim}"
        score = float(passed) if seen.score is None or self.negate else seen.score
        detail = f"{expected}; found {seen.found}"
        return CheckResult(name=self.name, passed=passed, detail=detail, weight=self.weight, score=score)

    def skip(self, why: str) -> CheckResult:
        return CheckResult(name=self.name, passed=False, detail=f"not run: {why}", weight=self.weight, skipped=True)


class TextCheck(Check):
    """A check that looks for text."""

    contains: Many[Text] = ()
    matches: Many[Regex] = ()

    def patterns(self, scene: Scene) -> list[re.Pattern[str]]:
        literal = {name: re.escape(value) for name, value in scene.variables.items()}
        return [
            *(re.compile(re.escape(scene.fill(text))) for text in self.contains),
            *(re.compile(fill(pattern, literal), re.MULTILINE) for pattern in self.matches),
        ]

    def wording(self, scene: Scene) -> str:
        claims = [f"contain {scene.quote(scene.fill(text))}" for text in self.contains]
        return " and ".join([*claims, *(f"match /{scene.fill(pattern)}/" for pattern in self.matches)])


def around(match: re.Match[str], scene: Scene) -> str:
    """The line of a match."""
    text = match.string
    end = text.find("\n", match.end())
    return scene.quote(text[text.rfind("\n", 0, match.start()) + 1 : end if end >= 0 else len(text)])
