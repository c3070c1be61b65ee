"""Gemini CLI."""

import json
import re

from field_test.agents.agent import Brief, Launch, Setup
from field_test.agents.cli import CliAgent, CliTranscript, text_of
from field_test.agents.transcript import Event, Transcript
from field_test.records.scorecard import Fault, Reason
from field_test.sandbox.process import Ending
from field_test.store.redaction import Redactor

_RETRY = re.compile(r"^Attempt \d+ failed(?: with status (\d{3}))?.*", re.MULTILINE)
_STATUS = re.compile(r'"code": ?(\d{3})\b|^ +status: (\d{3})\b', re.MULTILINE)


class GeminiTranscript(CliTranscript):
    """Its retries and HTTP statuses appear on stderr only."""

    model_tools = ("invoke_agent", "google_web_search")
    _error: str | None = None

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
        if not failed and "run_shell_command" in event["tool_id"]:  # "success" whatever the command's exit code
            code = re.fullmatch(r"Command exited with code: (\d+)", output)
            failed = True if code else None
        self.result(event["tool_id"], output, failed)

    def _result(self, event: Event) -> None:
        error = event.get("error") or {}
        self.finish()
        if error.get("type") == "FatalTurnLimitedError":
            self.failure = Fault(reason=Reason.TIMEOUT, detail=error["message"])
        elif event.get("status") != "success":
            self._error = str(error.get("message", "the CLI reported an error"))
        stats = event["stats"]
        self.add_tokens(stats["input_tokens"], stats.get("cached", 0), stats["output_tokens"])
        if self.trajectory.agent.model_name == "auto" and stats.get("models"):  # the router's own call comes first
            self.trajectory.agent.model_name = list(stats["models"])[-1]
            for step in self.trajectory.steps:
                step.model_name = self.trajectory.agent.model_name if step.model_name == "auto" else step.model_name

    def stderr(self, data: bytes) -> None:
        super().stderr(data)
        for notice in _RETRY.finditer(data.decode("utf-8", "replace")):
            self.retry(int(notice[1]) if notice[1] else None, notice[0])

    def end_turn(self, ending: Ending) -> Fault | None:
        self.flush()
        if self._error is not None:
            statuses = _STATUS.findall(self.error_output)
            self.failure = self.classify(int("".join(statuses[-1])) if statuses else None, self._error)
        return super().end_turn(ending)


class Gemini(CliAgent):
    program = "gemini"
    package = "@google/gemini-cli"
    keys = ("GEMINI_API_KEY",)
    base_url = "GOOGLE_GEMINI_BASE_URL"
    hosts = ("generativelanguage.googleapis.com", "cloudcode-pa.googleapis.com", "oauth2.googleapis.com")
    login_file = ".gemini/oauth_creds.json"
    state_variable = ("GEMINI_CLI_HOME", ".gemini/oauth_creds.json")

    def setup(self, brief: Brief) -> Setup:
        settings = {
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False, "maxAttempts": 3},
            "security": {"auth": {"selectedType": "oauth-personal" if self.table.login else "gemini-api-key"}},
        }
        # It has no flag that adds to the system prompt, but this file lands there.
        files = {".gemini/GEMINI.md": brief.persona, ".gemini/settings.json": json.dumps(settings)}
        return Setup(self.own_env(), {**files, **self.login()})

    def launch(self, brief: Brief, transcript: Transcript) -> Launch:
        session = transcript.trajectory.session_id
        argv = [
            *(self.path(), "--output-format", "stream-json", "--approval-mode", "yolo", "--skip-trust"),
            *(("--model", self.model) if self.model else ()),
            *(("--resume", session) if session else ()),
            *self.table.args,
        ]
        return Launch(argv, transcript.exchanges[-1][0])

    def transcript(self, redactor: Redactor) -> Transcript:
        return GeminiTranscript(self.program, redactor)
