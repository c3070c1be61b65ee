"""Any shell command as an agent, on pipes or on a terminal."""

import codecs
import os
import re
import shlex
import time
from collections.abc import Mapping
from pathlib import Path

from field_test import limits
from field_test.agents.agent import Agent, AgentRequest, Launch, Setup
from field_test.agents.transcript import Transcript
from field_test.config.agent import AgentTable
from field_test.records.scorecard import Fault
from field_test.relay.route import PROVIDERS, ProviderRoute, route_for
from field_test.sandbox.isolation import named_paths
from field_test.sandbox.toolchains import program_paths
from field_test.store.redaction import Redactor
from field_test.store.secrets import is_private_file
from field_test.text import encode, fill, fill_shell, strip_escapes

_PROMPT_FILE = "request.md"
_API_VERSIONS = {"anthropic": "/v1", "gemini": "/v1beta"}  # which their base URLs leave out
_UNFINISHED_ESCAPE = re.compile(r"\x1b(?:\[[0-?]*|\][^\x07\n]{0,500})?\Z")


class PlainTranscript(Transcript):
    """Takes stdout as all that the agent said and saw. The relay, where there is one, knows both better."""

    def __init__(self, name: str, redactor: Redactor) -> None:
        super().__init__(name, redactor)
        self.has_own_trajectory = self.has_tool_calls = self.has_commands = False
        self.tool_output = self.replies
        self._turn_start = 0

    def stdout(self, data: bytes) -> bytes | None:
        self.tool_output.write(data)
        return None

    def end_turn(self, exit_code: int | None) -> Fault | None:
        answer = self.tool_output.excerpt(self._turn_start, limits.MESSAGE, self.redactor).strip()
        self.tool_output.write(b"\n")
        self._turn_start = self.tool_output.size
        self.add_step("agent", answer)
        self.set_answer(answer)
        return super().end_turn(exit_code)


class TerminalTranscript(PlainTranscript):
    """Reads a terminal's screen, and types the table's `answers` when their patterns appear."""

    def __init__(self, name: str, redactor: Redactor, table: AgentTable) -> None:
        super().__init__(name, redactor)
        self.variables: dict[str, str] = {}
        self._table = table
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._unfinished = ""  # an escape sequence that the next read completes
        self._screen = ""

    def begin_conversation(self) -> None:
        super().begin_conversation()
        self._screen = ""

    def stdout(self, data: bytes) -> bytes:
        text = self._unfinished + self._decoder.decode(data)
        self._unfinished = "".join(_UNFINISHED_ESCAPE.findall(text))
        text = strip_escapes(text.removesuffix(self._unfinished)).replace("\r", "")
        self.tool_output.write(encode(text))
        self._screen = self._screen[-8192:] + text
        if self._table.done and self.done_at is None and re.search(self._table.done, self._screen):
            self.done_at = time.monotonic()
        for pattern, answer in self._table.answers.items():
            match = re.search(pattern, self._screen)
            if match:
                self._screen = self._screen[match.end() :]
                return encode(fill(answer, self.variables) + "\r")
        return b""


def whole_exchange(transcript: Transcript) -> str:
    """Return the prompt and all that was said since, for an agent that remembers nothing of its earlier turns."""
    (prompt, answer), *replies = transcript.exchanges[max(transcript.openings, default=0) :]
    text = f"{prompt}\n"
    for reply, next_answer in replies:
        text += f"\n## Your earlier answer\n\n{answer}\n\n## The user's reply\n\n{reply}\n"
        answer = next_answer
    return text


class CommandAgent(Agent):
    """The user's own command, run by `sh -c`."""

    @property
    def gives_tool_calls(self) -> bool:
        return self.table.provider is not None

    @property
    def command(self) -> str:
        return " ".join(filter(None, (self.table.command or self.table.acp, shlex.join(self.table.args))))

    def key_names(self) -> tuple[str, ...]:
        return PROVIDERS[self.table.provider].key_variables if self.table.provider else ()

    def route(self, env: Mapping[str, str]) -> ProviderRoute | None:
        if self.table.provider is None:
            return None
        configured = {**env, **self.table.env}
        return route_for(self.table.provider, {**os.environ, **configured}).by_way_of(configured)

    def relay_settings(self) -> dict[str, str]:
        """Return the provider, model, base URL and key to write into a client's settings, for the relay."""
        assert self.table.provider
        usual = PROVIDERS[self.table.provider]
        base_url = self.table.env.get(usual.url_variables[0], "")
        return {
            "provider": self.table.provider,
            "model": self.model_id,
            "base_url": base_url,
            "versioned_url": base_url + _API_VERSIONS.get(self.table.provider, ""),
            "key": next(filter(None, map(self.table.env.get, usual.key_variables)), ""),
        }

    def setup(self, request: AgentRequest) -> Setup:
        if any("{{prompt_file}}" in text for text in (self.command, *self.table.answers.values())):
            return Setup(home_files={_PROMPT_FILE: f"{request.persona}\n\n{request.prompt}\n"})
        return Setup()

    def launch(self, request: AgentRequest, transcript: Transcript) -> Launch:
        text = f"{request.persona}\n\n{whole_exchange(transcript)}"
        variables = {"prompt": text.strip(), "prompt_file": str(request.home / _PROMPT_FILE), "model": self.model or ""}
        if isinstance(transcript, TerminalTranscript):
            transcript.variables = variables
        return Launch(["/bin/sh", "-c", fill_shell(self.command, variables)], text, self.table.pty)

    def transcript(self, redactor: Redactor) -> Transcript:
        if self.table.pty:
            return TerminalTranscript(self.name, redactor, self.table)
        return PlainTranscript(self.name, redactor)

    def readable(self) -> list[Path]:
        """List the paths that the command names, except private files such as .env."""
        named = [path for path in named_paths(self.command) if not is_private_file(path.name)]
        if self.cli:
            return [*program_paths(Path(self.path())), *named]
        return named
