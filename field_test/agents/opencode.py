"""opencode."""

import json
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from field_test.agents.agent import SERVER_PATIENCE, AgentRequest, Setup
from field_test.agents.cli import GOOGLE_CLOUD, PERSONA_FILE, CliAgent, host_of, option
from field_test.agents.cli_transcript import CliTranscript
from field_test.agents.events import Event
from field_test.agents.hosts import OF_OPENCODE
from field_test.records.scorecard import Fault, Reason
from field_test.relay.blame import MOST_CUTS
from field_test.relay.wire.base import text_of
from field_test.sandbox.descendants import has_started_any
from field_test.store.secrets import looks_secret

# Each provider's variables, address and wire format. tests/support/opencode_catalogue.py writes it.
_CATALOGUE = json.loads(Path(__file__).with_suffix(".json").read_bytes())
_CLOUDS = {"amazon-bedrock": ("AWS_*",), "google-vertex": GOOGLE_CLOUD, "google-vertex-anthropic": GOOGLE_CLOUD}
_LIST_OF_MODELS = "models.opencode.ai"  # without it, a model that is newer than the CLI is not found
_ENV = {"OPENCODE_DISABLE_AUTOUPDATE": "1", "OPENCODE_DISABLE_LSP_DOWNLOAD": "1"}
_EVENT_LAG = 2.0  # seconds by which a process may seem older than the event before it


class OpencodeTranscript(CliTranscript):
    """Reads opencode's events. They show a tool only once it has finished, and no retry or end of the turn."""

    _used_a_tool = False
    _cut_off = 0

    def should_end(self) -> bool:
        return self._cut_off >= MOST_CUTS or super().should_end()

    def provider_delay(self, timeout: float) -> Fault | None:
        """Within a step it may be in a tool, or its model may have stalled. A command would have a process."""
        if not has_started_any(time.monotonic() - self.last_event + _EVENT_LAG):
            self.newest_tool = None
        return super().provider_delay(timeout)

    def end_turn(self, exit_code: int | None) -> Fault | None:
        if self._cut_off >= MOST_CUTS:
            self.fail(None, f"the model's answer broke off {MOST_CUTS} times in a row")
        return super().end_turn(exit_code)

    def on_event(self, event: Event) -> None:
        self.trajectory.session_id = self.trajectory.session_id or event.get("sessionID")
        match event["type"]:
            case "step_start":
                self.on_progress()
                self._used_a_tool = False
                self.newest_tool = "any"  # it may be in one from here on
            case "text":
                self.say(event["part"]["text"])
            case "reasoning":
                self.think(event["part"]["text"])
            case "tool_use":
                self._tool_use(event["part"]["callID"], event["part"]["tool"], event["part"]["state"])
            case "step_finish":
                self._step_finish(event["part"])
            case "error":
                name, data = event["error"]["name"], event["error"].get("data", {})
                message = str(data.get("message", name))
                if "ModelNotFound" in name or message.startswith("Model not found"):
                    self.finish(Fault(reason=Reason.AGENT_START, detail=message))
                elif name == "UnknownError" and self._is_starting:  # all that it says of a model that it does not know
                    detail = f"opencode failed before it called the model. Is that in `opencode models`? {message}"
                    self.finish(Fault(reason=Reason.AGENT_START, detail=detail))
                elif self.failure is None:
                    self.fail(data.get("statusCode"), message)

    def _tool_use(self, id: str, tool: str, state: Event) -> None:
        self._used_a_tool = True
        code = (state.get("metadata") or {}).get("exit")  # a failed command is "completed" too
        error = text_of(state.get("error"))
        failed = state["status"] == "error" or bool(code)
        self.call(id, tool, state["input"])
        self.result(id, text_of(state.get("output")) or error, failed, code, denied="rejected permission" in error)
        if tool == "task" and error.startswith("Subagent failed"):
            self.lose_subagent(error)

    def _step_finish(self, part: Event) -> None:
        self.on_progress()
        tokens, cache = part["tokens"], part["tokens"]["cache"]
        is_cut_off = part.get("reason") == "unknown" and not (self._used_a_tool or tokens["output"])
        self._cut_off = self._cut_off + 1 if is_cut_off else 0
        if part.get("reason") == "stop" and not self._used_a_tool:  # some providers say "stop" after a tool call too
            self.finish()
        prompt = tokens["input"] + cache["read"] + cache["write"]
        self.add_tokens(prompt, cache["read"], tokens["output"] + tokens["reasoning"])
        if part.get("cost"):  # 0 for a model whose price it does not know
            metrics = self.trajectory.final_metrics
            metrics.total_cost_usd = (metrics.total_cost_usd or 0) + part["cost"]


