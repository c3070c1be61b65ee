"""The keys of field-test.toml."""

from contextlib import suppress
from typing import Annotated, Literal, Self, get_args
from urllib.parse import urlsplit

from pydantic import (
    ConfigDict,
    Field,
    JsonValue,
    TypeAdapter,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)

from field_test.config.addresses import Address
from field_test.config.agent import AgentTable
from field_test.config.api import Api
from field_test.config.drills import Drill
from field_test.config.lint import Lint
from field_test.config.mcp import Mcp
from field_test.config.package import Package
from field_test.config.repo import Repo
from field_test.config.sandbox import ANY_HOST, Sandbox
from field_test.config.services import LOOPBACK, ServiceTable
from field_test.config.site import Site
from field_test.config.skill import Skill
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
    Share,
    Some,
    SubjectTable,
    Text,
    TomlTable,
    Variable,
)


class CheckTable(TomlTable):
    """The keys that all checks share. Each check type validates the rest."""

    model_config = ConfigDict(extra="allow")

    name: Name
    type: Annotated[str, Lower]
    negate: bool = False
    weight: Annotated[float, Field(ge=0, allow_inf_nan=False), Number] = 1.0
    critical: bool = Field(default=False, description="One failure fails the gate, in a void attempt too.")
    fixtures: Some[Name] | None = Field(default=None, description="The only fixtures that it runs in.")
    scenarios: Some[Name] | None = Field(default=None, description="The only scenarios that it runs in.")


class Overridable(TomlTable):
    """The keys that a scenario or an arm may override."""

    prompt: Text | None = Field(default=None, description="What the user asks the agent.")
    prompt_file: Name | None = Field(
        default=None, description="A file, or FILE#heading for the first code block under it."
    )
    fixtures: Some[Name] | None = Field(default=None, description="Built-in names or folders.")
    solution: Many[Text] | None = Field(default=None, description="The commands that stub:compliant runs.")
    follow: Some[Name] | None = Field(
        default=None, description="The docs, or DOC#heading, whose steps `check` and stub:compliant run."
    )
    fill: dict[Text, str] | None = Field(default=None, description="What a reader would put in each blank of a step.")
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


class Hint(TomlTable):
    """An addition to the prompt that depends on the prompt's words."""

    text: Text
    keywords: Some[Name] = Field(description="The text is added only to a prompt that holds one of these.")


class Variant(Overridable):
    """The keys that scenarios and arms share."""

    name: Name
    source: Name | None = Field(default=None, description='With several subjects, name each: "site=published".')
    prompt_append: Text | Some[Hint] | None = None
    files: dict[InnerPath, Name] = Field(
        default_factory=dict, description="Paths in the project, each with the file to put there."
    )

    @field_validator("prompt_append", mode="wrap")
    @classmethod
    def _text_or_hints(cls, value: object, validate: ValidatorFunctionWrapHandler) -> object:
        """Validate tables as hints alone, so that a mistake in one is not explained as a failure to be text."""
        if isinstance(value, list | dict):
            return TypeAdapter(Some[Hint]).validate_python(value)
        return validate(value)


class Scenario(Variant):
    """A task to give the agent."""

    checks: Many[CheckTable] | None = None
    expect_install: bool = Field(
        default=True, description="False for a control, in which the package should stay out and the skill unloaded."
    )
    loads: Some[Name] | None = Field(default=None, description="The skills that must load. Default: any one.")
    repeat: Positive = Field(default=1, description="How many conversations get the prompt, on the same project.")

    @model_validator(mode="after")
    def _a_control_loads_nothing(self) -> Self:
        if self.loads and not self.expect_install:
            raise ValueError("in a control no skill may load, so it cannot have 'loads'")
        return self


class Arm(Variant):
    """One side of a comparison, run for every scenario."""

    command: Text | None = Field(default=None, description="Starts the MCP server, in place of mcp.command.")
    gate: bool = Field(default=True, description="False to report this arm and leave it out of the verdict.")
    docs: bool = Field(default=True, description="False for a baseline, which gets no docs. It implies gate = false.")

    @model_validator(mode="before")
    @classmethod
    def _no_docs_no_gate(cls, value: object) -> object:
        if isinstance(value, dict) and "gate" not in value and "docs" in value:
            with suppress(ValueError):  # the field itself will say what is wrong with it
                return {**value, "gate": TypeAdapter(bool).validate_python(value["docs"])}
        return value

    @model_validator(mode="after")
    def _gates_only_with_docs(self) -> Self:
        if self.gate and not self.docs:
            raise ValueError("an arm with docs = false is a baseline, and cannot have gate = true")
        return self


