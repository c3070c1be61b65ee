"""An `[agent.NAME]` table."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from field_test.config.values import Env, Jobs, Lower, Many, Regex, Text, TomlTable

ProviderName = Annotated[Literal["anthropic", "openai", "gemini"], Lower]


class AgentTable(TomlTable):
    """Settings for a built-in agent, or the definition of your own."""

    command: Text | None = Field(default=None, description="The shell command of an agent that is not built in.")
    acp: Text | None = Field(default=None, description="The shell command of an agent that speaks ACP.")
    args: Many[str] = Field(default=(), description="Extra arguments.")
    calibrate: bool | None = Field(default=None, description="Count its failures only if it can do a simple setup.")
    env: Env = Field(default_factory=dict)
    login: bool = Field(default=False, description="Copy this CLI's login file into each private HOME.")
    provider: ProviderName | None = Field(default=None, description="Whose API the command calls, through the relay.")
    relay: bool = Field(default=True, description="False lets a built-in agent hold its key and call its provider.")
    jobs: Jobs | None = Field(default=None, description="The most attempts of this agent at once.")
    pty: bool = Field(default=False, description="Run the command on a terminal.")
    answers: dict[Regex, str] = Field(default_factory=dict, description="With pty: a pattern, and the line to type.")
    done: Regex | None = Field(default=None, description="With pty: a pattern that says the agent has finished.")

    @model_validator(mode="after")
    def _keys_that_go_together(self) -> Self:
        if self.acp and (self.command or self.pty):
            raise ValueError("'acp' is the agent's command, so it cannot go with 'command' or pty = true")
        if self.provider and not self.relay:
            raise ValueError("'provider' sends the command through the relay, so it cannot go with relay = false")
        if (self.answers or self.done) and not self.pty:
            raise ValueError("'answers' and 'done' need pty = true")
        if self.pty and not any("{{prompt" in text for text in (self.command or "", *self.answers.values())):
            raise ValueError("with pty = true, 'command' or an answer must hold {{prompt}} or {{prompt_file}}")
        return self
