"""The agents: how each is launched, and how its output becomes a trajectory."""

from collections.abc import Mapping
from dataclasses import dataclass

from field_test.agents.acp.agent import AcpAgent
from field_test.agents.agent import Agent, Cli
from field_test.agents.claude import Claude
from field_test.agents.cli import CliAgent
from field_test.agents.codex import Codex
from field_test.agents.command import CommandAgent
from field_test.agents.gemini import Gemini
from field_test.agents.mini.agent import Mini
from field_test.agents.opencode import Opencode
from field_test.agents.stub import STUBS, Stub
from field_test.config.agent import AgentTable
from field_test.errors import GateError
from field_test.relay.route import PROVIDERS
from field_test.text import suggestion


@dataclass(frozen=True)
class BuiltIn:
    """A row of the table of agents. One with an `acp` command calls OpenAI's API, through the relay."""

    kind: type[Agent]
    cli: Cli
    acp: str | None = None


BUILT_IN = {
    "claude": BuiltIn(Claude, Cli("claude", "npm install -g @anthropic-ai/claude-code")),
    "codex": BuiltIn(Codex, Cli("codex", "npm install -g @openai/codex")),
    "gemini": BuiltIn(Gemini, Cli("gemini", "npm install -g @google/gemini-cli")),
    "opencode": BuiltIn(Opencode, Cli("opencode", "npm install -g opencode-ai")),
    "copilot": BuiltIn(
        AcpAgent,
        Cli("copilot", "npm install -g @github/copilot", cache_variable="COPILOT_PKG_CACHE_HOME"),
        acp="copilot --acp",
    ),
    "qwen": BuiltIn(AcpAgent, Cli("qwen", "npm install -g @qwen-code/qwen-code"), acp="qwen --acp --auth-type openai"),
    "mini": BuiltIn(Mini, Cli("mini", "pipx install mini-swe-agent", version_flag="--help")),
}


def resolve(spec: str, tables: Mapping[str, AgentTable]) -> Agent:
    """Return the agent that `NAME` or `NAME:MODEL` stands for. A table with a command wins over a built-in name."""
    name, _, model = (part.strip() for part in spec.partition(":"))
    if name not in tables:
        name = name.lower()
    table = tables.get(name, AgentTable())
    label = f"{name}:{model}" if model else name
    if table.command is not None:
        return CommandAgent(label, model or None, table)
    if table.acp is not None:
        return AcpAgent(label, model or None, table, _cli_started_by(table.acp))
    if name in BUILT_IN:
        row = BUILT_IN[name]
        return row.kind(label, model or None, _completed(table, row, model), row.cli)
    if name == "stub" and model.lower() in STUBS:
        return Stub(label.lower(), model.lower(), table)
    known = [*BUILT_IN, *tables, *(f"stub:{stub}" for stub in STUBS)]
    misspelled = spec if name == "stub" else name
    raise GateError(f"unknown agent '{spec}'. {suggestion(misspelled, known)}")


def _cli_started_by(command: str) -> Cli | None:
    """Return the built-in CLI with whose name a command begins, as `gemini --acp` does."""
    row = BUILT_IN.get(command.split()[0])
    return row.cli if row else None


def _completed(table: AgentTable, row: BuiltIn, model: str) -> AgentTable:
    """Add to the user's table what a built-in agent's row and model imply."""
    if row.acp:
        return table.replace(acp=row.acp, provider="openai")
    provider = model.partition("/")[0]
    if row.kind is Mini and provider in PROVIDERS:
        return table.replace(provider=provider)
    return table


def check_tables(tables: Mapping[str, AgentTable], origin: str) -> None:
    """Refuse an [agent.NAME] table whose keys do not suit its agent. `origin` names the config."""
    with_login = [name for name, row in BUILT_IN.items() if issubclass(row.kind, CliAgent)]
    for name, table in tables.items():
        is_own = bool(table.command or table.acp)
        if not is_own and name not in (*BUILT_IN, "stub"):
            advice = suggestion(name, BUILT_IN)
            raise GateError(f"{origin}: [agent.{name}] needs a 'command' or 'acp', as it is not built in. {advice}")
        if table.command is None and table.pty:
            raise GateError(f"{origin}: [agent.{name}]: pty = true needs a 'command'")
        if not is_own and table.provider:
            raise GateError(f"{origin}: [agent.{name}]: 'provider' needs a 'command' or 'acp'")
        if table.login and (is_own or name not in with_login):
            raise GateError(f"{origin}: [agent.{name}]: 'login' is only for the built-in {', '.join(with_login)}")
        if not table.relay and not is_own and name not in (*with_login, "stub"):
            raise GateError(f"{origin}: [agent.{name}] always goes through the relay. Drop relay = false")
