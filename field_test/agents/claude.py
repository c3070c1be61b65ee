"""Claude Code."""

import re

from field_test.agents.agent import Brief, Launch, Setup
from field_test.agents.cli import PERSONA_FILE, CliAgent, CliTranscript, text_of
from field_test.agents.transcript import Event, Transcript
from field_test.records.scorecard import Fault, Reason
from field_test.store.redaction import Redactor

_QUIET = (
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
    "DISABLE_TELEMETRY",
    "DISABLE_ERROR_REPORTING",
    "DISABLE_AUTOUPDATER",
)
# Named one by one: the flag that skips all permissions is refused to root, and that guard stays as it is.
_TOOLS = "Bash,Read,Edit,Write,Glob,Grep,NotebookEdit,WebFetch,WebSearch"


class ClaudeTranscript(CliTranscript):
    model_tools = ("Agent", "Task", "WebSearch")

    def on_event(self, event: Event) -> None:
        self.trajectory.session_id = event.get("session_id") or self.trajectory.session_id
        match event["type"], event.get("subtype"):
            case "system", "api_retry":
                self.retry(event.get("error_status"), str(event.get("error")))
            case "tool_progress", _ if retry := event.get("subagent_retry"):
                self.retry(retry.get("error_status"), str(retry.get("error_category")))
            case "system", "task_notification" if event.get("failure", {}).get("message", "").startswith("API Error"):
                self.lose_subagent(event["failure"]["message"])
            case "assistant", _ if not event.get("is_api_error_message"):
                self._assistant(event["message"], is_subagent=bool(event.get("parent_tool_use_id")))
            case "user", _:
                for block in event["message"]["content"]:
                    if block["type"] == "tool_result":
                        output, failed = text_of(block.get("content")), bool(block.get("is_error"))
                        code = re.match(r"Exit code (\d+)", output) if failed else None
                        self.result(block["tool_use_id"], output, failed, int(code[1]) if code else None)
            case "result", _:
                self._result(event)

    def _assistant(self, message: Event, is_subagent: bool) -> None:
        if not is_subagent:
            self.trajectory.agent.model_name = message.get("model")
        for block in message["content"]:
            if block["type"] == "tool_use":
                self.call(block["id"], block["name"], block["input"])
            elif block["type"] == "text" and not is_subagent:  # a subagent does not speak to the user
                self.say(block["text"])
            elif block["type"] == "thinking":
                self.think(block["thinking"])

    def _result(self, event: Event) -> None:
        message = str(event.get("result") or "; ".join(map(str, event.get("errors", ()))) or event.get("subtype"))
        if str(event.get("subtype")).startswith("error_max_"):
            self.finish(Fault(reason=Reason.TIMEOUT, detail=message))
        elif event.get("is_error"):  # an API error still has the subtype "success"
            self.finish(self.classify(event.get("api_error_status"), message))
        else:
            self.finish()
        # The cost runs on across resumed turns; the usage does not.
        self.trajectory.final_metrics.total_cost_usd = event.get("total_cost_usd") or None
        usage = event["usage"]
        cached = usage.get("cache_read_input_tokens", 0)
        prompt = usage["input_tokens"] + cached + usage.get("cache_creation_input_tokens", 0)
        self.add_tokens(prompt, cached, usage["output_tokens"])


class Claude(CliAgent):
    program = "claude"
    package = "@anthropic-ai/claude-code"
    keys = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN")
    base_url = "ANTHROPIC_BASE_URL"
    hosts = ("api.anthropic.com", "console.anthropic.com", "platform.claude.com")
    login_file = ".claude/.credentials.json"
    state_variable = ("CLAUDE_CONFIG_DIR", ".credentials.json")
    reports_cost = True

    def setup(self, brief: Brief) -> Setup:
        env = {**dict.fromkeys(_QUIET, "1"), "CLAUDE_CODE_MAX_RETRIES": "5", **self.own_env()}
        return Setup(env, {PERSONA_FILE: brief.persona, **self.login()})

    def launch(self, brief: Brief, transcript: Transcript) -> Launch:
        session = transcript.trajectory.session_id
        argv = [
            *(self.path(), "-p", "--output-format", "stream-json", "--verbose", "--strict-mcp-config"),
            *("--allowedTools", _TOOLS, "--permission-mode", "acceptEdits"),
            *("--append-system-prompt-file", str(brief.home / PERSONA_FILE)),
            *(("--model", self.model) if self.model else ()),
            *(("--resume", session) if session else ()),
            *self.table.args,
        ]
        return Launch(argv, transcript.exchanges[-1][0])

    def transcript(self, redactor: Redactor) -> Transcript:
        return ClaudeTranscript(self.program, redactor)
