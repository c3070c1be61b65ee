"""What the built-in agent CLIs share: keys, logins, and telling a provider's fault from an agent's."""

import json
import os
import re
import shutil
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar
from urllib.parse import urlsplit

from field_test.agents.agent import Agent
from field_test.agents.transcript import EventTranscript
from field_test.errors import GateError
from field_test.records.scorecard import Fault, Reason
from field_test.sandbox.process import Ending
from field_test.sandbox.toolchains import program_paths
from field_test.store.redaction import Redactor
from field_test.text import last_lines

PERSONA_FILE = ".config/instructions.md"
_LONGEST_SILENCE = 120.0
_NO_ACCESS = re.compile(
    r"api[ _]key|not logged in|authenticat|unauthori[sz]ed|credit balance|billing|insufficient_quota", re.IGNORECASE
)


class CliTranscript(EventTranscript):
    """Only the CLI's own error events and stderr are searched for faults, never the model's or a tool's text."""

    model_tools: ClassVar[tuple[str, ...]] = ()  # tools that wait on the provider, such as a subagent

    def __init__(self, name: str, redactor: Redactor) -> None:
        super().__init__(name, redactor)
        self.failure: Fault | None = None  # the CLI has given up
        self.retrying: Fault | None = None  # the CLI is trying again, and nothing has come since
        self.running: set[str] = set()  # the calls of tools that work on this machine
        self._denials = 0
        self._setback: Fault | None = None
        self._retried = self._longest_wait = 0.0
        self._is_starting = True

    def begin_turn(self, message: str) -> None:
        super().begin_turn(message)
        self.failure, self._is_starting = None, True
        self.running.clear()

    def on_progress(self) -> None:
        gap = time.monotonic() - self.last_event
        if self.retrying:
            self._retried += gap
        elif not (self._is_starting or self.may_be_in_a_tool()):
            self._longest_wait = max(self._longest_wait, gap)
        super().on_progress()
        self.retrying, self._denials, self._is_starting = None, 0, False

    def classify(self, status: int | None, message: str) -> Fault:
        detail = self.redactor.excerpt(
            message if status is None or str(status) in message else f"HTTP {status}: {message}", 600
        )
        if status in (401, 402, 403) or (status in (None, 400) and _NO_ACCESS.search(message)):
            return Fault(reason=Reason.AUTH, detail=detail)
        if status in (400, 404) and not self.trajectory.final_metrics.extra.turns:  # a model that does not exist, say
            return Fault(reason=Reason.AGENT_START, detail=detail)
        return Fault(reason=Reason.PROVIDER, detail=detail)

    def retry(self, status: int | None, message: str) -> None:
        self.retrying = self.classify(status, message)
        self._denials += self.retrying.reason is Reason.AUTH

    def finish(self, failure: Fault | None = None) -> None:
        self.failure, self.retrying, self.done_at = failure, None, time.monotonic()

    def should_end(self) -> bool:
        # One denial can be a login that is about to be refreshed. Past that, the CLI would retry for minutes.
        return self._denials >= 3 or super().should_end()

    def call(self, id: str, tool: str, arguments: Any) -> None:
        super().call(id, tool, arguments)
        if tool not in self.model_tools:
            self.running.add(id)

    def result(self, id: str, output: str, failed: bool | None, exit_code: int | None = None) -> None:
        super().result(id, output, failed, exit_code)
        self.running.discard(id)

    def may_be_in_a_tool(self) -> bool:
        return bool(self.running)

    def is_in_a_tool(self, youngest: float) -> bool:
        """At the time limit, when the age of its youngest process is known too."""
        return self.may_be_in_a_tool()

    def lose_subagent(self, message: str) -> None:
        detail = self.redactor.excerpt(f"a subagent failed: {message}", 600)
        self._setback = Fault(reason=Reason.PROVIDER, detail=detail, outlived=True)

    def blame_for_timeout(self, timeout: float, youngest: float) -> Fault:
        if self.retrying:
            return self.retrying
        wait = 0.0 if self.is_in_a_tool(youngest) else time.monotonic() - self.last_event
        lost = self._retried + max(wait, self._longest_wait)
        if wait > _LONGEST_SILENCE or lost > timeout / 4:
            return Fault(reason=Reason.PROVIDER, detail=f"time ran out after {lost:.0f} s of waiting on the model")
        return super().blame_for_timeout(timeout, youngest)

    def faults(self, ending: Fault | None, has_docs: bool) -> list[Fault]:
        return [fault for fault in (ending, self._setback) if fault]

    def end_turn(self, ending: Ending) -> Fault | None:
        self.flush()
        if self.overtime:
            return self.overtime
        if self.done_at is not None:
            return self.failure
        if self.retrying:
            return self.retrying
        errors = last_lines(self.error_output)
        detail = f"the CLI exited {ending.exit_code} without a result\n{errors}".strip()
        if self.trajectory.session_id:
            return Fault(reason=Reason.PROVIDER, detail=detail)
        is_denied = _NO_ACCESS.search(errors) and not re.search(
            r"(?i)unknown (option|argument)|unexpected argument", errors
        )
        return Fault(reason=Reason.AUTH if is_denied else Reason.AGENT_START, detail=detail)


