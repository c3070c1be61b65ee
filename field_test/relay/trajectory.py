"""A trajectory from the wire, for an agent that gives none of its own."""

import shlex
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from field_test import limits
from field_test.records.model_call import ModelCall, Role
from field_test.records.trajectory import (
    AgentInfo,
    CallStatus,
    Observation,
    ToolCall,
    ToolResult,
    Trajectory,
    TrajectoryStep,
)
from field_test.relay import prices
from field_test.relay.tool_output import exit_code
from field_test.relay.wire.base import Json, Message, Prompt, Reply
from field_test.store.redaction import Redactor
from field_test.text import digest

_SHORT = 200  # characters of each text, once the room is used up


@dataclass
class _Turn:
    """What one call adds: the new messages of its request, and the model's answer."""

    inputs: list[tuple[Message, CallStatus]] = field(default_factory=list)
    text: str = ""
    reasoning: str = ""
    tool_calls: list[ToolCall] = field(default_factory=list)
    words: str = ""  # `text`, whole and raw
    handed_over: str = ""  # the raw texts that it gave to tools other than a shell


@dataclass(frozen=True)
class Words:
    """What the model said in the agent's own conversation, an answer at a time, and not redacted."""

    answers: tuple[str, ...]
    are_whole: bool


class Turns:
    """Keeps what each call adds to its conversation, redacted and capped, until the calls' roles are known."""

    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor
        self._turns: defaultdict[int, _Turn] = defaultdict(_Turn)
        self._last_inputs: dict[int, str] = {}  # a digest, by conversation
        self._room = limits.MODEL_TRAJECTORY
        self._room_for_words = limits.MODEL_TRAJECTORY

    def add_prompt(self, number: int, conversation: int, prompt: Prompt) -> None:
        """Keep what follows the model's last turn in a request, unless it is a retry of the one before."""
        new = prompt.news()
        mark = digest(repr((len(prompt.messages), new)))
        if self._last_inputs.get(conversation) == mark:
            return
        self._last_inputs[conversation] = mark
        self._turns[number].inputs = [(replace(item, text=self._kept(item.text)), _status(item)) for item in new]

    def add_reply(self, number: int, reply: Reply) -> None:
        turn = self._turns[number]
        turn.text = self._kept(str(reply.text))
        turn.reasoning = self._kept(str(reply.reasoning))
        for place, use in enumerate(reply.tool_uses.values(), 1):
            arguments = {key: self._kept_value(value) for key, value in _with_command(use.arguments()).items()}
            call_id = use.id or f"call-{number}-{place}"
            turn.tool_calls.append(ToolCall(tool_call_id=call_id, function_name=use.name, arguments=arguments))
        self._room_for_words -= len(str(reply.text))
        if self._room_for_words >= 0:
            turn.words = str(reply.text)
            turn.handed_over = _handed_over(reply)[: limits.MESSAGE]

    def words(self, calls: Sequence[ModelCall]) -> Words:
        """Collect the model's words in these calls.

        Some agents end by a tool, as in `final_answer("Done")`. So the texts in the last answer's tool calls count too.
        """
        turns = [self._turns[call.number] for call in calls if call.role is Role.MAIN and call.complete]
        answers = [turn.words for turn in turns]
        answers += [turn.handed_over for turn in turns[-1:]]
        return Words(tuple(filter(str.strip, answers)), are_whole=self._room_for_words >= 0)

    def trajectory(self, name: str, calls: Sequence[ModelCall]) -> Trajectory:
        """Build the steps. A subagent's tool calls are among them, but it does not speak to the user."""
        steps: list[TrajectoryStep] = []
        asked: dict[int | None, TrajectoryStep] = {}  # the model's last step in each conversation
        broken: list[TrajectoryStep] = []
        for call in calls:
            if call.role is Role.SIDE:
                continue
            turn = self._turns[call.number]
            for message, status in turn.inputs:
                if message.speaker == "tool":
                    _answer([asked.get(call.conversation), *reversed(asked.values())], message, status)
                elif call.role is Role.MAIN:
                    steps.append(TrajectoryStep(step_id=0, timestamp=call.started, source="user", message=message.text))
            if call.complete or turn.tool_calls:
                step = _agent_step(call, turn)
                steps.append(step)
                asked[call.conversation] = step
                if not call.complete:
                    broken.append(step)
        # An answer that broke off is a step only if the agent acted on it.
        unused = {id(step) for step in broken if step.observation is None}
        return _assemble(name, [step for step in steps if id(step) not in unused], calls)

    def _kept(self, text: str) -> str:
        kept = self._redactor.excerpt(text, limits.MESSAGE if self._room > 0 else _SHORT)
        self._room -= len(kept)
        return kept

    def _kept_value(self, value: Any) -> Any:
        if isinstance(value, str):
            return self._kept(value)
        spelled = repr(value)
        if len(spelled) > _SHORT and self._room <= 0:
            return self._kept(spelled)
        self._room -= len(spelled)
        return self._redactor.tree(value)


