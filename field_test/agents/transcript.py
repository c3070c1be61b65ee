"""An agent's output as it arrives, turned into a trajectory."""

import json
import re
import time
from contextlib import suppress
from typing import Any

from field_test import limits
from field_test.records.scorecard import Fault, Reason, Usage
from field_test.records.trajectory import AgentInfo, Observation, Status, Step, ToolCall, ToolResult, Trajectory
from field_test.sandbox.process import Ending
from field_test.store.logs import Spool
from field_test.store.redaction import Redactor
from field_test.store.runs import now
from field_test.text import encode, last_lines

Event = dict[str, Any]

EXIT_GRACE = 5.0  # for an agent that has given its result and does not exit
_TEMPORARY_FAILURE = 75
_TRAJECTORY_ROOM = 16 * limits.MB
_MOST_STEPS = 20_000
_CODE = re.compile(r"```.*?```|`[^`\n]*`|\w+://\S*[^\s?]", re.DOTALL)
_QUESTION = re.compile(
    r"""\?[\s"'*_)\]]*(\s|$)|\uff1f|\b(let me know|please (confirm|approve)|say the word)\b""", re.IGNORECASE
)


class Transcript:
    """The trajectory is redacted and capped, for keeping. `said` and `shown` are whole and raw, for judging."""

    def __init__(self, name: str, redactor: Redactor) -> None:
        self.trajectory = Trajectory(agent=AgentInfo(name=name, version="unknown"))
        self.redactor = redactor
        self.said = Spool()  # its messages to the user
        self.shown = Spool()  # what its tools put before it
        self.exchanges: list[tuple[str, str]] = []  # each user message, and the answer to it so far
        self.done_at: float | None = None
        self.overtime: Fault | None = None
        self._errors = bytearray()

    def close(self) -> None:
        self.said.close()
        self.shown.close()

    def add_step(self, source: Any, message: str = "") -> Step:
        step = Step(step_id=len(self.trajectory.steps) + 1, timestamp=now(), source=source, message=message)
        self.trajectory.steps.append(step)
        return step

    def begin_turn(self, message: str) -> None:
        self.add_step("user", self.redactor.excerpt(message, limits.TEXT_FILE))
        self.exchanges.append((message, ""))
        self.done_at = None
        self._errors.clear()

    def set_answer(self, answer: str) -> None:
        self.exchanges[-1] = (self.exchanges[-1][0], answer)

    def asks_a_question(self) -> bool:
        return bool(_QUESTION.search(_CODE.sub(" code ", self.exchanges[-1][1][-20_000:])))

    def stdout(self, data: bytes) -> bytes | None:
        raise NotImplementedError

    def stderr(self, data: bytes) -> None:
        self._errors += data
        del self._errors[: -limits.MB]

    @property
    def error_output(self) -> str:
        return self.redactor.data(bytes(self._errors)).decode("utf-8", "replace")

    def should_end(self) -> bool:
        return self.done_at is not None and time.monotonic() - self.done_at > EXIT_GRACE

    def time_up(self, timeout: float, youngest: float) -> None:
        """The blame is fixed now: what an agent prints while it is being ended says nothing of why it ran late."""
        if self.done_at is None:
            self.overtime = self.blame_for_timeout(timeout, youngest)

    def blame_for_timeout(self, timeout: float, youngest: float) -> Fault:
        return Fault(reason=Reason.TIMEOUT, detail=f"the agent was still at work after {timeout:g} s")

    def end_turn(self, ending: Ending) -> Fault | None:
        """For a plain command, the exit code is all that there is to go by."""
        code, errors = ending.exit_code, last_lines(self.error_output)
        if not code:
            return self.overtime
        if code == _TEMPORARY_FAILURE:
            return Fault(
                reason=Reason.PROVIDER, detail=f"the command reported a temporary failure (exit 75)\n{errors}".strip()
            )
        if code in (126, 127):
            return Fault(
                reason=Reason.AGENT_START, detail=f"the shell could not start a command (exit {code})\n{errors}".strip()
            )
        return Fault(reason=Reason.AGENT_EXIT, detail=f"the agent's command exited {code}\n{errors}".strip())

    def faults(self, ending: Fault | None, has_docs: bool) -> list[Fault]:
        """What the rule is to weigh, given how the last turn ended."""
        if ending and ending.reason is Reason.AGENT_START and has_docs:
            # It did start, then: the shell's 126 or 127 is for one of the agent's own commands.
            return [Fault(reason=Reason.AGENT_EXIT, detail=ending.detail)]
        return [ending] if ending else []

    def usage(self) -> Usage:
        metrics = self.trajectory.final_metrics
        return Usage(
            turns=metrics.extra.turns,
            input_tokens=metrics.total_prompt_tokens,
            cached_tokens=metrics.total_cached_tokens,
            output_tokens=metrics.total_completion_tokens,
            cost_usd=metrics.total_cost_usd,
        )


