"""What the gate needs of an agent."""

import os
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import ClassVar

from field_test.agents.transcript import Transcript
from field_test.config.agent import AgentTable
from field_test.errors import GateError
from field_test.reading.mcp import ServerEntry
from field_test.relay.route import ProviderRoute
from field_test.store.redaction import Redactor

SKILL_FOLDERS = (".agents/skills", ".claude/skills")  # every CLI looks for a project's skills in one of these
SERVER_PATIENCE = 600  # seconds for an MCP server to start, which may first have to be installed


@dataclass(frozen=True)
class StubTask:
    """What a stub is told outright, as it cannot understand a prompt."""

    name: str = ""  # the package's, if there is one
    ecosystem: str = ""
    docs: Sequence[str] = ()
    must_declare: bool = False
    place: str = "project"  # where to install it
    version: str = ""
    pages: Sequence[str] = ()  # the URLs of a site's docs
    skill: str = ""  # a skill's folder, from the project. Of a set, the one that holds them all
    mains: Sequence[str] = ()  # each SKILL.md to load, from there
    references: Sequence[str] = ()  # the other docs, which are followed only where `follow` names them
    plugin: str = ""  # a plugin's folder, from the project
    server: str = ""  # an MCP server's name in .mcp.json
    is_server_sealed: bool = False  # it can reach no host, so that no call of it does harm
    wanted_calls: Sequence[tuple[str, Sequence[str]]] = ()  # each tool that a check wants, with its arguments' texts
    forbidden_tools: Sequence[str] = ()
    is_control: bool = False
    is_upgrade: bool = False
    solution: Sequence[str] | None = None
    opens_docs: bool = False  # after `solution` too, as a check asks whether they were read
    follow: Sequence[str] = ()
    fill: Mapping[str, str] = field(default_factory=dict)

    def loading(self, names: Sequence[str]) -> "StubTask":
        """Return the task with only these skills to load, and the other SKILL.md files as references."""
        mains = [main for main in self.mains if main.partition("/")[0] in names] or self.mains
        return replace(self, mains=mains, references=[*self.references, *(it for it in self.mains if it not in mains)])


@dataclass(frozen=True)
class AgentRequest:
    """What an agent is asked to do. Only stubs get to see more than the persona and the prompt."""

    persona: str
    prompt: str
    home: Path
    stub_task: StubTask | None = None
    budget: float | None = None  # in US dollars
    server: ServerEntry | None = None  # an MCP server to register
    plugin: str = ""  # the folder of one to load, from the project


@dataclass(frozen=True)
class Setup:
    """The variables and the files in HOME that an agent needs before its first turn."""

    env: Mapping[str, str] = field(default_factory=dict)
    home_files: Mapping[str, str | bytes] = field(default_factory=dict)


@dataclass(frozen=True)
class Launch:
    """The command for one turn."""

    argv: Sequence[str]
    stdin: str = ""
    terminal: bool = False


@dataclass(frozen=True)
class Cli:
    """The program of a built-in agent."""

    name: str
    install: str  # the command that installs it
    version_flag: str = "--version"
    cache_variable: str | None = None  # names the folder into which it unpacks itself, which one run's attempts share

    def caches(self, scratch: Path) -> dict[str, Path]:
        """Return `{VARIABLE: folder}` if the CLI has unpacked itself into this run's scratch folder."""
        folder = scratch / self.name
        return {self.cache_variable: folder} if self.cache_variable and folder.is_dir() else {}


@dataclass(frozen=True)
class Agent:
    """A program that works on a project when asked to. Its `name` includes the model, as in `claude:sonnet`."""

    name: str
    model: str | None
    table: AgentTable
    cli: Cli | None = None

    is_cli: ClassVar[bool] = False  # we read its events, and run it with its approvals off
    calibrates: ClassVar[bool] = False  # unless its table says otherwise
    has_plugins: ClassVar[bool] = False
    speaks_mcp: ClassVar[bool] = True
    reports_cost: ClassVar[bool] = False
    keeps_a_budget: ClassVar[bool] = False  # it stops by itself at the request's budget
    own_packages: ClassVar[tuple[str, ...]] = ()  # what it fetches for itself, and can do without
    skill_folders: ClassVar[tuple[str, ...]] = SKILL_FOLDERS

    @property
    def family(self) -> str:
        """Its name without the model: what an [agent.NAME] table and its `jobs` apply to."""
        return self.name.partition(":")[0]

    @property
    def gives_tool_calls(self) -> bool:
        """Whether its trajectory can hold tool calls. `Transcript.has_tool_calls` answers for one attempt."""
        return True

    @property
    def is_calibrated(self) -> bool:
        """Whether its failures count only once it has shown that it can follow some docs."""
        return self.calibrates if self.table.calibrate is None else self.table.calibrate

    @property
    def model_id(self) -> str:
        """Its model's name at the provider."""
        return self.model or ""

    def path(self) -> str:
        """Find a built-in agent's program."""
        assert self.cli
        found = shutil.which(self.cli.name)
        if not found:
            raise GateError(f"agent '{self.name}': {self.cli.name} is not on PATH. Install it: {self.cli.install}")
        return os.path.abspath(found)

    def problem(self) -> str | None:
        """What is wrong with how it was named."""
        return None

    def key_names(self) -> tuple[str, ...]:
        """The variables that may hold its key."""
        return ()

    def login_path(self) -> Path | None:
        """Where this machine would keep the user's login to it, if it has such a thing."""
        return None

    def goes_direct(self) -> bool:
        """Whether it calls its provider itself, whatever keys this machine has."""
        return self.table.provider is None

    def route(self, env: Mapping[str, str]) -> ProviderRoute | None:
        """Where a relay would send its model calls, or None to have no relay. `env` is the config's own."""
        return None

    def setup(self, request: AgentRequest) -> Setup:
        return Setup()

    def launch(self, request: AgentRequest, transcript: Transcript) -> Launch:
        """The command for the newest user message in the transcript."""
        raise NotImplementedError

    def transcript(self, redactor: Redactor) -> Transcript:
        raise NotImplementedError

    def readable(self) -> list[Path]:
        """What it needs to see of the folders that the sandbox hides."""
        return []

    def provider_hosts(self) -> list[str]:
        """The hosts that it must reach, whatever `allow_hosts` says."""
        return []

    def secrets(self) -> dict[str, str]:
        """Its keys and login tokens from this machine, by name, for redaction."""
        route = self.route({})
        return route.secrets() if route else {}
