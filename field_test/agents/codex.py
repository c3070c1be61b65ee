"""Codex."""

import json
import re
import shlex
from contextlib import suppress

from field_test.agents.agent import Brief, Launch, Setup
from field_test.agents.cli import CliAgent, CliTranscript, text_of
from field_test.agents.transcript import Event, Transcript
from field_test.store.redaction import Redactor

_SETTINGS = """\
developer_instructions = {persona}
# A login shell reads /etc/profile, which can put the system's Python before the project's.
allow_login_shell = false
check_for_update_on_startup = false
{base_url}
[analytics]
enabled = false
[feedback]
enabled = false
[features]
apps = false
plugins = false
unbounded_connection_retries = false
"""


def _status(message: str) -> int | None:
    found = re.search(r"""status"?:? ?(\d{3})\b""", message)
    return int(found[1]) if found else None


def _unwrapped(command: str) -> str:
    """The line that the model wrote, without the `/bin/bash -c` around it."""
    with suppress(ValueError):
        shell, flag, line = shlex.split(command)
        if shell.endswith("sh") and flag in ("-c", "-lc"):
            return line
    return command


class CodexTranscript(CliTranscript):
    model_tools = ("web_search",)

    def on_progress(self) -> None:
        super().on_progress()
        self.running.clear()  # it leaves a slow command in the background, and goes on

    def on_event(self, event: Event) -> None:
        match event["type"]:
            case "thread.started":
                self.trajectory.session_id = event["thread_id"]
            case "item.started" | "item.completed":
                self._item(event["item"], is_complete=event["type"] == "item.completed")
            case "error":  # may be a mere retry: only turn.failed is final
                self.retry(_status(event["message"]), event["message"])
            case "turn.failed":
                self.finish(self.classify(_status(event["error"]["message"]), event["error"]["message"]))
            case "turn.completed":
                self.finish()
                metrics, usage = self.trajectory.final_metrics, event["usage"]  # these run on across resumed turns
                metrics.total_prompt_tokens = usage["input_tokens"]
                metrics.total_cached_tokens = usage.get("cached_input_tokens")
                metrics.total_completion_tokens = usage["output_tokens"]

    def _item(self, item: Event, is_complete: bool) -> None:
        kind = item["type"]
        if kind == "agent_message" and is_complete:
            self.say(item["text"])
        elif kind == "reasoning" and is_complete:
            self.think(item["text"])
        elif kind in ("command_execution", "file_change", "mcp_tool_call", "web_search"):
            if item["id"] not in self.pending:
                arguments = {
                    key: item[key] for key in ("changes", "server", "tool", "arguments", "query") if key in item
                }
                self.call(
                    item["id"], kind, {"command": _unwrapped(item["command"])} if "command" in item else arguments
                )
            if is_complete:
                output = item.get("aggregated_output") or text_of((item.get("result") or {}).get("content"))
                self.result(item["id"], output, item.get("status") in ("failed", "declined"), item.get("exit_code"))


class Codex(CliAgent):
    program = "codex"
    package = "@openai/codex"
    keys = ("CODEX_API_KEY", "OPENAI_API_KEY")
    base_url = "OPENAI_BASE_URL"
    hosts = ("api.openai.com", "auth.openai.com", "chatgpt.com")
    login_file = ".codex/auth.json"
    state_variable = ("CODEX_HOME", "auth.json")

    def setup(self, brief: Brief) -> Setup:
        env = self.own_env()
        if "OPENAI_API_KEY" in env and not self.table.login:  # Codex sends only the key of its own name
            env.setdefault("CODEX_API_KEY", env["OPENAI_API_KEY"])
        url = env.pop(self.base_url, None)
        settings = _SETTINGS.format(
            persona=json.dumps(brief.persona, ensure_ascii=False).replace("\x7f", ""),
            base_url=f"openai_base_url = {json.dumps(url)}" if url else "",
        )
        return Setup(env, {".codex/config.toml": settings, **self.login()})

    def launch(self, brief: Brief, transcript: Transcript) -> Launch:
        session = transcript.trajectory.session_id
        argv = [
            *(self.path(), "exec", "--json", "--skip-git-repo-check", "--dangerously-bypass-approvals-and-sandbox"),
            *(("--model", self.model) if self.model else ()),
            *self.table.args,
            *(("resume", session, "-") if session else ()),
        ]
        return Launch(argv, transcript.exchanges[-1][0])

    def transcript(self, redactor: Redactor) -> Transcript:
        transcript = CodexTranscript(self.program, redactor)
        transcript.trajectory.agent.model_name = self.model  # its events do not name the model
        return transcript