class Rates(TomlTable):
    """The two pass rates that a gate is to tell apart."""

    good: Share = Field(description="Pass docs that work this often.")
    bad: Share = Field(description="Fail docs that work only this often.")

    @model_validator(mode="before")
    @classmethod
    def _not_one_number(cls, value: object) -> object:
        if isinstance(value, int | float | str):
            raise ValueError("takes two rates, as in { good = 0.9, bad = 0.6 }")
        return value

    @model_validator(mode="after")
    def _bad_below_good(self) -> Self:
        if self.bad >= self.good:
            raise ValueError(f"bad = {self.bad:g} must be below good = {self.good:g}")
        return self


class Config(Overridable):
    """The whole of field-test.toml."""

    package: Package | None = None
    site: Site | None = None
    repo: Repo | None = None
    skill: Skill | None = None
    mcp: Mcp | None = None
    checks: Many[CheckTable] | None = None
    rounds: Positive = Field(default=1, description="Audited rounds wanted for each cell.")
    retries: Count | None = Field(default=None, description="A cell's pool of retries. Default: 2 × rounds.")
    min_audited: Positive | None = Field(default=None, description="Audited rounds enough for a pass. Default: rounds.")
    extend_to: Positive | None = Field(default=None, description="Where results differ, go on to this many rounds.")
    pass_rate: Rates | None = Field(default=None, description="In place of rounds: run until the rate is clear.")
    max_rounds: Positive | None = Field(
        default=None, description="With pass_rate: a cell's most rounds. Default: twice what a fixed sample needs."
    )
    require: Annotated[Literal["audited", "every-attempt"], Lower] = "audited"
    backoff: Pause = Field(default=3.0, description="The wait after a provider or registry fault. It doubles.")
    jobs: Jobs = Field(default=1, description="Attempts at once.")
    max_cost: Money | None = Field(default=None, description="Stop launching at this many US dollars.")
    max_attempt_cost: Money | None = Field(default=None, description="End an attempt at this many US dollars.")
    max_attempts: Positive | None = Field(default=None, description="Stop launching at this many attempts.")
    max_replies: Count = Field(default=2, description="The most scripted replies in one attempt.")
    personas: Some[Name] = Field(default=("standard",), description="Built-in names or Markdown files.")
    agents: Many[Name] = Field(default=(), description="NAME or NAME:MODEL.")
    setup: Many[Text] = Field(default=(), description="Commands that prepare each fixture, once a run.")
    pass_env: Many[Variable] = Field(default=(), description="Variables passed on beyond the allowlist.")
    release: Name | None = Field(
        default=None, description="What `check` compares a failure with: published, another source, or none."
    )
    api: Api | None = None
    services: Many[ServiceTable] = ()
    sandbox: Sandbox = Field(default_factory=Sandbox)
    lint: Lint = Field(default_factory=Lint)
    agent: dict[str, AgentTable] = Field(default_factory=dict)
    scenarios: Many[Scenario] = ()
    arms: Many[Arm] = ()
    drills: Many[Drill] = ()

    @property
    def subjects(self) -> dict[str, SubjectTable]:
        """The tables that say what is under test, by their names."""
        return {key: table for key, table in self if isinstance(table, SubjectTable)}

    @property
    def package_only_serves(self) -> bool:
        """Whether the package is only there for the MCP server's command to fetch, and not for the agent."""
        return bool(self.mcp and self.package and not self.package.docs)

    @property
    def addresses(self) -> list[Address]:
        """The real addresses that the gate answers inside each attempt."""
        single = [table.address for table in (self.api, self.site) if table and table.address]
        return [*single, *(self.repo.addresses if self.repo else ())]

    @property
    def risk_of_an_open_network(self) -> str | None:
        """Why this config must not run on an open network. None if it may."""
        if self.api is None or self.api.env:
            return None
        return (
            f"a program that ignores HTTPS_PROXY, as Node 20's fetch does, would reach the real {self.api.url}. "
            "Name the package's variable in 'api.env', or keep the network closed"
        )

    @model_validator(mode="after")
    def _production_is_out_of_reach(self) -> Self:
        if self.sandbox.opens_network and self.risk_of_an_open_network:
            raise ValueError(f'{self.risk_of_an_open_network}: take "{ANY_HOST}" out of sandbox.allow_hosts')
        return self

    @model_validator(mode="after")
    def _has_docs_under_test(self) -> Self:
        if not self.subjects:
            tables = " or ".join(f"[{key}]" for key in SUBJECT_KEYS)
            raise ValueError(f"nothing is under test. Add a {tables} table")
        if self.package and not self.package.docs and len(self.subjects) == 1:
            raise ValueError("the key 'package.docs' is missing or empty. List the docs that the package ships")
        return self

    @model_validator(mode="before")
    @classmethod
    def _a_server_may_be_run_from_anywhere(cls, value: object) -> object:
        if not isinstance(value, dict) or not isinstance(value.get("package"), dict):
            return value
        if _checks_a_server(value) or ("mcp" in value and not value["package"].get("docs")):
            return {**value, "package": {"install": ["run", "global", "project"], **value["package"]}}
        return value

    @model_validator(mode="after")
    def _an_arms_command_has_a_server(self) -> Self:
        for arm in self.arms:
            if arm.command and not (self.mcp and self.mcp.command):
                raise ValueError(f"arm '{arm.name}' has a 'command' in place of mcp.command, and there is none")
        return self

    @model_validator(mode="after")
    def _each_service_has_its_own_port(self) -> Self:
        outside = list(self.sandbox.allow_hosts or ())
        if self.mcp and self.mcp.url:
            outside.append(urlsplit(self.mcp.url).netloc)
        owners: dict[int, str] = {}
        for service in self.services:
            first = owners.setdefault(service.port, service.name)
            if first != service.name:
                raise ValueError(f"the services '{first}' and '{service.name}' both have port {service.port}")
            if any(f"{host}:{service.port}" in outside for host in LOOPBACK):
                raise ValueError(
                    f"the service '{first}' has port {service.port} inside each attempt, so sandbox.allow_hosts and "
                    "mcp.url, which lead to this machine's own ports, cannot name it"
                )
        return self

    @field_validator("agent", mode="before")
    @classmethod
    def _agent_is_a_table(cls, value: object) -> object:
        if isinstance(value, str | list):
            raise ValueError("is for [agent.NAME] tables. Did you mean 'agents'?")
        return value

    @model_validator(mode="after")
    def _api_variable_has_one_value(self) -> Self:
        """Refuse an `env` table that sets the stand-in API's variable, since one of the two values would be lost."""
        if self.api is None or self.api.env is None:
            return self
        name = self.api.env
        tables: list[Overridable | AgentTable] = [self, *self.scenarios, *self.arms, *self.agent.values()]
        for table in tables:
            if table.env.get(name, "{{api_url}}") != "{{api_url}}":
                raise ValueError(f"'api.env' and 'env' both set {name}. Remove it from 'env', or rename 'api.env'")
        return self

    @model_validator(mode="after")
    def _one_way_to_count_rounds(self) -> Self:
        if self.pass_rate is None and self.max_rounds is not None:
            raise ValueError("'max_rounds' goes with 'pass_rate'. For a fixed number of rounds, set 'rounds'")
        for key in ("rounds", "min_audited", "extend_to"):
            if self.pass_rate is not None and key in self.model_fields_set and getattr(self, key) is not None:
                raise ValueError(f"'pass_rate' takes the place of '{key}'. Remove one of them")
        return self

    def as_stored(self) -> dict[str, JsonValue]:
        """Return it as a run stores it: with its defaults, and fit to be read as a config again."""
        replaced = {"rounds"} if self.pass_rate else None
        return self.model_dump(mode="json", by_alias=True, exclude_none=True, exclude=replaced)

    @field_validator("scenarios", "arms", "services")
    @classmethod
    def _distinct_names(cls, variants: tuple[Variant | ServiceTable, ...]) -> object:
        names = [variant.name for variant in variants]
        for name in names:
            if names.count(name) > 1:
                raise ValueError(f"two are named '{name}'")
        return variants


def _checks_a_server(table: object) -> bool:
    """Whether a config, as it was typed, has a check of the type `mcp` at any depth."""
    if isinstance(table, dict):
        return str(table.get("type")).lower() == "mcp" or _checks_a_server(
            [table.get("checks"), table.get("scenarios")]
        )
    return isinstance(table, list) and any(map(_checks_a_server, table))


def _holds_a_subject(annotation: object) -> bool:
    return any(isinstance(member, type) and issubclass(member, SubjectTable) for member in get_args(annotation))


SUBJECT_KEYS = tuple(key for key, field in Config.model_fields.items() if _holds_a_subject(field.annotation))
