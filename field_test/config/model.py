"""The keys of field-test.toml."""

import re
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    ConfigDict,
    Field,
    JsonValue,
    TypeAdapter,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)

from field_test.config.drills import Drill
from field_test.config.lint import Lint
from field_test.config.values import (
    Count,
    Duration,
    Env,
    InnerPath,
    Jobs,
    Lower,
    Many,
    Money,
    Name,
    Number,
    Pause,
    Positive,
    Regex,
    Some,
    Table,
    Text,
    Variable,
)

SandboxMode = Annotated[Literal["auto", "bwrap", "process"], Lower]
Method = Annotated[Name, AfterValidator(str.upper)]
UrlPath = Annotated[Name, AfterValidator(lambda path: path if path.startswith("/") else f"/{path}")]

_NAMES = {"npm": r"(@[\w~-][\w.~-]*/)?\w[\w.~-]*", "pypi": r"[A-Za-z0-9]([\w.-]*[A-Za-z0-9])?"}


class Package(Table):
    name: Name = Field(description="The name that an agent installs.")
    ecosystem: Annotated[Literal["npm", "pypi"], Lower]
    docs: Some[InnerPath] = Field(description="Paths or globs, from the package folder (npm) or site-packages (pypi).")
    source: Name | None = Field(default=None, description='A folder, an archive, "git:REF", "published[@V]" or "any".')
    must_declare: bool | None = Field(
        default=None, description="Want a manifest entry. Default: true for npm, false for pypi."
    )
    must_remain: bool = Field(default=True, description="False for a tool that is run by npx or uvx.")
    may_change: Many[InnerPath] = Field(
        default=(), description="Shipped files that the package itself rewrites once in use."
    )
    pack: Text | None = Field(
        default=None, description="Your own pack command. It writes one archive into {{out_dir}}."
    )
    also_serve: Many[Name] = Field(default=(), description="Folders or archives of unreleased sibling packages.")
    python: Name | None = Field(default=None, description="The interpreter for the project's virtual environment.")

    @model_validator(mode="after")
    def _valid_name(self) -> Self:
        if not re.fullmatch(_NAMES[self.ecosystem], self.name, re.ASCII):
            raise ValueError(f"{self.name!r} is not a valid name for ecosystem '{self.ecosystem}' (give no version)")
        return self

    @property
    def wants_declaration(self) -> bool:
        return self.ecosystem == "npm" if self.must_declare is None else self.must_declare


class Route(Table):
    method: Method = "GET"
    path: UrlPath = Field(description="May hold * for one path segment.")
    status: Annotated[int, Field(ge=200, le=599), Number] = 200
    json_: JsonValue = Field(default=None, alias="json")
    body: str | None = None
    headers: dict[str, str] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _one_body(self) -> Self:
        if self.json_ is not None and self.body is not None:
            raise ValueError("give 'json' or 'body', not both")
        return self


class Api(Table):
    env: Variable = Field(description="The variable that carries the stand-in API's URL.")
    routes: Many[Route] = ()


class Sandbox(Table):
    mode: SandboxMode = "auto"
    read: Many[Name] = Field(default=(), description="More paths that an attempt may read.")
    write: Many[Name] = Field(default=(), description="More paths that an attempt may write.")
    wrapper: Text | Some[Text] | None = Field(
        default=None, description="Your own confinement tool, put before each command."
    )
    allow_hosts: Many[Name] | None = Field(
        default=None, description='The only other hosts: "host", "host:port", "*.host".'
    )

    @field_validator("allow_hosts")
    @classmethod
    def _hosts(cls, hosts: tuple[str, ...] | None) -> tuple[str, ...] | None:
        for host in hosts or ():
            if not re.fullmatch(r"((\*\.)?[\w.-]+|\[[0-9a-fA-F:]+\])(:\d{1,5})?", host):
                raise ValueError(f'{host!r} is not a host. Write "example.com", "example.com:8443" or "*.example.com"')
        return hosts


class AgentTable(Table):
    command: Text | None = Field(default=None, description="The shell command of an agent that is not built in.")
    args: Many[str] = Field(default=(), description="Extra arguments.")
    env: Env = Field(default_factory=dict)
    login: bool = Field(default=False, description="Copy this CLI's login file into each private HOME.")
    jobs: Jobs | None = Field(default=None, description="The most attempts of this agent at once.")
    pty: bool = Field(default=False, description="Run the command on a terminal.")
    answers: dict[Regex, str] = Field(default_factory=dict, description="With pty: a pattern, and the line to type.")
    done: Regex | None = Field(default=None, description="With pty: a pattern that says the agent has finished.")

    @model_validator(mode="after")
    def _terminal_keys(self) -> Self:
        if (self.answers or self.done) and not self.pty:
            raise ValueError("'answers' and 'done' need pty = true")
        if self.pty and not any("{{prompt" in text for text in (self.command or "", *self.answers.values())):
            raise ValueError("with pty = true, 'command' or an answer must hold {{prompt}} or {{prompt_file}}")
        return self


