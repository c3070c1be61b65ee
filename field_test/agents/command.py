"""Any shell command as an agent, on pipes or on a terminal."""

import codecs
import re
import shlex
import time
from pathlib import Path

from field_test import limits
from field_test.agents.agent import Agent, Brief, Launch, Setup
from field_test.agents.transcript import Transcript
from field_test.config.model import AgentTable
from field_test.records.scorecard import Fault
from field_test.sandbox.isolation import named_paths
from field_test.sandbox.process import Ending
from field_test.store.redaction import Redactor
from field_test.text import encode, fill, fill_shell, strip_escapes

_PROMPT_FILE = "request.md"


class PlainTranscript(Transcript):
    """Its stdout is both its message to the user and all that is known of what it saw."""

    def __init__(self, name: str, redactor: Redactor) -> None:
        super().__init__(name, redactor)
        self.shown = self.said
        self._turn_start = 0

    def stdout(self, data: bytes) -> bytes | None:
        self.said.write(data)
        return None

    def end_turn(self, ending: Ending) -> Fault | None:
        answer = self.said.excerpt(self._turn_start, limits.MESSAGE, self.redactor).strip()
        self.said.write(b"\n")
        self._turn_start = self.said.size
        self.add_step("agent", answer)
        self.set_answer(answer)
        return super().end_turn(ending)


class TerminalTranscript(PlainTranscript):
    def __init__(self, name: str, redactor: Redactor, table: AgentTable) -> None:
        super().__init__(name, redactor)
        self.variables: dict[str, str] = {}
        self._table = table
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._unfinished = ""  # an escape sequence that the next read completes
        self._screen = ""

    def stdout(self, data: bytes) -> bytes:
        text = self._unfinished + self._decoder.decode(data)
        cut = re.search(r"\x1b(\[[0-?]*|\][^\x07\n]{0,500})?\Z", text)
        text, self._unfinished = (text[: cut.start()], cut[0]) if cut else (text, "")
        text = strip_escapes(text).replace("\r", "")
        self.said.write(encode(text))
        self._screen = self._screen[-8192:] + text
        if self._table.done and self.done_at is None and re.search(self._table.done, self._screen):
            self.done_at = time.monotonic()
        for pattern, answer in self._table.answers.items():
            if match := re.search(pattern, self._screen):
                self._screen = self._screen[match.end() :]
                return encode(fill(answer, self.variables) + "\r")
        return b""


class CommandAgent(Agent):
    gives_tool_calls = False

    @property
    def command(self) -> str:
        return " ".join(filter(None, (self.table.command, shlex.join(self.table.args))))

    def setup(self, brief: Brief) -> Setup:
        is_wanted = any("{{prompt_file}}" in text for text in (self.command, *self.table.answers.values()))
        return Setup(home_files={_PROMPT_FILE: f"{brief.persona}\n\n{brief.prompt}\n"} if is_wanted else {})

    def launch(self, brief: Brief, transcript: Transcript) -> Launch:
        """A plain command remembers nothing, so a reply comes after the whole exchange so far."""
        (prompt, answer), *replies = transcript.exchanges
        text = f"{brief.persona}\n\n{prompt}\n"
        for reply, next_answer in replies:
            text += f"\n## Your earlier answer\n\n{answer}\n\n## The user's reply\n\n{reply}\n"
            answer = next_answer
        variables = {"prompt": text.strip(), "prompt_file": str(brief.home / _PROMPT_FILE), "model": self.model or ""}
        if isinstance(transcript, TerminalTranscript):
            transcript.variables = variables
        return Launch(["/bin/sh", "-c", fill_shell(self.command, variables)], text, self.table.pty)

    def transcript(self, redactor: Redactor) -> Transcript:
        if self.table.pty:
            return TerminalTranscript(self.name, redactor, self.table)
        return PlainTranscript(self.name, redactor)

    def readable(self) -> list[Path]:
        return named_paths(self.command)
