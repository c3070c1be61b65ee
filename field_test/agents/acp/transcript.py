"""An ACP agent's messages, turned into a trajectory."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from field_test.agents.cli_transcript import CliTranscript
from field_test.agents.events import Event
from field_test.reading.mcp import ServerEntry
from field_test.reading.symptoms import hint
from field_test.records.scorecard import Fault, Reason
from field_test.relay.tool_output import exit_code

if TYPE_CHECKING:
    from asyncio import Task

    from field_test.agents.acp.client import Client

_AUTH_REQUIRED = -32000


class AcpTranscript(CliTranscript):
    """Reads the session's updates itself, and hands the agent's other messages to the client."""

    client: "Client | None" = None
    server: ServerEntry | None = None  # for the session to have
    closing_tools = ("other", "switch_mode")
    _turn: "Task[Any] | None" = None
    _last_chunk = ""  # of its words, if they were the last update

    def connect(self, project: Path) -> "Client":
        from field_test.agents.acp.client import Client  # the SDK takes half a second to load

        if self.client:  # of an earlier conversation
            self.client.shut_down()
        self.client = Client(project, self.server)
        return self.client

    def close(self) -> None:
        super().close()
        if self.client:
            self.client.shut_down()

    def send(self, text: str) -> None:
        assert self.client
        self._turn = self.client.prompt(text)
        self.step()

    def step(self, message: Event | None = None) -> None:
        """Let the client work, and note the end of the turn if that has come."""
        assert self.client
        self.client.step(message)
        self.trajectory.session_id = self.client.session
        self.trajectory.agent.version = self.client.version or self.trajectory.agent.version
        if self._turn and self._turn.done():
            turn, self._turn = self._turn, None
            self._end_of_turn(turn)

    def on_progress(self) -> None:
        """An update that comes after the end of a turn does not open that again."""
        done_at = self.done_at
        super().on_progress()
        self.done_at, self._last_chunk = done_at, ""

    def on_text(self, line: bytes) -> None:
        self.stderr(line + b"\n")  # what is no message may say why the agent did not start

    def on_event(self, event: Event) -> None:
        if event.get("method") == "session/update":
            self._update(event["params"]["update"])
            return
        if event.get("method") == "session/request_permission":
            self._tool(event["params"]["toolCall"])
            if not any(option["kind"].startswith("allow") for option in event["params"]["options"]):
                self.result(event["params"]["toolCall"]["toolCallId"], "it offered no approval", True, denied=True)
        self.step(event)

    def provider_delay(self, timeout: float) -> Fault | None:
        if self.trajectory.session_id is None:
            return self.with_stderr(Reason.AGENT_START, "the program opened no ACP session in the time that it had")
        return super().provider_delay(timeout)

    def _update(self, update: Event) -> None:
        match update:
            case {"sessionUpdate": "agent_message_chunk", "content": {"text": str(text)}}:
                self.say(text, continues=True)
                self._last_chunk = text
            case {"sessionUpdate": "agent_thought_chunk", "content": {"text": str(text)}}:
                self.think(text)
            case {"sessionUpdate": "tool_call" | "tool_call_update"}:
                self._tool(update)

    def _tool(self, update: Event) -> None:
        """Take in news of a call. Its arguments may come later than its start, as late as with its result."""
        id = update["toolCallId"]
        if id not in self.pending:
            self.call(id, update.get("kind") or "other", {})
        _, call = self.pending[id]
        if update.get("rawInput"):
            call.arguments = self.kept_arguments(update["rawInput"])
        elif update.get("title") and not call.arguments:
            key = "command" if call.function_name == "execute" else "title"
            call.arguments = self.kept_arguments({key: update["title"]})
        if update.get("status") not in ("completed", "failed"):
            return
        texts = [part["content"].get("text", "") for part in update.get("content") or () if "content" in part]
        raw = json.dumps(update["rawOutput"]) if update.get("rawOutput") else ""
        output = "\n".join(texts) or raw
        code = max(exit_code(raw), exit_code(output), key=lambda code: (bool(code), code is not None))
        failed: bool | None = update["status"] == "failed" or bool(code)
        if call.command and code is None and not failed:  # "completed" may only mean that the command has ended
            failed = None
        self.result(id, output, failed, code)

    def _ends_in_an_error(self) -> bool:
        """Whether its last words are its own report of a failed call, as Copilot CLI's "Error: 429 …" are."""
        first_word = self._last_chunk.partition(" ")[0]
        return self.relay is None and first_word.endswith(":") and hint(first_word, "error") is not None

    def _end_of_turn(self, turn: "Task[Any]") -> None:
        error = turn.exception()
        message = f"{error} {getattr(error, 'data', None) or ''}".strip()
        if error is None and turn.result().stop_reason == "max_turn_requests":
            self.finish(Fault(reason=Reason.TIMEOUT, detail="the agent reached its own limit on turns"))
        elif error is None and turn.result().stop_reason == "cancelled":
            self.fail(None, "the agent cancelled its turn")
        elif error is None and self._ends_in_an_error():
            self.fail(None, self._last_chunk)
        elif error is None:
            self.finish()
        elif getattr(error, "code", None) == _AUTH_REQUIRED:
            self.finish(self.with_stderr(Reason.AUTH, message))
        elif self.trajectory.session_id is None:
            self.finish(self.with_stderr(Reason.AGENT_START, f"the program opened no ACP session: {message}"))
        else:
            self.fail(None, message)