class CheckTable(Table):
    """The keys that all checks share. Each check type validates the rest."""

    model_config = ConfigDict(extra="allow")

    name: Name
    type: Annotated[str, Lower]
    negate: bool = False
    weight: Annotated[float, Field(ge=0, allow_inf_nan=False), Number] = 1.0


class Overridable(Table):
    """The keys that a scenario or an arm may override."""

    prompt: Text | None = Field(default=None, description="What the user asks the agent.")
    prompt_file: Name | None = Field(
        default=None, description="A file, or FILE#heading for the first code block under it."
    )
    fixtures: Some[Name] | None = Field(default=None, description="Built-in names or folders.")
    solution: Many[Text] | None = Field(default=None, description="The commands that stub:compliant runs.")
    replies: Many[Text] | None = Field(default=None, description="What the user answers when the agent asks.")
    timeout: Duration | None = Field(default=None, description="For one attempt. Default: 15m.")
    env: Env = Field(default_factory=dict, description="Variables set in each attempt.")
    expected_calls: Many[Text] | None = Field(
        default=None, description="What traces are scored against. Default: solution."
    )
    ruled_out: Many[Name] | None = Field(default=None, description="Tools and commands that count as wrong_tool.")

    @model_validator(mode="after")
    def _one_prompt(self) -> Self:
        if self.prompt is not None and self.prompt_file is not None:
            raise ValueError("give 'prompt' or 'prompt_file', not both")
        return self


class Hint(Table):
    text: Text
    keywords: Some[Name] = Field(description="The text is added only to a prompt that holds one of these.")


class Variant(Overridable):
    name: Name
    source: Name | None = None
    prompt_append: Text | Some[Hint] | None = None

    @field_validator("prompt_append", mode="wrap")
    @classmethod
    def _text_or_hints(cls, value: object, validate: ValidatorFunctionWrapHandler) -> object:
        """A mistake in a hint is explained as that, and not as a failure to be text."""
        return TypeAdapter(Some[Hint]).validate_python(value) if isinstance(value, list | dict) else validate(value)


class Scenario(Variant):
    checks: Many[CheckTable] | None = None
    expect_install: bool = Field(default=True, description="False for a control, in which the package should stay out.")


class Arm(Variant):
    gate: bool = Field(default=True, description="False to report this arm and leave it out of the verdict.")


class Config(Overridable):
    package: Package
    checks: Many[CheckTable] | None = None
    rounds: Positive = Field(default=1, description="Audited rounds wanted for each cell.")
    retries: Count | None = Field(default=None, description="A cell's pool of retries. Default: 2 × rounds.")
    min_audited: Positive | None = Field(default=None, description="Audited rounds enough for a pass. Default: rounds.")
    extend_to: Positive | None = Field(default=None, description="Where results differ, go on to this many rounds.")
    require: Annotated[Literal["audited", "every-attempt"], Lower] = "audited"
    backoff: Pause = Field(default=3.0, description="The wait after a provider or registry fault. It doubles.")
    jobs: Jobs = Field(default=1, description="Attempts at once.")
    max_cost: Money | None = Field(default=None, description="Stop launching at this many US dollars.")
    max_attempts: Positive | None = Field(default=None, description="Stop launching at this many attempts.")
    max_replies: Count = Field(default=2, description="The most scripted replies in one attempt.")
    personas: Some[Name] = Field(default=("standard",), description="Built-in names or Markdown files.")
    agents: Many[Name] = Field(default=(), description="NAME or NAME:MODEL.")
    setup: Many[Text] = Field(default=(), description="Commands that prepare each fixture, once a run.")
    pass_env: Many[Variable] = Field(default=(), description="Variables passed on beyond the allowlist.")
    api: Api | None = None
    sandbox: Sandbox = Field(default_factory=Sandbox)
    lint: Lint = Field(default_factory=Lint)
    agent: dict[str, AgentTable] = Field(default_factory=dict)
    scenarios: Many[Scenario] = ()
    arms: Many[Arm] = ()
    drills: Many[Drill] = ()

    @field_validator("agent", mode="before")
    @classmethod
    def _agent_is_a_table(cls, value: object) -> object:
        if isinstance(value, str | list):
            raise ValueError("is for [agent.NAME] tables. Did you mean 'agents'?")
        return value

    @field_validator("scenarios", "arms")
    @classmethod
    def _distinct_names(cls, variants: tuple[Variant, ...]) -> tuple[Variant, ...]:
        names = [variant.name for variant in variants]
        for name in names:
            if names.count(name) > 1:
                raise ValueError(f"two are named '{name}'")
        return variants
