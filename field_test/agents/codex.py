"""Codex."""

import json
import re
import shlex
from contextlib import suppress

from field_test.agents.agent import SERVER_PATIENCE, AgentRequest, Setup
from field_test.agents.cli import CliAgent, option
from field_test.agents.cli_transcript import CliTranscript
from field_test.agents.events import Event
from field_test.reading.agent_words import rejected_commands, status_in
from field_test.reading.mcp import ServerEntry
from field_test.relay.route import PROVIDERS
from field_test.relay.wire.base import text_of

_SETTINGS = """\
# A login shell reads /etc/profile, which can put the system's Python before the project's.
allow_login_shell = false
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features = { apps = false, plugins = false, unbounded_connection_retries = false }
"""
_ARGUMENTS: tuple[str, ...] = ("changes", "server", "tool", "arguments", "query")


def _unwrapped(command: str) -> str:
    """The line that the model wrote, without the `/bin/bash -c` around it."""
    with suppress(ValueError):
        shell, flag, line = shlex.split(command)
        if shell.endswith("sh") and flag in ("-c", "-lc"):
            return line
    return command


def _server_table(server: ServerEntry) -> str:
    """Write a server's TOML table. Without `required`, Codex would begin before a slow one has listed its tools."""
    keys = {**server.as_json(), "required": True, "startup_timeout_sec": SERVER_PATIENCE}
    lines = [f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in keys.items() if key != "type"]
    return "".join([f"[mcp_servers.{server.name}]\n", *lines])


class CodexTranscript(CliTranscript):
    """Reads Codex's events, and its stderr: a command that it rejects shows only there."""

    model_tools = ("web_search", "collab_tool_call")

    def on_event(self, event: Event) -> None:
        match event["type"]:
            case "thread.started":
                self.trajectory.session_id = event["thread_id"]
            case "item.started" | "item.completed":
                self._item(event["item"], is_complete=event["type"] == "item.completed")
            case "error" if "ws://" not in event["message"].replace("wss:", "ws:"):  # it falls back from a WebSocket
                self.retry(status_in(event["message"]), event["message"])
            case "turn.failed":
                self.fail(status_in(event["error"]["message"]), event["error"]["message"])
            case "turn.completed":
                self.finish()
                metrics, usage = self.trajectory.final_metrics, event["usage"]  # these run on across resumed turns
                metrics.total_prompt_tokens = self.earlier.total_prompt_tokens
                metrics.total_cached_tokens = self.earlier.total_cached_tokens
                metrics.total_completion_tokens = self.earlier.total_completion_tokens
                self.add_tokens(usage["input_tokens"], usage.get("cached_input_tokens", 0), usage["output_tokens"])

    def _item(self, item: Event, is_complete: bool) -> None:
        kind = item["type"]
        if kind == "agent_message" and is_complete:
            self.say(item["text"])
        elif kind == "reasoning" and is_complete:
            self.think(item["text"])
        elif kind in ("command_execution", "file_change", "mcp_tool_call", *self.model_tools):
            arguments = {key: item[key] for key in _ARGUMENTS if key in item}
            if "command" in item:
                arguments["command"] = _unwrapped(item["command"])
            if item["id"] not in self.pending:
                self.call(item["id"], kind, arguments)
            if is_complete:
                output = item.get("aggregated_output") or text_of((item.get("result") or {}).get("content"))
                self.result(item["id"], output, item.get("status") in ("failed", "declined"), item.get("exit_code"))

    def stderr(self, data: bytes) -> None:
        super().stderr(data)
        for command, why in rejected_commands(data.decode("utf-8", "replace")):
            self.denials[_unwrapped(command)] = why


class Codex(CliAgent):
    program = "codex"
    reader = CodexTranscript
    keys = ("CODEX_API_KEY", "OPENAI_API_KEY")
    base_url = "OPENAI_BASE_URL"
    url = PROVIDERS["openai"].url
    variables = ("CODEX_CA_CERTIFICATE",)
    hosts = ("api.openai.com", "auth.openai.com", "chatgpt.com")
    skill_folders = (".agents/skills",)
    login_file = ".codex/auth.json"
    state_variable = ("CODEX_HOME", "auth.json")

    def goes_direct(self) -> bool:
        has_own_provider = any(re.search("model_provider|base_url|^--oss", word) for word in self.table.args)
        return has_own_provider or super().goes_direct()

    def setup(self, request: AgentRequest) -> Setup:
        env = self.own_env()
        if "OPENAI_API_KEY" in env and not self.table.login:  # Codex sends only the key of its own name
            env.setdefault("CODEX_API_KEY", env["OPENAI_API_KEY"])
        persona = json.dumps(request.persona, ensure_ascii=False).replace("\x7f", "")  # as a TOML string
        settings = f"developer_instructions = {persona}\n{_SETTINGS}"
        if self.base_url in env:
            settings += f"openai_base_url = {json.dumps(env[self.base_url])}\n"
        if request.server:
            settings += _server_table(request.server)
        return Setup(env, {".codex/config.toml": settings, **self.login()})

    def arguments(self, request: AgentRequest, session: str | None) -> list[str]:
        flags = ["--json", "--skip-git-repo-check", "--trust", "--dangerously-bypass-approvals-and-sandbox"]
        resume = ["resume", session, "-"] if session else []
        return ["exec", *flags, *option("--model", self.model), *self.table.args, *resume]
