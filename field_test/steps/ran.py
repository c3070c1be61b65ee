"""A step that was run, with all that was seen of it."""

from dataclasses import dataclass
from functools import cached_property

from field_test.reading.crashes import Crash, crash_in
from field_test.reading.shell import Link, invocations, links
from field_test.steps.counter_tests import CounterTests
from field_test.steps.shell import StepResult
from field_test.steps.step import Step
from field_test.text import strip_escapes


@dataclass(frozen=True)
class Ran:
    """What the shell, the proxy and the tested site saw of a step, and what its counter-tests showed."""

    step: Step
    result: StepResult
    tests: CounterTests = CounterTests()  # noqa: RUF009
    blocked_hosts: tuple[str, ...] = ()  # those that the closed network kept it from
    missing_pages: tuple[str, ...] = ()  # for each that it names, as "the site under test has no /a.sh"
    dead_end: str = ""  # the same for one that a script of the step asked for, and seems to have needed

    @property
    def worked(self) -> bool:
        return self.result.worked and not self.missing_pages

    @property
    def was_cut_off(self) -> bool:
        """Whether it tried to reach something, and could not."""
        return bool(self.blocked_hosts) or self.result.failed_to_connect

    @property
    def ending(self) -> str:
        """How it ended, as "it exited 2". Of a line of several commands, or of a function, it names the one."""
        culprit, exit_code = self.result.culprit, self.result.exit_code
        is_one_of_several = culprit and invocations(self.step.text) != invocations(culprit.command)
        who = f"`{culprit.command}`" if culprit and is_one_of_several else "it"
        return f"{who} did not end" if exit_code is None else f"{who} exited {exit_code}"

    @cached_property
    def output(self) -> str:
        return strip_escapes(self.tests.output or self.result.output)

    @cached_property
    def crash(self) -> Crash | None:
        return crash_in(self.output)

    @cached_property
    def link(self) -> Link | None:
        """The command that failed, parsed."""
        command = self.result.culprit.command if self.result.culprit else self.step.text
        return next((link for link in reversed(links(command)) if not link.is_substituted), None)