class CliAgent(Agent):
    program: ClassVar[str]
    package: ClassVar[str]  # on npm
    keys: ClassVar[tuple[str, ...]]
    base_url: ClassVar[str]
    hosts: ClassVar[tuple[str, ...]]
    login_file: ClassVar[str]  # from HOME
    state_variable: ClassVar[tuple[str, str]]  # moves the login file: its name, and the file's path from there

    def path(self) -> str:
        if not (found := shutil.which(self.program)):
            raise GateError(
                f"agent '{self.name}': {self.program} is not on PATH. Install it: npm install -g {self.package}"
            )
        return os.path.abspath(found)

    def key_names(self) -> tuple[str, ...]:
        return self.keys

    def base_url_name(self) -> str:
        return self.base_url

    def own_env(self) -> dict[str, str]:
        """Its keys and base URL, from the user's environment or from its table."""
        given = {**os.environ, **self.table.env}
        return {name: given[name] for name in (*self.key_names(), self.base_url_name()) if given.get(name)}

    def login_path(self) -> Path:
        variable, path = self.state_variable
        return Path(os.environ[variable]) / path if os.environ.get(variable) else Path.home() / self.login_file

    def login(self) -> Mapping[str, bytes]:
        """The one file to copy into the private HOME, and only when the config says so."""
        if not self.table.login:
            return {}
        if not self.login_path().is_file():
            raise GateError(f"[agent.{self.program}] has login = true, but there is no login at {self.login_path()}")
        return {self.login_file: self.login_path().read_bytes()}

    def secrets(self) -> dict[str, str]:
        found = {name: value for name, value in self.own_env().items() if name != self.base_url_name()}
        for content in self.login().values():
            try:
                tokens = [text for text in _strings(json.loads(content)) if len(text) >= 16]
            except ValueError:
                tokens = [content.decode("utf-8", "replace").strip()]
            found |= {f"{self.program}-login-{number}": token for number, token in enumerate(tokens, 1)}
        return found

    def readable(self) -> list[Path]:
        return [
            *program_paths(Path(self.path())),
            *(Path(word) for word in self.table.args if os.path.isabs(word) and os.path.isfile(word)),
        ]

    def default_hosts(self) -> tuple[str, ...]:
        return self.hosts

    def provider_hosts(self) -> list[str]:
        url = self.own_env().get(self.base_url_name())
        return [urlsplit(url).netloc.rpartition("@")[2]] if url else list(self.default_hosts())

    def problem(self) -> str | None:
        """What is wrong with how it was named."""
        return None


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        for item in value.values():
            yield from _strings(item)


def text_of(content: Any) -> str:
    """A string, or a list of content blocks."""
    if isinstance(content, list):
        return "\n".join(str(block.get("text", "")) for block in content if isinstance(block, dict))
    return "" if content is None else str(content)
