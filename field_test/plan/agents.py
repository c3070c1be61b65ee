"""Which agents a run launches."""

from collections.abc import Sequence

from field_test import agents
from field_test.agents.agent import Agent
from field_test.agents.command import CommandAgent
from field_test.config.agent import AgentTable
from field_test.config.files import ConfigFile
from field_test.config.flags import Flags
from field_test.errors import GateError
from field_test.subjects import subject_of
from field_test.text import fill_shell


def choose_agents(file: ConfigFile, flags: Flags) -> list[Agent]:
    """Return the agents that the flags name, or else the config's. Refuse one whose attempts could not be judged."""
    chosen = _named_agents(file, flags)
    for agent in chosen:
        problem = subject_of(file).problem_with(agent)
        if problem:
            raise file.error(problem)
    return chosen


def _named_agents(file: ConfigFile, flags: Flags) -> list[Agent]:
    if flags.provider and not flags.agent_cmd:
        raise GateError("--provider goes with --agent-cmd. For an agent of the config, set 'provider' in its table")
    if flags.agent_cmd:
        command = AgentTable(command=_with_config_dir(file, flags.agent_cmd), provider=flags.provider)
        named = [agent for agent in resolve_agents(file, flags.agent) if agent.name != "command"]
        return [*named, CommandAgent("command", None, command)]
    chosen = resolve_agents(file, flags.agent or file.config.agents)
    if not chosen:
        raise file.error(
            'no agent is named. Set agents = ["claude:sonnet"], or pass --agent or --agent-cmd. '
            "--agent stub:compliant needs no key"
        )
    return chosen


def resolve_agents(file: ConfigFile, specs: Sequence[str]) -> list[Agent]:
    """Turn each `NAME[:MODEL]` into an agent, once, with its table from the config."""
    agents.check_tables(file.config.agent, file.path.name)
    tables = dict(file.config.agent)
    for name, table in tables.items():
        if table.command:
            tables[name] = table.replace(command=_with_config_dir(file, table.command))
        if table.acp:
            tables[name] = table.replace(acp=_with_config_dir(file, table.acp))
    by_name: dict[str, Agent] = {}
    for spec in specs:
        agent = agents.resolve(spec, tables)
        problem = agent.problem()
        if problem:
            raise GateError(f"agent '{agent.name}': {problem}")
        by_name[agent.name] = agent
    return list(by_name.values())


def _with_config_dir(file: ConfigFile, command: str) -> str:
    return fill_shell(command, {"config_dir": str(file.folder)})
