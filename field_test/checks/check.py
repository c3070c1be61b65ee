"""What every check type shares."""

import re
import signal
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from pydantic import ConfigDict

from field_test import limits
from field_test.agents.agent import Agent
from field_test.config.files import ConfigFile
from field_test.config.model import CheckTable
from field_test.config.values import Many, Regex, Text
from field_test.records.doc_use import DocCommand
from field_test.records.mcp import McpCall, ServerUse
from field_test.records.request import ApiRequest
from field_test.records.scorecard import CheckResult, DocsRead
from field_test.records.trace import TraceRules
from field_test.records.trajectory import Trajectory
from field_test.sandbox.process import Captured
from field_test.sandbox.template import Baseline
from field_test.sandbox.tree import TooLarge, Tree
from field_test.steps.own import Own
from field_test.store.redaction import Redactor
from field_test.text import fill


@dataclass(frozen=True)
class DocsSeen:
    """What is known of an agent's dealings with the docs."""

    have_arrived: bool = False
    read: DocsRead = "unknown"
    commands: Sequence[DocCommand] | None = None  # those that did not work. None where they cannot be seen
    is_control: bool = False
    are_withheld: bool = False


@dataclass(frozen=True)
class CheckContext:
    """All that an attempt left behind. The same whether the attempt has just ended or is read from a stored run."""

    project: Tree
    baseline: Baseline
    variables: Mapping[str, str]
    requests: Sequence[ApiRequest] | None  # None when there were more than the log holds
    replies: Callable[[], Iterable[str]]
    replies_are_whole: bool
    trajectory: Trajectory
    trace_rules: TraceRules
    # Runs a shell command with a time limit and more paths to read. A timeout leaves no exit code.
    shell: Callable[[str, float, Sequence[Path]], Captured]
    redactor: Redactor
    has_tool_calls: bool = True  # False where the agent may have made some that the trajectory lacks
    docs: DocsSeen = DocsSeen()
    home: Tree | None = None  # which is never stored
    own: Own = Own()  # noqa: RUF009
    is_outside_the_repo: Callable[[Path], bool] = lambda path: False
    server: ServerUse | None = None  # the MCP server under test
    server_calls: Callable[[], Iterable[McpCall]] = list
    folder: Path | None = None  # where the attempt is stored
    budget: float | None = None  # what the agent has left of `max_attempt_cost`

    def fill(self, text: str) -> str:
        """Replace the attempt's `{{variables}}`."""
        return fill(text, self.variables)

    def quote(self, text: str) -> str:
        """Make text fit for a result's detail: redacted, cut and in quotes."""
        return repr(self.redactor.excerpt(text.strip()))

    def quote_found(self, text: str, place: str = "") -> str:
        """Quote what was found, to end a detail. Text of several lines goes below, with its line breaks."""
        if "\n" in text.strip():
            return f"this{place}:\n{self.redactor.excerpt(text.strip())}"
        return self.quote(text) + place

    def quote_line(self, match: re.Match[str]) -> str:
        """Quote the line in which a match lies."""
        text = match.string
        start = text.rfind("\n", 0, match.start()) + 1
        end = text.find("\n", match.end())
        if end < 0:
            end = len(text)
        return self.quote(text[start:end])


@dataclass(frozen=True)
class CheckOutcome:
    """What a check saw, before any `negate`. It reads as: expected {subject} to {claim}; found {found}."""

    # None if the work is in no state to say, as with a file that the agent corrupted. That fails, negated or not.
    holds: bool | None
    subject: str
    claim: str
    found: str
    score: float | None = None


@dataclass(frozen=True)
class Needs:
    """The evidence that a check reads. A stored run may lack some of it."""

    path: str | None = None  # a glob or a folder in the project, as the config spells it
    baseline: bool = False  # the same path in the fixture
    requests: bool = False
    replies: bool = False
    tool_calls: bool = False
    named_calls: bool = False  # those of one tool, which may be the MCP server's or the agent's own
    docs_read: bool = False
    doc_commands: bool = False
    shell: bool = False
    home: bool = False
    port: int | None = None  # on loopback
    model: bool = False  # which it pays for
    searches_text: bool = False  # whether it looks for given text, which redaction may have hidden


class Broken(Exception):
    """The check could not do its job, which says nothing about the agent's work."""


