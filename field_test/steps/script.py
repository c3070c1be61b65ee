"""What runs the docs' steps inside the sandbox: an `Order` on stdin, and a line of JSON for each event on stdout."""

import json
import shlex
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace

from field_test.reading.crashes import leaves_a_question
from field_test.reading.shell import links
from field_test.steps.counter_tests import CounterTests, counter_tests, run_on_a_terminal, was_cut_short
from field_test.steps.servers import register, start
from field_test.steps.shell import Shell, ShellState, StepResult
from field_test.steps.statuses import Culprit


@dataclass(frozen=True)
class Order:
    """Lines to run in one shell."""

    lines: Sequence[str]
    seconds: float  # for them all
    state: ShellState
    seconds_each: float | None = None  # for examples, none of which stops the rest by failing
    counter_tests: bool = True
    mcp_servers: Mapping[str, str] = field(default_factory=dict)  # the lines that start one, each with its name


def main() -> None:
    """Run the lines, and tell each one's result, then its counter-tests, and at last the shell's state."""
    given = json.load(sys.stdin)
    order = Order(**{**given, "state": ShellState(**given["state"])})
    deadline = time.monotonic() + order.seconds
    servers: list[Culprit] = []
    with Shell(order.state) as shell:
        for line in order.lines:
            seconds = min(deadline - time.monotonic(), order.seconds_each or order.seconds)
            if line in order.mcp_servers:
                register(order.mcp_servers[line], line)
                result = start(line, shell, seconds)
            else:
                result = _run(shell, line, servers, seconds)
            if result.ending == "exited" and result.worked and leaves_a_question(result.output):
                result = _unless_it_waits(result, line, shell)
            _tell("result", result)
            if result.worked:
                continue
            if order.counter_tests and _is_worth_testing(result, order):
                _tell("counter_tests", counter_tests(line, result, shell.state()))
            if order.seconds_each is None or time.monotonic() >= deadline:
                break
        _tell("state", shell.state())


def _run(shell: Shell, line: str, servers: list[Culprit], seconds: float) -> StepResult:
    """Run a line. A server is stopped once it listens, and started again for a line that fails without it."""
    may_serve = not all(any(use.installs for use in link.uses) for link in links(line))
    result = shell.run(line, may_serve=may_serve, seconds=seconds)
    if result.ending == "exited" and result.culprit and servers:
        while servers:
            server = servers.pop(0)
            shell.run(f"(cd {shlex.quote(server.folder)} && {server.fed_by}{server.command}) &", seconds=seconds)
        result = shell.run(line, may_serve=may_serve, seconds=seconds)
    if result.ending == "exited" and result.culprit and was_cut_short(line, result.culprit, shell, seconds):
        return replace(result, exit_code=0, culprit=None)
    if result.ending == "served" and result.culprit:
        servers.append(result.culprit)
    return result


def _unless_it_waits(result: StepResult, line: str, shell: Shell) -> StepResult:
    """Mark a step unanswered if it waits on a terminal. Some prompts take the end of input for a cancel, and exit 0."""
    if run_on_a_terminal(line, shell.state(), 10 + 3 * result.seconds) == "waits":
        return replace(result, ending="unanswered", exit_code=None)
    return result


def _is_worth_testing(result: StepResult, order: Order) -> bool:
    """Whether a failure gets counter-tests. An example that never ends gets none: it counts as not run."""
    return result.ending == "exited" or (result.ending == "timeout" and order.seconds_each is None)


def _tell(kind: str, record: StepResult | CounterTests | ShellState) -> None:
    print(json.dumps([kind, asdict(record)]), flush=True)
