"""What the gate needs of an agent."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

from field_test.agents.transcript import Transcript
from field_test.config.model import AgentTable, Package
from field_test.store.redaction import Redactor


@dataclass(frozen=True)
class Brief:
    """One attempt's task. Only stubs get to see more than the persona and the prompt."""

    persona: str
    prompt: str
    home: Path
    package: Package
    solution: Sequence[str] | None = None
    version: str | None = None
    docs: Sequence[str] = ()


@dataclass(frozen=True)
class Setup:
    env: Mapping[str, str] = field(default_factory=dict)
    home_files: Mapping[str, str | bytes] = field(default_factory=dict)


@dataclass(frozen=True)
class Launch:
    argv: Sequence[str]
    stdin: str = ""
    terminal: bool = False


@dataclass(frozen=True)
class Agent:
    name: str
    model: str | None
    table: AgentTable

    gives_tool_calls: ClassVar[bool] = True
    reports_cost: ClassVar[bool] = False
    own_packages: ClassVar[tuple[str, ...]] = ()  # what it fetches for itself, and can do without

    @property
    def family(self) -> str:
        """Its name without the model: what an [agent.NAME] table and its `jobs` apply to."""
        return self.name.partition(":")[0]

    def setup(self, brief: Brief) -> Setup:
        return Setup()

    def launch(self, brief: Brief, transcript: Transcript) -> Launch:
        """The command for the newest user message in the transcript."""
        raise NotImplementedError

    def transcript(self, redactor: Redactor) -> Transcript:
        raise NotImplementedError

    def readable(self) -> list[Path]:
        """What it needs to see of the folders that the sandbox hides."""
        return []

    def provider_hosts(self) -> list[str]:
        return []

    def secrets(self) -> dict[str, str]:
        """Those that come from this machine."""
        return {}