class _TimeUp(BaseException):
    """A check ran out of time. It is no Exception, so that no parser takes it for a fault in its input."""


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Break a check that takes too long.

    A regular expression can take for ever on the wrong text, and only a signal stops it. Checks run in a worker.
    """

    def expire(signum: int, frame: object) -> None:
        raise _TimeUp

    before = signal.signal(signal.SIGALRM, expire)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    except _TimeUp:
        raise Broken(f"the check was still searching after {seconds:g} s. Simplify its pattern or its path") from None
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)


class Check(CheckTable):
    """One [[checks]] table. A type adds its keys, `evaluate` and `needs`."""

    model_config = ConfigDict(extra="forbid")

    runs_code: ClassVar[bool] = False
    may_fetch_the_build: ClassVar[bool] = False  # so it runs without the docs too, and they may arrive by it
    uses_trace_rules: ClassVar[bool] = False
    is_about_docs: ClassVar[bool] = False  # and not about the work that they should lead to
    # Keys that stored runs may not know. They are hashed only when set, so that those runs still resume.
    later_keys: ClassVar[tuple[str, ...]] = ()

    def evaluate(self, context: CheckContext) -> CheckOutcome:
        """Say whether the check's claim holds, leaving `negate` aside. Raise Broken if it cannot be judged."""
        raise NotImplementedError

    def needs(self) -> Needs:
        """Say which evidence this check reads."""
        raise NotImplementedError

    @property
    def forbids(self) -> bool:
        """Whether it fails only for something that was done, and never for work that was left undone."""
        return self._wants_nothing() != self.negate

    def _wants_nothing(self) -> bool:
        """Whether its claim, before any `negate`, is that something did not happen."""
        return False

    def weighed(self, result: CheckResult) -> CheckResult:
        """Return a result with this check's `weight` and `critical`."""
        return result.replace(weight=self.weight, critical=self.critical, forbids=self.critical and self.forbids)

    def rests_on_absence(self, result: CheckResult) -> bool:
        """Whether the result could be otherwise, had something been taken out of the evidence.

        To find something is certain. To find nothing is not, and neither is a count.
        """
        if result.broken or result.skipped:
            return False
        return self._rests_on_absence(holds=result.passed != self.negate)

    def _rests_on_absence(self, *, holds: bool) -> bool:
        """Answer `rests_on_absence` for this type, given whether its claim held before any `negate`."""
        return False

    def fingerprint_fields(self) -> dict[str, Any]:
        """Return the keys that decide whether it passes, for hashing. What it counts for, and where, do not."""
        unset = {key for key in self.later_keys if getattr(self, key) is None}
        return self.model_dump(exclude={"weight", "critical", "fixtures", "scenarios", *unset})

    def problem(self, file: ConfigFile) -> str | None:
        """Say what keeps it from working with this config, so that it is refused before any launch."""
        if file.config.api is None and "{{api_url}}" in self.model_dump_json():
            return "{{api_url}} needs an [api] table"
        return None

    def problem_with_tools(self, servers_tools: Sequence[str], agent: Agent) -> str | None:
        """Say why it could never pass with this agent and the tools that the MCP server lists, if so."""
        return None

    def graders(self, file: ConfigFile) -> list[Path]:
        """List the files outside the config that are part of the check."""
        return []

    def run(self, context: CheckContext) -> CheckResult:
        """Judge an attempt."""
        try:
            outcome = self._evaluate_in_time(context)
        except (Broken, TooLarge) as error:
            return self.weighed(CheckResult(name=self.name, passed=False, detail=str(error), broken=True))
        if self.negate:
            passed = outcome.holds is False
            expected = f"{outcome.subject} not to {outcome.claim}"
        else:
            passed = outcome.holds is True
            expected = f"{outcome.subject} to {outcome.claim}"
        score = float(passed)
        if outcome.score is not None and not self.negate:
            score = outcome.score
        detail = f"expected {expected}; found {outcome.found}"
        sought = () if passed else self._sought()
        return self.weighed(CheckResult(name=self.name, passed=passed, detail=detail, score=score, sought=sought))

    def _sought(self) -> tuple[str, ...]:
        """List the text, names and paths that it looks for, by which a report finds the docs on them."""
        keys = self.model_dump(by_alias=True)
        values = [keys.get(key) for key in ("contains", "equals", "tool", "command", "run", "path", "key")]
        values.append((keys.get("key") or "").rpartition(".")[2])  # docs say `prebuild` for scripts.prebuild
        items = [item for value in values for item in (value if isinstance(value, list | tuple) else [value])]
        return tuple(dict.fromkeys(item for item in items if item and isinstance(item, str)))

    def _evaluate_in_time(self, context: CheckContext) -> CheckOutcome:
        if self.needs().tool_calls and not context.has_tool_calls:
            raise Broken("the agent does not act by its model's tool calls alone, so what it ran is not known")
        if self.runs_code:  # a command has a time limit of its own
            return self.evaluate(context)
        with time_limit(limits.CHECK_SECONDS):
            return self.evaluate(context)

    def skip(self, why: str) -> CheckResult:
        """Return the result of not running it."""
        return self.weighed(CheckResult(name=self.name, passed=False, detail=f"not run: {why}", skipped=True))

    def waive(self, why: str) -> CheckResult:
        """Return the result of a check that has nothing to ask of an attempt, which can pass without it."""
        return self.skip(why).replace(waived=True, critical=False, forbids=False)


class TextCheck(Check):
    """A check that looks for text."""

    contains: Many[Text] = ()
    matches: Many[Regex] = ()

    @property
    def seeks_text(self) -> bool:
        return bool(self.contains or self.matches)

    def patterns(self, context: CheckContext) -> list[re.Pattern[str]]:
        """Compile all that must be found. A variable's value stands for itself, even in a regular expression."""
        escaped = {name: re.escape(value) for name, value in context.variables.items()}
        literals = [re.compile(re.escape(context.fill(text))) for text in self.contains]
        expressions = [re.compile(fill(pattern, escaped), re.MULTILINE) for pattern in self.matches]
        return literals + expressions

    def wording(self, context: CheckContext) -> str:
        """Describe what must be found, as in `contain 'a' and match /b+/`."""
        claims = [f"contain {context.quote(context.fill(text))}" for text in self.contains]
        claims += [f"match /{context.fill(pattern)}/" for pattern in self.matches]
        return " and ".join(claims)
