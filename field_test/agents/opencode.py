"""opencode."""

import json
import time

from field_test.agents.agent import Brief, Launch, Setup
from field_test.agents.cli import PERSONA_FILE, CliAgent, CliTranscript, text_of
from field_test.agents.transcript import Event, Transcript
from field_test.records.scorecard import Fault, Reason
from field_test.sandbox.process import Ending
from field_test.store.redaction import Redactor

_QUIET = ("AUTOUPDATE", "LSP_DOWNLOAD")
_EVENT_DELAY = 1.0  # a step's command can start before the gate has read that the step began
_MOST_CUT_OFF = 5
_BROKE_OFF = "the model's answer broke off"
_HOSTS = {
    "anthropic": "api.anthropic.com",
    "openai": "api.openai.com",
    "google": "generativelanguage.googleapis.com",
    "openrouter": "openrouter.ai",
    "opencode": "opencode.ai",
}


class OpencodeTranscript(CliTranscript):
    """It reports a tool only once that has finished, and its retries not at all."""

    _in_step = _used_a_tool = False
    _step_begun = 0.0
    _cut_off = 0  # answers in a row
    _gave_up: Fault | None = None

    def may_be_in_a_tool(self) -> bool:
        return self._in_step

    def is_in_a_tool(self, youngest: float) -> bool:
        return self._in_step and youngest < time.monotonic() - self._step_begun + _EVENT_DELAY

    def should_end(self) -> bool:
        if self._cut_off >= _MOST_CUT_OFF:  # it would ask again without a pause, and without end
            self._gave_up = self.classify(None, f"{_BROKE_OFF} {_MOST_CUT_OFF} times in a row")
        return self._gave_up is not None or super().should_end()

    def end_turn(self, ending: Ending) -> Fault | None:
        self.flush()
        return self._gave_up or super().end_turn(ending)

    def on_event(self, event: Event) -> None:
        self.trajectory.session_id = self.trajectory.session_id or event.get("sessionID")
        part = event.get("part", {})
        match event["type"]:
            case "step_start":
                if self._in_step:
                    self.retry(None, _BROKE_OFF)
                self.on_progress()
                self._in_step, self._used_a_tool, self._step_begun = True, False, time.monotonic()
            case "text":
                self.say(part["text"])
            case "reasoning":
                self.think(part["text"])
            case "tool_use":
                state, self._used_a_tool = part["state"], True
                code = (state.get("metadata") or {}).get("exit")  # a failed command is "completed" too
                self.call(part["callID"], part["tool"], state["input"])
                output = text_of(state.get("output") or state.get("error"))
                self.result(part["callID"], output, state["status"] == "error" or bool(code), code)
                if part["tool"] == "task" and str(state.get("error")).startswith("Subagent failed"):
                    self.lose_subagent(state["error"])
            case "step_finish":
                self._step_finish(part)
            case "error":
                error, data = event["error"], event["error"].get("data", {})
                message = str(data.get("message", error["name"]))
                if "ModelNotFound" in error["name"] or message.startswith("Model not found"):
                    self.finish(Fault(reason=Reason.AGENT_START, detail=message))
                elif self.failure is None:
                    self.finish(self.classify(data.get("statusCode"), message))

    def _step_finish(self, part: Event) -> None:
        self.on_progress()
        self._in_step = False
        is_cut_off = part.get("reason") == "unknown" and not (self._used_a_tool or part["tokens"]["output"])
        self._cut_off = self._cut_off + 1 if is_cut_off else 0
        # There is no closing event, and some providers say "stop" after a tool call too.
        if part.get("reason") == "stop" and not self._used_a_tool:
            self.finish()
        tokens, metrics = part["tokens"], self.trajectory.final_metrics
        cache = tokens["cache"]
        self.add_tokens(
            tokens["input"] + cache["read"] + cache["write"], cache["read"], tokens["output"] + tokens["reasoning"]
        )
        if part.get("cost"):  # 0 for a model whose price it does not know
            metrics.total_cost_usd = (metrics.total_cost_usd or 0) + part["cost"]


class Opencode(CliAgent):
    """Its key and base URL are those of the provider that the model names."""

    program = "opencode"
    package = "opencode-ai"
    login_file = ".local/share/opencode/auth.json"
    state_variable = ("XDG_DATA_HOME", "opencode/auth.json")
    reports_cost = True
    own_packages = ("@opencode-ai",)

    @property
    def provider(self) -> str:
        return (self.model or "anthropic").partition("/")[0]

    def key_names(self) -> tuple[str, ...]:
        if self.provider == "google":
            return ("GOOGLE_GENERATIVE_AI_API_KEY", "GEMINI_API_KEY")
        return (f"{self.provider.upper().replace('-', '_')}_API_KEY",)

    def base_url_name(self) -> str:
        return f"{self.provider.upper().replace('-', '_')}_BASE_URL"

    def default_hosts(self) -> tuple[str, ...]:
        return (_HOSTS[self.provider],) if self.provider in _HOSTS else ()

    def problem(self) -> str | None:
        if "/" not in (self.model or ""):  # left to itself it would send the project to a free hosted model
            return "name the provider and the model, as in opencode:anthropic/claude-sonnet-4-5"
        return None

    def setup(self, brief: Brief) -> Setup:
        env = self.own_env()
        settings: dict[str, object] = {
            "autoupdate": False,
            "share": "disabled",
            "instructions": [str(brief.home / PERSONA_FILE)],
        }
        if url := env.pop(self.base_url_name(), "").rstrip("/"):
            if self.provider == "anthropic" and not url.endswith(
                "/v1"
            ):  # Claude Code reads the same variable without it
                url += "/v1"
            settings["provider"] = {self.provider: {"options": {"baseURL": url}}}
        env |= {f"OPENCODE_DISABLE_{name}": "1" for name in _QUIET}
        files = {PERSONA_FILE: brief.persona, ".config/opencode/opencode.json": json.dumps(settings)}
        return Setup(env, {**files, **self.login()})

    def launch(self, brief: Brief, transcript: Transcript) -> Launch:
        session = transcript.trajectory.session_id
        argv = [
            *(self.path(), "run", "--format", "json", "--auto", "--model", self.model or ""),
            *(("--session", session) if session else ("--title", "Setup")),  # a title saves a call to another model
            *self.table.args,
        ]
        return Launch(argv, transcript.exchanges[-1][0])

    def transcript(self, redactor: Redactor) -> Transcript:
        transcript = OpencodeTranscript(self.program, redactor)
        transcript.trajectory.agent.model_name = self.model  # its events do not name the model
        return transcript
