"""Building a trajectory from an agent that prints one JSON event a line."""

import json
import time
from typing import Any

from field_test import limits
from field_test.agents.transcript import Transcript
from field_test.records.trajectory import CallStatus, Observation, ToolCall, ToolResult, TrajectoryStep
from field_test.store.redaction import Redactor
from field_test.text import encode

Event = dict[str, Any]

_TRAJECTORY_ROOM = 16 * limits.MB
_MOST_STEPS = 20_000


class EventTranscript(Transcript):
    """Splits stdout into events for `on_event`, which reports them by `say`, `think`, `call` and `result`."""

    def __init__(self, name: str, redactor: Redactor) -> None:
        super().__init__(name, redactor)
        self.pending: dict[str, tuple[TrajectoryStep, ToolCall]] = {}  # tool calls with no result yet
        self.last_event = time.monotonic()
        self.newest_tool: str | None = None  # only while its call is the last thing that happened
        self._line = bytearray()
        self._room = _TRAJECTORY_ROOM

    def on_event(self, event: Event) -> None:
        raise NotImplementedError

    def on_text(self, line: bytes) -> None:
        """Take in a line that is no event."""

    def on_progress(self) -> None:
        self.last_event = time.monotonic()
        self.done_at = self.newest_tool = None

    def begin_turn(self, message: str) -> None:
        super().begin_turn(message)
        self.on_progress()
        self.pending.clear()

    def stdout(self, data: bytes) -> None:
        *whole, rest = data.split(b"\n")
        for line in whole:
            self._read(bytes(self._line + line))
            self._line.clear()
        if len(self._line) <= limits.EVENT_LINE:
            self._line += rest

    def _read(self, line: bytes) -> None:
        if not line.lstrip().startswith(b"{"):
            self.on_text(line)
            return
        try:
            self.on_event(json.loads(line[: limits.EVENT_LINE].decode("utf-8", "replace")))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            self.unread_events += 1
            self.on_text(line)

    def _kept(self, text: str) -> str:
        """The text as the trajectory keeps it: redacted, and cut short once the trajectory is full."""
        kept = self.redactor.excerpt(text, limits.MESSAGE if self._room > 0 else 200)
        self._room -= len(kept)
        return kept

    def _agent_step(self) -> TrajectoryStep:
        """The model's current turn. Once its tools have answered, whatever comes next is a new one."""
        self.on_progress()
        step = self.trajectory.steps[-1]
        if step.source != "agent" or (step.observation and len(self.trajectory.steps) < _MOST_STEPS):
            step = self.add_step("agent")
            step.model_name = self.trajectory.agent.model_name
            effort = self.trajectory.final_metrics.extra
            effort.turns = (effort.turns or 0) + 1
        return step

    def say(self, text: str, *, continues: bool = False) -> None:
        """Add a message to the user. `continues` marks one piece of a streamed message."""
        step = self._agent_step()
        is_new = not (continues and step.message)
        if is_new and self.replies.size:
            self.replies.write(b"\n")
        self.replies.write(encode(text))
        whole = text
        if step.message:
            whole = self.exchanges[-1][1] + ("\n\n" if is_new else "") + text
        self.set_answer(whole[-4 * limits.MESSAGE :])
        self._room += len(step.message)
        step.message = self._kept(whole)

    def think(self, text: str) -> None:
        step = self._agent_step()
        step.reasoning_content = self._kept((step.reasoning_content or "") + text)

    def kept_arguments(self, arguments: Any) -> dict[str, Any]:
        kept = dict(arguments) if isinstance(arguments, dict) else {"input": arguments}
        for key, value in kept.items():
            if isinstance(value, str):
                kept[key] = self._kept(value)
        return kept

    def call(self, id: str, tool: str, arguments: Any) -> None:
        step = self._agent_step()
        kept = self.kept_arguments(arguments)
        turn = len(self.exchanges)  # some CLIs number their calls afresh in each
        call = ToolCall(tool_call_id=id if turn == 1 else f"{id}-{turn}", function_name=tool, arguments=kept)
        step.tool_calls = [*(step.tool_calls or ()), call]
        self.pending[id] = (step, call)
        self.newest_tool = tool

    def result(
        self, id: str, output: str, failed: bool | None, exit_code: int | None = None, *, denied: bool = False
    ) -> None:
        """Add a call's result. `denied` is for one that the CLI refused for want of an approval."""
        self.on_progress()
        self.tool_output.write(encode(f"{output}\n-\n"))  # no passage runs from one output into the next
        if id not in self.pending:
            return
        step, call = self.pending.pop(id)
        status = CallStatus(failed=failed, exit_code=exit_code)
        result = ToolResult(source_call_id=call.tool_call_id, content=self._kept(output), extra=status)
        step.observation = step.observation or Observation()
        step.observation.results.append(result)
        target = call.command or call.arguments.get("file_path") or f"{call.function_name} {call.arguments}"
        if denied:
            self.denials[str(target)] = output
        elif not failed:
            self.denials.pop(str(target), None)

    def add_tokens(self, prompt: int, cached: int, completion: int) -> None:
        """Add to the totals. `prompt` includes `cached`."""
        metrics = self.trajectory.final_metrics
        metrics.total_prompt_tokens = (metrics.total_prompt_tokens or 0) + prompt
        metrics.total_cached_tokens = (metrics.total_cached_tokens or 0) + cached
        metrics.total_completion_tokens = (metrics.total_completion_tokens or 0) + completion