class Opencode(CliAgent):
    """The opencode CLI, whose key and base URL are those of the provider that the model names."""

    program = "opencode"
    reader = OpencodeTranscript
    skill_folders = (".agents/skills",)
    login_file = ".local/share/opencode/auth.json"
    state_variable = ("XDG_DATA_HOME", "opencode/auth.json")
    reports_cost = True
    own_packages = ("@opencode-ai",)

    @property
    def _provider(self) -> str:
        return (self.model or "anthropic").partition("/")[0]

    @property
    def model_id(self) -> str:
        return (self.model or "").partition("/")[2]

    @property
    def _entry(self) -> dict[str, Any]:
        return dict(_CATALOGUE.get(self._provider) or {"env": [self.base_url_name().replace("BASE_URL", "API_KEY")]})

    def key_names(self) -> tuple[str, ...]:
        return tuple(filter(looks_secret, self._entry["env"])) or tuple(self._entry["env"][-1:])

    def base_url_name(self) -> str:
        return f"{self._provider.upper().replace('-', '_')}_BASE_URL"

    def wanted(self) -> list[str]:
        return [*self._entry["env"], self.base_url_name(), *_CLOUDS.get(self._provider, ())]

    def goes_direct(self) -> bool:
        return "format" not in self._entry or super().goes_direct()

    def upstream(self, given: Mapping[str, str]) -> str:
        url = (given.get(self.base_url_name()) or self._entry.get("url", "")).strip().rstrip("/")
        if self._provider == "anthropic":  # Claude Code reads the same variable without /v1
            return f"{url.removesuffix('/v1')}/v1"
        return url

    def provider_hosts(self) -> list[str]:
        others = OF_OPENCODE.get(self._provider, ()) if self.goes_direct() else ()
        return list(filter(None, [host_of(self.upstream(self.given)), *others, _LIST_OF_MODELS]))

    def problem(self) -> str | None:
        if "/" not in (self.model or ""):  # left to itself it would send the project to a free hosted model
            return "name the provider and the model, as in opencode:anthropic/claude-sonnet-4-5"
        return None

    def setup(self, request: AgentRequest) -> Setup:
        env = self.own_env()
        settings: dict[str, object] = {"share": "disabled", "instructions": [str(request.home / PERSONA_FILE)]}
        if self.base_url_name() in env:
            settings["provider"] = {self._provider: {"options": {"baseURL": self.upstream(env)}}}
        if request.server:
            server = request.server
            way = {"type": "remote", "url": server.url} if server.url else {"type": "local", "command": server.argv}
            settings["mcp"] = {server.name: {**way, "timeout": 1000 * SERVER_PATIENCE}}
        keys = [env[name] for name in reversed(self.key_names()) if name in env]
        if keys and self._provider == "google":  # of the three names that it lists, it sends only this one
            env.setdefault("GOOGLE_GENERATIVE_AI_API_KEY", keys[0])
        files = {PERSONA_FILE: request.persona, ".config/opencode/opencode.json": json.dumps(settings)}
        return Setup(_ENV | env, {**files, **self.login()})

    def arguments(self, request: AgentRequest, session: str | None) -> list[str]:
        turn = option("--session", session) or ["--title", "Setup"]  # a title saves a call to another model
        return ["run", "--format", "json", "--auto", *turn, *option("--model", self.model), *self.table.args]
