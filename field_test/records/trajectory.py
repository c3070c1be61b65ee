"""What an agent said and did, in the shape of the Agent Trajectory Interchange Format (ATIF v1.8).

Whatever ATIF has no field for goes under its `extra` keys. Unlike other records these are filled in
piece by piece, while the agent's events arrive.
"""

from collections.abc import Iterator
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field


class TrajectoryPart(BaseModel):
    """A piece of a trajectory. It is not frozen."""

    model_config = ConfigDict(defer_build=True)


class ToolCall(TrajectoryPart):
    """One use of a tool by the agent."""

    tool_call_id: str
    function_name: str
    arguments: dict[str, Any]

    @property
    def command(self) -> str | None:
        """The shell line, if this is a call of the agent's shell tool."""
        command = self.arguments.get("command")
        return command if isinstance(command, str) else None


class CallStatus(TrajectoryPart):
    """How a tool call ended. None where the agent's CLI does not say."""

    failed: bool | None = None
    exit_code: int | None = None


class ToolResult(TrajectoryPart):
    """What a tool gave back for one call."""

    source_call_id: str
    content: str
    extra: CallStatus = Field(default_factory=CallStatus)


class Observation(TrajectoryPart):
    """The results of one step's tool calls."""

    results: list[ToolResult] = Field(default_factory=list)


class TrajectoryStep(TrajectoryPart):
    """One message, with any tool calls that came with it."""

    step_id: int
    timestamp: str | None = None
    source: Literal["system", "user", "agent"]
    model_name: str | None = None
    message: str = ""
    reasoning_content: str | None = None
    tool_calls: list[ToolCall] | None = None
    observation: Observation | None = None


class AgentInfo(TrajectoryPart):
    """The agent CLI, and the model behind it."""

    name: str
    version: str
    model_name: str | None = None
    extra: dict[str, str] | None = None  # `command`, by which a built-in CLI was first launched


class Effort(TrajectoryPart):
    """The measures of effort for which ATIF has no field."""

    turns: int | None = None
    user_turns: int = 0
    seconds: float = 0.0


class Metrics(TrajectoryPart):
    """The totals of an attempt. None is unknown."""

    total_prompt_tokens: int | None = None
    total_completion_tokens: int | None = None
    total_cached_tokens: int | None = None
    total_cost_usd: float | None = None
    total_steps: int | None = None
    extra: Effort = Field(default_factory=Effort)


class Trajectory(TrajectoryPart):
    """The content of trajectory.json."""

    schema_version: str = "ATIF-v1.8"
    session_id: str | None = None
    agent: AgentInfo
    steps: list[TrajectoryStep] = Field(default_factory=list)
    final_metrics: Metrics = Field(default_factory=Metrics)

    def messages(self) -> list[str]:
        """What the agent said to the user."""
        return [step.message for step in self.steps if step.source == "agent" and step.message]

    def calls(self) -> Iterator[tuple[TrajectoryStep, ToolCall, ToolResult | None]]:
        """Yield each tool call with its step, and with its result if one came."""
        for step in self.steps:
            observation = step.observation or Observation()
            results = {result.source_call_id: result for result in observation.results}
            for call in step.tool_calls or ():
                yield step, call, results.get(call.tool_call_id)
