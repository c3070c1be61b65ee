"""Running steps under an environment's sandbox, with what the proxy and the tested site saw of each."""

import json
import shutil
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from field_test import assets
from field_test.attempt.environment import Environment, SandboxFault
from field_test.errors import GateError
from field_test.sandbox.bwrap import PYTHON
from field_test.sandbox.process import Listener
from field_test.steps.counter_tests import CounterTests
from field_test.steps.ran import Ran
from field_test.steps.script import Order
from field_test.steps.shell import ShellState, StepResult
from field_test.steps.statuses import Culprit
from field_test.steps.step import Step
from field_test.text import last_lines

if TYPE_CHECKING:
    from field_test.subjects.site.serving import DocServer

_SCRIPT = "import sys; sys.path += sys.argv[1:]; from field_test.steps.script import main; main()"
_GRACE = 60  # seconds for the script to end a step that is out of time, and to try it again
_HTTP_ERROR = (22, 8)  # how curl and wget exit


def run_steps(
    environment: Environment, steps: Sequence[Step], order: Order, running: Path | None = None
) -> tuple[list[Ran], ShellState]:
    """Run the lines of these steps under one sandbox, so that what one leaves running is there for the next.

    The file `running` always holds the step that is under way.
    """
    if shutil.which("bash") is None:
        raise GateError("bash is needed to run the docs' steps, but is not on PATH")
    events = _Events(environment, steps, running)
    argv = [PYTHON, "-EsSBc", _SCRIPT, *assets.import_path()]
    order = replace(order, mcp_servers={step.text: step.server for step in steps if step.server})
    stdin = json.dumps(asdict(order)).encode()
    ended = environment.run(argv, events, 2 * order.seconds + _GRACE, stdin=stdin, readable=assets.libraries())
    is_whole = len(events.ran) == len(steps) or any(not ran.result.worked for ran in events.ran)
    if not is_whole and order.seconds_each is None:
        said = last_lines(events.errors.decode("utf-8", "replace"))
        step = steps[len(events.ran)]
        if ended.over_limit:
            raise SandboxFault(f"`{step.text}` was ended: it {ended.over_limit}")
        raise SandboxFault(f"the shell for the steps was lost (exit {ended.exit_code}) at `{step.text}`\n{said}")
    return events.ran, events.state


class _Events(Listener):
    """Takes each step's result as it comes, and with it what the services have seen since the last."""

    def __init__(self, environment: Environment, steps: Sequence[Step], running: Path | None) -> None:
        self._environment = environment
        self._steps = steps
        self._running = running
        self._line = b""
        self._refused = self._refused_so_far()
        self._servers = _doc_servers(environment)
        self._logged = self._logged_so_far()
        self.ran: list[Ran] = []
        self.state = ShellState()
        self.errors = b""
        self._note_running()

    def stdout(self, data: bytes) -> None:
        *whole, self._line = (self._line + data).split(b"\n")
        for line in whole:
            kind, record = json.loads(line)
            if kind == "result":
                self._add_result(record)
            elif kind == "counter_tests":
                self._add_tests(CounterTests(**{**record, "absent": tuple(record["absent"])}))
            else:
                self.state = ShellState(**record)

    def stderr(self, data: bytes) -> None:
        self.errors = (self.errors + data)[-10_000:]

    def _add_result(self, record: dict[str, Any]) -> None:
        step = self._steps[len(self.ran)]
        result = StepResult(**{**record, "culprit": record["culprit"] and Culprit(**record["culprit"])})
        before, self._refused = self._refused, self._refused_so_far()
        if result.worked and not self._environment.network.is_closed:
            result = replace(result, failed_to_connect=False)
        blocked = tuple(self._refused - before)
        self.ran.append(
            Ran(step, result, CounterTests(), blocked, self._missing_pages(step), self._dead_end(step, result))
        )
        self._logged = self._logged_so_far()
        if result.worked:
            self._note_running()

    def _add_tests(self, tests: CounterTests) -> None:
        """Add counter-tests to the last step. On an open network, a failure to connect counts only if it recurred."""
        ran = self.ran[-1]
        if tests.connected_again and not self._environment.network.is_closed:
            ran = replace(ran, result=replace(ran.result, failed_to_connect=False))
        self.ran[-1] = replace(ran, tests=tests)
        self._refused, self._logged = self._refused_so_far(), self._logged_so_far()
        self._note_running()

    def _refused_so_far(self) -> Counter[str]:
        return Counter({asked.host: asked.count for asked in self._environment.hosts() or () if not asked.allowed})

    def _logged_so_far(self) -> list[int]:
        return [len(server.requests) for server in self._servers]

    def _missing_pages(self, step: Step) -> tuple[str, ...]:
        """Say of each address in a step that got a 404 that the site or the repository under test lacks it."""
        missing = []
        for server in self._servers:
            named = [it for it in list(server.requests) if it.status == 404 and it.host + it.path in step.text]
            missing += [server.has_no(it.host, it.path) for it in named if server.lacks(it.host, it.path)]
        return tuple(dict.fromkeys(missing))

    def _dead_end(self, step: Step, result: StepResult) -> str:
        """Say the same of the last address that a step's script asked for, unless that may be an optional file.

        There are two signs that it is none: the step shows the 404, and the script has got no other file. A step that
        failed needs one of them, and a step that exited 0 both.
        """
        for server, logged in zip(self._servers, self._logged, strict=True):
            statuses = {(it.host, it.path): it.status for it in server.requests[logged:]}
            own = {address: status for address, status in statuses.items() if "".join(address) not in step.text}
            last = next(reversed(own), None)
            if last is None or own[last] != 404 or not server.lacks(*last):
                continue
            signs = ("404" in result.output or result.exit_code in _HTTP_ERROR, 200 not in own.values())
            if all(signs) if result.worked else any(signs):
                return server.has_no(*last)
        return ""

    def _note_running(self) -> None:
        if self._running and len(self.ran) < len(self._steps):
            self._running.write_text(self._steps[len(self.ran)].text, "utf-8", "replace")


def _doc_servers(environment: Environment) -> "list[DocServer]":
    """List the servers of the site and the repository under test."""
    config = environment.context.file.config
    if not (config.site or config.repo):
        return []
    from field_test.subjects.site.serving import DocServer

    return [server for server in environment.services if isinstance(server, DocServer)]