class EventTranscript(Transcript):
    """For agents that print one JSON event a line. Unknown events and cut-off lines are passed over."""

    def __init__(self, name: str, redactor: Redactor) -> None:
        super().__init__(name, redactor)
        self.pending: dict[str, Step] = {}  # tool calls with no result yet
        self.last_event = time.monotonic()
        self._line = bytearray()
        self._step: Step | None = None
        self._room = _TRAJECTORY_ROOM

    def on_event(self, event: Event) -> None:
        raise NotImplementedError

    def begin_turn(self, message: str) -> None:
        super().begin_turn(message)
        self._step, self.last_event = None, time.monotonic()
        self.pending.clear()

    def stdout(self, data: bytes) -> None:
        *whole, rest = data.split(b"\n")
        for line in whole:
            self._read(bytes(self._line + line))
            self._line.clear()
        if len(self._line) <= limits.EVENT_LINE:
            self._line += rest

    def _read(self, line: bytes) -> None:
        if line.lstrip().startswith(b"{") and len(line) <= limits.EVENT_LINE:
            with suppress(ValueError, KeyError, TypeError, AttributeError, IndexError, RecursionError):
                event = json.loads(line.decode("utf-8", "replace"))
                self.on_event(event)

    def flush(self) -> None:
        self.stdout(b"\n")

    def end_turn(self, ending: Ending) -> Fault | None:
        self.flush()
        return super().end_turn(ending)

    def _kept(self, text: str) -> str:
        kept = self.redactor.excerpt(text, limits.MESSAGE if self._room > 0 else 200)
        self._room -= len(kept)
        return kept

    def on_progress(self) -> None:
        self.last_event, self.done_at = time.monotonic(), None

    def agent_step(self) -> Step:
        """The model's current turn. Once its tools have answered, whatever comes next is a new one."""
        self.on_progress()
        if self._step is None or (self._step.observation and len(self.trajectory.steps) < _MOST_STEPS):
            self._step = self.add_step("agent")
            self._step.model_name = self.trajectory.agent.model_name
            effort = self.trajectory.final_metrics.extra
            effort.turns = (effort.turns or 0) + 1
        return self._step

    def say(self, text: str, *, continues: bool = False) -> None:
        """`continues` marks one piece of a streamed message."""
        step = self.agent_step()
        is_new = not (continues and step.message)
        self.said.write(encode(("\n" if is_new and self.said.size else "") + text))
        whole = text if not step.message else self.exchanges[-1][1] + ("\n\n" if is_new else "") + text
        self.set_answer(whole[-4 * limits.MESSAGE :])
        self._room += len(step.message)
        step.message = self._kept(whole)

    def think(self, text: str) -> None:
        step = self.agent_step()
        step.reasoning_content = self._kept((step.reasoning_content or "") + text)

    def call(self, id: str, tool: str, arguments: Any) -> None:
        step = self.agent_step()
        given = arguments if isinstance(arguments, dict) else {"input": arguments}
        kept = {key: self._kept(value) if isinstance(value, str) else value for key, value in given.items()}
        call = ToolCall(tool_call_id=self._unique(id), function_name=tool, arguments=kept)
        step.tool_calls = [*(step.tool_calls or ()), call]
        self.pending[id] = step

    def result(self, id: str, output: str, failed: bool | None, exit_code: int | None = None) -> None:
        self.on_progress()
        self.shown.write(encode(f"{output}\n-\n"))  # no passage runs from one output into the next
        if step := self.pending.pop(id, None):
            status = Status(failed=failed, exit_code=exit_code)
            step.observation = step.observation or Observation()
            result = ToolResult(source_call_id=self._unique(id), content=self._kept(output), extra=status)
            step.observation.results.append(result)

    def _unique(self, id: str) -> str:
        """Some CLIs number their calls afresh in each turn."""
        return id if len(self.exchanges) == 1 else f"{id}-{len(self.exchanges)}"

    def add_tokens(self, prompt: int, cached: int, completion: int) -> None:
        """`prompt` includes `cached`."""
        metrics = self.trajectory.final_metrics
        metrics.total_prompt_tokens = (metrics.total_prompt_tokens or 0) + prompt
        metrics.total_cached_tokens = (metrics.total_cached_tokens or 0) + cached
        metrics.total_completion_tokens = (metrics.total_completion_tokens or 0) + completion
