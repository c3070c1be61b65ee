"""Any ACP agent, and the table of the programs that we know."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field

from field_test.agents import gemini
from field_test.agents.acp.transcript import AcpTranscript
from field_test.agents.agent import AgentRequest, Launch, Setup
from field_test.agents.command import CommandAgent
from field_test.agents.transcript import Transcript
from field_test.reading.shell import invocations
from field_test.store.redaction import Redactor
from field_test.text import fill, fill_shell


@dataclass(frozen=True)
class AcpProgram:
    """What a program needs in a fresh HOME. `relay_env` is for a table with a `provider`: see `relay_settings`."""

    hosts: tuple[str, ...] = ()  # those of its provider, for a table with none
    env: Mapping[str, str] = field(default_factory=dict)
    home_files: Mapping[str, str] = field(default_factory=dict)
    relay_env: Mapping[str, str] = field(default_factory=dict)
    servers_file: str = ""  # in HOME, for a program that takes no stdio MCP server by the protocol


KNOWN = {
    "copilot": AcpProgram(
        hosts=("api.github.com", "*.githubcopilot.com"),
        env={"COPILOT_AUTO_UPDATE": "false"},
        servers_file=".copilot/mcp-config.json",
        relay_env={
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_TYPE": "{{provider}}",
            "COPILOT_PROVIDER_BASE_URL": "{{base_url}}",
            "COPILOT_PROVIDER_API_KEY": "{{key}}",
            "COPILOT_MODEL": "{{model}}",
        },
    ),
    "gemini": AcpProgram(
        gemini.Gemini.hosts, gemini.TRUST, {".gemini/settings.json": gemini.settings("gemini-api-key")}
    ),
    "opencode": AcpProgram(
        relay_env={
            "OPENCODE_CONFIG_CONTENT": json.dumps(
                {
                    "model": "{{provider}}/{{model}}",
                    "provider": {"{{provider}}": {"options": {"baseURL": "{{versioned_url}}"}}},
                }
            )
        }
    ),
    "qwen": AcpProgram(
        env={"QWEN_CODE_LEGACY_MCP_BLOCKING": "1"},  # or it would begin before a server has listed its tools
        home_files={".qwen/settings.json": json.dumps(gemini.QUIET)},
        relay_env={"OPENAI_MODEL": "{{model}}"},
    ),
}


class AcpAgent(CommandAgent):
    """The table's `acp` command, run by `sh -c`. One process serves all the turns of an attempt."""

    is_cli = True
    gives_tool_calls = True

    @property
    def _known(self) -> AcpProgram:
        words = [word for call in invocations(self.command) for word in (call.program, *call.arguments)]
        return next((KNOWN[name] for name in map(os.path.basename, words) if name in KNOWN), AcpProgram())

    def problem(self) -> str | None:
        if self.table.provider and not self.model and "{{model}}" in str(self._known.relay_env):
            return f"name the model, as in {self.name}:gpt-5"
        return None

    def provider_hosts(self) -> list[str]:
        return list(self._known.hosts) if self.goes_direct() else []

    def setup(self, request: AgentRequest) -> Setup:
        known = self._known
        env = dict(known.env)
        if self.table.provider:
            env |= {name: fill(value, self.relay_settings()) for name, value in known.relay_env.items()}
        files = dict(known.home_files)
        if request.server and known.servers_file:
            files[known.servers_file] = json.dumps({"mcpServers": {request.server.name: request.server.as_json()}})
        return Setup({name: value for name, value in env.items() if value}, files)

    def launch(self, request: AgentRequest, transcript: Transcript) -> Launch:
        """Start the command. The persona goes before the prompt, since ACP has no field for it."""
        assert isinstance(transcript, AcpTranscript)
        transcript.server = None if self._known.servers_file else request.server
        command = fill_shell(self.command, {"model": self.model or ""})
        return Launch(["/bin/sh", "-c", command], f"{request.persona}\n\n{request.prompt}\n")

    def transcript(self, redactor: Redactor) -> Transcript:
        return AcpTranscript(self.family, redactor)
