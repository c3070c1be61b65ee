"""Gemini CLI."""

import json
from typing import ClassVar

from field_test.agents.agent import AgentRequest, Setup
from field_test.agents.cli import GOOGLE_CLOUD, CliAgent, option
from field_test.agents.cli_transcript import CliTranscript
from field_test.agents.events import Event
from field_test.agents.hosts import GOOGLE_LOGIN
from field_test.reading.agent_words import WORDS
from field_test.reading.exit_codes import exit_code_in
from field_test.reading.mcp import ServerEntry
from field_test.records.scorecard import Fault, Reason
from field_test.relay.route import PROVIDERS
from field_test.relay.wire.base import text_of

TRUST = {"GEMINI_CLI_TRUST_WORKSPACE": "true"}  # --skip-trust would not load the project's MCP servers
QUIET = {
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False, "maxAttempts": 3},
}


def settings(auth: str, server: ServerEntry | None = None) -> str:
    """Return its settings.json, for one way to sign in."""
    servers = {"mcpServers": {server.name: server.as_json()}} if server else {}
    return json.dumps({**QUIET, "security": {"auth": {"selectedType": auth}}, **servers})


class GeminiTranscript(CliTranscript):
    """Reads Gemini CLI's events, which have no HTTP status and no exit code."""

    model_tools = ("invoke_agent", "google_web_search")

    def on_event(self, event: Event) -> None:
        match event["type"]:
            case "init":
                self.trajectory.session_id = event["session_id"]
                self.trajectory.agent.model_name = event.get("model")
            case "message" if event["role"] == "assistant":
                self.say(event["content"], continues=bool(event.get("delta")))
            case "tool_use":
                self.call(event["tool_id"], event["tool_name"], event["parameters"])
            case "tool_result":
                self._tool_result(event)
            case "result":
                self._result(event)

    def _tool_result(self, event: Event) -> None:
        output = text_of(event.get("output") or (event.get("error") or {}).get("message"))
        failed: bool | None = event.get("status") == "error"
        denied = bool(failed and WORDS.has(output, "unapproved"))
        if not failed and "run_shell_command" in event["tool_id"]:  # "success" whatever the command's exit code
            failed = True if exit_code_in(output) else None
        self.result(event["tool_id"], output, failed, denied=denied)

    def _result(self, event: Event) -> None:
        error = event.get("error") or {}
        message = str(error.get("message", "the CLI reported an error"))
        if error.get("type") == "FatalTurnLimitedError":
            self.finish(Fault(reason=Reason.TIMEOUT, detail=message))
        elif event.get("status") != "success":
            self.fail(None, message)
        else:
            self.finish()
        stats = event["stats"]
        self.add_tokens(stats["input_tokens"], stats.get("cached", 0), stats["output_tokens"])
        if self.trajectory.agent.model_name == "auto" and stats.get("models"):  # the router's own call comes first
            self.trajectory.agent.model_name = list(stats["models"])[-1]


class Gemini(CliAgent):
    program = "gemini"
    reader = GeminiTranscript
    keys = ("GEMINI_API_KEY",)
    base_url = "GOOGLE_GEMINI_BASE_URL"
    url = PROVIDERS["gemini"].url
    variables = ("GOOGLE_CLOUD_PROJECT*",)  # a company's login needs it
    clouds: ClassVar = {"GOOGLE_GENAI_USE_VERTEXAI": (*GOOGLE_CLOUD, "GOOGLE_API_KEY", "GOOGLE_VERTEX_BASE_URL")}
    hosts = ("generativelanguage.googleapis.com", "cloudcode-pa.googleapis.com", *GOOGLE_LOGIN)
    skill_folders = (".agents/skills",)
    login_file = ".gemini/oauth_creds.json"
    state_variable = ("GEMINI_CLI_HOME", ".gemini/oauth_creds.json")

    def setup(self, request: AgentRequest) -> Setup:
        auth = "vertex-ai" if self.cloud() else "gemini-api-key"
        # It has no flag that adds to the system prompt, but this file lands there.
        files = {".gemini/GEMINI.md": request.persona}
        files[".gemini/settings.json"] = settings("oauth-personal" if self.table.login else auth, request.server)
        return Setup(TRUST | self.own_env(), {**files, **self.login()})

    def arguments(self, request: AgentRequest, session: str | None) -> list[str]:
        flags = ["--output-format", "stream-json", "--approval-mode", "yolo"]
        return [*flags, *option("--resume", session), *option("--model", self.model), *self.table.args]
