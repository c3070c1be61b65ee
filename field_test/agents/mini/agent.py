"""`mini:PROVIDER/MODEL`: launching mini-swe-agent, and reading the events of our extension."""

from pathlib import Path

from field_test.agents.agent import AgentRequest, Launch, Setup
from field_test.agents.cli_transcript import CliTranscript
from field_test.agents.command import CommandAgent, whole_exchange
from field_test.agents.events import Event
from field_test.agents.transcript import Transcript
from field_test.records.scorecard import Fault, Reason
from field_test.store.redaction import Redactor

_FOLDER = ".config/mini-swe-agent"  # in HOME
_ENV = {"MSWEA_CONFIGURED": "1", "LITELLM_LOCAL_MODEL_COST_MAP": "True", "MSWEA_MODEL_RETRY_STOP_AFTER_ATTEMPT": "3"}


class MiniTranscript(CliTranscript):
    closing_tools = ("bash",)

    def on_event(self, event: Event) -> None:
        match event["type"]:
            case "message":
                self.trajectory.session_id = "mini"  # it has started, and has no id of its own
                self.say(event["text"])
            case "call":
                self.call(event["id"], event["tool"], event["arguments"])
            case "result":
                self.result(event["id"], event["output"], event["exit_code"] != 0, event["exit_code"])
            case "end" if event["status"] in ("LimitsExceeded", "TimeExceeded"):
                self.finish(Fault(reason=Reason.TIMEOUT, detail="the agent reached a limit of its own"))
            case "end":
                self.finish()


class Mini(CommandAgent):
    is_cli = True
    calibrates = True
    speaks_mcp = False

    @property
    def model_id(self) -> str:
        return (self.model or "").partition("/")[2]

    def problem(self) -> str | None:
        if self.table.provider and self.model_id:
            return None
        return (
            "name the provider (openai, anthropic or gemini) and the model. For Ollama, or any other server with "
            "OpenAI's API, write mini:openai/MODEL and set OPENAI_BASE_URL"
        )

    def setup(self, request: AgentRequest) -> Setup:
        here = Path(__file__).parent
        files = {
            f"{_FOLDER}/reporting.py": (here / "extension.py").read_text("utf-8"),
            f"{_FOLDER}/settings.yaml": (here / "settings.yaml").read_text("utf-8"),
            f"{_FOLDER}/instructions.md": request.persona,
        }
        env = {**_ENV, "PYTHONPATH": str(request.home / _FOLDER)}
        if self.table.provider == "gemini":
            env["GEMINI_API_BASE"] = self.relay_settings()["versioned_url"]
        return Setup(env, files)

    def launch(self, request: AgentRequest, transcript: Transcript) -> Launch:
        settings = str(request.home / _FOLDER / "settings.yaml")
        argv = [self.path(), "--config", settings, "--model", self.model or "", "--task", "-", *self.table.args]
        return Launch(argv, whole_exchange(transcript))

    def transcript(self, redactor: Redactor) -> Transcript:
        return MiniTranscript("mini", redactor)