def _handed_over(reply: Reply) -> str:
    """Return the one text of an answer's one tool call, unless that is a command."""
    match [_with_command(use.arguments()) for use in reply.tool_uses.values()]:
        case [arguments] if "command" not in arguments:
            texts = [value for value in arguments.values() if isinstance(value, str)]
            return texts[0] if len(texts) == 1 else ""
    return ""


def _status(message: Message) -> CallStatus:
    code = exit_code(message.text) if message.speaker == "tool" else None
    if code is None:
        return CallStatus(failed=None if message.failed is None else bool(message.failed))
    return CallStatus(failed=bool(message.failed or code), exit_code=code)


def _with_command(arguments: Json) -> Json:
    """Put a shell tool's line under `command`, where the checks look for it."""
    match arguments:
        case {"command": [str(shell), "-c" | "-lc", str(line)]} if shell.endswith("sh"):
            return {**arguments, "command": line}
        case {"command": [*words]}:
            return {**arguments, "command": shlex.join(map(str, words))}
        case {"cmd": str(line), **rest}:
            return {"command": line, **rest}
        case {"commands": [*lines], **rest} if all(isinstance(line, str) for line in lines):
            return {"command": "\n".join(lines), **rest}
    return arguments


def _agent_step(call: ModelCall, turn: _Turn) -> TrajectoryStep:
    return TrajectoryStep(
        step_id=0,
        timestamp=call.started,
        source="agent",
        model_name=call.model,
        message=turn.text if call.role is Role.MAIN else "",
        reasoning_content=turn.reasoning or None,
        tool_calls=list(turn.tool_calls) or None,
    )


def _answer(steps: Sequence[TrajectoryStep | None], message: Message, status: CallStatus) -> None:
    """Give a result to the open tool call that it answers. Gemini's calls may have no id, and go by their names."""
    for step in filter(None, steps):
        observation = step.observation or Observation()
        answered = {result.source_call_id for result in observation.results}
        waiting = [call for call in step.tool_calls or () if call.tool_call_id not in answered]
        matching = [call for call in waiting if call.tool_call_id == message.call_id]
        matching += [call for call in waiting if call.function_name == message.tool]
        if matching:
            result = ToolResult(source_call_id=matching[0].tool_call_id, content=message.text, extra=status)
            observation.results.append(result)
            step.observation = observation
            return


def _assemble(name: str, steps: list[TrajectoryStep], calls: Sequence[ModelCall]) -> Trajectory:
    for number, step in enumerate(steps, 1):
        step.step_id = number
    models = [call.model for call in calls if call.role is Role.MAIN and call.model]
    agent = AgentInfo(name=name, version="unknown", model_name=models[-1] if models else None)
    trajectory = Trajectory(agent=agent, steps=steps)
    usage = prices.usage(calls)
    metrics = trajectory.final_metrics
    metrics.total_prompt_tokens = usage.input_tokens
    metrics.total_cached_tokens = usage.cached_tokens
    metrics.total_completion_tokens = usage.output_tokens
    metrics.total_cost_usd = usage.cost_usd
    metrics.total_steps = len(steps)
    metrics.extra.turns = usage.turns
    return trajectory
