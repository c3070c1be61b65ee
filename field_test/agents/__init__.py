"""The agents: how each is launched, and how its output becomes a trajectory."""

from collections.abc import Mapping

from field_test.agents.agent import Agent
from field_test.agents.claude import Claude
from field_test.agents.cli import CliAgent
from field_test.agents.codex import Codex
from field_test.agents.command import CommandAgent
from field_test.agents.gemini import Gemini
from field_test.agents.opencode import Opencode
from field_test.agents.stub import STUBS, Stub
from field_test.config.model import AgentTable
from field_test.errors import GateError
from field_test.text import suggestion

BUILT_IN: dict[str, type[CliAgent]] = {"claude": Claude, "codex": Codex, "gemini": Gemini, "opencode": Opencode}


def resolve(spec: str, tables: Mapping[str, AgentTable]) -> Agent:
    """Return the agent that `NAME` or `NAME:MODEL` stands for. A table with a command wins over a built-in name."""
    name, _, model = (part.strip() for part in spec.partition(":"))
    if name not in tables:
        name = name.lower()
    table = tables.get(name, AgentTable())
    label = f"{name}:{model}" if model else name
    if table.command is not None:
        return CommandAgent(label, model or None, table)
    if name in BUILT_IN:
        return BUILT_IN[name](label, model or None, table)
    if name == "stub" and model.lower() in STUBS:
        return Stub(label.lower(), model.lower(), table)
    known = [*BUILT_IN, *tables, *(f"stub:{stub}" for stub in STUBS)]
    misspelled = spec if name == "stub" else name
    raise GateError(f"unknown agent '{spec}'. {suggestion(misspelled, known)}")


def check_tables(tables: Mapping[str, AgentTable], origin: str) -> None:
    """Refuse an [agent.NAME] table whose keys do not suit its agent. `origin` names the config."""
    for name, table in tables.items():
        if table.command is None and name not in (*BUILT_IN, "stub"):
            raise GateError(
                f"{origin}: [agent.{name}] needs a 'command', as it is not built in. {suggestion(name, BUILT_IN)}"
            )
        if table.command is None and table.pty:
            raise GateError(f"{origin}: [agent.{name}]: pty = true needs a 'command'")
        if table.command is None and table.provider:
            raise GateError(f"{origin}: [agent.{name}]: 'provider' needs a 'command'")
        if table.login and (table.command is not None or name == "stub"):
            raise GateError(f"{origin}: [agent.{name}]: 'login' is only for the built-in agents")
